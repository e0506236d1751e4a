//! Go's names. One that Go or the generated package keeps for itself gets a trailing `_`.
//!
//! All that comes from a schema is exported, so it meets no keyword, import or local.

use super::{camel, escape, snake};

/// The variant of an open union that holds what the reader does not know.
const UNRECOGNIZED: &str = "Unrecognized";

/// What a package declares beside the schema's types, on any wire.
const TOP_LEVEL: &[&str] = &[
    "Client",
    "Connect",
    "Connection",
    "DecodeClientFrame",
    "DecodeServerFrame",
    "EncodeClientFrame",
    "EncodeServerFrame",
    "NewClient",
];

/// The methods that keep a struct's secrets out of logs.
const PRINTERS: &[&str] = &["GoString", "LogValue", "String"];

/// The client's one field, and the methods to which `go vet` allows only one signature.
const METHODS: &[&str] = &[
    "Connection",
    "GobDecode",
    "GobEncode",
    "MarshalJSON",
    "MarshalXML",
    "ReadByte",
    "ReadRune",
    "UnmarshalJSON",
    "UnmarshalXML",
    "UnreadByte",
    "UnreadRune",
    "WriteByte",
];

/// Keywords, the names to which the `go` command gives a meaning, and those that any calling code has in scope.
const PACKAGES: &str = "break case chan const continue default defer else fallthrough for func go \
    goto if import interface map package range return select struct switch type var \
    documentation init internal main vendor \
    client context ctx err error fmt json nil reply result running seamwire string";

/// The name of a protocol's package, which also ends its module's default path.
pub fn package(protocol: &str) -> String {
    let name = snake(protocol);
    let is_version = name.strip_prefix('v').is_some_and(|rest| rest.parse::<u128>().is_ok());
    let is_kept = is_version || is_device(&name) || PACKAGES.split(' ').any(|kept| kept == name);
    if is_kept { name + "_" } else { name }
}

/// Windows keeps these names, so Go allows them in no import path.
fn is_device(name: &str) -> bool {
    matches!(
        name.to_ascii_lowercase().as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'1'..=b'9']
            | [b'l', b'p', b't', b'1'..=b'9']
    )
}

/// Whether a module can have this path, and be told from the standard library.
pub fn is_module_path(path: &str) -> bool {
    let is_element = |element: &str| {
        let stem = element.split('.').next().unwrap_or_default();
        element.starts_with(|c: char| c.is_ascii_alphanumeric())
            && element.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
            && !element.ends_with('.')
            && !is_device(stem)
            && element != "vendor"
    };
    let last_version = path.rsplit_once("/v").map(|(_, version)| version);
    let has_bad_version = last_version.is_some_and(|version| {
        !version.is_empty()
            && version.chars().all(|c| c.is_ascii_digit() || c == '.')
            && (version == "1" || version.starts_with('0') || version.contains('.'))
    });
    path.split('/').next().is_some_and(|host| host.contains('.'))
        && path.split('/').all(is_element)
        && !has_bad_version
}

/// The name of a type.
pub fn item(name: &str) -> String {
    escape(camel(name), TOP_LEVEL)
}

/// The name in the package `session` of a schema's own type that a built-in holds. Go allows no import
/// cycle, so such a type is declared there.
pub fn lent(name: &str) -> String {
    item(name) + "_"
}

/// The name of a union's variant or an enum's constant. `owner` is the type's name in Go.
pub fn variant(owner: &str, name: &str) -> String {
    format!("{owner}_{}", escape(camel(name), &[UNRECOGNIZED]))
}

/// The variant of an open union that holds what the reader does not know.
pub fn unrecognized(owner: &str) -> String {
    format!("{owner}_{UNRECOGNIZED}")
}

/// The name of a field. The struct of an error also has the method `Error`.
pub fn field(name: &str, is_in_error: bool) -> String {
    escape(escape(camel(name), PRINTERS), if is_in_error { &["Error"] } else { &[] })
}

/// The name of a method. One on the connection starts with a `verb` such as `Watch`.
pub fn method(verb: &str, name: &str) -> String {
    escape(format!("{verb}{}", camel(name)), METHODS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_names_are_cased_then_escaped() {
        let packages = ["rigRpc", "type", "main", "v2", "aux", "json"].map(package);
        assert_eq!(packages, ["rig_rpc", "type_", "main_", "v2_", "aux_", "json_"]);
        assert_eq!(["client", "Error"].map(item), ["Client_", "Error"]);
        assert_eq!(variant("Shape", "unrecognized"), "Shape_Unrecognized_");
        assert_eq!([field("error", false), field("error", true)], ["Error", "Error_"]);
        assert_eq!([method("Read", "byte"), method("", "close")], ["ReadByte_", "Close"]);
    }

    #[test]
    fn a_module_path_is_one_that_go_takes() {
        for path in ["example.com/counter-client", "example.com/a/v2", "a.b"] {
            assert!(is_module_path(path), "{path}");
        }
        for path in ["", "fmt", "a.b/", "a.b/../c", "a.b/c d", "a.b/\"", "a.b/nul", "a.b/c/v1"] {
            assert!(!is_module_path(path), "{path}");
        }
    }
}
