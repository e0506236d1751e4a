//! The names in a `.proto` file. Its words are all contextual, so none needs an escape.

use super::{camel, escape, snake};

/// The message that holds the envelope and the wire's own types.
pub const BUILT_IN: &str = "Seamwire";

/// The `oneof` of a union.
pub const ONE_OF: &str = "variant_";

/// The name of a message or an enum.
pub fn message(name: &str) -> String {
    escape(camel(name), &[BUILT_IN])
}

/// The message that holds the value of a field or a variant, or a method's result.
pub fn inner(owner: &str) -> String {
    message(owner) + "_"
}

/// The name of a field or a package.
pub fn field(name: &str) -> String {
    snake(name)
}

/// All of a package's enums share one scope for their values. No cased name has `__`.
pub fn variant(owner: &str, name: &str) -> String {
    format!("{}__{}", snake(owner), snake(name)).to_uppercase()
}

/// The value 0, which every enum must have.
pub fn no_variant(owner: &str) -> String {
    format!("{}__0", snake(owner).to_uppercase())
}
