//! What the engine tells a toolkit: whether to run a frame, at what time, and with what input.

use std::time::Duration;

use super::{Button, Device, Point};

/// Whether a frame should run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// As the toolkit sees fit.
    Free,
    /// Yes, now.
    Frame,
    /// No, whatever the toolkit wants. Run none of the app's code.
    Parked,
    /// The process was told to stop. Close the window.
    Quit,
}

/// How to run one frame. It has no `Debug`, since it may hold a password.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Cue {
    /// The time since the app started. It never goes back.
    pub time: Duration,
    /// How much of that is new, if the clock is virtual.
    pub step: Option<Duration>,
    /// A client had the last word, so drop what the window system says of a still mouse, and act as if
    /// the window had focus.
    pub is_driven: bool,
    /// First let go of every button and key, with no click and no drop.
    pub lets_go: bool,
    /// A client may read this frame. Until the first has come none can, so the scene needs only
    /// `is_quiescent`.
    pub is_observed: bool,
    /// The frame's input.
    pub atom: Option<Atom>,
}

/// The input of one frame.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Atom {
    /// The pointer moves here.
    Move(Point, Pointer),
    /// The button goes down here, or the finger does.
    Press(Point, Pointer),
    /// It comes up here.
    Release(Point, Pointer),
    /// The wheel turns.
    Scroll {
        /// Where the mouse is.
        at: Point,
        /// How far the view moves over its content.
        by: Point,
        /// It comes from a touchpad, so it needs no smoothing.
        is_precise: bool,
        /// The keys that are held.
        modifiers: Modifiers,
    },
    /// Text is typed. `\n` is the Enter key.
    Text(String),
    /// An input method shows text that is not final, with its caret at this code point.
    Compose(String, Option<usize>),
    /// An input method replaces that with final text.
    Commit(String),
    /// A key goes down.
    KeyDown(Key, Modifiers),
    /// It comes up.
    KeyUp(Key, Modifiers),
    /// Whatever holds this widget scrolls it into view.
    Reveal(u64),
    /// The window's inside gets this size.
    Resize(Point),
}

/// What points, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pointer {
    /// A mouse or a finger.
    pub device: Device,
    /// A finger has only the left.
    pub button: Button,
    /// The keys that are held.
    pub modifiers: Modifiers,
    /// A press makes no double click with the one before, however soon it comes.
    pub is_first: bool,
}

/// The keys that change what others mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Modifiers {
    pub shift: bool,
    pub control: bool,
    pub alt: bool,
    /// Command, or the Windows key.
    pub logo: bool,
}

/// A key, by what it means and not by where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Key {
    /// One that types, the space bar included.
    Char(char),
    /// F1 to F24.
    Function(u8),
    Enter,
    Tab,
    Escape,
    Backspace,
    Delete,
    Insert,
    Home,
    End,
    PageUp,
    PageDown,
    Left,
    Right,
    Up,
    Down,
}
