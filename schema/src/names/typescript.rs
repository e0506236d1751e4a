//! TypeScript's names.
