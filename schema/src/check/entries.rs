//! Limits, errors, methods, notifications, events and exports.

use super::scope::Space;
use super::{Checker, Declarations};
use crate::diagnostic::{Diagnostic, one_of};
use crate::model::{
    Decl, ErrorId, Event, Export, ExportKind, GrantId, Limit, MAX_SAFE_INTEGER, Method,
    Notification, Role, Shape, Side, Type, TypeKind, WireKind,
};
use crate::syntax::ast::{self, Body, Clauses, Head, Keyword, Name, ValueKind};

const VALUE_BUDGET: u32 = 64 << 10;
const COLLECTION_BUDGET: u32 = 4 << 20;
const LARGEST_BUDGET: u32 = 16 << 20;

impl<'a> Checker<'a> {
    pub(super) fn entries(&mut self, declarations: &Declarations<'a>) {
        for &(layer, declaration) in declarations {
            self.layer = layer;
            let head = &declaration.head;
            match &declaration.body {
                Some(Body::Limit(value)) => self.limit(head, value),
                Some(Body::Error { code, fields }) => {
                    self.error_body(head, code.as_ref(), fields.as_ref())
                }
                Some(Body::Call { params, clauses })
                    if declaration.keyword == Keyword::Notification =>
                {
                    self.notification(head, params, clauses);
                }
                Some(Body::Call { params, clauses }) => self.method(declaration, params, clauses),
                Some(Body::Event { fields, clauses }) => self.event(head, fields.as_ref(), clauses),
                Some(Body::Export { ty, clauses }) => self.export(head, ty, clauses),
                Some(Body::Extend { fields, clauses }) => {
                    self.extend(head, fields.is_some(), clauses)
                }
                Some(Body::Conversation(flow)) => self.conversation(head, flow),
                Some(
                    Body::Protocol(_)
                    | Body::Grant
                    | Body::Alias(_)
                    | Body::Struct(_)
                    | Body::Variants(_),
                )
                | None => {}
            }
        }
    }

    fn limit(&mut self, head: &Head, value: &ast::Value) {
        let decl = self.decl(head, &["name", "deprecated", "unreported"], "a limit");
        let ValueKind::Int(value @ 1..=MAX_SAFE_INTEGER) = value.kind else {
            let error = Diagnostic::new(value.span, "a limit is a whole number from 1 to 2^53-1");
            return self.error(error.help("put the unit in its name: `limit wait_ms = 500`"));
        };
        let mut limit =
            Limit { decl, value: value as u64, reported: !head.has("unreported"), replaced: false };
        let built_in =
            self.schema.limits.iter_mut().take_while(|each| each.decl.layer < limit.decl.layer);
        for earlier in built_in.filter(|each| each.decl.name == limit.decl.name) {
            earlier.replaced = true;
            limit.reported &= earlier.reported;
            if limit.decl.docs.is_empty() {
                limit.decl.docs.clone_from(&earlier.decl.docs);
            }
        }
        self.schema.limits.push(limit);
    }

    fn error_body(
        &mut self,
        head: &Head,
        code: Option<&ast::Value>,
        fields: Option<&'a ast::Fields>,
    ) {
        let Some(index) = self.look_up(Space::Error, &head.name.text) else { return };
        if let Some(fields) = fields {
            let (record, _) = self.record(fields);
            let id = self.schema.errors[index].fields;
            self.schema.types[id.0].shape = Shape::Struct(record);
        }
        let Some(written) = code else { return };
        if self.schema.wire.kind != WireKind::JsonRpc {
            let error = Diagnostic::new(written.span, "only `wire jsonrpc` numbers its errors");
            return self.error(error.help("remove the number: here an error travels by name"));
        }
        self.schema.errors[index].code =
            self.small_number(written, "write a code such as `-32001`");
    }

    fn only_clauses(&mut self, clauses: &Clauses, allowed: &[&str], what: &str) {
        for word in clauses.written.iter().filter(|word| !allowed.contains(&word.text.as_str())) {
            let help = match word.text.as_str() {
                "yields" => "declare it as an `operation`",
                "from" => {
                    "only a `notification`, or a `method` on `wire jsonrpc`, says who sends it"
                }
                _ => "remove it",
            };
            self.error(
                Diagnostic::new(word.span, format!("{what} has no `{}`", word.text)).help(help),
            );
        }
    }

    fn access(&mut self, decl: &Decl, clauses: &Clauses) -> Vec<GrantId> {
        match (clauses.find("requires"), clauses.find("public")) {
            (None, None) => {
                let grant = self.schema.grants.first().map_or("a_grant", |grant| &grant.name);
                let help = format!(
                    "add `requires {grant}`, or `public` to let in any client that can connect"
                );
                self.error(
                    Diagnostic::new(
                        decl.span,
                        format!("`{}` does not say who may use it", decl.name),
                    )
                    .help(help),
                );
            }
            (Some(requires), Some(public)) => {
                let error = Diagnostic::new(
                    public,
                    format!("`{}` cannot be public and require a grant", decl.name),
                );
                self.error(error.also(requires, "required here").help("remove one of them"));
            }
            _ => {}
        }
        self.find_each(&clauses.requires, Self::find_grant)
    }

