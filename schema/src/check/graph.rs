//! How types hold one another: recursion and size.

use super::Checker;
use crate::bounds;
use crate::diagnostic::Diagnostic;
use crate::model::{Decl, INFINITE, Schema, Shape, Type, TypeId, TypeKind};

impl Checker<'_> {
    pub(super) fn type_graph(&mut self) {
        let everywhere = self.edges(|ty| ty.levels().last());
        let groups = components(&everywhere);
        for group in &groups {
            if group.len() > bounds::MEMBERS {
                let message = format!("more than {} types are recursive together", bounds::MEMBERS);
                let error = Diagnostic::new(self.schema.types[group[0]].decl.span, message);
                return self.error(error.help("refer to some of them by an ID"));
            }
            self.find_floats(group);
            self.find_heights(group);
        }
        let mut sizes = vec![1; self.schema.types.len()];
        let inline = self.edges(|ty| {
            ty.levels().find(|ty| !matches!(ty.kind, TypeKind::Array(..) | TypeKind::Nullable(_)))
        });
        for (number, group) in components(&inline).into_iter().enumerate() {
            let is_cycle = group.len() > 1 || inline[group[0]].contains(&group[0]);
            for &index in &group {
                self.schema.types[index].cycle = is_cycle.then_some(number);
            }
            self.check_sizes(&group, &mut sizes);
        }
        self.check_arrays(&sizes);
        self.check_depths(&groups);
    }

    /// For each type, the named types that it holds, where `follow` picks the level that counts.
    fn edges(&self, follow: fn(&Type) -> Option<&Type>) -> Vec<Vec<usize>> {
        let named =
            |ty: &Type| if let TypeKind::Named(id) = follow(ty)?.kind { Some(id.0) } else { None };
        self.schema
            .types
            .iter()
            .map(|def| def.shape.types().into_iter().filter_map(named).collect())
            .collect()
    }

    fn held<'s>(&'s self, group: &'s [usize]) -> impl Iterator<Item = &'s Type> {
        group.iter().flat_map(|&index| self.schema.types[index].shape.types())
    }

    fn find_floats(&mut self, group: &[usize]) {
        let has_float = self.held(group).any(|ty| self.schema.holds_float(ty));
        group.iter().for_each(|&index| self.schema.types[index].has_float = has_float);
    }

    fn find_heights(&mut self, group: &[usize]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &index in group {
                let height = self.schema.shape_height(&self.schema.types[index].shape);
                changed |= height < std::mem::replace(&mut self.schema.types[index].height, height);
            }
        }
        let endless: Vec<_> = group
            .iter()
            .copied()
            .filter(|&index| self.schema.types[index].height == INFINITE)
            .collect();
        if let Some(&first) = endless.iter().min() {
            let decl = &self.schema.types[first].decl;
            let error = Diagnostic::new(decl.span, format!("`{}` has no finite value", decl.name))
                .label("every value of it would hold another")
                .help(
                    "give the recursion an end: an optional field, a list, or a variant without it",
                );
            self.error(error);
        }
        // The cause is reported, so the types that hold these need no error of their own.
        for index in endless {
            self.schema.types[index].height = 0;
            self.damaged.insert(TypeId(index));
        }
    }

    /// Within the group, a type is held through a pointer, so it counts as one value.
    fn check_sizes(&mut self, group: &[usize], sizes: &mut [u64]) {
        let total = |types: Vec<&Type>| {
            types.into_iter().map(|ty| inline_size(ty, sizes)).fold(0, u64::saturating_add)
        };
        let size_of = |&index: &usize| match &self.schema.types[index].shape {
            Shape::Union(choice) => {
                choice.variants.iter().map(|each| total(each.payload.types())).max().unwrap_or(0)
            }
            shape => total(shape.types()),
        };
        let found: Vec<_> = group.iter().map(size_of).collect();
        for (&index, size) in group.iter().zip(found) {
            if size <= bounds::INLINE_VALUES {
                sizes[index] = size.max(1);
                continue;
            }
            let decl = &self.schema.types[index].decl;
            self.error(too_large(decl));
        }
    }

    /// An array is built on the stack wherever it stands, even as an item of a list.
    fn check_arrays(&mut self, sizes: &[u64]) {
        let schema = &self.schema;
        let in_types = schema
            .types
            .iter()
            .flat_map(|def| def.shape.types().into_iter().map(|ty| (&def.decl, ty)));
        for (decl, ty) in in_types.chain(schema.unnamed_types()) {
            if ty.levels().any(|ty| inline_size(ty, sizes) > bounds::INLINE_VALUES) {
                self.report.push(too_large(decl));
            }
        }
    }
}

fn too_large(decl: &Decl) -> Diagnostic {
    let message = format!(
        "`{}` holds more than {} values outside lists and maps",
        decl.name,
        bounds::INLINE_VALUES
    );
    Diagnostic::new(decl.span, message).help("write `list<T> @len(n, n)` in place of a large array")
}

fn inline_size(ty: &Type, sizes: &[u64]) -> u64 {
    match &ty.kind {
        TypeKind::Named(id) => sizes[id.0],
        TypeKind::Array(item, len) => inline_size(item, sizes).saturating_mul(*len as u64),
        TypeKind::Nullable(inner) => inline_size(inner, sizes),
        _ => 1,
    }
}

impl Schema {
    /// The types that are written on a method or an export, and so are in no type's definition.
    pub(super) fn unnamed_types(&self) -> impl Iterator<Item = (&Decl, &Type)> {
        let in_methods = self
            .methods
            .iter()
            .flat_map(|each| each.yields.iter().chain([&each.result]).map(|ty| (&each.decl, ty)));
        in_methods.chain(self.exports.iter().map(|export| (&export.decl, &export.ty)))
    }

    /// Whether a value of `ty` can hold a float, and so has no total equality.
    pub(super) fn holds_float(&self, ty: &Type) -> bool {
        ty.levels().any(|ty| match ty.kind {
            TypeKind::Float(_) => true,
            TypeKind::Named(id) => self[id].has_float,
            _ => false,
        })
    }
}

/// The strongly connected components, each after all that it points to.
///
/// This is Tarjan's algorithm with a stack of its own, since a chain of types can be very long.
fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    const UNSEEN: usize = usize::MAX;
    const PLACED: usize = usize::MAX - 1;
    let mut low = vec![UNSEEN; edges.len()];
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for root in 0..edges.len() {
        let mut path = Vec::new();
        let mut enter = (low[root] == UNSEEN).then_some(root);
        loop {
            if let Some(node) = enter.take() {
                low[node] = open.len();
                path.push((node, open.len(), 0));
                open.push(node);
            }
            let Some((node, place, next)) = path.last_mut() else { break };
            match edges[*node].get(*next) {
                Some(&target) if low[target] == UNSEEN => enter = Some(target),
                Some(&target) => {
                    low[*node] = low[*node].min(low[target]);
                    *next += 1;
                }
                None => {
                    if low[*node] == *place {
                        let group = open.split_off(*place);
                        group.iter().for_each(|&member| low[member] = PLACED);
                        found.push(group);
                    }
                    path.pop();
                }
            }
        }
    }
    found
}
