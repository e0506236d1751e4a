//! The TypeScript back end. `runtime/` has the parts that are the same for every schema.

mod client;
mod conversations;
mod errors;
pub(crate) mod example;
mod jsonrpc;
mod manifest;
mod runtime;
mod session;
mod shapes;
mod text;
mod types;

use std::collections::BTreeSet;

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, TypeId, WireKind};
use seamwire_schema::names::{self, typescript};

use crate::{Files, NOTICE};

/// `name` is the user's choice for the package. An error says what a name must be like.
pub(crate) fn generate(schema: &Schema, name: Option<&str>) -> Result<Files, &'static str> {
    let mut files = Files::default();
    manifest::add(&mut files, schema, name)?;
    runtime::add(&mut files, schema.wire.kind());
    let taken = schema.types.iter().map(|def| typescript::item(&def.decl.name)).collect();
    let package = Package { schema, with_input: types::with_input(schema), taken };
    let mut add =
        |module: &str, body| files.add(format!("src/{module}.ts"), package.module(module, body));
    add("types", package.types(Home::Own));
    add("shapes", package.shapes(Home::Own));
    add("index", package.index());
    match schema.wire.kind() {
        WireKind::Session => {
            add("session", package.types(Home::BuiltIn));
            add("session-shapes", package.shapes(Home::BuiltIn));
            add("built-in", package.built_in_client());
            add("errors", package.errors());
            add("client", package.session_client());
        }
        WireKind::JsonRpc => {
            add("errors", package.errors());
            add("client", package.jsonrpc_client());
        }
        WireKind::Messages => add("client", package.conversations_client()),
    }
    Ok(files)
}

struct Package<'a> {
    schema: &'a Schema,
    /// The types that have a second form, for sending.
    with_input: BTreeSet<TypeId>,
    /// The names of all the types.
    taken: BTreeSet<String>,
}

/// Which of the two sets of modules a declaration is in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Own,
    BuiltIn,
}

impl Package<'_> {
    fn home(&self, decl: &Decl) -> Home {
        if self.schema[decl.layer].built_in { Home::BuiltIn } else { Home::Own }
    }

    fn client_name(&self) -> String {
        typescript::item(&names::client(&self.schema[self.schema.own_layer()].decl.name))
    }

    fn api_path(&self) -> String {
        format!("./runtime/{}/api.js", self.schema.wire.kind().name())
    }

    /// Puts the notice on `body`, and imports the namespaces that it uses. Their names start in lower case, as no
    /// type's does.
    fn module(&self, own: &str, body: String) -> String {
        let namespaces = [
            ("* as errors", "./errors.js".to_owned()),
            ("type * as seamwire", self.api_path()),
            ("* as t", "./runtime/values/shapes.js".to_owned()),
            ("type * as session", "./session.js".to_owned()),
            ("* as sessionShapes", "./session-shapes.js".to_owned()),
            ("* as shapes", "./shapes.js".to_owned()),
            ("type * as types", "./types.js".to_owned()),
        ];
        let used = text::namespaces_in(&body);
        let imports: String = (namespaces.iter())
            .filter(|(_, path)| *path != format!("./{own}.js"))
            .filter(|(what, _)| what.rsplit(' ').next().is_some_and(|name| used.contains(name)))
            .map(|(what, path)| format!("import {what} from \"{path}\";\n"))
            .collect();
        let gap = if imports.is_empty() || body.starts_with("import ") { "" } else { "\n" };
        let body = if body.is_empty() { "export {};" } else { body.trim_end() };
        format!("// {NOTICE}\n\n{imports}{gap}{body}\n")
    }

    fn index(&self) -> String {
        let kind = self.schema.wire.kind();
        let mut failures = vec![
            "ConnectionError",
            "InvalidParamsError",
            "InvalidReplyError",
            "NotSentError",
            "OutcomeUnknownError",
            "SeamwireError",
            "StreamLostError",
        ];
        let mut exports = vec![("type *".to_owned(), "./types.js")];
        match kind {
            WireKind::Session => exports.push(("type * as session".to_owned(), "./session.js")),
            WireKind::JsonRpc => {
                exports.push(("{ Replica }".to_owned(), "./runtime/jsonrpc/replica.js"))
            }
            WireKind::Messages => {}
        }
        if kind != WireKind::Messages {
            failures.extend(["DeclaredError", "ServerError"]);
            let classes = self.own_errors().map(|error| self.type_name(error.fields));
            exports.push((text::list("{", classes, "}"), "./errors.js"));
        }
        failures.sort_unstable();
        let api = self.api_path();
        exports.extend([
            ("*".to_owned(), "./client.js"),
            (text::list("{", failures, "}"), "./runtime/errors.js"),
            ("type * as seamwire".to_owned(), &api),
        ]);
        let wanted = exports.iter().filter(|(what, _)| what != "{}");
        wanted.map(|(what, path)| format!("export {what} from \"{path}\";\n")).collect()
    }
}
