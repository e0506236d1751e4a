//! Rust's names. One that Rust or the generated code keeps for itself gets a trailing `_`.

use super::escape;

/// The variant of an open enum or union that holds what the reader does not know.
pub const UNRECOGNIZED: &str = "Unrecognized";

const KEYWORDS: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate",
    "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl",
    "in", "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref",
    "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// The name of a field, a function or a module.
pub fn value(name: &str) -> String {
    escape(super::snake(name), KEYWORDS)
}

/// The name of a constant.
pub fn constant(name: &str) -> String {
    super::snake(name).to_uppercase()
}

/// The name of a type or a variant.
pub fn item(name: &str) -> String {
    escape(super::camel(name), &["Self", "REGISTRY", UNRECOGNIZED])
}

#[cfg(test)]
mod tests {
    use super::{item, value};

    #[test]
    fn rust_names_are_cased_then_escaped() {
        let values = ["counter.add", "sessionId", "self", "Type", "_meta", "from"].map(value);
        assert_eq!(values, ["counter_add", "session_id", "self_", "type_", "meta", "from"]);
        let items = ["counter.add", "FromWaOS", "self", "v_1_2", "unrecognized"].map(item);
        assert_eq!(items, ["CounterAdd", "FromWaOS", "Self_", "V12", "Unrecognized_"]);
    }
}
