//! What a toolkit says of a frame that it has run.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Band, Point, Rect};

/// One frame, as the toolkit left it. Start from `Scene::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scene {
    /// The size of the window's inside.
    pub size: Point,
    /// Every widget, each before its children. The first is the window.
    pub nodes: Vec<Node>,
    /// All that the pointer can rest on, from the bottom to the top.
    pub regions: Vec<Region>,
    /// The widget that has the keyboard.
    pub focused: Option<u64>,
    /// The widget that has the pointer, in a press or a drag.
    pub captured: Option<u64>,
    /// The widget that took a click in this frame.
    pub clicked: Option<u64>,
    /// The toolkit does not want another frame at once.
    pub is_quiescent: bool,
    /// Draws the frame, if the toolkit can.
    pub picture: Option<Arc<dyn Picture>>,
    /// How long it took to gather all this.
    pub gathered_in: Duration,
}

/// One widget. Start from `Node::default()`. Empty text stands for none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Node {
    /// The same in every frame, as far as the toolkit can tell.
    pub id: u64,
    /// How many ancestors it has.
    pub depth: usize,
    /// The toolkit's name for its type, such as `egui/check_box`.
    pub kind: String,
    /// Its ARIA role. `group` is one that only holds others.
    pub role: String,
    /// What a screen reader would call it.
    pub name: String,
    /// Its text or its number. That of a secret is dropped.
    pub value: Option<String>,
    /// The ID that the app's author gave it.
    pub test_id: String,
    /// What tells it from its siblings.
    pub key: String,
    /// Where it lies, seen or not.
    pub bounds: Option<Rect>,
    /// What the widgets that hold it let be seen. `None` cuts nothing off.
    pub clip: Option<Rect>,
    /// Where it lies in the stack.
    pub layer: Option<Layer>,
    /// A press is for it, and not for whatever else lies there.
    pub takes_pointer: bool,
    /// Tab stops at it.
    pub takes_focus: bool,
    /// It takes text.
    pub is_editable: bool,
    /// Enter makes a new line in it.
    pub is_multiline: bool,
    /// It holds a password.
    pub is_secret: bool,
    /// It is greyed out.
    pub is_disabled: bool,
    /// A modal keeps input from it.
    pub is_blocked: bool,
    /// For a box, a switch or a choice: whether it is on. `Some(None)` is neither on nor off.
    pub checked: Option<Option<bool>>,
    /// For what opens and closes.
    pub expanded: Option<bool>,
    /// The JSON of each field that it exports.
    pub exports: Vec<(&'static str, String)>,
}

impl Node {
    /// A number field takes text once it is clicked.
    pub(crate) fn takes_text(&self) -> bool {
        self.is_editable || self.role == "spinbutton"
    }
}

/// A place in the stack. Everything in a layer lies above everything in one of a lower `order`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    /// What the layer is for.
    pub band: Band,
    /// No two layers have the same.
    pub order: i64,
}

/// An area that hides the lower layers from the pointer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Region {
    /// The widget's ID. It need not have a node.
    pub id: u64,
    /// As far as it is not cut off.
    pub bounds: Rect,
    /// The `order` of its layer.
    pub order: i64,
    /// A click here goes to it, and the toolkit reports that in [`Scene::clicked`].
    pub takes_clicks: bool,
    /// A drag from here goes to it.
    pub takes_drags: bool,
}

impl Region {
    /// One that takes neither clicks nor drags.
    pub fn new(id: u64, bounds: Rect, order: i64) -> Self {
        Self { id, bounds, order, takes_clicks: false, takes_drags: false }
    }
}

/// All that it takes to draw one frame. It is drawn later, on another thread, and only if someone asks.
pub trait Picture: Send + Sync {
    /// Pixels to a unit of the window's coordinates.
    fn scale(&self) -> f32;

    /// Draws the window into `pixels`, which is its size times the scale.
    fn draw(&self, pixels: &mut Pixels);
}

impl fmt::Debug for dyn Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picture").finish_non_exhaustive()
    }
}

/// An opaque image.
#[non_exhaustive]
pub struct Pixels {
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// Red, green and blue in sRGB, row after row from the top.
    pub rgb: Vec<[u8; 3]>,
}

impl Pixels {
    /// All black.
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, height, rgb: vec![[0; 3]; width * height] }
    }
}

impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pixels({}x{})", self.width, self.height)
    }
}
