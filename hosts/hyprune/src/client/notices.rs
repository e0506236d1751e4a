//! What the user is told, by the daemon or by the shell itself.

use std::collections::VecDeque;

use seamwire_protocols::hyprune::Level;

/// The oldest gives way.
const KEPT: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Notice {
    pub(crate) id: u64,
    pub(crate) level: Level,
    pub(crate) text: String,
}

#[derive(Default)]
pub(super) struct Notices {
    /// The newest is first.
    pub(super) shown: VecDeque<Notice>,
    last_id: u64,
}

impl Notices {
    pub(super) fn add(&mut self, level: Level, text: impl Into<String>) {
        let text = text.into();
        self.last_id += 1;
        self.shown.retain(|notice| notice.text != text);
        self.shown.push_front(Notice { id: self.last_id, level, text });
        self.shown.truncate(KEPT);
    }
}
