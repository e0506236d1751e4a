//! The client and its connection, on the session and JSON-RPC wires.

use seamwire_schema::model::{
    Decl, Export, ExportKind, Method, Notification, Side, TypeId, TypeKind, WireKind,
};

use super::protocol::{welcome, whole_value};
use super::source::{Source, function, quote};
use super::{comments, conversations, names};

/// Whose method a call is.
#[derive(Clone, Copy)]
struct Receiver {
    declaration: &'static str,
    link: &'static str,
}

const CLIENT: Receiver = Receiver { declaration: "(c *Client)", link: "c.Connection.link" };
const CONNECTION: Receiver = Receiver { declaration: "(c *Connection)", link: "c.link" };

const ONCE: &str = "Range over it once. Leaving the loop, or the end of ctx, ends it.";

pub(super) fn write(source: &mut Source<'_>) {
    let (schema, module) = (source.schema, source.module);
    let protocol = &schema[schema.own_layer()];
    let summary = format!(
        "Package {} is a client of the protocol {} {}.",
        module.package, protocol.decl.wire_name, protocol.version
    );
    source.about = comments::describe(&summary, &protocol.decl, &[]);
    if schema.wire.kind() == WireKind::Messages {
        return conversations::write(source);
    }
    source.add(
        "// A Client has the schema's methods. It is safe for concurrent use, and its calls are pipelined.\n\
         type Client struct {\n\t// Connection has all that is not a method of the schema.\n\tConnection *Connection\n}"
            .to_owned(),
    );
    let [context, seamwire, engine] =
        ["context", "seamwire", module.engine()].map(|package| source.import(package));
    source.add(function(
        "// Connect connects to the server at socket. The context covers only that.\n\
         // Close the client's Connection when you are done.\n",
        &format!("Connect(ctx {context}.Context, socket string, options ...{seamwire}.Option) (*Client, error)"),
        &format!(
            "link, err := {engine}.Connect(ctx, protocol, socket, options)\n\
             if err != nil {{\n\treturn nil, err\n}}\n\
             return &Client{{&Connection{{link, link}}}}, nil"
        ),
    ));
    for method in schema.methods.iter().filter(|it| it.sender == Side::Client) {
        if !module.is_built_in(&method.decl) {
            call(source, CLIENT, method);
        }
    }
    for notification in schema.notifications.iter().filter(|it| it.sender == Side::Client) {
        if !module.is_built_in(&notification.decl) {
            notify(source, notification);
        }
    }
}

pub(super) fn write_connection(source: &mut Source<'_>) {
    let (schema, module) = (source.schema, source.module);
    let is_session = schema.wire.kind() == WireKind::Session;
    let (engine, shared) =
        (source.import(module.engine()), if is_session { "Session" } else { "RPC" });
    source.add(format!(
        "// A Connection has all of a client that is not a method of the schema. It is safe for concurrent use.\n\
         type Connection struct {{\n\t{}.{shared}\n\tlink *{engine}.Conn\n}}",
        source.import("seamwire")
    ));
    if let Some(welcome) = welcome(source).map(|id| source.name(id)) {
        source.add(function(
            "// Welcome returns the server's first answer to hello: the session's grants, the limits and the digests.\n",
            &format!("(c *Connection) Welcome() {welcome}"),
            &format!("return {engine}.Welcome[{welcome}](c.link)"),
        ));
    }
    for event in schema.events.iter().filter(|it| !module.is_built_in(&it.decl)) {
        if is_session {
            watch(source, &event.decl, event.payload);
        } else {
            receive(source, "Watch", &event.decl, event.payload);
        }
    }
    for each in schema.notifications.iter().filter(|it| it.sender == Side::Server) {
        if !module.is_built_in(&each.decl) {
            receive(source, "Receive", &each.decl, each.params);
        }
    }
    schema.exports.iter().for_each(|export| read_and_follow(source, export));
    for method in &schema.methods {
        if method.sender == Side::Server {
            answer(source, method);
        } else if module.is_built_in(&method.decl) && method.decl.name != "sys.hello" {
            call(source, CONNECTION, method);
        }
    }
}

/// A method that hands its work to a function of the runtime.
struct Forward<'a> {
    receiver: Receiver,
    verb: &'a str,
    decl: &'a Decl,
    /// What its comment says between its own name and the declaration's.
    does: &'a str,
    notes: Vec<String>,
    params: Option<Params>,
    results: String,
    function: String,
}

enum Params {
    /// The caller gives a value of this type.
    Given(String),
    /// This type has nothing to give.
    Blank(String),
}

impl<'a> Forward<'a> {
    fn on_connection(verb: &'a str, decl: &'a Decl, does: &'a str) -> Self {
        let (notes, params, results, function) = Default::default();
        Self { receiver: CONNECTION, verb, decl, does, notes, params, results, function }
    }

    fn write(self, source: &mut Source<'_>) {
        let Self { receiver: Receiver { declaration, link }, decl, does, results, .. } = &self;
        let (name, wire_name) = (names::method(self.verb, &decl.name), &decl.wire_name);
        let (parameter, argument) = match &self.params {
            Some(Params::Given(ty)) => (format!(", params {ty}"), ", params".to_owned()),
            Some(Params::Blank(ty)) => (String::new(), format!(", {ty}{{}}")),
            None => Default::default(),
        };
        let [context, engine] = ["context", source.module.engine()].map(|it| source.import(it));
        source.add(function(
            &comments::describe(&format!("{name} {does} {wire_name}."), decl, &self.notes),
            &format!("{declaration} {name}(ctx {context}.Context{parameter}) {results}"),
            &format!(
                "return {engine}.{}(ctx, {link}, {}{argument})",
                self.function,
                quote(wire_name)
            ),
        ));
    }
}

