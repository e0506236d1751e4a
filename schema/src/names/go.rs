//! Go's names.
