//! TypeScript's names. One that JavaScript or the package keeps for itself gets a trailing `_`.
//!
//! Each can be turned back into its [`camel`](super::camel) form, so the checker's collisions cover these too.

use super::escape;

/// What the package exports beside a schema's types, and what no class may be called.
const KEPT_TYPES: &[&str] = &[
    "ConnectionError",
    "DeclaredError",
    "InvalidParamsError",
    "InvalidReplyError",
    "NotSentError",
    "Object",
    "OutcomeUnknownError",
    "Replica",
    "SeamwireError",
    "ServerError",
    "StreamLostError",
];

/// What every object has, so that it could never be absent.
const INHERITED: &[&str] = &[
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

/// The name of a type or a class.
pub fn item(name: &str) -> String {
    escape(super::camel(name), KEPT_TYPES)
}

/// The name of a struct's field.
pub fn field(name: &str) -> String {
    escape(lower_camel(name), INHERITED)
}

/// The name of a variant's field, which stands beside `kind`.
pub fn variant_field(name: &str) -> String {
    escape(field(name), &["kind"])
}

/// The name of a client's method. `await` would call `then`, and `JSON.stringify` would call `toJSON`.
pub fn method(name: &str) -> String {
    escape(field(name), &["connection", "then", "toJSON"])
}

/// `counter.add` becomes `counterAdd`. A name that starts with two capitals, such as `URL`, is kept.
fn lower_camel(name: &str) -> String {
    let mut cased = super::camel(name);
    let is_acronym = cased == name && name.chars().nth(1).is_some_and(|c| c.is_ascii_uppercase());
    if let Some(first) = cased.get_mut(..1).filter(|_| !is_acronym) {
        first.make_ascii_lowercase();
    }
    cased
}

#[cfg(test)]
mod tests {
    use super::{field, item, method, variant_field};

    #[test]
    fn typescript_names_are_cased_then_escaped() {
        let fields = ["step_ms", "Run", "URL", "a_b", "__proto__", "to_string", "then", "kind"];
        let cased = ["stepMs", "run", "URL", "aB", "proto", "toString_", "then", "kind"];
        assert_eq!(fields.map(field), cased);
        assert_eq!(["kind", "constructor"].map(variant_field), ["kind_", "constructor_"]);
        let methods = ["counter.add", "then", "connection", "close"].map(method);
        assert_eq!(methods, ["counterAdd", "then_", "connection_", "close"]);
        assert_eq!(["Error", "server.error"].map(item), ["Error", "ServerError_"]);
    }
}
