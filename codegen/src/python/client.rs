//! `_client.py`: the blocking client, the asyncio one, and the functions that connect them.

use seamwire_schema::model::WireKind;

use super::layout::{Block, Code};
use super::module::{Import, Module};
use super::text::{docs_of, paragraphs};

/// The public names of the module.
pub(super) const NAMES: [&str; 4] = ["AsyncClient", "Client", "connect", "connect_async"];

const SESSION_DOCS: &str = "Opens a session with a server.

Args:
    server: The path of its socket, or a function that connects to it.
    token: What to say hello with. Without it, the token is read from `token_file`.
    token_file: By default, the socket's path with `.token` added.
    name: What the server calls this client.
    timeout: The seconds that a method's answer or an operation's receipt may take. `None` is no limit.
    reconnect_for: The seconds for which a lost connection is tried again.";

const JSONRPC_DOCS: &str = "Connects to a server.

Args:
    server: The path of its socket, or a function that connects to it.
    timeout: The seconds that an answer may take. `None` is no limit.";

const MESSAGES_DOCS: &str = "Makes a client of a server. It connects only when a conversation starts.

Args:
    server: The path of its socket, or a function that connects to it.
    timeout: The seconds that it may take to open a conversation. `None` is no limit. Replies may take any time.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Blocking,
    Asyncio,
}

impl Style {
    /// Of two classes such as `Stream` and `AsyncStream`, this style's.
    pub(super) fn name(self, blocking: &str) -> String {
        if self == Self::Asyncio { format!("Async{blocking}") } else { blocking.to_owned() }
    }
}

impl Module<'_> {
    pub(super) fn clients(self) -> String {
        let both = [Style::Blocking, Style::Asyncio]
            .map(|style| [self.client(style), self.connect(style)]);
        self.finish("The clients.", both.into_iter().flatten().collect())
    }

    /// What a function gives that opens a `handle`.
    pub(super) fn opened(&self, handle: String, style: Style) -> String {
        match style {
            Style::Blocking => handle,
            Style::Asyncio => format!("{}[{handle}]", self.path(Import::Seamwire, "Opening")),
        }
    }

    fn client(&self, style: Style) -> Block {
        let calls = self.calls();
        let body = self.inside_class(calls.iter().map(|call| call.method_name()), |body| {
            for &call in &calls {
                if !body.is_empty() {
                    body.blank_line();
                }
                self.method(body, call, style);
            }
        });
        let (base, advice) = match style {
            Style::Blocking => (
                Import::Blocking,
                "Get one from `connect`. Any thread may use it, and `with` closes it.",
            ),
            Style::Asyncio => {
                (Import::Handles, "Get one from `connect_async`. `async with` closes it.")
            }
        };
        let base = format!(
            "{}[{}]",
            self.path(base, "Client"),
            self.path(Import::Seamwire, &style.name("Connection"))
        );
        let docs =
            paragraphs([docs_of(&self.schema[self.schema.own_layer()].decl), advice.to_owned()]);
        let mut block = Block::default();
        block.class(&style.name("Client"), Some(base), &docs, body);
        block
    }

    fn connect(&self, style: Style) -> Block {
        let timeout = ("timeout", "float | None = 30".to_owned());
        let (docs, settings) = match self.schema.wire.kind() {
            WireKind::Session => (
                SESSION_DOCS,
                vec![
                    ("token", "str | None = None".to_owned()),
                    (
                        "token_file",
                        format!("str | {}[str] | None = None", self.path(Import::Os, "PathLike")),
                    ),
                    ("name", "str | None = None".to_owned()),
                    timeout,
                    ("reconnect_for", "float = 5".to_owned()),
                ],
            ),
            WireKind::JsonRpc => (JSONRPC_DOCS, vec![timeout]),
            WireKind::Messages => (MESSAGES_DOCS, vec![timeout]),
        };
        let server = format!("server: {}", self.path(Import::Seamwire, &style.name("Server")));
        let parameters = [server, "*".to_owned()]
            .into_iter()
            .chain(settings.iter().map(|(name, rest)| format!("{name}: {rest}")));
        let arguments =
            [style.name("Client"), self.path(Import::Wire, "protocol"), "server".to_owned()];
        let arguments =
            arguments.into_iter().chain(settings.iter().map(|(name, _)| format!("{name}={name}")));
        let def = if style == Style::Asyncio { "def connect_async" } else { "def connect" };
        let returns = format!(" -> {}:", self.opened(style.name("Client"), style));
        let mut block = Block::of(Code::call(def, parameters.map(Code::from)).before(&returns));
        block.docstring(1, docs);
        let open = self.call(
            Import::Seamwire,
            &(style.name("Connection") + "._connect"),
            arguments.map(Code::from),
        );
        block.statement(1, open.after("return "));
        block
    }
}
