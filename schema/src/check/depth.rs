//! How deep types go. rustc and rustdoc follow a type through all that it holds, up to 128 steps.

use std::collections::HashMap;

use super::Checker;
use crate::bounds;
use crate::diagnostic::Diagnostic;
use crate::model::{Decl, Presence, Type, TypeKind};

/// The steps that rustc takes through each of these, measured and rounded up.
const POINTER: usize = 4;
const MAP: usize = 10;
/// Paths to try through one group of recursive types before settling for an upper bound.
const SEARCH: usize = 100_000;

/// A way from a type to a type that it holds, or to a scalar.
struct Step {
    cost: usize,
    to: Option<usize>,
}

impl Checker<'_> {
    /// `groups` are the types that are recursive together, each after all that it holds.
    pub(super) fn check_depths(&mut self, groups: &[Vec<usize>]) {
        let mut depths = vec![0; self.schema.types.len()];
        for group in groups {
            let places: HashMap<_, _> =
                group.iter().enumerate().map(|(place, &index)| (index, place)).collect();
            let mut paths = Paths { within: Vec::new(), exits: Vec::new(), tries: 0 };
            for steps in group.iter().map(|&index| self.steps(index)) {
                let inner = |step: &Step| Some((*places.get(&step.to?)?, step.cost));
                let beyond = |step: &Step| step.cost + step.to.map_or(0, |to| depths[to]);
                paths.exits.push(steps.iter().map(beyond).max().unwrap_or(0));
                // Of several ways to one type, only the dearest counts.
                let mut within: Vec<_> = steps.iter().filter_map(inner).collect();
                within.sort_unstable_by(|a, b| b.cmp(a));
                within.dedup_by_key(|(to, _)| *to);
                paths.within.push(within);
            }
            let mut depth = paths.longest();
            if depth > bounds::TYPE_DEPTH {
                self.error(too_deep(&self.schema.types[group[0]].decl));
                depth = 0;
            }
            group.iter().for_each(|&index| depths[index] = depth);
        }
        for (decl, ty) in self.schema.unnamed_types() {
            let Step { cost, to } = step(ty, |_| false);
            if cost + to.map_or(0, |to| depths[to]) > bounds::TYPE_DEPTH + 1 {
                self.report.push(too_deep(decl));
            }
        }
    }

    fn steps(&self, index: usize) -> Vec<Step> {
        let def = &self.schema.types[index];
        let is_boxed = |to: usize| def.cycle.is_some() && self.schema.types[to].cycle == def.cycle;
        let fields = def.shape.records().into_iter().flat_map(|record| &record.fields);
        let optional =
            fields.filter(|field| field.presence == Presence::Optional).map(|field| (&field.ty, 1));
        let all = def.shape.types().into_iter().map(|ty| (ty, 0)).chain(optional);
        all.map(|(ty, more)| {
            let step = step(ty, is_boxed);
            Step { cost: step.cost + more, ..step }
        })
        .collect()
    }
}

fn step(ty: &Type, is_boxed: impl Fn(usize) -> bool) -> Step {
    let mut step = Step { cost: 0, to: None };
    let mut is_inline = true;
    for level in ty.levels() {
        step.cost += match level.kind {
            TypeKind::List(_) | TypeKind::String | TypeKind::Bytes | TypeKind::Json => POINTER,
            TypeKind::Map(_) => MAP,
            TypeKind::Named(id) => {
                step.to = Some(id.0);
                if is_inline && is_boxed(id.0) { POINTER } else { 1 }
            }
            _ => 1,
        };
        is_inline &= !matches!(level.kind, TypeKind::List(_) | TypeKind::Map(_));
    }
    step
}

/// The paths through one group that pass no type twice.
struct Paths {
    /// For each type, the others in the group that it holds, and at what cost.
    within: Vec<Vec<(usize, usize)>>,
    /// For each type, the cost of the dearest way to end there.
    exits: Vec<usize>,
    tries: usize,
}

impl Paths {
    fn longest(&mut self) -> usize {
        let mut passed = vec![false; self.exits.len()];
        let found = (0..self.exits.len())
            .try_fold(0, |best, start| Some(self.from(start, 0, &mut passed)?.max(best)));
        found.unwrap_or_else(|| {
            let dearest =
                self.within.iter().filter_map(|steps| steps.iter().map(|&(_, cost)| cost).max());
            dearest.sum::<usize>() + self.exits.iter().max().unwrap_or(&0)
        })
    }

    /// `None` once the search has gone on too long.
    fn from(&mut self, at: usize, so_far: usize, passed: &mut [bool]) -> Option<usize> {
        self.tries += 1;
        let mut best = so_far + self.exits[at];
        passed[at] = true;
        for next in 0..self.within[at].len() {
            let (to, cost) = self.within[at][next];
            if !passed[to] && best <= bounds::TYPE_DEPTH {
                best = best.max(self.from(to, so_far + cost, passed)?);
            }
        }
        passed[at] = false;
        (self.tries <= SEARCH).then_some(best)
    }
}

fn too_deep(decl: &Decl) -> Diagnostic {
    Diagnostic::new(
        decl.span,
        format!("`{}` holds types more than {} levels deep", decl.name, bounds::TYPE_DEPTH),
    )
    .label(format!("a list or a recursive field counts as {POINTER} levels, and a map as {MAP}"))
    .help("flatten some levels with `...Name`, or refer to some types by an ID")
}
