//! The three digests. `docs/digests.md` specifies the bytes that each one hashes.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::model::{
    Choice, Decl, GrantId, Layer, Payload, Presence, Record, Role, Schema, Shape, Tagging, Type,
    TypeId, TypeKind, Value,
};

/// What the hashed text of an export catalogue starts with.
pub const EXPORT_DIGEST_LABEL: &str = "lurpic-export-schema-v1";

#[doc(hidden)]
impl Schema {
    /// Covers all that `layer` declares and that a peer could tell apart.
    pub fn contract_digest(&self, layer: Layer) -> String {
        sha256(&self.canonical_form(layer))
    }

    /// Covers the base protocol's name, its version and the names of its methods.
    pub fn schema_digest(&self) -> String {
        let base = self.base_layer();
        let methods =
            self.methods.iter().filter(|method| method.decl.layer <= base && !method.extension);
        let mut names: Vec<_> = methods.map(|method| method.decl.wire_name.as_str()).collect();
        names.sort_unstable();
        sha256(&format!(
            "{}/{}\0{}",
            self[base].decl.wire_name,
            self[base].version,
            names.join("\0")
        ))
    }

    /// Covers the exports declared up to `layer`. A server's also takes in those that its app adds.
    pub fn export_schema_digest(&self, layer: Layer) -> String {
        let mut entries: Vec<_> = (self.exports.iter().filter(|export| export.decl.layer <= layer))
            .map(|export| {
                let (name, bytes) = (&*export.decl.wire_name, export.max_bytes.to_string());
                ["named", name, export.class(), export.kind.name(), &export.label, name, &bytes]
                    .join("\0")
            })
            .collect();
        entries.sort_unstable();
        sha256(&format!("{EXPORT_DIGEST_LABEL}\0{}", entries.join("\n")))
    }

    /// The text that the contract digest hashes: one line of JSON for each declaration, sorted.
    pub fn canonical_form(&self, layer: Layer) -> String {
        let mut lines: Vec<_> =
            Canon { schema: self, layer }.lines().iter().map(|line| format!("{line}\n")).collect();
        lines.sort_unstable();
        lines.concat()
    }
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().fold("sha256:".to_owned(), |mut digest, byte| {
        let _ = write!(digest, "{byte:02x}");
        digest
    })
}

/// An object that leaves out whatever is unused, so that a new feature moves no old digest.
#[derive(Default)]
struct Object(Vec<(String, Value)>);

impl Object {
    fn named(keyword: &str, decl: &Decl) -> Self {
        Self::default().set(keyword, decl.wire_name.as_str().into())
    }

    fn set(mut self, key: &str, value: Value) -> Self {
        self.0.push((key.to_owned(), value));
        self
    }

    fn maybe(self, key: &str, value: Option<Value>) -> Self {
        value.into_iter().fold(self, |object, value| object.set(key, value))
    }

    fn flag(self, key: &str, on: bool) -> Self {
        self.maybe(key, on.then_some(Value::Bool(true)))
    }

    fn list(self, key: &str, items: Vec<Value>) -> Self {
        self.maybe(key, (!items.is_empty()).then_some(Value::List(items)))
    }

    fn done(self) -> Value {
        sorted_keys(Value::Map(self.0))
    }
}

fn sorted_keys(value: Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.into_iter().map(sorted_keys).collect()),
        Value::Map(mut entries) => {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            Value::Map(entries.into_iter().map(|(key, value)| (key, sorted_keys(value))).collect())
        }
        // Rust's own notation, which no JSON library's upgrade can change.
        Value::Float(real) => Value::Text(format!("{real:e}")),
        other => other,
    }
}

fn unordered(items: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut items: Vec<_> = items.collect();
    items.sort_by_cached_key(Value::to_string);
    items
}

fn count(number: impl Into<i128>) -> Value {
    Value::Int(number.into())
}

struct Canon<'a> {
    schema: &'a Schema,
    layer: Layer,
}

