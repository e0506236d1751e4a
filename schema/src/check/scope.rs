//! Declaring names, and finding them again.

use std::collections::HashMap;

use super::types::{BUILT_IN_TYPES, foreign_type};
use super::{Checker, Declarations};
use crate::bounds;
use crate::diagnostic::Diagnostic;
use crate::model::{Decl, ErrorId, GrantId, Layer, Record, Role, Shape, TypeDef, TypeId, WireKind};
use crate::source::Span;
use crate::syntax::ast::{self, Body, Keyword, Name};
use crate::{model, names};

const RESERVED_PREFIXES: [&str; 6] = ["sys.", "op.", "session.", "sub.", "store.", "derived."];

/// Names in different spaces never meet: `time.mode` can be an operation and an error.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Type,
    Grant,
    Limit,
    Error,
    Call,
    Event,
    Export,
    Conversation,
}

struct Binding {
    layer: Layer,
    span: Span,
    /// Its place in the model's list, for what can be referred to.
    index: usize,
}

#[derive(Default)]
pub(super) struct Scope(HashMap<Space, HashMap<String, Binding>>);

impl Space {
    fn of(keyword: Keyword) -> Option<Self> {
        Some(match keyword {
            Keyword::Protocol | Keyword::Extend => return None,
            Keyword::Type | Keyword::Struct | Keyword::Enum | Keyword::Union => Self::Type,
            Keyword::Grant => Self::Grant,
            Keyword::Limit => Self::Limit,
            Keyword::Error => Self::Error,
            Keyword::Method | Keyword::Operation | Keyword::Notification => Self::Call,
            Keyword::Event => Self::Event,
            Keyword::Export => Self::Export,
            Keyword::Conversation => Self::Conversation,
        })
    }
}

