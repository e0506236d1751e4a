//! Which attributes exist, where each may stand, and the ones that every declaration shares.

use super::Checker;
use crate::diagnostic::{Diagnostic, one_of};
use crate::model::Decl;
use crate::syntax::ast::{Attribute, Head, Name, Value, ValueKind};
use crate::{bounds, names};

struct Known {
    name: &'static str,
    arguments: usize,
    usage: &'static str,
    belongs: &'static str,
}

const fn known(
    name: &'static str,
    arguments: usize,
    usage: &'static str,
    belongs: &'static str,
) -> Known {
    Known { name, arguments, usage, belongs }
}

const AFTER_TYPE: &str = "right after a type";

const KNOWN: &[Known] = &[
    known("range", 2, "@range(1, 100)", AFTER_TYPE),
    known("above", 1, "@above(0)", AFTER_TYPE),
    known("below", 1, "@below(1)", AFTER_TYPE),
    known("len", 2, "@len(1, _)", AFTER_TYPE),
    known("max_bytes", 1, "@max_bytes(256)", AFTER_TYPE),
    known("pattern", 1, "@pattern(\"^[a-z]+$\")", AFTER_TYPE),
    known("unique", 0, "@unique", AFTER_TYPE),
    known("number", 0, "@number", AFTER_TYPE),
    known("secret", 0, "@secret", AFTER_TYPE),
    known("example", 1, "@example(42)", AFTER_TYPE),
    known(
        "name",
        1,
        "@name(\"wire/name\")",
        "after a declaration's name, or after a field or variant",
    ),
    known("deprecated", 1, "@deprecated(\"use …\")", "on a declaration, a field or a variant"),
    known("tag", 1, "@tag(\"kind\")", "on a union"),
    known("untagged", 0, "@untagged", "on a union"),
    known("concurrent", 0, "@concurrent", "on a method; operations always run alongside"),
    known("retryable", 0, "@retryable", "on the built-ins"),
    known("admission", 0, "@admission", "on the built-ins"),
    known("unreported", 0, "@unreported", "on a limit"),
    known("collection", 0, "@collection", "on an export"),
    known("derived", 0, "@derived", "on an export"),
    known("view", 0, "@view", "on an export"),
    known("budget", 1, "@budget(65536)", "on an export"),
    known("label", 1, "@label(\"int\")", "on an export"),
    known("extensible", 0, "@extensible", "on the built-ins"),
    known("extension", 0, "@extension", "on the built-ins"),
];

fn lookup(attribute: &Attribute) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.name == attribute.name.text)
}

/// The attribute of this name, if it is there with the right number of arguments.
pub(super) fn find<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    let attribute = attributes.iter().find(|attribute| attribute.name.text == name)?;
    (lookup(attribute)?.arguments == attribute.arguments.len()).then_some(attribute)
}

impl Head {
    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        find(&self.attributes, name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }
}

impl Checker<'_> {
    pub(super) fn allow_only(&mut self, attributes: &[Attribute], allowed: &[&str], place: &str) {
        for (index, attribute) in attributes.iter().enumerate().take(bounds::ERRORS) {
            let (name, span) = (attribute.name.text.as_str(), attribute.span);
            let earlier = attributes[..index].iter().find(|earlier| earlier.name.text == name);
            let error = match (lookup(attribute), earlier) {
                (None, _) => {
                    let help = match name {
                        "min" | "max" => {
                            "write `@range(least, greatest)`, with `_` for no bound".to_owned()
                        }
                        _ if allowed.is_empty() => "remove it".to_owned(),
                        _ if place == "a field" => format!(
                            "a field takes {}",
                            one_of([allowed, &Attribute::OF_TYPES].concat())
                        ),
                        _ => format!("{place} takes {}", one_of(allowed.iter().copied())),
                    };
                    let error = Diagnostic::new(
                        attribute.name.span,
                        format!("there is no attribute `@{name}`"),
                    );
                    error.suggest(name, KNOWN.iter().map(|known| known.name), help)
                }
                (Some(known), _) if !allowed.contains(&name) => {
                    Diagnostic::new(span, format!("`@{name}` does not apply to {place}"))
                        .help(format!("it goes {}", known.belongs))
                }
                (Some(_), Some(earlier)) => {
                    Diagnostic::new(span, format!("`@{name}` is given twice"))
                        .also(earlier.span, "first given here")
                        .help("remove one of them")
                }
                (Some(known), None) if known.arguments != attribute.arguments.len() => {
                    let count = ["no arguments", "one argument", "two arguments"][known.arguments];
                    Diagnostic::new(span, format!("`@{name}` takes {count}"))
                        .help(format!("write `{}`", known.usage))
                }
                _ => continue,
            };
            self.error(error);
        }
    }

    /// Refuses an argument of `attribute` that is not `wanted`.
    pub(super) fn bad_argument<T>(
        &mut self,
        attribute: &Attribute,
        argument: &Value,
        wanted: &str,
    ) -> Option<T> {
        let usage = lookup(attribute).map_or("", |known| known.usage);
        let message = format!("`@{}` needs {wanted} here", attribute.name.text);
        self.refuse(
            Diagnostic::new(argument.span, message).help(format!("write it like `{usage}`")),
        )
    }

    pub(super) fn text_argument(&mut self, attribute: &Attribute) -> Option<String> {
        match &attribute.arguments[0].kind {
            ValueKind::Text(text) => Some(text.clone()),
            _ => self.bad_argument(attribute, &attribute.arguments[0], "text in quotes"),
        }
    }

    /// Text that peers will use as a name, and that docs and terminals will show.
    pub(super) fn name_argument(
        &mut self,
        attribute: &Attribute,
        may_be_empty: bool,
    ) -> Option<String> {
        let text = self.text_argument(attribute)?;
        if (text.is_empty() && !may_be_empty)
            || text.len() > bounds::NAME_BYTES
            || text.contains(crate::syntax::is_invisible)
        {
            let wanted = format!("1 to {} bytes of visible text", bounds::NAME_BYTES);
            return self.bad_argument(attribute, &attribute.arguments[0], &wanted);
        }
        Some(text)
    }

    pub(super) fn count_argument(
        &mut self,
        attribute: &Attribute,
        argument: &Value,
        most: u32,
    ) -> Option<u32> {
        match argument.kind {
            ValueKind::Int(count) if (0..=most.into()).contains(&count) => Some(count as u32),
            _ => {
                self.bad_argument(attribute, argument, &format!("a whole number from 0 to {most}"))
            }
        }
    }

    pub(super) fn decl(&mut self, head: &Head, allowed: &[&str], place: &str) -> Decl {
        self.allow_only(&head.attributes, allowed, place);
        let name = &head.name;
        self.check_spellable(name);
        let wire_name =
            head.attribute("name").and_then(|name| self.name_argument(name, place == "a variant"));
        let deprecated = head.attribute("deprecated").and_then(|note| self.text_argument(note));
        Decl {
            name: name.text.clone(),
            wire_name: wire_name.unwrap_or_else(|| name.text.clone()),
            docs: head.docs.clone(),
            deprecated: deprecated.map(|note| note.replace(crate::syntax::is_invisible, " ")),
            layer: self.layer,
            span: name.span,
        }
    }

    fn check_spellable(&mut self, name: &Name) {
        if !names::snake(&name.text).starts_with(char::is_alphabetic) {
            let message = format!("`{}` makes no name in other languages", name.text);
            let help = format!(
                "start it with a letter; `@name(\"{}\")` keeps this on the wire",
                name.text
            );
            self.error(Diagnostic::new(name.span, message).help(help));
        }
    }
}
