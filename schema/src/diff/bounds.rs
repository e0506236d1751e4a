//! Constraints: a reader's must let through all that a writer's do.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::{Comparer, Harm, Route};
use crate::model::{Constraints, MAX_SAFE_INTEGER, Schema, Type, TypeKind, Value};

impl Constraints {
    /// Adds those of `other`. Of two patterns, it keeps both in a form that is only fit for comparing.
    pub(super) fn tighten(&mut self, other: &Self) {
        let tighter = |own: &mut Option<Value>, other: &Option<Value>, is_tighter| {
            if other.as_ref().is_some_and(|other| {
                own.as_ref().is_none_or(|own| other.compare(own) == Some(is_tighter))
            }) {
                own.clone_from(other);
            }
        };
        tighter(&mut self.min, &other.min, Ordering::Greater);
        tighter(&mut self.above, &other.above, Ordering::Greater);
        tighter(&mut self.max, &other.max, Ordering::Less);
        tighter(&mut self.below, &other.below, Ordering::Less);
        self.min_len = self.min_len.max(other.min_len);
        self.max_len = self.max_len.into_iter().chain(other.max_len).min();
        self.max_bytes = self.max_bytes.into_iter().chain(other.max_bytes).min();
        self.pattern = [self.pattern.take(), other.pattern.clone()]
            .into_iter()
            .flatten()
            .reduce(|a, b| format!("{a}\0{b}"));
        self.unique |= other.unique;
        self.number |= other.number;
        self.secret |= other.secret;
    }

    fn patterns(&self) -> BTreeSet<&str> {
        self.pattern.iter().flat_map(|all| all.split('\0')).collect()
    }

    fn in_words(&self) -> String {
        let pattern = self.pattern.is_some().then(|| Vec::from_iter(self.patterns()).join(" and "));
        match (Self { pattern, ..self.clone() }).spell().join(" ") {
            none if none.is_empty() => "no bounds".to_owned(),
            some => format!("`{some}`"),
        }
    }

    fn admits_all_of(&self, writer: &Self) -> bool {
        // Whether the writer has a bound that keeps it on the right side of the reader's.
        let keeps =
            |own: &Option<Value>, theirs: &Option<Value>, is_inside: fn(Ordering) -> bool| {
                own.as_ref().is_none_or(|own| {
                    theirs.as_ref().and_then(|theirs| theirs.compare(own)).is_some_and(is_inside)
                })
            };
        let at_most = |own: Option<u32>, theirs: Option<u32>| {
            own.is_none_or(|own| theirs.is_some_and(|theirs| theirs <= own))
        };
        (keeps(&self.min, &writer.min, Ordering::is_ge)
            || keeps(&self.min, &writer.above, Ordering::is_ge))
            && (keeps(&self.max, &writer.max, Ordering::is_le)
                || keeps(&self.max, &writer.below, Ordering::is_le))
            && (keeps(&self.above, &writer.above, Ordering::is_ge)
                || keeps(&self.above, &writer.min, Ordering::is_gt))
            && (keeps(&self.below, &writer.below, Ordering::is_le)
                || keeps(&self.below, &writer.max, Ordering::is_lt))
            && writer.min_len >= self.min_len
            && (at_most(self.max_len, writer.max_len) || at_most(self.max_len, writer.max_bytes))
            && at_most(self.max_bytes, writer.max_bytes)
            && self.patterns().is_subset(&writer.patterns())
            && (writer.unique || !self.unique)
    }
}

/// Those of a type and of every alias on its way.
fn written(schema: &Schema, ty: &Type) -> Constraints {
    let mut all = Constraints::default();
    schema.aliases(ty).for_each(|each| all.tighten(&each.constraints));
    all
}

/// The same, with those that go without saying.
fn effective(schema: &Schema, ty: &Type) -> Constraints {
    let (mut all, mut implied) = (written(schema, ty), Constraints::default());
    match schema.resolve(ty).kind {
        TypeKind::Int(int) => {
            let most = if all.number { MAX_SAFE_INTEGER } else { i128::MAX };
            let (low, high) = int.range();
            (implied.min, implied.max) =
                (Some(Value::Int(low.max(-most))), Some(Value::Int(high.min(most))));
        }
        TypeKind::Array(_, len) => {
            (implied.min_len, implied.max_len) = (len as u32, Some(len as u32))
        }
        TypeKind::Bytes => implied.max_bytes = all.max_len,
        TypeKind::String => implied.max_bytes = all.max_len.and_then(|most| most.checked_mul(4)),
        _ => {}
    }
    all.tighten(&implied);
    all
}

impl Comparer<'_> {
    /// Reports a change of the constraints. It gives whether a writer can go beyond what a reader takes.
    pub(super) fn bounds(&mut self, at: (&str, Route), old: &Type, new: &Type) -> bool {
        let (writer, reader) =
            at.1.writer_first(effective(self.old, old), effective(self.new, new));
        let is_beyond = !reader.admits_all_of(&writer);
        let (before, after) = (written(self.old, old), written(self.new, new));
        if before.in_words() != after.in_words() {
            let advice = if at.1.pick(true, false) {
                "what a server accepts may only widen; refuse the rest in the handler, or add a new field"
            } else {
                "what a server sends may only narrow; add a new field for the wider values"
            };
            self.change(
                at,
                format!("has {}, and had {}", after.in_words(), before.in_words()),
                Harm::wire(is_beyond),
                advice,
            );
        }
        if before.secret != after.secret {
            self.offer(
                at.0,
                if after.secret { "is now secret" } else { "is no longer secret" },
                Harm::NONE,
                "",
            );
        }
        is_beyond
    }

    pub(super) fn is_unique_to_reader(&self, route: Route, old: &Type, new: &Type) -> bool {
        route.pick(written(self.new, new).unique, written(self.old, old).unique)
    }
}