impl<'a> Checker<'a> {
    /// Binds every name, so that order does not matter, and returns what is left to check.
    pub(super) fn declare(&mut self, mut declarations: Declarations<'a>) -> Declarations<'a> {
        declarations.retain(|&(layer, declaration)| {
            self.layer = layer;
            self.carried_by_wire(declaration) && self.bind(declaration)
        });
        for &(layer, declaration) in &declarations {
            self.layer = layer;
            if let Some(Body::Extend { fields: Some(fields), .. }) = &declaration.body {
                self.extend_struct(&declaration.head.name, fields);
            }
        }
        declarations
    }

    fn carried_by_wire(&mut self, declaration: &ast::Declaration) -> bool {
        use Keyword::*;
        let wire = self.schema.wire.kind;
        let help = match (wire, declaration.keyword) {
            (WireKind::Session | WireKind::JsonRpc, Conversation) => {
                "declare a method, or use `wire messages`"
            }
            (WireKind::JsonRpc, Operation | Export | Extend) => {
                "declare a method, or use `wire session`"
            }
            (
                WireKind::Messages,
                Grant | Error | Method | Operation | Notification | Event | Export | Extend,
            ) => "add a variant to one of the two unions, or use `wire session`",
            _ => return true,
        };
        if self.complete {
            let message = format!("`wire {}` has no `{}`", wire.name(), declaration.keyword.text());
            self.error(Diagnostic::new(declaration.head.name.span, message).help(help));
        }
        false
    }

    fn bind(&mut self, declaration: &'a ast::Declaration) -> bool {
        let Some(space) = Space::of(declaration.keyword) else { return true };
        let name = &declaration.head.name;
        let key = self.key(space, &name.text);
        if let Some(first) = self.scope.0.entry(space).or_default().get(&key)
            && !(space == Space::Limit
                && self.schema[first.layer].built_in
                && first.layer != self.layer)
        {
            let error = if self.schema[first.layer].built_in && first.layer != self.layer {
                Diagnostic::new(name.span, format!("`wire session` already has `{}`", name.text))
                    .help("use the built-in one, or choose another name")
            } else {
                Diagnostic::new(name.span, format!("`{}` is declared twice", name.text))
                    .label("declared again here")
                    .also(first.span, "first declared here")
                    .help("rename or remove one of them")
            };
            self.error(error);
            return false;
        }
        let index = match space {
            Space::Type => self.declare_type(declaration).0,
            Space::Grant => self.declare_grant(&declaration.head),
            Space::Error => self.declare_error(declaration),
            _ => 0,
        };
        let binding = Binding { layer: self.layer, span: name.span, index };
        self.scope.0.entry(space).or_default().insert(key, binding);
        true
    }

    /// Built-in types go by `session.Name`, so that they take no name away from users.
    fn key(&self, space: Space, name: &str) -> String {
        if space == Space::Type && self.in_built_ins() {
            format!("session.{name}")
        } else {
            name.to_owned()
        }
    }

    fn declare_type(&mut self, declaration: &'a ast::Declaration) -> TypeId {
        let name = &declaration.head.name;
        self.undotted(name, "a type");
        if BUILT_IN_TYPES.contains(&name.text.as_str()) {
            let error = Diagnostic::new(name.span, format!("`{}` is a built-in type", name.text));
            self.error(error.help(format!("name it `{}`", names::camel(&name.text))));
        }
        let (allowed, place): (&[&str], _) = match declaration.keyword {
            Keyword::Union => (&["name", "deprecated", "tag", "untagged"], "a union"),
            Keyword::Struct if self.in_built_ins() => (&["extensible"], "a struct"),
            Keyword::Struct => (&["name", "deprecated"], "a struct"),
            Keyword::Enum => (&["name", "deprecated"], "an enum"),
            _ => (&["name", "deprecated"], "a type's name"),
        };
        let decl = self.decl(&declaration.head, allowed, place);
        let id = self.add_type(decl, Role::Declared, Shape::Struct(Record::default()));
        self.written.insert(id, declaration);
        id
    }

    pub(super) fn add_type(&mut self, decl: Decl, role: Role, shape: Shape) -> TypeId {
        let def =
            TypeDef { decl, shape, role, has_float: false, cycle: None, height: model::INFINITE };
        self.schema.types.push(def);
        TypeId(self.schema.types.len() - 1)
    }

    fn declare_grant(&mut self, head: &ast::Head) -> usize {
        if self.schema.grants.len() == bounds::GRANTS {
            let message = format!("a schema may have {} grants at most", bounds::GRANTS);
            self.error(Diagnostic::new(head.name.span, message).help("merge some of them"));
        }
        let decl = self.decl(head, &["name", "deprecated"], "a grant");
        if decl.wire_name.contains([',', ':', ' ']) {
            let error = Diagnostic::new(
                decl.span,
                "a grant's name cannot hold a comma, a colon or a space",
            );
            self.error(error.help("choose another: launchers write grants as a list"));
        }
        self.schema.grants.push(decl);
        self.schema.grants.len() - 1
    }

    fn declare_error(&mut self, declaration: &ast::Declaration) -> usize {
        let head = &declaration.head;
        let allowed =
            if self.in_built_ins() { ["admission", "retryable"] } else { ["name", "deprecated"] };
        let decl = self.entry_decl(head, &allowed, "an error");
        let fields = self.derive_type(&decl, Role::Error, Record::default());
        let (retryable, admission) = (head.has("retryable"), head.has("admission"));
        self.schema.errors.push(model::ErrorDef { decl, fields, code: None, retryable, admission });
        self.schema.errors.len() - 1
    }

    /// Like `decl`, for what shares its names on the wire with the built-ins.
    pub(super) fn entry_decl(&mut self, head: &ast::Head, allowed: &[&str], place: &str) -> Decl {
        let decl = self.decl(head, allowed, place);
        if self.schema.wire.kind == WireKind::Session
            && self.complete
            && !self.in_built_ins()
            && let Some(prefix) =
                RESERVED_PREFIXES.iter().find(|prefix| decl.wire_name.starts_with(**prefix))
        {
            let message = format!("`wire session` keeps the prefix `{prefix}` for its built-ins");
            let name = &self.schema[self.layer].decl.name;
            let help = format!("use another, such as `{name}.{}`", &decl.wire_name[prefix.len()..]);
            self.error(Diagnostic::new(decl.span, message).help(help));
        }
        decl
    }

    pub(super) fn undotted(&mut self, name: &Name, what: &str) {
        if name.text.contains('.') {
            let help = format!("write `{} @name(\"{}\")`", name.text.replace('.', "_"), name.text);
            self.error(
                Diagnostic::new(name.span, format!("the name of {what} cannot hold a dot"))
                    .help(help),
            );
        }
    }

    fn visible(&self, space: Space) -> impl Iterator<Item = &str> {
        let bindings = self.scope.0.get(&space).into_iter().flatten();
        bindings.filter(|(_, binding)| binding.layer <= self.layer).map(|(name, _)| name.as_str())
    }

    pub(super) fn look_up(&self, space: Space, name: &str) -> Option<usize> {
        let binding = self.scope.0.get(&space)?.get(&self.key(space, name))?;
        (binding.layer <= self.layer).then_some(binding.index)
    }

    fn find(&mut self, space: Space, name: &Name, what: &str) -> Option<usize> {
        let found = self.look_up(space, &name.text);
        if found.is_none() && self.complete && !self.report.is_full() {
            let text = &name.text;
            let error = Diagnostic::new(name.span, format!("there is no {what} `{text}`"));
            let built_in: &[&str] = if space == Space::Type { &BUILT_IN_TYPES } else { &[] };
            let declare = match space {
                Space::Type => {
                    format!("declare it with `struct {text} {{ … }}`, or import its file")
                }
                Space::Call => format!("declare it with `method {text}()`"),
                _ => format!("declare it with `{what} {text}`"),
            };
            let error = match foreign_type(text).filter(|_| space == Space::Type) {
                Some(ours) => error.help(format!("did you mean `{ours}`?")),
                None => error.suggest(
                    text,
                    self.visible(space).chain(built_in.iter().copied()),
                    declare,
                ),
            };
            self.error(error);
        }
        found
    }

    pub(super) fn find_type(&mut self, name: &Name) -> Option<TypeId> {
        self.find(Space::Type, name, "type").map(TypeId)
    }

    pub(super) fn find_grant(&mut self, name: &Name) -> Option<GrantId> {
        self.find(Space::Grant, name, "grant").map(GrantId)
    }

    pub(super) fn find_error(&mut self, name: &Name) -> Option<ErrorId> {
        self.find(Space::Error, name, "error").map(ErrorId)
    }

    /// The method's place in the model, unless it failed to get there.
    pub(super) fn find_method(&mut self, name: &Name) -> Option<usize> {
        self.find(Space::Call, name, "method")?;
        let position = self.schema.methods.iter().position(|method| method.decl.name == name.text);
        if position.is_none() && self.report.is_empty() {
            let error = Diagnostic::new(name.span, format!("`{}` is a notification", name.text));
            self.error(error.help("name a method"));
        }
        if position.is_some_and(|at| self.schema.methods[at].sender == crate::model::Side::Server) {
            let error = Diagnostic::new(name.span, format!("`{}` is from the server", name.text));
            self.error(error.help("name a method that the client calls"));
        }
        position
    }
}