    fn find_each<T: PartialEq>(
        &mut self,
        names: &[Name],
        find: fn(&mut Self, &Name) -> Option<T>,
    ) -> Vec<T> {
        let mut seen = std::collections::HashMap::new();
        let mut found = Vec::new();
        for name in names {
            match seen.insert(&name.text, name.span) {
                None => found.extend(find(self, name)),
                Some(first) => {
                    let error =
                        Diagnostic::new(name.span, format!("`{}` is listed twice", name.text));
                    self.error(error.also(first, "first listed here").help("remove one of them"));
                }
            }
        }
        found
    }

    fn find_throwable(&mut self, name: &Name) -> Option<ErrorId> {
        let id = self.find_error(name)?;
        if self.schema[id].admission && !self.in_built_ins() {
            let message = format!(
                "`{}` tells a client that no handler ran, so no handler can throw it",
                name.text
            );
            return self
                .refuse(Diagnostic::new(name.span, message).help("declare an error of your own"));
        }
        Some(id)
    }

    fn method(
        &mut self,
        declaration: &ast::Declaration,
        params: &'a ast::Fields,
        clauses: &'a Clauses,
    ) {
        const CLAUSES: [&str; 6] = ["->", "requires", "public", "throws", "example", "from"];
        const OF_OPERATIONS: [&str; 6] =
            ["->", "requires", "public", "throws", "example", "yields"];
        let head = &declaration.head;
        let is_operation = declaration.keyword == Keyword::Operation;
        let may_ask_back = self.schema.wire.kind == WireKind::JsonRpc && !is_operation;
        let sender = clauses.sender.filter(|_| may_ask_back).unwrap_or(Side::Client);
        let (what, attributes, allowed): (_, &[&str], _) = match is_operation {
            false if sender == Side::Server => (
                "a method from the server",
                &["name", "deprecated"],
                &["->", "from", "throws", "example"][..],
            ),
            false if may_ask_back => {
                ("a method", &["name", "deprecated", "concurrent"], &CLAUSES[..])
            }
            true if self.in_built_ins() => ("an operation", &["extension"], &OF_OPERATIONS[..]),
            true => ("an operation", &["name", "deprecated"], &OF_OPERATIONS[..]),
            false if self.in_built_ins() => {
                ("a method", &["concurrent", "extension", "extensible"], &CLAUSES[..5])
            }
            false => ("a method", &["name", "deprecated", "concurrent"], &CLAUSES[..5]),
        };
        let decl = self.entry_decl(head, attributes, what);
        self.only_clauses(clauses, allowed, what);
        let params = self.inline_type(&decl, Role::Params, params);
        let yields =
            clauses.yields.as_ref().and_then(|item| self.outer_type(&decl, Role::Item, item));
        let result = match &clauses.returns {
            Some(result) => self.outer_type(&decl, Role::Result, result),
            None => Some(TypeKind::Empty.into()),
        };
        // With `from server` on another wire, one error is enough.
        let grants = if clauses.sender == Some(Side::Server) {
            Vec::new()
        } else {
            self.access(&decl, clauses)
        };
        let throws = self.find_each(&clauses.throws, Self::find_throwable);
        let (Some(params), Some(result)) = (params, result) else { return };
        let example = clauses.example.as_ref();
        let method = Method {
            example_params: example.map(|(given, _)| self.value_later(&params, given)),
            example_result: example
                .and_then(|(_, given)| Some(self.value_later(&result, given.as_ref()?))),
            concurrent: head.has("concurrent"),
            extension: head.has("extension"),
            extensible: head.has("extensible"),
            decl,
            sender,
            is_operation,
            params,
            result,
            yields,
            grants,
            throws,
        };
        self.schema.methods.push(method);
    }

    fn notification(&mut self, head: &Head, params: &'a ast::Fields, clauses: &Clauses) {
        let attributes: &[&str] =
            if self.in_built_ins() { &["extension"] } else { &["name", "deprecated"] };
        let decl = self.entry_decl(head, attributes, "a notification");
        let params = self.derive_struct(&decl, Role::Notification, Some(params));
        let Some(sender) = clauses.sender else {
            let error =
                Diagnostic::new(decl.span, format!("`{}` does not say who sends it", decl.name));
            return self.error(error.help("add `from client` or `from server`"));
        };
        let grants = if sender == Side::Client {
            self.only_clauses(clauses, &["from", "requires", "public"], "a notification");
            self.access(&decl, clauses)
        } else {
            self.only_clauses(clauses, &["from"], "a notification from the server");
            Vec::new()
        };
        self.schema.notifications.push(Notification { decl, sender, params, grants });
    }

