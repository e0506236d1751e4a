//! The calls that the site shows, as programs.

use seamwire_codegen::{Language, site};
use seamwire_schema::model::WireKind;
use seamwire_schema::{Schema, names};

fn indented(code: &str) -> String {
    code.lines().map(|line| format!("    {line}\n")).collect()
}

/// A file's name and its text, with a function for each call. Python's runs them all, if it is given a socket.
pub(crate) fn program_of_calls(schema: &Schema, language: Language) -> (String, String) {
    let name = &schema[schema.own_layer()].decl.name;
    let calls = site::calls(schema).into_iter().enumerate();
    // The names that a call declares, and that nothing uses.
    let declared = |code: &str, how: &dyn Fn(&str) -> String| {
        Vec::from_iter(
            ["result", "reply"]
                .into_iter()
                .filter(|name| code.lines().any(|line| line.starts_with(&how(name)))),
        )
    };
    match language {
        Language::Python => {
            let package = names::python::package(name);
            let functions: String = calls
                .map(|(at, call)| {
                    format!(
                        "def call_{at}(client: {package}.Client) -> None:\n{}",
                        indented(&call.code[2])
                    )
                })
                .collect();
            let main = format!(
                "if __name__ == '__main__':\n    with {package}.connect(sys.argv[1]) as client:\n        \
                 made = [call(client) for name, call in list(globals().items()) if name.startswith('call_')]\n    \
                 print(len(made), 'calls')\n"
            );
            (
                format!("{package}_calls.py"),
                format!("import sys\nimport {package}\n{functions}{main}"),
            )
        }
        Language::TypeScript => {
            let function = |(at, call): (usize, site::Call)| {
                let kept = declared(&call.code[1], &|name| format!("const {name} ")).join(", ");
                format!(
                    "export async function call{at}(client: Client) {{\n{}return [{kept}];\n}}\n",
                    call.code[1]
                )
            };
            let package = names::snake(name).replace('_', "-");
            let head = format!(
                "import type {{ connect }} from \"{package}-client\";\nexport type Client = Awaited<ReturnType<typeof connect>>;\n"
            );
            (format!("{package}.ts"), head + &calls.map(function).collect::<String>())
        }
        _ => {
            let package = names::go::package(name);
            let function = |(at, call): (usize, site::Call)| {
                let code = &call.code[3];
                let kept: String = declared(code, &|name| format!("{name}, "))
                    .iter()
                    .map(|name| format!("_ = {name}\n"))
                    .collect();
                let error = if code.starts_with("for ") { "nil" } else { "err" };
                format!(
                    "func Call{at}(ctx context.Context, client *{package}.Client) error {{\n{code}{kept}return {error}\n}}\n"
                )
            };
            let body =
                format!("var _ *{package}.Client\n{}", calls.map(function).collect::<String>());
            let path = format!("seamwire.local/{package}");
            let has_session = schema.wire.kind() == WireKind::Session;
            let imports = [
                ("context.Context", "context".to_owned()),
                ("fmt.Println", "fmt".to_owned()),
                ("json.RawMessage", "encoding/json".to_owned()),
                ("seamwire.", format!("{path}/seamwire")),
                (if has_session { " session." } else { "\0" }, format!("{path}/session")),
                ("", path),
            ];
            let used = imports
                .iter()
                .filter(|(sign, _)| body.replace(['[', ']', '{', '&'], " ").contains(sign));
            let imports: String = used.map(|(_, path)| format!("import {path:?}\n")).collect();
            (format!("{package}/calls.go"), format!("package calls\n{imports}{body}"))
        }
    }
}
