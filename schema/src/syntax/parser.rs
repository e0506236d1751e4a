//! The parser's cursor: looking ahead, building the concrete tree, and recovering from mistakes.

use rowan::{GreenNode, GreenNodeBuilder};

use super::ast::{self, Keyword, Members, Name};
use super::kind::Kind;
use super::lexer::Token;
use crate::bounds;
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{FileId, Span};

/// Proof that a syntax error is in the report.
pub(super) struct Reported;

pub(super) type Parse<T> = Result<T, Reported>;

pub(super) const CLAUSE_WORDS: [&str; 6] =
    ["yields", "from", "requires", "public", "throws", "example"];

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// The indices of the tokens that are not trivia. The last is `End`.
    significant: Vec<usize>,
    cursor: usize,
    /// How many tokens are in the tree.
    emitted: usize,
    previous: Span,
    depth: usize,
    /// How many of the brackets passed so far are not closed.
    unclosed: usize,
    /// Where the last error was, so that one token is not blamed twice.
    blamed: Option<usize>,
    tree: GreenNodeBuilder<'static>,
    report: &'a mut Report,
}

impl<'a> Parser<'a> {
    pub(super) fn new(
        file: FileId,
        text: &'a str,
        tokens: Vec<Token>,
        report: &'a mut Report,
    ) -> Self {
        let significant = (0..tokens.len()).filter(|&at| !tokens[at].kind.is_trivia()).collect();
        Self {
            text,
            tokens,
            significant,
            cursor: 0,
            emitted: 0,
            previous: Span::new(file, 0..0),
            depth: 0,
            unclosed: 0,
            blamed: None,
            tree: GreenNodeBuilder::new(),
            report,
        }
    }

    pub(super) fn run(mut self) -> (ast::File, GreenNode) {
        let file = self.node(Kind::File, |parser| {
            let file = parser.file();
            parser.flush_trivia();
            file
        });
        (file, self.tree.finish())
    }

    fn index(&self, ahead: usize) -> usize {
        self.significant[(self.cursor + ahead).min(self.significant.len() - 1)]
    }

    pub(super) fn peek(&self, ahead: usize) -> Kind {
        self.tokens[self.index(ahead)].kind
    }

