//! The window's coordinates: from its top-left corner, in units that the display's scale leaves alone.

/// A position, or a distance along each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// To the right.
    pub x: f32,
    /// Down.
    pub y: f32,
}

impl Point {
    pub(crate) fn toward(self, end: Self, fraction: f32) -> Self {
        Self { x: self.x + (end.x - self.x) * fraction, y: self.y + (end.y - self.y) * fraction }
    }
}

/// A rectangle whose sides follow the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The top-left corner.
    pub min: Point,
    /// The bottom-right corner.
    pub max: Point,
}

impl Rect {
    /// `None` unless it has an area, and a finite one.
    pub(crate) fn solid(self) -> Option<Self> {
        let Point { x, y } = self.size();
        (x > 0.0 && y > 0.0 && (x * y).is_finite()).then_some(self)
    }

    pub(crate) fn size(self) -> Point {
        Point { x: self.max.x - self.min.x, y: self.max.y - self.min.y }
    }

    pub(crate) fn center(self) -> Point {
        self.min.toward(self.max, 0.5)
    }

    pub(crate) fn contains(self, Point { x, y }: Point) -> bool {
        (self.min.x..=self.max.x).contains(&x) && (self.min.y..=self.max.y).contains(&y)
    }

    pub(crate) fn intersect(self, other: Self) -> Option<Self> {
        let min = Point { x: self.min.x.max(other.min.x), y: self.min.y.max(other.min.y) };
        let max = Point { x: self.max.x.min(other.max.x), y: self.max.y.min(other.max.y) };
        Self { min, max }.solid()
    }
}
