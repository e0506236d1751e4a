//! The reference for what a protocol offers.

use seamwire_schema::model::{
    Decl, ExportKind, GrantId, Layer, Role, Shape, Side, Type, TypeId, TypeKind,
};

use super::{Page, cell_code, cell_docs, link};
use crate::docs::{self, code};

impl Page<'_> {
    fn start(&mut self, keyword: &str, space: &str, decl: &Decl, facts: Vec<String>) {
        self.entry(keyword, (space, &decl.name), &decl.wire_name, decl, facts);
    }

    fn requires(&self, grants: &[GrantId]) -> String {
        let links: Vec<_> = grants.iter().map(|&id| link("grant", &self.schema[id])).collect();
        format!(
            "Requires: {}",
            if links.is_empty() { "no grant".to_owned() } else { links.join(", ") }
        )
    }

    /// Inline fields as a table under `heading`, and any other type as a line that starts with `phrase`.
    fn body(&mut self, heading: &str, phrase: &str, ty: &Type) {
        match ty.kind {
            TypeKind::Empty => {}
            TypeKind::Named(id)
                if !matches!(self.schema[id].role, Role::Declared | Role::Grant) =>
            {
                self.fields_of(heading, id)
            }
            _ => self.add(format!("{phrase} {}.", self.type_text(ty))),
        }
    }

    fn fields_of(&mut self, heading: &str, id: TypeId) {
        if let Shape::Struct(record) = &self.schema[id].shape {
            self.record(heading, record);
        }
    }

    pub(super) fn methods(&mut self, layer: Layer) {
        let schema = self.schema;
        for method in schema.methods.iter().filter(|method| method.decl.layer == layer) {
            let errors: Vec<_> =
                method.throws.iter().map(|&id| link("error", &schema[id].decl)).collect();
            let mut facts = vec![match method.sender {
                Side::Client => self.requires(&method.grants),
                Side::Server => "From: the server, and the client answers it".to_owned(),
            }];
            facts.extend((!errors.is_empty()).then(|| format!("Throws: {}", errors.join(", "))));
            facts.extend(method.concurrent.then(|| "Does not wait for earlier methods".to_owned()));
            self.start(
                if method.is_operation { "operation" } else { "method" },
                "method",
                &method.decl,
                facts,
            );
            match method.params.kind {
                TypeKind::Named(id) => self.fields_of("Parameter", id),
                _ => self.add("It takes no parameters.".to_owned()),
            }
            method.yields.iter().for_each(|item| self.body("Item field", "It yields", item));
            self.body("Result field", "It returns", &method.result);
            self.call(&method.decl);
            self.exchange(method);
        }
    }

    pub(super) fn notifications(&mut self, layer: Layer) {
        for notification in self.schema.notifications.iter().filter(|each| each.decl.layer == layer)
        {
            let mut facts = vec![format!("From: the {}", notification.sender.name())];
            facts.extend(
                (notification.sender == Side::Client).then(|| self.requires(&notification.grants)),
            );
            self.start("notification", "notification", &notification.decl, facts);
            self.fields_of("Parameter", notification.params);
            self.call(&notification.decl);
        }
    }

    pub(super) fn events(&mut self, layer: Layer) {
        for event in self.schema.events.iter().filter(|event| event.decl.layer == layer) {
            self.start("event", "event", &event.decl, vec![self.requires(&event.grants)]);
            self.fields_of("Field", event.payload);
        }
    }

    pub(super) fn exports(&mut self, layer: Layer) {
        for export in self.schema.exports.iter().filter(|export| export.decl.layer == layer) {
            let (method, phrase) = match export.kind {
                ExportKind::Value => ("store.read", "Its value is"),
                ExportKind::Collection => ("store.read", "Each item is"),
                ExportKind::Derived => ("derived.read", "Its value is"),
            };
            let reader = self.schema.methods.iter().find(|each| each.decl.wire_name == method);
            let facts = vec![
                self.requires(&export.grants),
                format!(
                    "Kind: {}, of class {}, at most {} bytes",
                    export.kind.name(),
                    export.class(),
                    export.max_bytes
                ),
                format!(
                    "Read with: {}",
                    reader.map_or_else(|| code(method), |reader| link("method", &reader.decl))
                ),
            ];
            self.start("export", "export", &export.decl, facts);
            self.body("Field", phrase, &export.ty);
        }
    }

    pub(super) fn conversations(&mut self, layer: Layer) {
        let schema = self.schema;
        let (Some(client), Some(server)) =
            (schema.wire.messages(Side::Client), schema.wire.messages(Side::Server))
        else {
            return;
        };
        for conversation in schema.conversations.iter().filter(|each| each.decl.layer == layer) {
            let facts = vec![
                format!(
                    "Opens with: {} of {}",
                    code(&conversation.decl.name),
                    self.type_link(client)
                ),
                format!(
                    "Replies: {} of {}",
                    code(&conversation.replies.spell(&str::to_owned)),
                    self.type_link(server)
                ),
            ];
            self.start("conversation", "conversation", &conversation.decl, facts);
            self.call(&conversation.decl);
            self.dialogue(conversation, client, server);
        }
    }

    pub(super) fn grants(&mut self, layer: Layer) {
        let schema = self.schema;
        for grant in schema.grants.iter().filter(|grant| grant.layer == layer) {
            let users = (schema.methods.iter().map(|each| ("method", &each.decl, &each.grants)))
                .chain(
                    schema
                        .notifications
                        .iter()
                        .map(|each| ("notification", &each.decl, &each.grants)),
                )
                .chain(schema.events.iter().map(|each| ("event", &each.decl, &each.grants)))
                .chain(schema.exports.iter().map(|each| ("export", &each.decl, &each.grants)));
            let users =
                users.filter(|(.., grants)| grants.iter().any(|&id| schema[id].name == grant.name));
            self.start(
                "grant",
                "grant",
                grant,
                listed("Needed for", users.map(|(space, decl, _)| link(space, decl))),
            );
        }
    }

    pub(super) fn errors(&mut self, layer: Layer) {
        let schema = self.schema;
        let mut throwers = std::collections::HashMap::<_, Vec<_>>::new();
        for (method, &id) in schema
            .methods
            .iter()
            .flat_map(|method| method.throws.iter().map(move |id| (method, id)))
        {
            throwers.entry(&schema[id].decl.name).or_default().push(link("method", &method.decl));
        }
        for error in schema.errors.iter().filter(|error| error.decl.layer == layer) {
            let mut facts: Vec<_> = error.code.iter().map(|code| format!("Code: {code}")).collect();
            facts.extend(error.retryable.then(|| "Retryable".to_owned()));
            facts.extend(listed(
                "Thrown by",
                throwers.remove(&error.decl.name).into_iter().flatten(),
            ));
            self.start("error", "error", &error.decl, facts);
            self.fields_of("Field", error.fields);
        }
    }

    pub(super) fn limits(&mut self, layer: Layer) {
        let limits = self.schema.effective_limits().filter(|limit| limit.decl.layer == layer);
        let is_session = self.schema.wire.kind() == seamwire_schema::model::WireKind::Session;
        let rows = limits.map(|limit| {
            let note =
                if is_session && !limit.reported { " Hello does not report it." } else { "" };
            [
                cell_code(&limit.decl.wire_name),
                limit.value.to_string(),
                format!("{}{}", cell_docs(&limit.decl), docs::plain(note)),
            ]
        });
        self.table(["Limit", "Value", "Meaning"], rows);
    }
}

fn listed(label: &str, links: impl Iterator<Item = String>) -> Vec<String> {
    let links: Vec<_> = links.collect();
    (!links.is_empty()).then(|| format!("{label}: {}", links.join(", "))).into_iter().collect()
}
