//! The real commands, against each other and against peers that are broken on purpose.

mod daemon;
mod suite;
mod support;
mod window;
