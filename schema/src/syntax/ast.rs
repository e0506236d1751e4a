//! The abstract tree: what was written, with nothing resolved.

use crate::model::{Quantifier, Side};
use crate::source::Span;

#[derive(Debug, Default)]
pub(crate) struct File {
    pub(crate) imports: Vec<Name>,
    pub(crate) declarations: Vec<Declaration>,
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) span: Span,
}

/// What declarations, fields and variants have in common.
#[derive(Debug)]
pub(crate) struct Head {
    pub(crate) docs: String,
    pub(crate) name: Name,
    pub(crate) attributes: Vec<Attribute>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Protocol,
    Grant,
    Limit,
    Error,
    Type,
    Struct,
    Enum,
    Union,
    Extend,
    Method,
    Operation,
    Notification,
    Event,
    Export,
    Conversation,
}

impl Keyword {
    pub(crate) const ALL: [(&str, Self); 15] = [
        ("protocol", Self::Protocol),
        ("grant", Self::Grant),
        ("limit", Self::Limit),
        ("error", Self::Error),
        ("type", Self::Type),
        ("struct", Self::Struct),
        ("enum", Self::Enum),
        ("union", Self::Union),
        ("extend", Self::Extend),
        ("method", Self::Method),
        ("operation", Self::Operation),
        ("notification", Self::Notification),
        ("event", Self::Event),
        ("export", Self::Export),
        ("conversation", Self::Conversation),
    ];

    pub(crate) fn parse(word: &str) -> Option<Self> {
        Self::ALL.iter().find(|(text, _)| *text == word).map(|&(_, keyword)| keyword)
    }

    pub(crate) fn text(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

#[derive(Debug)]
pub(crate) struct Declaration {
    pub(crate) keyword: Keyword,
    pub(crate) open: bool,
    pub(crate) head: Head,
    /// `None` after a syntax error. The name still counts, so that its uses raise no more errors.
    pub(crate) body: Option<Body>,
}

#[derive(Debug)]
pub(crate) enum Body {
    Protocol(Protocol),
    Grant,
    Limit(Value),
    Error { code: Option<Value>, fields: Option<Fields> },
    Alias(Type),
    Struct(Fields),
    Variants(Members<Variant>),
    Extend { fields: Option<Fields>, clauses: Clauses },
    Call { params: Fields, clauses: Clauses },
    Event { fields: Option<Fields>, clauses: Clauses },
    Export { ty: Type, clauses: Clauses },
    Conversation(Flow),
}

#[derive(Debug)]
pub(crate) struct Protocol {
    pub(crate) version: Name,
    pub(crate) extends: Option<Name>,
    pub(crate) wire: Option<Name>,
    pub(crate) options: Vec<(Name, Value)>,
}

/// What may follow a signature. Each clause comes with the word that starts it.
#[derive(Debug, Default)]
pub(crate) struct Clauses {
    pub(crate) written: Vec<Name>,
    pub(crate) yields: Option<Type>,
    pub(crate) returns: Option<Type>,
    pub(crate) sender: Option<Side>,
    pub(crate) requires: Vec<Name>,
    pub(crate) throws: Vec<Name>,
    pub(crate) example: Option<(Value, Option<Value>)>,
}

impl Clauses {
    pub(crate) fn find(&self, word: &str) -> Option<Span> {
        self.written.iter().find(|name| name.text == word).map(|name| name.span)
    }
}

#[derive(Debug)]
pub(crate) struct Members<T> {
    pub(crate) items: Vec<T>,
    /// False if a syntax error cost an item.
    pub(crate) complete: bool,
    pub(crate) span: Span,
}

pub(crate) type Fields = Members<Member>;

#[derive(Debug)]
pub(crate) enum Member {
    Field(Box<Field>),
    Reserved,
    Spread(Name),
    Rule { quantifier: Quantifier, groups: Vec<Vec<Name>> },
}

#[derive(Debug)]
pub(crate) struct Field {
    pub(crate) head: Head,
    pub(crate) optional: bool,
    pub(crate) ty: Type,
    pub(crate) default: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct Variant {
    pub(crate) head: Head,
    pub(crate) payload: Option<Type>,
    pub(crate) number: Option<Value>,
}

#[derive(Debug)]
pub(crate) struct Type {
    pub(crate) kind: TypeKind,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum TypeKind {
    Named(Name, Vec<Type>),
    Literal(Value),
    Array(Box<Type>, Value),
    Inline(Fields),
}

#[derive(Debug)]
pub(crate) struct Attribute {
    pub(crate) name: Name,
    pub(crate) arguments: Vec<Value>,
    pub(crate) span: Span,
}

impl Attribute {
    /// The attributes that describe a type, as opposed to the field or declaration that has the type.
    pub(crate) const OF_TYPES: [&str; 10] = [
        "range",
        "above",
        "below",
        "len",
        "max_bytes",
        "pattern",
        "unique",
        "number",
        "secret",
        "example",
    ];
}

#[derive(Debug)]
pub(crate) struct Value {
    pub(crate) kind: ValueKind,
    pub(crate) span: Span,
}

#[derive(Debug)]
pub(crate) enum ValueKind {
    Int(i128),
    Float(f64),
    Text(String),
    /// `true`, `false`, `null`, `_`, or the name of a variant.
    Word(String),
    List(Vec<Value>),
    Object(Vec<(Name, Value)>),
}

#[derive(Debug)]
pub(crate) enum Flow {
    Message(Name),
    Sequence(Vec<Flow>),
    Choice(Vec<Flow>),
    Repeat(Box<Flow>),
}
