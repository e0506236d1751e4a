//! What generated code would be, for a schema that is read at run time.
//!
//! The runtime takes a registry as static data, so such a schema is leaked. A process has only one.

pub(crate) mod frames;
pub(crate) mod postcard;
pub(crate) mod registry;
