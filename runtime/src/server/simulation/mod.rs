//! The production state machines of both sides, joined in memory on a simulated clock.

mod app;
mod clock;
mod schedules;
mod shell;
mod world;
