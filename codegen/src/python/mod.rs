//! The Python back end.
//!
//! | In the package | Holds |
//! |---|---|
//! | `_types.py`, `session.py` | The schema's types, and the built-in ones that a client meets |
//! | `_wire.py` | A codec for each type, and what the runtime must know of each call |
//! | `_client.py` | The blocking client and the asyncio one |
//! | `exports.py`, `requests.py` or `frames.py` | The constants of the schema's wire |
//! | `seamwire/` | The runtime, as it is in `runtime/` |

mod aliases;
mod annotations;
mod calls;
mod classes;
mod client;
mod codecs;
mod constants;
pub(crate) mod example;
mod layout;
mod module;
mod project;
mod runtime;
mod signatures;
mod text;
mod usage;
mod values;
mod wire;

use seamwire_schema::Schema;
use seamwire_schema::model::WireKind;
use seamwire_schema::names::python;

use self::module::{Module, Place};
use self::usage::Usage;
use crate::Files;

const NAME_RULE: &str = "in Python it starts with a lower-case letter, has only those, digits, `_` and `-`, \
    ends in a letter or a digit, and is no keyword";

/// `name` is the user's choice for the package. An error says what a name must be like.
pub(crate) fn generate(schema: &Schema, name: Option<&str>) -> Result<Files, &'static str> {
    let name = match name {
        Some(name) if is_fit(name) => name.replace('-', "_"),
        Some(_) => return Err(NAME_RULE),
        None => python::package(&schema[schema.own_layer()].decl.name),
    };
    let usage = Usage::of(schema);
    let module = |place| Module::new(schema, &usage, place);
    let (constants_name, constants) = module(Place::Other).constants();
    let mut modules = vec![
        ("_types", module(Place::Types).types()),
        ("_wire", module(Place::Wire).wire()),
        ("_client", module(Place::Other).clients()),
        (constants_name, constants),
    ];
    if schema.wire.kind() == WireKind::Session {
        modules.push(("session", module(Place::BuiltIns).types()));
    }
    let public: Vec<_> =
        modules.iter().map(|(name, _)| *name).filter(|name| !name.starts_with('_')).collect();
    modules.push(("__init__", module(Place::Types).front(&public)));

    let mut files = Files::default();
    for (module, text) in modules {
        files.add(format!("{name}/{module}.py"), text);
    }
    files.add(format!("{name}/py.typed"), String::new());
    files.add("pyproject.toml".to_owned(), project::pyproject(schema, &name));
    runtime::embed(&mut files, &name, schema.wire.kind());
    Ok(files)
}

fn is_fit(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
        && !name.ends_with(['_', '-'])
        && !python::is_keyword(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_name_is_one_that_both_pip_and_import_take() {
        assert!(["a", "my-app", "my_app2"].into_iter().all(super::is_fit));
        assert!(!["", "App", "2a", "a.b", "../a", "a_", "class"].into_iter().any(super::is_fit));
    }
}
