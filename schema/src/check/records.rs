//! Lists of fields: spreads, reserved positions, rules, and what `extend` adds.

use std::collections::HashMap;

use super::Checker;
use crate::bounds;
use crate::diagnostic::{Diagnostic, one_of};
use crate::model::{Field, Presence, Quantifier, Record, Rule, Shape, TypeId};
use crate::source::Span;
use crate::syntax::ast::{self, Member, Name};

/// A record under construction.
#[derive(Default)]
struct Draft<'a> {
    record: Record,
    /// Where each field entered this record: its own name, or a spread.
    origins: HashMap<String, Span>,
    rules: Vec<(Quantifier, &'a [Vec<Name>])>,
    damaged: bool,
}

impl<'a> Checker<'a> {
    /// The record, and whether it is whole.
    pub(super) fn record(&mut self, fields: &'a ast::Fields) -> (Record, bool) {
        let mut draft = Draft::default();
        self.add_members(&mut draft, fields);
        self.finish(draft, fields.span)
    }

    pub(super) fn declared_record(
        &mut self,
        id: TypeId,
        fields: &'a ast::Fields,
    ) -> (Record, bool) {
        let mut draft = Draft::default();
        self.add_members(&mut draft, fields);
        let own = std::mem::replace(&mut self.layer, self.schema.base_layer());
        for added in self.additions.remove(&id).unwrap_or_default() {
            self.add_members(&mut draft, added);
        }
        self.layer = own;
        self.finish(draft, fields.span)
    }

    pub(super) fn extend_struct(&mut self, name: &Name, fields: &'a ast::Fields) {
        let Some(id) = self.find_type(name).filter(|_| self.may_extend(name)) else { return };
        let is_extensible = |written: &ast::Declaration| written.head.has("extensible");
        if self.written.get(&id).is_some_and(|written| is_extensible(written)) {
            let is_stamp = matches!(&*self.schema[id].decl.name, "Stamp" | "Receipt" | "Status");
            self.schema.protocols[self.layer.0].takes_over |= !is_stamp;
            return self.additions.entry(id).or_default().push(fields);
        }
        let open = self.written.iter().filter(|(_, written)| is_extensible(written));
        let mut open: Vec<_> = open.map(|(&id, _)| self.schema.type_name(id)).collect();
        open.sort();
        let error = Diagnostic::new(name.span, format!("`{}` cannot be extended", name.text));
        self.error(
            error.help(format!(
                "`extend` adds fields to {}",
                one_of(open.iter().map(String::as_str))
            )),
        );
    }

    pub(super) fn may_extend(&mut self, name: &Name) -> bool {
        let is_base = self.layer == self.schema.base_layer();
        if is_base {
            self.schema.protocols[self.layer.0].extends_built_ins = true;
        } else {
            let error =
                Diagnostic::new(name.span, "an extension cannot change what its base sends");
            self.error(error.help("declare a new method instead"));
        }
        is_base
    }

    fn add_members(&mut self, draft: &mut Draft<'a>, fields: &'a ast::Fields) {
        draft.damaged |= !fields.complete;
        for member in &fields.items {
            let added = match member {
                _ if draft.record.positions > bounds::MEMBERS => None,
                Member::Field(field) => self.field(field).and_then(|field| {
                    draft.record.positions += 1;
                    self.add_field(
                        draft,
                        field.decl.span,
                        Field { position: draft.record.positions - 1, ..field },
                    )
                }),
                Member::Spread(name) => self.spread(draft, name),
                Member::Reserved => {
                    draft.record.positions += 1;
                    Some(())
                }
                Member::Rule { quantifier, groups } => {
                    draft.rules.push((*quantifier, groups));
                    Some(())
                }
            };
            draft.damaged |= added.is_none();
        }
    }

    fn field(&mut self, field: &'a ast::Field) -> Option<Field> {
        self.undotted(&field.head.name, "a field");
        let decl = self.decl(&field.head, &["name", "deprecated"], "a field");
        let ty = self.ty(&field.ty)?;
        let presence = match (&field.default, field.optional) {
            (None, false) => Presence::Required,
            (None, true) => Presence::Optional,
            (Some(default), false) => Presence::Default(self.value_later(&ty, default)),
            (Some(default), true) => {
                let error = Diagnostic::new(
                    default.span,
                    format!("`{}` has both `?` and a default", decl.name),
                );
                return self.refuse(
                    error.help("a default already lets callers leave it out; remove the `?`"),
                );
            }
        };
        Some(Field { decl, ty, presence, position: 0 })
    }

