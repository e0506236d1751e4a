//! The grammar of a file and of its declarations.

use super::ast::{Body, Clauses, Declaration, File, Flow, Head, Keyword, Name, Protocol};
use super::kind::Kind;
use super::parser::{CLAUSE_WORDS, Parse, Parser, Reported};
use crate::diagnostic::{Diagnostic, one_of};
use crate::model::Side;

impl Parser<'_> {
    pub(super) fn file(&mut self) -> File {
        let mut file = File::default();
        while !self.at(Kind::End) {
            let parsed = if self.at_leftover() {
                Err(Reported)
            } else if self.peek_text(0) == "import" {
                self.node(Kind::Import, Self::import).map(|path| file.imports.push(path))
            } else {
                self.node(Kind::Declaration, |parser| parser.declaration(&mut file.declarations))
            };
            if parsed.is_err() || self.gave_up() {
                self.skip_until(|_| false);
            } else if self.at(Kind::Semicolon) || self.at(Kind::Comma) {
                let stray = self.bump();
                let message = format!("a declaration does not end with `{}`", stray.text);
                self.tolerate(Diagnostic::new(stray.span, message).help("remove it"));
            }
        }
        file
    }

    fn import(&mut self) -> Parse<Name> {
        self.bump();
        if !self.at(Kind::Text) {
            let error = self.expected("a path in quotes").help("write `import \"types.seam\"`");
            return Err(self.fail(error));
        }
        self.text()
    }

    fn declaration(&mut self, declarations: &mut Vec<Declaration>) -> Parse<()> {
        let docs = self.docs();
        let open = (self.peek_text(0) == "open").then(|| self.bump());
        let Some(keyword) = Keyword::parse(self.peek_text(0)) else {
            return Err(self.fail(self.not_a_declaration()));
        };
        if let Some(open) = &open
            && !matches!(keyword, Keyword::Struct | Keyword::Enum | Keyword::Union)
        {
            let error = Diagnostic::new(open.span, "only a struct, enum or union can be `open`");
            self.tolerate(error.help("remove `open`"));
        }
        self.bump();
        let name = self.word("a name", &format!("write the name after `{}`", keyword.text()))?;
        let mut head = Head { docs, name, attributes: Vec::new() };
        let (body, outcome) = match self.body(keyword, &mut head) {
            Ok(body) => (Some(body), Ok(())),
            Err(reported) => (None, Err(reported)),
        };
        declarations.push(Declaration { keyword, open: open.is_some(), head, body });
        outcome
    }

    fn not_a_declaration(&self) -> Diagnostic {
        let keywords = || Keyword::ALL.iter().map(|(text, _)| *text);
        let error = self.expected("a declaration");
        match self.peek_text(0) {
            "fn" | "rpc" | "func" | "def" => error.help("write `method`"),
            "message" | "record" | "class" => error.help("write `struct`"),
            "@" => error.help("an attribute follows what it describes"),
            word if CLAUSE_WORDS.contains(&word) => error.help(format!(
                "`{word}` follows a method, operation, notification, event or export"
            )),
            word => error.suggest(
                word,
                keywords().chain(["import", "open"]).chain(CLAUSE_WORDS),
                format!("start with {}", one_of(keywords())),
            ),
        }
    }

    fn body(&mut self, keyword: Keyword, head: &mut Head) -> Parse<Body> {
        self.attributes(&mut head.attributes)?;
        let body = match keyword {
            Keyword::Protocol => Body::Protocol(self.protocol(head)?),
            Keyword::Grant => Body::Grant,
            Keyword::Limit => {
                self.expect(Kind::Equals, "a limit has a value: `limit jobs = 64`")?;
                Body::Limit(self.value()?)
            }
            Keyword::Error => {
                let code = self.eat(Kind::Equals).then(|| self.value()).transpose()?;
                Body::Error { code, fields: self.optional_fields()? }
            }
            Keyword::Type => {
                self.expect(Kind::Equals, "write `type Name = string`")?;
                Body::Alias(self.owned_type(&mut head.attributes)?)
            }
            Keyword::Struct => {
                self.require(Kind::OpenBrace, "write `struct Name { field: Type }`")?;
                Body::Struct(self.fields(Kind::CloseBrace)?)
            }
            Keyword::Enum | Keyword::Union => {
                self.require(Kind::OpenBrace, "list the variants in braces: `{ first, second }`")?;
                Body::Variants(self.list(Kind::CloseBrace, Self::variant)?)
            }
            Keyword::Extend => {
                Body::Extend { fields: self.optional_fields()?, clauses: self.clauses(head)? }
            }
            Keyword::Method | Keyword::Operation | Keyword::Notification => {
                self.require(
                    Kind::OpenParen,
                    "write the parameters in parentheses, or `()` for none",
                )?;
                Body::Call { params: self.fields(Kind::CloseParen)?, clauses: self.clauses(head)? }
            }
            Keyword::Event if self.at(Kind::OpenParen) || self.at(Kind::Colon) => {
                let error = self.expected("`{`").help("an event has its fields in braces");
                return Err(self.fail(error));
            }
            Keyword::Event => {
                Body::Event { fields: self.optional_fields()?, clauses: self.clauses(head)? }
            }
            Keyword::Export => {
                self.expect(Kind::Colon, "write `export name: Type`")?;
                let ty = self.owned_type(&mut head.attributes)?;
                Body::Export { ty, clauses: self.clauses(head)? }
            }
            Keyword::Conversation => {
                self.expect(Kind::Arrow, "write `conversation Opening -> Reply | OtherReply`")?;
                Body::Conversation(self.flow()?)
            }
        };
        self.attributes(&mut head.attributes)?;
        Ok(body)
    }

    /// Like `expect`, but leaves the token for the list that it opens.
    pub(super) fn require(&mut self, kind: Kind, help: &str) -> Parse<()> {
        if self.at(kind) { Ok(()) } else { self.expect(kind, help) }
    }

    fn protocol(&mut self, head: &mut Head) -> Parse<Protocol> {
        let usage = format!("write `protocol {} 1 {{ wire session }}`", head.name.text);
        if !self.at(Kind::Number) {
            return Err(self.fail(self.expected("a version number").help(usage)));
        }
        let version = self.bump();
        self.attributes(&mut head.attributes)?;
        let mut protocol = Protocol { version, extends: None, wire: None, options: Vec::new() };
        if self.eat_word("extends") {
            protocol.extends = Some(self.word("a protocol's name", "name the imported protocol")?);
            if !self.at(Kind::OpenBrace) {
                return Ok(protocol);
            }
        }
        self.expect(Kind::OpenBrace, &usage)?;
        if self.eat_word("wire") {
            protocol.wire = Some(self.word("a wire", "write `session`, `jsonrpc` or `messages`")?);
            if self.at(Kind::OpenBrace) {
                protocol.options = self.entries(Kind::CloseBrace)?;
            }
            self.eat(Kind::Comma);
        }
        self.expect(
            Kind::CloseBrace,
            "this block holds only `wire …`; declarations come after it",
        )?;
        Ok(protocol)
    }

    fn clauses(&mut self, head: &mut Head) -> Parse<Clauses> {
        let mut clauses = Clauses::default();
        loop {
            self.attributes(&mut head.attributes)?;
            if self.at(Kind::Arrow) || CLAUSE_WORDS.contains(&self.peek_text(0)) {
                self.node(Kind::Clause, |parser| parser.clause(&mut clauses, head))?;
            } else if self.at(Kind::Colon) {
                return Err(self.fail(self.expected("`->`").help("replace `:` with `->`")));
            } else if self.at_clean_end() {
                return Ok(clauses);
            } else {
                let word = self.peek_text(0);
                let error = self.expected("a clause or the next declaration").suggest(
                    word,
                    CLAUSE_WORDS.into_iter().chain(Keyword::ALL.map(|(text, _)| text)),
                    "write the result after `->`, then `requires …` or `public`, then `throws …`",
                );
                return Err(self.fail(error));
            }
        }
    }

    fn at_clean_end(&self) -> bool {
        let word = self.peek_text(0);
        matches!(self.peek(0), Kind::End | Kind::Semicolon | Kind::Comma)
            || matches!(word, "open" | "import")
            || Keyword::parse(word).is_some()
    }

    fn clause(&mut self, clauses: &mut Clauses, head: &mut Head) -> Parse<()> {
        let word = self.bump();
        if let Some(first) = clauses.find(&word.text) {
            let error = Diagnostic::new(word.span, format!("`{}` is given twice", word.text));
            self.tolerate(error.also(first, "first given here").help("merge the two"));
        }
        match word.text.as_str() {
            "->" => clauses.returns = Some(self.owned_type(&mut head.attributes)?),
            "yields" => clauses.yields = Some(self.owned_type(&mut head.attributes)?),
            "requires" => clauses.requires = self.names("a grant")?,
            "throws" => clauses.throws = self.names("an error")?,
            "from" if self.eat_word("client") => clauses.sender = Some(Side::Client),
            "from" if self.eat_word("server") => clauses.sender = Some(Side::Server),
            "from" => {
                let error = self.expected("`client` or `server`").help("say who sends it");
                return Err(self.fail(error));
            }
            "example" => {
                self.require(Kind::OpenParen, "write `example(name: value) -> result`")?;
                let params = self.object(Kind::CloseParen)?;
                let result = self.eat(Kind::Arrow).then(|| self.value()).transpose()?;
                clauses.example = Some((params, result));
            }
            _ => {}
        }
        clauses.written.push(word);
        Ok(())
    }

    fn names(&mut self, what: &str) -> Parse<Vec<Name>> {
        let mut names = vec![self.word(what, &format!("name {what} here"))?];
        while self.at(Kind::Comma) {
            let comma = self.bump();
            let starts_clause = matches!(self.peek_text(0), "throws" | "requires")
                && self.peek(1) == Kind::Word
                && Keyword::parse(self.peek_text(1)).is_none();
            if !self.at(Kind::Word) || self.at_declaration() || starts_clause {
                let error =
                    Diagnostic::new(comma.span, "a trailing comma is allowed only inside brackets");
                self.tolerate(error.help("remove it"));
                break;
            }
            names.push(self.bump());
        }
        Ok(names)
    }

    fn flow(&mut self) -> Parse<Flow> {
        self.nested(Kind::Flow, |parser| {
            let mut choices = Vec::new();
            loop {
                let mut steps = vec![parser.flow_step()?];
                while parser.eat_word("then") {
                    steps.push(parser.flow_step()?);
                }
                choices.push(single_or(steps, Flow::Sequence));
                if !parser.eat(Kind::Pipe) {
                    return Ok(single_or(choices, Flow::Choice));
                }
            }
        })
    }

    fn flow_step(&mut self) -> Parse<Flow> {
        let step = if self.eat(Kind::OpenParen) {
            let inner = self.flow()?;
            self.expect(Kind::CloseParen, "join replies with `then` or `|`")?;
            inner
        } else {
            Flow::Message(self.word("a reply", "name a variant of the server's union")?)
        };
        Ok(if self.eat(Kind::Star) { Flow::Repeat(Box::new(step)) } else { step })
    }
}

fn single_or(mut flows: Vec<Flow>, many: fn(Vec<Flow>) -> Flow) -> Flow {
    if flows.len() == 1 { flows.remove(0) } else { many(flows) }
}