impl Canon<'_> {
    fn lines(&self) -> Vec<Value> {
        let schema = self.schema;
        let mine = |decl: &Decl| decl.layer == self.layer;
        let mut lines = vec![self.protocol()];
        lines.extend(
            schema
                .grants
                .iter()
                .filter(|grant| mine(grant))
                .map(|grant| Object::named("grant", grant)),
        );
        for (id, def) in schema.type_defs().filter(|(_, def)| def.role == Role::Declared) {
            if mine(&def.decl) {
                lines.push(self.shape(Object::named("type", &def.decl), id));
            } else if let Shape::Struct(record) = &def.shape
                && record.fields.iter().any(|field| mine(&field.decl))
                && def.decl.layer < self.layer
            {
                lines.push(self.record(Object::named("extend", &def.decl), record));
            }
        }
        lines.extend(schema.errors.iter().filter(|error| mine(&error.decl)).map(|error| {
            self.shape(Object::named("error", &error.decl), error.fields)
                .maybe("code", error.code.map(count))
        }));
        for method in &schema.methods {
            let throws = method.throws.iter().map(|&id| &schema[id].decl);
            let names = |decls: Vec<&Decl>| {
                unordered(decls.iter().map(|decl| decl.wire_name.as_str().into()))
            };
            if mine(&method.decl) {
                lines.push(
                    Object::named(
                        if method.is_operation { "operation" } else { "method" },
                        &method.decl,
                    )
                    .set("params", self.ty(&method.params))
                    .set("result", self.ty(&method.result))
                    .maybe("yields", method.yields.as_ref().map(|item| self.ty(item)))
                    .list("requires", self.grants(&method.grants))
                    .list("throws", names(throws.filter(|decl| decl.layer <= self.layer).collect()))
                    .flag("concurrent", method.concurrent)
                    .maybe(
                        "from",
                        (method.sender == crate::model::Side::Server).then(|| "server".into()),
                    ),
                );
            } else if method.decl.layer < self.layer && throws.clone().any(mine) {
                let added = names(throws.filter(|decl| mine(decl)).collect());
                lines.push(Object::named("extend", &method.decl).list("throws", added));
            }
        }
        lines.extend(schema.notifications.iter().filter(|each| mine(&each.decl)).map(|each| {
            self.shape(Object::named("notification", &each.decl), each.params)
                .set("from", each.sender.name().into())
                .list("requires", self.grants(&each.grants))
        }));
        lines.extend(schema.events.iter().filter(|event| mine(&event.decl)).map(|event| {
            self.shape(Object::named("event", &event.decl), event.payload)
                .list("requires", self.grants(&event.grants))
        }));
        lines.extend(schema.exports.iter().filter(|export| mine(&export.decl)).map(|export| {
            Object::named("export", &export.decl)
                .set("type", self.ty(&export.ty))
                .set("kind", export.kind.name().into())
                .set("class", export.class().into())
                .set("label", export.label.as_str().into())
                .set("max_bytes", count(export.max_bytes))
                .list("requires", self.grants(&export.grants))
        }));
        lines.extend(schema.conversations.iter().filter(|each| mine(&each.decl)).map(|each| {
            Object::named("conversation", &each.decl)
                .set("replies", Value::Text(each.replies.spell(&str::to_owned)))
        }));
        lines.into_iter().map(Object::done).collect()
    }

    fn protocol(&self) -> Object {
        let schema = self.schema;
        let protocol = &schema[self.layer];
        let line = Object::named("protocol", &protocol.decl)
            .set("version", protocol.version.as_str().into());
        if self.layer > schema.base_layer() {
            return line
                .set("extends", Value::Text(schema.contract_digest(Layer(self.layer.0 - 1))));
        }
        let visible = schema
            .wire
            .options
            .iter()
            .filter(|(option, _)| option.on_the_wire && !protocol.built_in);
        visible.fold(line.set("wire", schema.wire.kind.name().into()), |line, (option, value)| {
            line.set(option.name, value.as_str().into())
        })
    }

    fn grants(&self, grants: &[GrantId]) -> Vec<Value> {
        unordered(grants.iter().map(|&id| self.schema[id].wire_name.as_str().into()))
    }

    fn shape(&self, object: Object, id: TypeId) -> Object {
        match &self.schema[id].shape {
            Shape::Alias(ty) => object.set("alias", self.ty(ty)),
            Shape::Struct(record) => self.record(object, record),
            Shape::Enum(choice) => self.choice(object, "enum", choice),
            Shape::Union(choice) => self.choice(object, "union", choice),
        }
    }

    /// A built-in struct shows only what this layer adds, and no layer shows what a later one adds.
    fn record(&self, object: Object, record: &Record) -> Object {
        let added_only = object.0.first().is_some_and(|(keyword, _)| keyword == "extend");
        let shown = |decl: &Decl| {
            if added_only { decl.layer == self.layer } else { decl.layer <= self.layer }
        };
        let fields: Vec<_> = record.fields.iter().filter(|field| shown(&field.decl)).collect();
        let start = fields.first().filter(|_| added_only).map_or(0, |field| field.position);
        let fields = fields.iter().map(|field| {
            let default = match field.presence {
                Presence::Default(value) => {
                    Some(self.schema.to_json(&field.ty, &self.schema[value]))
                }
                _ => None,
            };
            Object::named("name", &field.decl)
                .set("position", count((field.position - start) as u64))
                .set("type", self.ty(&field.ty))
                .flag("optional", field.presence == Presence::Optional)
                .maybe("default", default)
                .done()
        });
        let rules = record.rules.iter().filter_map(|rule| {
            let decls = |group: &'_ Vec<String>| -> Vec<&Decl> {
                group
                    .iter()
                    .filter_map(|name| record.field(name))
                    .map(|field| &field.decl)
                    .collect()
            };
            let groups = rule.groups.iter().map(|group| {
                Value::List(unordered(
                    decls(group).iter().map(|decl| decl.wire_name.as_str().into()),
                ))
            });
            let applies = rule.groups.iter().flat_map(decls).any(shown);
            applies
                .then(|| Object::default().list(rule.quantifier.phrase(), unordered(groups)).done())
        });
        object
            .list("fields", fields.collect())
            .list("rules", unordered(rules))
            .flag("open", record.open)
    }

    fn choice(&self, object: Object, keyword: &str, choice: &Choice) -> Object {
        let variants = choice.variants.iter().map(|variant| {
            let object = Object::named("name", &variant.decl)
                .set("position", count(variant.position as u64))
                .maybe("number", variant.number.map(count));
            match &variant.payload {
                Payload::None => object,
                Payload::Type(ty) => object.set("type", self.ty(ty)),
                Payload::Fields(record) => {
                    object.set("type", self.record(Object::default(), record).done())
                }
            }
            .done()
        });
        let object = object.list(keyword, variants.collect()).flag("open", choice.open);
        // The position after the last is where an unknown variant travels.
        let object = object.maybe("positions", choice.open.then(|| count(choice.positions as u64)));
        match &choice.tagging {
            Tagging::Name | Tagging::Number => object,
            Tagging::Field(tag) => object.set("tag", tag.as_str().into()),
            Tagging::Untagged => object.flag("untagged", true),
        }
    }

    fn ty(&self, ty: &Type) -> Value {
        let (schema, object) = (self.schema, Object::default());
        let object = match &ty.kind {
            TypeKind::Empty => object,
            TypeKind::Literal(value) => object.set("literal", value.clone()),
            TypeKind::List(item) => object.set("list", self.ty(item)),
            TypeKind::Array(item, len) => {
                object.set("array", self.ty(item)).set("len", count(*len as u64))
            }
            TypeKind::Map(item) => object.set("map", self.ty(item)),
            TypeKind::Nullable(inner) => object.set("nullable", self.ty(inner)),
            TypeKind::Named(id) if schema[*id].role != Role::Declared => self.shape(object, *id),
            TypeKind::Named(id) => {
                let decl = &schema[*id].decl;
                object
                    .set("named", decl.wire_name.as_str().into())
                    .flag("built_in", schema[decl.layer].built_in)
            }
            _ => object.set("scalar", Value::Text(schema.spell(ty, &|_| String::new()))),
        };
        let limits = &ty.constraints;
        object
            .maybe("min", limits.min.clone())
            .maybe("max", limits.max.clone())
            .maybe("above", limits.above.clone())
            .maybe("below", limits.below.clone())
            .maybe("min_len", (limits.min_len > 0).then(|| count(limits.min_len)))
            .maybe("max_len", limits.max_len.map(count))
            .maybe("max_bytes", limits.max_bytes.map(count))
            .maybe("pattern", limits.pattern.as_deref().map(Value::from))
            .flag("unique", limits.unique)
            .flag("number", limits.number)
            .flag("secret", limits.secret)
            .done()
    }
}
