//! The compiler's limits. `docs/language.md` lists them for users.

/// Bytes of source, over a schema and all that it imports.
pub(crate) const SOURCE_BYTES: usize = 16 << 20;
/// Files in one schema.
pub(crate) const FILES: usize = 256;
/// Brackets inside brackets, spreads of spreads, and groups in a pattern.
pub(crate) const NESTING: usize = 32;
/// Bytes in a name.
pub(crate) const NAME_BYTES: usize = 128;
/// Fields in a struct, variants in an enum or union, and types that are recursive together.
pub(crate) const MEMBERS: usize = 1024;
/// Grants in a schema. A session holds them as the bits of one word.
pub(crate) const GRANTS: usize = 64;
/// Fields in a schema, once spreads are expanded.
pub(crate) const TOTAL_FIELDS: usize = 500_000;
/// Levels of types inside types, as `check::depth` counts them. At 128, rustc gives up.
pub(crate) const TYPE_DEPTH: usize = 100;
/// Values that one type holds directly, outside lists and maps. They all live on the stack.
pub(crate) const INLINE_VALUES: u64 = 4096;
/// Bytes in a pattern.
pub(crate) const PATTERN_BYTES: usize = 1024;
/// The largest count in a pattern's `{n,m}`.
pub(crate) const PATTERN_REPEAT: u32 = 1000;
/// Mentions of messages in a conversation, and stages that it can come to.
pub(crate) const CONVERSATION: usize = 256;
/// Errors reported in one run.
pub(crate) const ERRORS: usize = 100;