    pub(super) fn peek_text(&self, ahead: usize) -> &'a str {
        &self.text[self.tokens[self.index(ahead)].span.range()]
    }

    pub(super) fn at(&self, kind: Kind) -> bool {
        self.peek(0) == kind
    }

    pub(super) fn span(&self) -> Span {
        self.tokens[self.index(0)].span
    }

    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    pub(super) fn line_breaks_before(&self) -> usize {
        self.text[self.previous.range().end..self.span().range().start].matches('\n').count()
    }

    fn starts_line(&self) -> bool {
        self.cursor == 0 || self.line_breaks_before() > 0
    }

    /// Whether a new declaration is sure to start here. Keywords are contextual, so this holds only
    /// where the two words could not go on with the current declaration.
    pub(super) fn at_declaration(&self) -> bool {
        let (first, second) = (self.peek_text(0), self.peek_text(1));
        let starts = |word| Keyword::parse(word).is_some() || word == "open" || word == "import";
        let certain = match first {
            "import" => self.peek(1) == Kind::Text,
            "open" => Keyword::parse(second).is_some() && self.peek(2) == Kind::Word,
            _ => {
                Keyword::parse(first).is_some()
                    && self.peek(1) == Kind::Word
                    && !starts(second)
                    && !CLAUSE_WORDS.contains(&second)
                    && second != "then"
            }
        };
        certain && self.starts_line()
    }

    pub(super) fn node<T>(&mut self, kind: Kind, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.tree.start_node(kind.into());
        let parsed = parse(self);
        self.tree.finish_node();
        parsed
    }

    /// A node that can hold others of its kind, which bounds the parser's recursion.
    pub(super) fn nested<T>(
        &mut self,
        kind: Kind,
        parse: impl FnOnce(&mut Self) -> Parse<T>,
    ) -> Parse<T> {
        if self.depth >= bounds::NESTING {
            let message = format!("this is nested more than {} levels deep", bounds::NESTING);
            return Err(
                self.fail(Diagnostic::new(self.span(), message).help("give a part of it a name"))
            );
        }
        self.depth += 1;
        let parsed = self.node(kind, parse);
        self.depth -= 1;
        parsed
    }

    fn emit(&mut self) -> Token {
        let token = self.tokens[self.emitted];
        self.tree.token(token.kind.into(), &self.text[token.span.range()]);
        self.emitted += 1;
        token
    }

    /// Takes the documentation that stands before the next token.
    pub(super) fn docs(&mut self) -> String {
        let mut lines = Vec::new();
        while self.emitted < self.index(0) {
            let token = self.emit();
            if token.kind == Kind::Doc {
                let line = &self.text[token.span.range()]["///".len()..];
                lines.push(line.strip_prefix(' ').unwrap_or(line).trim_end());
            }
        }
        lines.join("\n").trim_matches('\n').to_owned()
    }

    fn flush_trivia(&mut self) {
        let trivia = &self.tokens[self.emitted..self.index(0)];
        if let Some(doc) = trivia.iter().find(|token| token.kind == Kind::Doc) {
            let error = Diagnostic::new(doc.span, "this documentation describes nothing").help(
                "put `///` before a declaration, field or variant, or use `//` for a comment",
            );
            self.report.push(error);
        }
        self.docs();
    }

    pub(super) fn bump(&mut self) -> Name {
        self.flush_trivia();
        let taken = Name { text: self.peek_text(0).to_owned(), span: self.span() };
        if !self.at(Kind::End) {
            let token = self.emit();
            self.unclosed += usize::from(token.kind.opens());
            self.unclosed = self.unclosed.saturating_sub(usize::from(token.kind.closes()));
            self.previous = token.span;
            self.cursor += 1;
        }
        taken
    }

    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        self.at(kind).then(|| self.bump()).is_some()
    }

    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        (self.peek_text(0) == word).then(|| self.bump()).is_some()
    }

    pub(super) fn expect(&mut self, kind: Kind, help: &str) -> Parse<()> {
        if self.eat(kind) {
            return Ok(());
        }
        Err(self.fail(self.expected(&format!("`{}`", kind.symbol())).help(help)))
    }

    pub(super) fn word(&mut self, what: &str, help: &str) -> Parse<Name> {
        if self.at(Kind::Word) && !self.at_declaration() {
            return Ok(self.bump());
        }
        Err(self.fail(self.expected(what).help(help)))
    }

    pub(super) fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.peek(0) {
            Kind::End => "the end of the file".to_owned(),
            Kind::Text => "text in quotes".to_owned(),
            _ => format!("`{:.40}`", self.peek_text(0)),
        };
        // What is missing belongs at the end of the unfinished line, not on the next one.
        let unfinished = self.at(Kind::End) || self.at_declaration();
        let span = if unfinished { self.previous.after() } else { self.span() };
        Diagnostic::new(span, format!("expected {what}, found {found}"))
    }

    pub(super) fn fail(&mut self, error: Diagnostic) -> Reported {
        let before = &self.tokens[self.emitted..self.index(0)];
        let follows_stray = before.iter().any(|token| token.kind == Kind::Stray);
        if self.blamed.replace(self.cursor) != Some(self.cursor) && !follows_stray {
            self.report.push(error);
        }
        Reported
    }

    /// Reports a mistake whose meaning is plain, so that parsing goes on as if it were right.
    pub(super) fn tolerate(&mut self, error: Diagnostic) {
        self.report.push(error);
    }

    pub(super) fn gave_up(&self) -> bool {
        self.report.is_full()
    }

    /// Whether this bracket closes one that a failed declaration left open.
    pub(super) fn at_leftover(&self) -> bool {
        self.peek(0).closes() && self.unclosed > 0
    }

    /// Skips to the next declaration, or to where `stop` holds.
    pub(super) fn skip_until(&mut self, stop: impl Fn(&Self) -> bool) {
        self.node(Kind::Skipped, |parser| {
            while !parser.at(Kind::End)
                && (parser.gave_up() || !(parser.at_declaration() || stop(parser)))
            {
                parser.docs();
                parser.bump();
            }
        });
    }

    /// Parses comma-separated items in brackets. The cursor is on the opening one.
    pub(super) fn list<T>(
        &mut self,
        close: Kind,
        mut item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<Members<T>> {
        self.node(Kind::List, |parser| {
            let open = parser.bump();
            let level = parser.unclosed;
            let (mut items, mut complete) = (Vec::new(), true);
            while !parser.eat(close) {
                if parser.at_list_end() {
                    let symbol = close.symbol();
                    let error = parser
                        .expected(&format!("`{symbol}`"))
                        .also(open.span, format!("this `{}` is still open", open.text))
                        .help(format!("close it with `{symbol}`"));
                    // An item that failed has been reported, and may have swallowed the bracket.
                    return Err(if complete { parser.fail(error) } else { Reported });
                }
                match item(parser).and_then(|parsed| {
                    items.push(parsed);
                    parser.separator(close)
                }) {
                    Ok(()) => {}
                    Err(Reported) => {
                        complete = false;
                        parser.skip_until(|p| {
                            let ends_item = p.at(Kind::Comma) || p.at(close) || p.peek(0).closes();
                            ends_item && p.unclosed <= level
                        });
                        parser.eat(Kind::Comma);
                    }
                }
            }
            Ok(Members { items, complete, span: parser.since(open.span) })
        })
    }

    /// Like `list`, for lists that mean nothing once an item is lost.
    pub(super) fn whole_list<T>(
        &mut self,
        close: Kind,
        item: impl FnMut(&mut Self) -> Parse<T>,
    ) -> Parse<Vec<T>> {
        let list = self.list(close, item)?;
        if list.complete { Ok(list.items) } else { Err(Reported) }
    }

    fn at_list_end(&self) -> bool {
        self.at(Kind::End) || self.peek(0).closes() || self.at_declaration()
    }

    fn separator(&mut self, close: Kind) -> Parse<()> {
        if self.eat(Kind::Comma) || self.at(close) || self.at_list_end() {
            return Ok(());
        }
        if self.at(Kind::Semicolon) {
            let error = Diagnostic::new(self.span(), "items are separated by commas");
            self.tolerate(error.help("replace `;` with `,`"));
            self.bump();
            return Ok(());
        }
        let names_field = matches!(self.peek(1), Kind::Colon | Kind::Question);
        let starts_item = match self.peek(0) {
            Kind::Word => names_field || self.starts_line() || close == Kind::CloseBrace,
            Kind::Ellipsis => true,
            _ => false,
        };
        if starts_item && close != Kind::CloseAngle {
            let error = Diagnostic::new(self.previous.after(), "a comma is missing");
            self.tolerate(error.help("add `,` here; a line break does not separate items"));
            return Ok(());
        }
        let symbol = close.symbol();
        let help = format!("separate items with `,` and end the list with `{symbol}`");
        Err(self.fail(self.expected(&format!("`,` or `{symbol}`")).help(help)))
    }
}
