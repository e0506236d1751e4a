//! From what a client asks for to the atom of each frame.
//!
//! An [`Action`] is a request that has been checked as far as it can be without a tree. A
//! [`Performance`] plays actions against the trees that follow, and finds its target again in each.

mod action;
mod chord;
mod performance;
mod text;

pub(super) use self::action::{Action, Grip, Place, Reader};
pub(super) use self::chord::keystrokes;
pub(super) use self::performance::{Hand, Performance, Report};
pub(super) use self::text::typing;
