//! The host and its client, through the real command. They read `/proc`, so they need Linux.

mod commands;
mod machine;
mod notepad;
mod peers;
mod programs;
mod runs;
