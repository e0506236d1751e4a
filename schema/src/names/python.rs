//! Python's names. One that Python or the package keeps for itself gets a trailing `_`.
//!
//! No name from here starts with `_`, so generated code puts that before all of its own.

use super::escape;

const KEYWORDS: &[&str] = &[
    "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif",
    "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda",
    "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

/// Whether Python keeps this lower-case word.
pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

/// The name of a field or a parameter. A dataclass would take `type.mro` for a field's default.
pub fn field(name: &str) -> String {
    escape(escape(super::snake(name), KEYWORDS), &["self", "mro"])
}

/// The name of an error's field, which stands beside the attributes of every exception.
pub fn error_field(name: &str) -> String {
    escape(field(name), &["add_note", "args", "code", "data", "detail", "with_traceback"])
}

/// The name of a client's method.
pub fn method(name: &str) -> String {
    escape(escape(super::snake(name), KEYWORDS), &["connection"])
}

/// The name of an enum's member, or of what stands for an export or a request.
pub fn constant(name: &str) -> String {
    super::snake(name).to_uppercase()
}

/// The name of a class or an alias.
pub fn class(name: &str) -> String {
    escape(super::camel(name), &["None", "True", "False", "Client", "AsyncClient"])
}

/// The class of a union's variant. No other class has a `_` inside its name, so it meets none.
pub fn variant(union: &str, name: &str) -> String {
    format!("{}_{}", super::camel(union), super::camel(name))
}

/// The name of a protocol's package, unless the user gives one.
pub fn package(protocol: &str) -> String {
    super::snake(protocol) + "_client"
}

#[cfg(test)]
mod tests {
    use super::{class, error_field, field, method, variant};

    #[test]
    fn python_names_are_cased_then_escaped() {
        let fields = ["sessionId", "self", "From", "_meta", "type", "code"].map(field);
        assert_eq!(fields, ["session_id", "self_", "from_", "meta", "type", "code"]);
        assert_eq!(["code", "is", "why"].map(error_field), ["code_", "is_", "why"]);
        assert_eq!(
            ["connection", "close", "await"].map(method),
            ["connection_", "close", "await_"]
        );
        assert_eq!(["none", "Client", "v_1_2"].map(class), ["None_", "Client_", "V12"]);
        assert_eq!(variant("None", "input.click"), "None_InputClick");
    }
}
