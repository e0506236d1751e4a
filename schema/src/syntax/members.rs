//! The grammar of what stands inside a struct, an enum or a union.

use super::ast::{Field, Fields, Head, Member, Name, Variant};
use super::kind::Kind;
use super::parser::{Parse, Parser};
use crate::diagnostic::Diagnostic;
use crate::model::Quantifier;

impl Parser<'_> {
    pub(super) fn fields(&mut self, close: Kind) -> Parse<Fields> {
        self.list(close, Self::member)
    }

    pub(super) fn optional_fields(&mut self) -> Parse<Option<Fields>> {
        self.at(Kind::OpenBrace).then(|| self.fields(Kind::CloseBrace)).transpose()
    }

    fn member(&mut self) -> Parse<Member> {
        match (self.peek_text(0), self.peek_text(1)) {
            ("...", _) => self.node(Kind::Spread, |parser| {
                parser.docs();
                parser.bump();
                parser.word("a struct's name", "write `...Name`").map(Member::Spread)
            }),
            ("exactly", "one") => self.rule(Quantifier::Exactly, 1),
            ("at", "most") => self.rule(Quantifier::AtMost, 2),
            ("at", "least") => self.rule(Quantifier::AtLeast, 2),
            ("reserved", next) if next != ":" && next != "?" => self.node(Kind::Field, |parser| {
                parser.docs();
                parser.bump();
                Ok(Member::Reserved)
            }),
            _ => self.node(Kind::Field, Self::field).map(|field| Member::Field(Box::new(field))),
        }
    }

    fn head(&mut self, what: &str, help: &str) -> Parse<Head> {
        let docs = self.docs();
        let help = match self.peek(0) {
            Kind::At => "an attribute follows what it describes, before the comma",
            Kind::Text | Kind::Number => {
                "write a plain name, and give this one with `@name(\"…\")`"
            }
            _ => help,
        };
        Ok(Head { docs, name: self.word(what, help)?, attributes: Vec::new() })
    }

    fn field(&mut self) -> Parse<Field> {
        let mut head = self.head("a field", "write `name: Type`")?;
        let optional = self.eat(Kind::Question);
        let attribute = if self.at(Kind::At) { " @…" } else { "" };
        self.expect(Kind::Colon, &format!("write `{}: Type{attribute}`", head.name.text))?;
        let mut ty = self.owned_type(&mut head.attributes)?;
        if self.at(Kind::Question) {
            let error = Diagnostic::new(self.bump().span, "`?` goes after the field's name");
            self.tolerate(error.help(format!("write `{}?: …`", head.name.text)));
        }
        let default = self.eat(Kind::Equals).then(|| self.value()).transpose()?;
        self.shared_attributes(&mut ty, &mut head.attributes)?;
        Ok(Field { head, optional, ty, default })
    }

    fn rule(&mut self, quantifier: Quantifier, words: usize) -> Parse<Member> {
        self.node(Kind::Rule, |parser| {
            parser.docs();
            for _ in 0..words {
                parser.bump();
            }
            let usage = format!("write `{} (a, b + c)`", quantifier.phrase());
            if !(parser.eat_word("one") && parser.eat_word("of")) {
                return Err(parser.fail(parser.expected("`one of`").help(usage)));
            }
            parser.require(Kind::OpenParen, &usage)?;
            let start = parser.span();
            let groups = parser.whole_list(Kind::CloseParen, |parser| parser.group(&usage))?;
            if groups.is_empty() {
                let error = Diagnostic::new(parser.since(start), "this rule names no field");
                return Err(parser.fail(error.help(usage)));
            }
            Ok(Member::Rule { quantifier, groups })
        })
    }

    fn group(&mut self, usage: &str) -> Parse<Vec<Name>> {
        let mut names = vec![self.word("a field", usage)?];
        while self.eat(Kind::Plus) {
            names.push(self.word("a field", usage)?);
        }
        Ok(names)
    }

    pub(super) fn variant(&mut self) -> Parse<Variant> {
        self.node(Kind::Variant, |parser| {
            let mut head =
                parser.head("a variant", "write `name`, `name(Type)` or `name { … }`")?;
            parser.attributes(&mut head.attributes)?;
            let payload = if parser.eat(Kind::OpenParen) {
                let ty = parser.ty()?;
                parser.expect(
                    Kind::CloseParen,
                    "for several values, use braces: `name { a: A, b: B }`",
                )?;
                Some(ty)
            } else {
                parser.at(Kind::OpenBrace).then(|| parser.bare_type()).transpose()?
            };
            let number = parser.eat(Kind::Equals).then(|| parser.value()).transpose()?;
            parser.attributes(&mut head.attributes)?;
            Ok(Variant { head, payload, number })
        })
    }
}