    fn event(&mut self, head: &Head, fields: Option<&'a ast::Fields>, clauses: &Clauses) {
        let decl = self.entry_decl(head, &["name", "deprecated"], "an event");
        self.only_clauses(clauses, &["requires", "public"], "an event");
        let payload = self.derive_struct(&decl, Role::Event, fields);
        let grants = self.access(&decl, clauses);
        self.schema.events.push(Event { decl, payload, grants });
    }

    fn export(&mut self, head: &Head, written: &'a ast::Type, clauses: &Clauses) {
        let attributes = ["name", "deprecated", "collection", "derived", "view", "budget", "label"];
        let decl = self.entry_decl(head, &attributes, "an export");
        self.only_clauses(clauses, &["requires", "public"], "an export");
        let grants = self.access(&decl, clauses);
        let Some((kind, ty)) =
            self.outer_type(&decl, Role::Value, written).and_then(|ty| self.export_kind(head, ty))
        else {
            return;
        };
        let spelled = self.schema.spell(&ty, &|id| self.schema.type_name(id));
        let (label, budget) = match kind {
            ExportKind::Collection => (format!("array<{spelled}>"), COLLECTION_BUDGET),
            _ => (spelled, VALUE_BUDGET),
        };
        let label = head
            .attribute("label")
            .and_then(|given| self.name_argument(given, false))
            .unwrap_or(label);
        let given = head
            .attribute("budget")
            .and_then(|given| self.count_argument(given, &given.arguments[0], LARGEST_BUDGET));
        let (max_bytes, is_view) = (given.unwrap_or(budget), head.has("view"));
        self.schema.exports.push(Export { decl, ty, kind, is_view, label, max_bytes, grants });
    }

    fn export_kind(&mut self, head: &Head, ty: Type) -> Option<(ExportKind, Type)> {
        match (head.attribute("collection"), head.attribute("derived"), ty.kind.clone()) {
            (None, None, _) => Some((ExportKind::Value, ty)),
            (None, Some(_), _) => Some((ExportKind::Derived, ty)),
            (Some(_), None, TypeKind::List(item)) if ty.constraints == Default::default() => {
                Some((ExportKind::Collection, *item))
            }
            (Some(collection), None, _) => self.refuse(
                Diagnostic::new(collection.span, "a collection's type is a plain `list<T>`").help(
                    "write `list<T>` with no attributes on the list; `@budget` bounds its size",
                ),
            ),
            (Some(collection), Some(derived), _) => self.refuse(
                Diagnostic::new(
                    derived.span,
                    "a derived export is read whole, so it cannot be a collection",
                )
                .also(collection.span, "marked as one here")
                .help("remove one of them"),
            ),
        }
    }

    /// The fields of an `extend` are already in their struct. This adds its errors to a method.
    fn extend(&mut self, head: &Head, has_fields: bool, clauses: &Clauses) {
        self.allow_only(&head.attributes, &[], "`extend`");
        self.only_clauses(clauses, if has_fields { &[] } else { &["throws"] }, "this `extend`");
        if has_fields || !self.may_extend(&head.name) {
            return;
        }
        let throws: Vec<ErrorId> = self.find_each(&clauses.throws, Self::find_error);
        let usage =
            "write `extend session.Name { fields }`, or `extend built.in throws your.error`";
        if clauses.throws.is_empty() {
            return self
                .error(Diagnostic::new(head.name.span, "this `extend` adds nothing").help(usage));
        }
        let Some(index) = self.find_method(&head.name) else { return };
        let is_built_in = |decl: &Decl| self.schema[decl.layer].built_in;
        let method = &self.schema.methods[index];
        let is_new =
            |id: &ErrorId| !is_built_in(&self.schema[*id].decl) && !method.throws.contains(id);
        if is_built_in(&method.decl) && !method.extensible {
            let open = self.schema.methods.iter().filter(|method| method.extensible);
            let open = one_of(open.map(|method| method.decl.name.as_str()));
            let message = format!("`{}` cannot be extended", head.name.text);
            let error = Diagnostic::new(head.name.span, message);
            self.error(error.help(format!("`extend` adds errors to {open}")));
        } else if is_built_in(&method.decl) && throws.iter().all(is_new) {
            self.schema.methods[index].throws.extend(throws);
            self.schema.protocols[self.layer.0].takes_over = true;
        } else {
            let error = Diagnostic::new(
                head.name.span,
                "`extend` adds errors of your own to a built-in method, once each",
            );
            self.error(error.help(usage));
        }
    }
}
