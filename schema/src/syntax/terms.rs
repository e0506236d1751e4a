//! The grammar of types, attributes and values.

use super::ast::{Attribute, Name, Type, TypeKind, Value, ValueKind};
use super::kind::Kind;
use super::lexer::unescape;
use super::parser::{Parse, Parser, Reported};
use crate::diagnostic::Diagnostic;

impl Parser<'_> {
    /// A type inside brackets, where every attribute is its own.
    pub(super) fn ty(&mut self) -> Parse<Type> {
        let mut ty = self.bare_type()?;
        self.attributes(&mut ty.attributes)?;
        Ok(ty)
    }

    /// The type of a field or declaration, whose attributes stand among the type's.
    pub(super) fn owned_type(&mut self, owner: &mut Vec<Attribute>) -> Parse<Type> {
        let mut ty = self.bare_type()?;
        self.shared_attributes(&mut ty, owner)?;
        Ok(ty)
    }

    pub(super) fn shared_attributes(
        &mut self,
        ty: &mut Type,
        owner: &mut Vec<Attribute>,
    ) -> Parse<()> {
        while self.at(Kind::At) {
            let attribute = self.attribute()?;
            let of_type = Attribute::OF_TYPES.contains(&attribute.name.text.as_str());
            if of_type { &mut ty.attributes } else { &mut *owner }.push(attribute);
        }
        Ok(())
    }

    pub(super) fn bare_type(&mut self) -> Parse<Type> {
        self.nested(Kind::Type, |parser| {
            let start = parser.span();
            let kind = parser.type_kind()?;
            Ok(Type { kind, attributes: Vec::new(), span: parser.since(start) })
        })
    }

    fn type_kind(&mut self) -> Parse<TypeKind> {
        match self.peek(0) {
            Kind::OpenBrace => self.fields(Kind::CloseBrace).map(TypeKind::Inline),
            Kind::Text | Kind::Number => self.value().map(TypeKind::Literal),
            Kind::OpenBracket => {
                self.bump();
                let usage = "write `[T; 3]` for a fixed length, or `list<T>` for any";
                let item = self.ty()?;
                self.expect(Kind::Semicolon, usage)?;
                let len = self.value()?;
                self.expect(Kind::CloseBracket, usage)?;
                Ok(TypeKind::Array(Box::new(item), len))
            }
            _ => {
                let name =
                    self.word("a type", "write a type such as `string`, `u32` or `list<T>`")?;
                let arguments =
                    self.at(Kind::OpenAngle).then(|| self.whole_list(Kind::CloseAngle, Self::ty));
                if self.at(Kind::OpenBracket) && self.peek(1) == Kind::CloseBracket {
                    let error = Diagnostic::new(self.span(), "`[]` does not make a list");
                    return Err(self.fail(error.help(format!("write `list<{}>`", name.text))));
                }
                Ok(TypeKind::Named(name, arguments.transpose()?.unwrap_or_default()))
            }
        }
    }

    pub(super) fn attributes(&mut self, into: &mut Vec<Attribute>) -> Parse<()> {
        while self.at(Kind::At) {
            into.push(self.attribute()?);
        }
        Ok(())
    }

    fn attribute(&mut self) -> Parse<Attribute> {
        self.node(Kind::Attribute, |parser| {
            let follows_gap = parser.line_breaks_before() > 1;
            let start = parser.bump().span;
            let name = parser.word("an attribute", "write one such as `@range(1, 10)`")?;
            // In `method run @concurrent ()`, the parentheses are the method's.
            let takes_none = matches!(name.text.as_str(), "concurrent" | "extension");
            let arguments = if parser.at(Kind::OpenParen) && !takes_none {
                parser.whole_list(Kind::CloseParen, Self::value)?
            } else {
                Vec::new()
            };
            let span = parser.since(start);
            // It is set apart from what it would describe, and sits on top of what it would not.
            if follows_gap && parser.line_breaks_before() == 1 && parser.at_declaration() {
                let error = Diagnostic::new(span, "an attribute follows what it describes");
                return Err(parser.fail(error.help("move it to the end of the declaration below")));
            }
            Ok(Attribute { name, arguments, span })
        })
    }

    pub(super) fn value(&mut self) -> Parse<Value> {
        self.nested(Kind::Value, |parser| {
            let start = parser.span();
            let kind = match parser.peek(0) {
                Kind::OpenBrace => return parser.object(Kind::CloseBrace),
                Kind::OpenBracket => {
                    ValueKind::List(parser.whole_list(Kind::CloseBracket, Self::value)?)
                }
                Kind::Text => ValueKind::Text(parser.text()?.text),
                Kind::Number => parser.number()?,
                _ => {
                    let help =
                        "write a number, \"text\", a variant, `true`, `null`, `[…]` or `{ … }`";
                    ValueKind::Word(parser.word("a value", help)?.text)
                }
            };
            Ok(Value { kind, span: parser.since(start) })
        })
    }

    pub(super) fn object(&mut self, close: Kind) -> Parse<Value> {
        let start = self.span();
        let kind = ValueKind::Object(self.entries(close)?);
        Ok(Value { kind, span: self.since(start) })
    }

    pub(super) fn entries(&mut self, close: Kind) -> Parse<Vec<(Name, Value)>> {
        self.whole_list(close, |parser| {
            parser.node(Kind::Entry, |parser| {
                let usage = "write `name: value`";
                parser.docs();
                let key = if parser.at(Kind::Text) {
                    parser.text()?
                } else {
                    parser.word("a name", usage)?
                };
                parser.expect(Kind::Colon, usage)?;
                Ok((key, parser.value()?))
            })
        })
    }

    /// The lexer has reported a bad escape.
    pub(super) fn text(&mut self) -> Parse<Name> {
        let token = self.bump();
        Ok(Name { text: unescape(&token.text).map_err(|_| Reported)?, span: token.span })
    }

    fn number(&mut self) -> Parse<ValueKind> {
        let token = self.bump();
        let digits = token.text.replace('_', "");
        if let Ok(whole) = digits.parse() {
            return Ok(ValueKind::Int(whole));
        }
        match digits.parse::<f64>() {
            Ok(real) if real.is_finite() => Ok(ValueKind::Float(real)),
            _ => {
                let error =
                    Diagnostic::new(token.span, "this is not a number that a schema can hold");
                Err(self.fail(error.help("write a finite decimal such as `42`, `-1.5` or `1_000`")))
            }
        }
    }
}