    fn add_field(&mut self, draft: &mut Draft<'a>, origin: Span, field: Field) -> Option<()> {
        self.fields_seen += 1;
        if self.fields_seen == bounds::TOTAL_FIELDS {
            let message = format!(
                "a schema may have {} fields at most, counting spreads",
                bounds::TOTAL_FIELDS
            );
            self.error(
                Diagnostic::new(origin, message)
                    .help("hold a large struct as a field instead of spreading it"),
            );
        }
        if self.fields_seen >= bounds::TOTAL_FIELDS {
            return None;
        }
        if let Some(first) = draft.origins.insert(field.decl.name.clone(), origin) {
            let error =
                Diagnostic::new(origin, format!("the field `{}` is there twice", field.decl.name));
            return self.refuse(
                error
                    .label("added again here")
                    .also(first, "first added here")
                    .help("rename or remove one of them"),
            );
        }
        draft.record.fields.push(field);
        Some(())
    }

    pub(super) fn spread_source(&mut self, name: &Name) -> Option<TypeId> {
        let id = self.find_type(name)?;
        let (problem, help) = if self.defining.contains(&id) {
            (
                "is spread into itself".to_owned(),
                "to hold one inside another, use an optional field",
            )
        } else if self.defining.len() > bounds::NESTING {
            (
                format!("is more than {} spreads away", bounds::NESTING),
                "write some of the fields out",
            )
        } else if self.written.get(&id)?.keyword != ast::Keyword::Struct {
            (
                "is not a struct, so it has no fields to spread".to_owned(),
                "give it a field: `name: Type`",
            )
        } else {
            self.define(id);
            return Some(id);
        };
        self.refuse(Diagnostic::new(name.span, format!("`{}` {problem}", name.text)).help(help))
    }

    fn spread(&mut self, draft: &mut Draft<'a>, name: &Name) -> Option<()> {
        let id = self.spread_source(name).filter(|_| self.fields_seen < bounds::TOTAL_FIELDS)?;
        let Shape::Struct(source) = &self.schema[id].shape else { return None };
        let source = source.clone();
        let start = draft.record.positions;
        draft.record.positions += source.positions;
        draft.record.rules.extend(source.rules);
        for field in source.fields {
            self.add_field(draft, name.span, Field { position: start + field.position, ..field })?;
        }
        (!self.damaged.contains(&id)).then_some(())
    }

    fn finish(&mut self, mut draft: Draft<'a>, span: Span) -> (Record, bool) {
        if draft.record.positions.max(draft.record.rules.len() + draft.rules.len())
            > bounds::MEMBERS
        {
            let message = format!("a struct may have {} fields at most", bounds::MEMBERS);
            let error = Diagnostic::new(Span { end: span.start + 1, ..span }, message);
            self.error(error.help("group some of them in a struct of their own"));
            return (Record::default(), false);
        }
        for (quantifier, groups) in std::mem::take(&mut draft.rules) {
            if !draft.damaged && self.check_rule(&draft.record, groups) {
                let groups =
                    groups.iter().map(|group| group.iter().map(|name| name.text.clone()).collect());
                draft.record.rules.push(Rule { quantifier, groups: groups.collect() });
            }
        }
        if self.in_built_ins() {
            // What a protocol adds comes last, so that the built-in fields keep their positions.
            draft.record.fields.sort_by_key(|field| field.decl.layer);
            draft
                .record
                .fields
                .iter_mut()
                .enumerate()
                .for_each(|(position, field)| field.position = position);
        }
        (draft.record, !draft.damaged)
    }

    fn check_rule(&mut self, record: &Record, groups: &[Vec<Name>]) -> bool {
        let mut seen = HashMap::new();
        for name in groups.iter().flatten() {
            let text = name.text.as_str();
            let error = match (record.field(text), seen.insert(text, name.span)) {
                (None, _) => Diagnostic::new(name.span, format!("there is no field `{text}`"))
                    .suggest(
                        text,
                        record.fields.iter().map(|field| field.decl.name.as_str()),
                        "a rule names fields of its own struct",
                    ),
                (Some(field), _) if field.presence != Presence::Optional => Diagnostic::new(
                    name.span,
                    format!("`{text}` is always there, so no rule can be about it"),
                )
                .also(field.decl.span, "declared here")
                .help(format!("declare it as `{text}?: …`, with no default")),
                (_, Some(first)) => {
                    Diagnostic::new(name.span, format!("this rule names `{text}` twice"))
                        .also(first, "first named here")
                        .help("remove one of them")
                }
                _ => continue,
            };
            self.error(error);
            return false;
        }
        true
    }
}
