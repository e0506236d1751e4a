//! The reference for types.

use seamwire_schema::model::{
    Choice, Layer, Payload, Presence, Record, Role, Shape, Tagging, Type, TypeId, TypeKind, Value,
};

use super::{Page, anchor, cell_code, cell_docs};
use crate::docs::code;

impl Page<'_> {
    pub(super) fn types(&mut self, layer: Layer) {
        let schema = self.schema;
        for (id, def) in schema.type_defs().filter(|(_, def)| {
            def.decl.layer == layer && matches!(def.role, Role::Declared | Role::Grant)
        }) {
            let (keyword, open) = match &def.shape {
                Shape::Alias(_) => ("type", false),
                Shape::Struct(record) => ("struct", record.open),
                Shape::Enum(choice) => ("enum", choice.open),
                Shape::Union(choice) => ("union", choice.open),
            };
            let facts = open.then(|| "Open: readers tolerate what is not listed here".to_owned());
            self.entry(
                keyword,
                (&self.type_space(id), &def.decl.name),
                &schema.type_name(id),
                &def.decl,
                facts.into_iter().collect(),
            );
            match &def.shape {
                Shape::Alias(target) => self.add(format!("It is {}.", self.type_text(target))),
                Shape::Struct(record) => self.record("Field", record),
                Shape::Enum(choice) => self.enumeration(choice),
                Shape::Union(choice) => self.union(choice),
            }
        }
    }

    fn type_space(&self, id: TypeId) -> String {
        let layer = self.schema[id].decl.layer;
        if layer == self.schema.own_layer() {
            "type".to_owned()
        } else {
            anchor("type", &self.schema[layer].decl.name)
        }
    }

    pub(super) fn type_link(&self, id: TypeId) -> String {
        format!(
            "[{}](#{})",
            code(&self.schema.type_name(id)),
            anchor(&self.type_space(id), &self.schema[id].decl.name)
        )
    }

    /// A type in words, with its constraints. It is safe in a table's cell.
    pub(super) fn type_text(&self, ty: &Type) -> String {
        let limits = self.constraints(ty);
        let limits =
            if limits.is_empty() { String::new() } else { format!(" ({})", limits.join("; ")) };
        match &ty.kind {
            TypeKind::Named(id) => format!("{}{limits}", self.type_link(*id)),
            TypeKind::List(item) => format!("list{limits} of {}", self.type_text(item)),
            TypeKind::Array(item, len) => {
                format!("array{limits} of {len} × {}", self.type_text(item))
            }
            TypeKind::Map(item) => format!("map{limits} of {}", self.type_text(item)),
            TypeKind::Nullable(inner) => format!("`null` or {}", self.type_text(inner)),
            _ => format!("{}{limits}", cell_code(&self.schema.spell(ty, &|_| String::new()))),
        }
    }

    fn constraints(&self, ty: &Type) -> Vec<String> {
        let limits = &ty.constraints;
        let span = |least: Option<String>, most: Option<String>| match (least, most) {
            (Some(least), Some(most)) => Some(format!("{least} to {most}")),
            (Some(least), None) => Some(format!("at least {least}")),
            (None, most) => most.map(|most| format!("at most {most}")),
        };
        let text = |bound: &Option<Value>| bound.as_ref().map(Value::to_string);
        let unit = match self.schema.resolve(ty).kind {
            TypeKind::String => "characters",
            TypeKind::Bytes => "bytes",
            _ => "items",
        };
        let is_json = self.schema.wire.kind() != seamwire_schema::model::WireKind::Messages;
        let all = [
            matches!(ty.kind, TypeKind::Int(int) if int.is_wide() && is_json).then(|| {
                if limits.number { "a JSON number" } else { "a decimal string" }.to_owned()
            }),
            span(text(&limits.min), text(&limits.max)),
            text(&limits.above).map(|bound| format!("above {bound}")),
            text(&limits.below).map(|bound| format!("below {bound}")),
            span(
                (limits.min_len > 0).then(|| limits.min_len.to_string()),
                limits.max_len.map(|most| most.to_string()),
            )
            .map(|span| format!("{span} {unit}")),
            limits.max_bytes.map(|most| format!("at most {most} bytes")),
            limits.pattern.as_ref().map(|pattern| format!("matching {}", cell_code(pattern))),
            limits.unique.then(|| "no repeats".to_owned()),
            limits.secret.then(|| "secret".to_owned()),
        ];
        all.into_iter().flatten().collect()
    }

    pub(super) fn record(&mut self, heading: &str, record: &Record) {
        let rows: Vec<_> = (record.fields.iter())
            .map(|field| {
                let presence = match field.presence {
                    Presence::Required => String::new(),
                    Presence::Optional => ", optional".to_owned(),
                    Presence::Default(value) => format!(
                        ", default {}",
                        cell_code(&self.schema.to_json(&field.ty, &self.schema[value]).to_string())
                    ),
                };
                [
                    cell_code(&field.decl.wire_name),
                    self.type_text(&field.ty) + &presence,
                    cell_docs(&field.decl),
                ]
            })
            .collect();
        self.table([heading, "Type", "Meaning"], rows.into_iter());
        for rule in &record.rules {
            self.add(format!(
                "Give {}.",
                rule.spell(&|name| code(
                    record.field(name).map_or(name, |field| &field.decl.wire_name)
                ))
            ));
        }
    }

    fn enumeration(&mut self, choice: &Choice) {
        let rows = choice.variants.iter().map(|variant| {
            let json = variant.number.map_or_else(
                || variant.decl.wire_name.as_str().into(),
                |number| Value::Int(number.into()),
            );
            [cell_code(&variant.decl.name), cell_code(&json.to_string()), cell_docs(&variant.decl)]
        });
        self.table(["Variant", "In JSON", "Meaning"], rows);
    }

    fn union(&mut self, choice: &Choice) {
        self.add(match &choice.tagging {
            Tagging::Field(tag) => format!(
                "In JSON, {} names the variant, beside the variant's own fields.",
                code(tag)
            ),
            Tagging::Untagged => {
                "In JSON, a value is what its variant carries, with no name.".to_owned()
            }
            Tagging::Name | Tagging::Number => String::new(),
        });
        let rows: Vec<_> = (choice.variants.iter())
            .map(|variant| {
                let carries = match &variant.payload {
                    Payload::None => "nothing".to_owned(),
                    Payload::Type(ty) => self.type_text(ty),
                    Payload::Fields(_) => "the fields below".to_owned(),
                };
                [
                    variant.position.to_string(),
                    cell_code(&variant.decl.wire_name),
                    carries,
                    cell_docs(&variant.decl),
                ]
            })
            .collect();
        self.table(["Position", "Variant", "Carries", "Meaning"], rows.into_iter());
        for variant in &choice.variants {
            if let Payload::Fields(record) = &variant.payload {
                self.record(&format!("Field of {}", cell_code(&variant.decl.wire_name)), record);
            }
        }
    }
}
