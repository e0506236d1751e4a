//! What the clients of the three wires share.

use seamwire_schema::model::*;
use seamwire_schema::names::typescript;

use super::text::{block, comment, list, quoted, table};
use super::types::Place;
use super::{Home, Package};
use crate::docs;

/// What a client is made of on one wire.
pub(super) struct Plumbing<'a> {
    /// The class that it calls through.
    pub(super) link: &'a str,
    /// The type of its `connection`, and how that is made from `link`.
    pub(super) connection: (&'a str, &'a str),
}

impl Package<'_> {
    /// Only its type is exported, since `connect` is the one way to get a client.
    pub(super) fn client_class(&self, plumbing: &Plumbing<'_>, methods: Vec<String>) -> String {
        let (name, Plumbing { link, connection: (ty, made) }) = (self.client_name(), plumbing);
        let constructor = block([format!("this.#link = link;\nthis.connection = {made};\n")]);
        let own = format!(
            "/** All that the client offers beside the schema's own methods. */\nreadonly connection: {ty};\n\
             readonly #link: {link};\n\nconstructor(link: {link}) {constructor}\n"
        );
        let dispose =
            format!("[Symbol.asyncDispose](): Promise<void> {}\n", returning("this.#link.close()"));
        let members: Vec<_> = [own].into_iter().chain(methods).chain([dispose]).collect();
        let docs = comment(&self.schema[self.schema.own_layer()].decl, &[]);
        format!("{docs}class {name} {}\n\nexport type {{ {name} }};\n", block([members.join("\n")]))
    }

    /// The methods and operations that a client calls, and the notifications that it sends.
    pub(super) fn calls(&self, home: Home) -> Vec<String> {
        let is_here = |decl, sender| self.home(decl) == home && sender == Side::Client;
        let methods = self.schema.methods.iter().filter(|each| is_here(&each.decl, each.sender));
        // The connection sends the built-in notifications itself.
        let told = self
            .schema
            .notifications
            .iter()
            .filter(|each| home == Home::Own && is_here(&each.decl, each.sender));
        methods
            .map(|method| self.call(method))
            .chain(told.map(|each| self.notification(each)))
            .collect()
    }

    fn call(&self, method: &Method) -> String {
        let result = self.spell(&method.result, Place::READ);
        let (verb, returns) = match &method.yields {
            Some(item) => (
                "start",
                format!("seamwire.StreamingOperation<{result}, {}>", self.spell(item, Place::READ)),
            ),
            None if method.is_operation => ("start", format!("seamwire.Operation<{result}>")),
            None => ("call", format!("Promise<{result}>")),
        };
        let (parameter, given) = self.parameter(&method.params);
        let parameters = parameter.into_iter().chain(["options?: seamwire.CallOptions".to_owned()]);
        let (name, params) = (quoted(&method.decl.wire_name), self.shape(&method.params));
        let arguments =
            [name, params, given.to_owned(), self.shape(&method.result), "options".to_owned()];
        let arguments =
            arguments.into_iter().chain(method.yields.iter().map(|item| self.shape(item)));
        let notes: Vec<_> = [self.access(&method.decl, &method.grants)]
            .into_iter()
            .chain(self.throws(method))
            .collect();
        let body = format!("this.#link.{verb}{}", list("(", arguments, ")"));
        member(&method.decl, &notes, parameters, &returns, &body)
    }

    fn notification(&self, Notification { decl, params, grants, .. }: &Notification) -> String {
        let ty = TypeKind::Named(*params).into();
        let (parameter, given) = self.parameter(&ty);
        let body =
            format!("this.#link.notify({}, {}, {given})", quoted(&decl.wire_name), self.shape(&ty));
        let notes = [self.access(decl, grants)
            + " Nothing answers it, so the promise says only that it was written."];
        member(decl, &notes, parameter, "Promise<void>", &body)
    }

    /// The parameter that a method has for `params`, if any, and what to pass on.
    fn parameter(&self, params: &Type) -> (Option<String>, &'static str) {
        let Some(record) = self.schema.record(params) else { return (None, "undefined") };
        let may_be_empty = record.fields.iter().all(|field| field.presence != Presence::Required)
            && record.rules.iter().all(|rule| rule.quantifier == Quantifier::AtMost);
        let default = if may_be_empty { " = {}" } else { "" };
        (Some(format!("params: {}{default}", self.spell(params, Place::SENT))), "params")
    }

    fn access(&self, decl: &Decl, grants: &[GrantId]) -> String {
        let grants: Vec<_> =
            grants.iter().map(|&id| docs::code(&self.schema[id].wire_name)).collect();
        let access = if grants.is_empty() {
            "is public".to_owned()
        } else {
            format!("requires {}", grants.join(" and "))
        };
        format!("{} {access}.", docs::code(&decl.wire_name))
    }

    pub(super) fn throws(&self, method: &Method) -> Option<String> {
        let name = |error: &ErrorDef| match self.home(&error.decl) {
            Home::Own => docs::code(&self.type_name(error.fields)),
            Home::BuiltIn => docs::code(&error.decl.wire_name),
        };
        let names: Vec<_> = method.throws.iter().map(|&id| name(&self.schema[id])).collect();
        (!names.is_empty()).then(|| format!("It can throw {}.", names.join(", ")))
    }

    /// The notifications from the server that a user can see.
    pub(super) fn told(&self) -> impl Iterator<Item = (&Decl, TypeId)> + Clone {
        let is_shown = |each: &&Notification| {
            each.sender == Side::Server && self.home(&each.decl) == Home::Own
        };
        self.schema.notifications.iter().filter(is_shown).map(|each| (&each.decl, each.params))
    }

    pub(super) fn events(&self) -> impl Iterator<Item = (&Decl, TypeId)> + Clone {
        self.schema.events.iter().map(|event| (&event.decl, event.payload))
    }

    /// A type with a member for each message.
    pub(super) fn payload_types<'a>(
        &self,
        messages: impl Iterator<Item = (&'a Decl, TypeId)>,
    ) -> String {
        by_wire_name(messages.map(|(decl, id)| (decl, self.reference(id, Place::READ))))
    }

    pub(super) fn payload_shapes<'a>(
        &self,
        messages: impl Iterator<Item = (&'a Decl, TypeId)>,
    ) -> String {
        table("Shape", messages.map(|(decl, id)| (decl, self.shape_of(id))))
    }

    /// The schema's limit of this name, or else the wire's.
    pub(super) fn limit(&self, name: &str, usual: u64) -> Option<String> {
        let declared = self.schema.effective_limits().find(|limit| limit.decl.wire_name == name);
        Some(declared.map_or(usual, |limit| limit.value).min(MAX_SAFE_INTEGER as u64).to_string())
    }
}

