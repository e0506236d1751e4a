//! Whether the pointer can get at a widget, and if not, why.

use seamwire::session::Fault;
use seamwire_protocols::ldp::TargetUnavailable;

use super::Tree;
use crate::host::{Point, Rect, Region};

/// What the pointer is to do at a widget.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Need {
    /// Nothing: its centre need only be in view.
    Sight,
    /// Rest on its centre.
    Hover,
    /// Rest on what can be seen of it.
    Wheel,
    /// Press its centre.
    Press,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Miss {
    NoBounds,
    ScrolledOut,
    Clipped,
    BehindModal,
    Disabled,
    /// By this widget, if what lies there has a node.
    Covered(Option<usize>),
    PassedThrough,
}

impl Miss {
    pub(in crate::engine) fn scrolling_may_help(self) -> bool {
        matches!(self, Self::ScrolledOut | Self::Clipped)
    }
}

impl Tree {
    /// What can be seen of a widget.
    pub(in crate::engine) fn in_view(&self, at: usize) -> Option<Rect> {
        let node = &self[at];
        node.bounds?.intersect(self.window)?.intersect(node.clip.unwrap_or(self.window))
    }

    /// Where to put the pointer.
    pub(in crate::engine) fn reach(&self, at: usize, need: Need) -> Result<Point, Miss> {
        let node = &self[at];
        let bounds = node.bounds.ok_or(Miss::NoBounds)?;
        if need != Need::Sight && node.is_blocked {
            return Err(Miss::BehindModal);
        }
        let seen = self.in_view(at).ok_or(Miss::ScrolledOut)?;
        let point = if need == Need::Wheel { seen.center() } else { bounds.center() };
        if !seen.contains(point) {
            return Err(Miss::Clipped);
        }
        if need == Need::Press && node.is_disabled {
            return Err(Miss::Disabled);
        }
        let Some(layer) = node.layer.filter(|_| need != Need::Sight) else { return Ok(point) };
        match self.regions_at(point).next() {
            Some(top) if top.order > layer.order => {
                return Err(Miss::Covered(self.widget_at(point)));
            }
            Some(top) if top.order < layer.order => return Err(Miss::PassedThrough),
            _ => {}
        }
        match self.taker_at(point).map(|taker| self.position(taker.id)) {
            Some(taker)
                if need == Need::Press
                    && node.takes_pointer
                    && !taker.is_some_and(|taker| self.subtree(at).contains(&taker)) =>
            {
                Err(Miss::Covered(taker))
            }
            _ => Ok(point),
        }
    }

    /// The regions of the top layer there, from the top down.
    fn regions_at(&self, point: Point) -> impl Iterator<Item = &Region> {
        let all = self.regions.iter().rev().filter(move |region| region.bounds.contains(point));
        let top = all.clone().next().map(|region| region.order);
        all.take_while(move |region| Some(region.order) == top)
    }

    /// What a press there goes to.
    pub(in crate::engine) fn taker_at(&self, point: Point) -> Option<&Region> {
        self.regions_at(point).find(|region| region.takes_clicks || region.takes_drags)
    }

    /// What a person would say is there: the topmost widget, or the one that takes presses if that is
    /// no mere holder of it.
    pub(super) fn widget_at(&self, point: Point) -> Option<usize> {
        let mut there = self.regions_at(point).filter_map(|region| self.position(region.id));
        let top = there.next()?;
        let is_telling = |&at: &usize| self[at].role != "group" || self[at].takes_pointer;
        Some([top].into_iter().chain(there).find(is_telling).unwrap_or(top))
    }

    pub(in crate::engine) fn explain(&self, at: usize, miss: Miss) -> String {
        let cause = match miss {
            Miss::NoBounds => "has no bounds".to_owned(),
            Miss::ScrolledOut => "is scrolled out of view".to_owned(),
            Miss::Clipped => "is clipped, so its centre is out of view".to_owned(),
            Miss::BehindModal => "is behind a modal".to_owned(),
            Miss::Disabled => "is disabled".to_owned(),
            Miss::Covered(Some(cover)) => format!("is covered by {}", self.describe(cover)),
            Miss::Covered(None) => "is covered by another widget".to_owned(),
            Miss::PassedThrough => "is in a layer that the pointer passes through".to_owned(),
        };
        format!("{} {cause}", self.describe(at))
    }

    pub(in crate::engine) fn missed(&self, at: usize, miss: Miss) -> Box<Fault> {
        Fault::of(TargetUnavailable, self.explain(at, miss))
    }
}
