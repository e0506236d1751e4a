//! What single widgets export.

use std::collections::BTreeMap;

use seamwire::Json;
use seamwire::session::{
    self as wire, Fault, ResourceLimit, StateChangedEvent, StateUnexported, StateWrongKind,
};
use seamwire_protocols::ldp::session::{ExportClass, ExportInfo, ExportKind};

use super::Tree;
use crate::engine::Outcome;
use crate::surface::{Declared, FieldKind};

/// By the field's name.
#[derive(Clone, Default)]
pub(in crate::engine) struct Fields(BTreeMap<&'static str, Field>);

#[derive(Clone)]
struct Field {
    declared: Declared,
    kind: FieldKind,
    /// Rises in each frame in which any widget's value is new.
    version: u64,
    /// By widget: its JSON, and the field's version when that was new.
    values: BTreeMap<u64, (String, u64)>,
}

impl Field {
    fn emptied(&self) -> Self {
        Self { declared: self.declared.clone(), values: BTreeMap::new(), ..*self }
    }

    fn info(&self) -> ExportInfo {
        let Declared { name, schema, is_view, max_bytes } = self.declared.clone();
        let class = if is_view { ExportClass::View } else { ExportClass::Domain };
        let kind = match self.kind {
            FieldKind::Value => ExportKind::Value,
            FieldKind::Detail => ExportKind::Detail,
        };
        let (version, field) = (self.version, Some(name.to_owned()));
        ExportInfo { name: None, target: None, field, class, kind, schema, version, max_bytes }
    }
}

impl Fields {
    pub(in crate::engine) fn new(declared: Vec<(Declared, FieldKind)>) -> Self {
        let field = |(declared, kind): (Declared, _)| {
            (declared.name, Field { declared, kind, version: 0, values: BTreeMap::new() })
        };
        Self(declared.into_iter().map(field).collect())
    }

    /// Each field, in the wire's own terms.
    pub(in crate::engine) fn declared(
        &self,
    ) -> impl Iterator<Item = (&'static str, wire::ExportInfo)> {
        self.0.iter().map(|(&name, field)| {
            let Declared { schema, is_view, max_bytes, .. } = field.declared.clone();
            let class = if is_view { wire::ExportClass::View } else { wire::ExportClass::Domain };
            let kind = match field.kind {
                FieldKind::Value => wire::ExportKind::Value,
                FieldKind::Detail => wire::ExportKind::Detail,
            };
            (
                name,
                wire::ExportInfo {
                    name: None,
                    class,
                    kind,
                    schema,
                    version: field.version,
                    max_bytes,
                },
            )
        })
    }

    /// The fields as `tree` has them. `undeclared` hears of the others, which are dropped.
    pub(in crate::engine) fn next(
        &self,
        tree: &Tree,
        mut undeclared: impl FnMut(&'static str),
    ) -> Self {
        let mut next: BTreeMap<_, _> =
            self.0.iter().map(|(&name, field)| (name, field.emptied())).collect();
        for node in tree.all().map(|at| &tree[at]) {
            for (name, json) in &node.exports {
                let (Some(before), Some(field)) = (self.0.get(name), next.get_mut(name)) else {
                    undeclared(name);
                    continue;
                };
                let kept = before.values.get(&node.id).filter(|(earlier, _)| earlier == json);
                let version = kept.map_or(before.version + 1, |&(_, version)| version);
                field.version = field.version.max(version);
                field.values.insert(node.id, (json.clone(), version));
            }
        }
        Self(next)
    }

    pub(in crate::engine) fn changes_since<'a>(
        &'a self,
        earlier: &'a Self,
    ) -> impl Iterator<Item = (&'static str, StateChangedEvent)> + 'a {
        let pairs = self.0.iter().zip(earlier.0.values());
        pairs.filter(|((_, now), before)| now.version != before.version).map(
            |((&name, now), before)| {
                (name, StateChangedEvent { previous_version: before.version, version: now.version })
            },
        )
    }

    /// What one widget exports.
    pub(in crate::engine) fn of(&self, tree: &Tree, at: usize) -> impl Iterator<Item = ExportInfo> {
        self.0.values().filter_map(move |field| {
            let &(_, version) = field.values.get(&tree[at].id)?;
            Some(ExportInfo { target: Some(tree.path(at)), version, ..field.info() })
        })
    }

    /// The value and its version, if the field is of the kind `wanted`.
    pub(in crate::engine) fn read(
        &self,
        tree: &Tree,
        at: usize,
        name: &str,
        wanted: ExportKind,
    ) -> Outcome<(Json, u64)> {
        let unexported = || {
            let detail = format!("{} has no field `{name:.128}` of that kind", tree.describe(at));
            Fault::of(StateUnexported, detail)
        };
        let field = self.0.get(name).ok_or_else(unexported)?;
        let (json, version) = field.values.get(&tree[at].id).ok_or_else(unexported)?;
        let ExportInfo { kind, max_bytes, .. } = field.info();
        if kind != wanted {
            let method = if kind == ExportKind::Detail { "facet.query" } else { "store.read" };
            let wrong_kind = Fault::of(StateWrongKind, format!("read `{name}` with `{method}`"));
            return Err(if wanted == ExportKind::Detail { unexported() } else { wrong_kind });
        }
        if json.len() > max_bytes as usize {
            let detail = format!("it has {} bytes, and `max_bytes` is {max_bytes}", json.len());
            return Err(Fault::of(ResourceLimit, detail));
        }
        Ok((json.parse().map_err(|_| unexported())?, *version))
    }
}