pub(super) fn by_wire_name<'a>(members: impl Iterator<Item = (&'a Decl, String)>) -> String {
    match block(
        members.map(|(decl, ty)| {
            format!("{}{}: {ty};\n", comment(decl, &[]), quoted(&decl.wire_name))
        }),
    ) {
        empty if empty == "{}" => "Record<never, never>".to_owned(),
        members => members,
    }
}

pub(super) fn returning(value: &str) -> String {
    block([format!("return {value};\n")])
}

pub(super) fn member(
    decl: &Decl,
    notes: &[String],
    parameters: impl IntoIterator<Item = String>,
    returns: &str,
    value: &str,
) -> String {
    let (name, parameters) = (typescript::method(&decl.name), list("(", parameters, ")"));
    format!("{}{name}{parameters}: {returns} {}\n", comment(decl, notes), returning(value))
}

/// `connect`, for a wire whose link is opened from a contract.
pub(super) fn connect(docs: &str, client: &str, link: &str) -> String {
    let body = returning(&format!("new {client}(await {link}.open(contract, endpoint, options))"));
    let parameters = "endpoint: seamwire.Endpoint, options?: seamwire.ConnectOptions";
    format!(
        "/** {docs} */\nexport async function connect({parameters}): Promise<{client}> {body}\n"
    )
}
