//! What a toolkit's adapter is written against.
//!
//! The adapter owns an [`Engine`] on the UI thread, and asks it for the [`Pace`] whenever it wakes. For
//! each frame it takes a [`Cue`] from the engine, runs the toolkit with that time and that input, and
//! hands back a [`Scene`].

mod cue;
mod geometry;
mod scene;

pub use seamwire::{Endpoint, StartError};
pub use seamwire_protocols::ldp::{Band, Button, Device};

pub use self::cue::{Atom, Cue, Key, Modifiers, Pace, Pointer};
pub use self::geometry::{Point, Rect};
pub use self::scene::{Layer, Node, Picture, Pixels, Region, Scene};
pub use crate::engine::{Engine, Settings};
