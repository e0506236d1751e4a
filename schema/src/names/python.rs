//! Python's names.