fn throws(source: &Source<'_>, method: &Method) -> Vec<String> {
    let thrown = method.throws.iter().map(|&id| source.schema[id].fields);
    let links: Vec<_> = thrown.map(|id| format!("[*{}]", link_to(source, id))).collect();
    let lines: Vec<_> = links.chunks(3).map(|links| links.join(", ")).collect();
    Vec::from_iter((!lines.is_empty()).then(|| format!("It throws {}.", lines.join(",\n"))))
}

/// A type's name for a comment, which must import nothing.
fn link_to(source: &Source<'_>, id: TypeId) -> String {
    let decl = &source.schema[id].decl;
    let package = if source.module.is_built_in(decl) { "session." } else { "" };
    format!("{package}{}", names::item(&decl.name))
}

/// The Go type of a result, unless it says nothing.
fn telling_result(source: &Source<'_>, method: &Method) -> Option<String> {
    let is_blank =
        matches!(method.result.kind, TypeKind::Empty) || source.constant(&method.result).is_some();
    (!is_blank).then(|| source.go_type(&method.result))
}

fn call(source: &mut Source<'_>, receiver: Receiver, method: &Method) {
    let (does, results, function) = match (&method.yields, telling_result(source, method)) {
        (Some(item), _) => {
            let types = format!("[{}, {}]", source.go_type(item), source.go_type(&method.result));
            (
                "starts",
                format!("{}.Operation{types}", source.import("seamwire")),
                format!("Start{types}"),
            )
        }
        (None, Some(result)) => ("calls", format!("({result}, error)"), format!("Call[{result}]")),
        (None, None) => ("calls", "error".to_owned(), "Do".to_owned()),
    };
    let mut notes = throws(source, method);
    notes.extend(
        method.is_operation.then(|| "It is an operation, which the end of ctx cancels.".to_owned()),
    );
    let form =
        if matches!(method.params.kind, TypeKind::Empty) { Params::Blank } else { Params::Given };
    let params = Some(form(source.go_type(&method.params)));
    Forward { receiver, verb: "", decl: &method.decl, does, notes, params, results, function }
        .write(source);
}

fn notify(source: &mut Source<'_>, Notification { decl, params, .. }: &Notification) {
    let is_blank = source.schema[*params].shape.types().is_empty();
    let form = if is_blank { Params::Blank } else { Params::Given };
    Forward {
        receiver: CLIENT,
        params: Some(form(source.name(*params))),
        results: "error".to_owned(),
        function: "Notify".to_owned(),
        ..Forward::on_connection("", decl, "sends the notification")
    }
    .write(source);
}

fn sequence(source: &Source<'_>, item: &str) -> String {
    format!("{}.Seq2[{item}, error]", source.import("iter"))
}

fn watch(source: &mut Source<'_>, decl: &Decl, payload: TypeId) {
    let payload = source.name(payload);
    Forward {
        notes: vec![ONCE.to_owned()],
        results: format!("({}, error)", sequence(source, &payload)),
        function: format!("Watch[{payload}]"),
        ..Forward::on_connection("Watch", decl, "subscribes, from now on, to")
    }
    .write(source);
}

fn receive(source: &mut Source<'_>, verb: &str, decl: &Decl, params: TypeId) {
    let params = source.name(params);
    Forward {
        notes: vec![format!(
            "It starts with those that came while nothing was reading them.\n{ONCE}"
        )],
        results: sequence(source, &params),
        function: format!("Receive[{params}]"),
        ..Forward::on_connection(verb, decl, "yields each")
    }
    .write(source);
}

fn read_and_follow(source: &mut Source<'_>, export: &Export) {
    let value = source.go_type(&whole_value(export));
    let versioned = format!("{}.Versioned[{value}]", source.import("seamwire"));
    let (function, does) = match export.kind {
        ExportKind::Value => ("Read", "reads"),
        ExportKind::Collection => ("ReadCollection", "reads every page of one version of"),
        ExportKind::Derived => ("ReadDerived", "reads the last computed value of"),
    };
    Forward {
        results: format!("({versioned}, error)"),
        function: format!("{function}[{value}]"),
        ..Forward::on_connection("Read", &export.decl, does)
    }
    .write(source);
    Forward {
        notes: vec!["A slow reader skips values between, and always gets the last.".to_owned()],
        results: sequence(source, &versioned),
        function: format!("Follow[{value}]"),
        ..Forward::on_connection(
            "Follow",
            &export.decl,
            "yields the present value, and then each new one, of",
        )
    }
    .write(source);
}

fn answer(source: &mut Source<'_>, method: &Method) {
    let (name, wire_name) = (names::method("Answer", &method.decl.name), &method.decl.wire_name);
    let (context, params) = (source.import("context"), source.go_type(&method.params));
    let result = source.go_type(&method.result);
    let mut notes = throws(source, method);
    notes.push(
        "Each call has a goroutine of its own, and a context that ends with the connection."
            .to_owned(),
    );
    let summary =
        format!("{name} has handle answer the server's calls of {wire_name}, from now on.");
    source.add(function(
        &comments::describe(&summary, &method.decl, &notes),
        &format!(
            "(c *Connection) {name}(handle func({context}.Context, {params}) ({result}, error))"
        ),
        &format!("rpcwire.Answer(c.link, {}, handle)", quote(wire_name)),
    ));
}
