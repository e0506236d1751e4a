//! One type against another, whatever their names.

use super::{Comparer, Harm, Pair, Route, pairs};
use crate::bounds::TYPE_DEPTH;
use crate::model::{Float, Record, Role, Schema, Shape, Type, TypeDef, TypeId, TypeKind};

const ADD_ANOTHER: &str = "keep the type, and add a field or a method that has the new one";

pub(super) fn spell(schema: &Schema, ty: &Type) -> String {
    schema.spell(ty, &|id| schema.type_name(id))
}

fn place_of(schema: &Schema, id: TypeId) -> String {
    let keyword = match schema[id].shape {
        Shape::Alias(_) => "type",
        Shape::Struct(_) => "struct",
        Shape::Enum(_) => "enum",
        Shape::Union(_) => "union",
    };
    format!("{keyword} {}", schema.type_name(id))
}

impl Comparer<'_> {
    /// Compares what the entries have reached, and then the declared types that they have not.
    pub(super) fn named_types(&mut self) {
        self.follow();
        let declared = |schema: &'_ Schema| -> Vec<(TypeId, String)> {
            let is_declared =
                |def: &TypeDef| def.role == Role::Declared && !schema[def.decl.layer].built_in;
            schema
                .type_defs()
                .filter(|(_, def)| is_declared(def))
                .map(|(id, def)| (id, def.decl.name.clone()))
                .collect()
        };
        let (old, new) = (declared(self.old), declared(self.new));
        for pair in pairs(&old, &new, |(_, name)| name) {
            match pair {
                Pair::Kept(&(before, _), &(after, _)) => {
                    self.decl(
                        &place_of(self.old, before),
                        &self.old[before].decl,
                        &self.new[after].decl,
                    );
                    self.reach(before, after, Route::default());
                }
                Pair::Removed(&(id, _)) => {
                    self.offer(&place_of(self.old, id), "is removed", Harm::SOURCE, "")
                }
                Pair::Added(&(id, _)) => {
                    self.offer(&place_of(self.new, id), "is added", Harm::NONE, "")
                }
            }
        }
        self.follow();
    }

    fn reach(&mut self, old: TypeId, new: TypeId, route: Route) {
        if self.seen.insert((old, new, route)) {
            self.waiting.push((old, new, route));
        }
    }

    fn follow(&mut self) {
        while !self.waiting.is_empty() {
            for (old, new, route) in std::mem::take(&mut self.waiting) {
                self.shapes((&place_of(self.old, old), route), old, new);
            }
        }
    }

    fn shapes(&mut self, at: (&str, Route), old: TypeId, new: TypeId) {
        let (before, after) = (self.old, self.new);
        match (&before[old].shape, &after[new].shape) {
            (Shape::Alias(old), Shape::Alias(new)) => self.ty(at, old, new),
            (Shape::Struct(old), Shape::Struct(new)) => self.record_fields(at, old, new),
            (Shape::Enum(old), Shape::Enum(new)) | (Shape::Union(old), Shape::Union(new)) => {
                self.choice(at, old, new)
            }
            _ => self.change(
                at,
                format!("is now `{}`", place_of(after, new)),
                Harm::ALL,
                ADD_ANOTHER,
            ),
        }
    }

    pub(super) fn ty(&mut self, at: (&str, Route), old: &Type, new: &Type) {
        let identity = |schema, ty: &Type| (spell(schema, ty), ty.constraints.clone());
        let pair = ([identity(self.old, old), identity(self.new, new)], at.1);
        if self.expanding.len() > TYPE_DEPTH {
            self.change(at, "recurs in another way, too deeply to compare", Harm::ALL, ADD_ANOTHER);
        } else if !self.expanding.contains(&pair) {
            self.expanding.push(pair);
            self.uses(at, old, new);
            self.expanding.pop();
        }
    }

    fn uses(&mut self, at: (&str, Route), old: &Type, new: &Type) {
        let (before, after, (place, route)) = (self.old, self.new, at);
        let is_declared = |schema: &Schema, ty: &Type| matches!(ty.kind, TypeKind::Named(id) if schema[id].role == Role::Declared);
        let retyped = format!("is `{}`, and was `{}`", spell(after, new), spell(before, old));
        let is_renamed = spell(before, old) != spell(after, new);
        if let (TypeKind::Named(a), TypeKind::Named(b)) = (&old.kind, &new.kind)
            && is_declared(before, old)
            && old.constraints == new.constraints
            && !old.constraints.unique
            && (!is_renamed || is_alias(before, *a) == is_alias(after, *b))
        {
            if is_renamed {
                self.offer(place, retyped, Harm::SOURCE, "");
            }
            return self.reach(*a, *b, route);
        }
        let empty = Record::default();
        let record = |schema, ty: &Type| {
            if matches!(ty.kind, TypeKind::Empty) {
                Some(&empty)
            } else {
                Schema::record(schema, ty)
            }
        };
        let (a, b) = (before.resolve(old), after.resolve(new));
        if is_renamed && (is_declared(before, old) || is_declared(after, new)) {
            self.offer(place, retyped.clone(), Harm::SOURCE, "");
        }
        let inside = Route { is_positional: false, ..route };
        let harm = match (&a.kind, &b.kind) {
            (TypeKind::Named(x), TypeKind::Named(y)) if is_declared(before, a) => {
                return self.reach(*x, *y, route);
            }
            _ if let (Some(x), Some(y)) = (record(before, a), record(after, b)) => {
                return self.record_fields(at, x, y);
            }
            (TypeKind::Named(x), TypeKind::Named(y)) => return self.shapes(at, *x, *y),
            _ => self.plain_kinds((place, inside), old, new),
        };
        if let Some(harm) = harm {
            self.change(at, retyped, harm.and_source(), ADD_ANOTHER);
        }
    }

    /// Compares types that are no struct, enum or union. It gives the harm of a change of kind, if there is one.
    fn plain_kinds(&mut self, at: (&str, Route), old: &Type, new: &Type) -> Option<Harm> {
        let ((place, route), a, b) = (at, self.old.resolve(old), self.new.resolve(new));
        let binary_only =
            |is_broken: bool| Some(Harm { json: is_broken, binary: true, source: true });
        match (&a.kind, &b.kind) {
            (TypeKind::Nullable(_), _) | (_, TypeKind::Nullable(_)) => {
                let (x, y) = (without_null(self.old, old), without_null(self.new, new));
                self.ty(at, x.as_ref().unwrap_or(old), y.as_ref().unwrap_or(new));
                match (x, y) {
                    (Some(_), Some(_)) => None,
                    (x, y) => binary_only(route.pick(x.is_some(), y.is_some())),
                }
            }
            (TypeKind::Int(x), TypeKind::Int(y)) => {
                let is_beyond = self.bounds(at, old, new);
                let is_text =
                    |int: &crate::model::Int, ty: &Type| int.is_wide() && !ty.constraints.number;
                if x == y && is_text(x, a) != is_text(y, b) {
                    let what = if is_text(x, a) {
                        "is a number in JSON, and was a string"
                    } else {
                        "is a string in JSON, and was a number"
                    };
                    self.change(
                        at,
                        what,
                        Harm { json: true, binary: is_beyond, source: true },
                        ADD_ANOTHER,
                    );
                }
                let is_signed = |int: &crate::model::Int| int.range().0 < 0;
                let (json, binary) = (is_text(x, a) != is_text(y, b), is_signed(x) != is_signed(y));
                (x != y).then_some(Harm {
                    json: json || is_beyond,
                    binary: binary || is_beyond,
                    source: true,
                })
            }
            (TypeKind::Float(x), TypeKind::Float(y)) => {
                self.bounds(at, old, new);
                (x != y).then(|| binary_only(route.pick(*x == Float::F64, *y == Float::F64)))?
            }
            (TypeKind::String, TypeKind::String) | (TypeKind::Bytes, TypeKind::Bytes) => {
                self.bounds(at, old, new);
                None
            }
            (
                TypeKind::List(x) | TypeKind::Array(x, _),
                TypeKind::List(y) | TypeKind::Array(y, _),
            )
            | (TypeKind::Map(x), TypeKind::Map(y)) => {
                let is_beyond = self.bounds(at, old, new);
                let is_unique = route.is_unique || self.is_unique_to_reader(route, old, new);
                self.ty((&format!("{place}, item"), Route { is_unique, ..route }), x, y);
                let len = |ty: &Type| {
                    if let TypeKind::Array(_, len) = ty.kind { Some(len) } else { None }
                };
                (len(a) != len(b)).then_some(Harm::wire(is_beyond))
            }
            (TypeKind::Bool, TypeKind::Bool) | (TypeKind::Json, TypeKind::Json) => None,
            (TypeKind::Literal(x), TypeKind::Literal(y)) => (x != y).then_some(Harm::ALL),
            (x, y) => {
                binary_only(route.pick(!matches!(y, TypeKind::Json), !matches!(x, TypeKind::Json)))
            }
        }
    }
}

fn is_alias(schema: &Schema, id: TypeId) -> bool {
    matches!(schema[id].shape, Shape::Alias(_))
}

/// What a nullable type wraps, with the constraints that its aliases add.
fn without_null(schema: &Schema, ty: &Type) -> Option<Type> {
    let TypeKind::Nullable(inner) = &schema.resolve(ty).kind else { return None };
    let mut inner = (**inner).clone();
    schema.aliases(ty).for_each(|outer| inner.constraints.tighten(&outer.constraints));
    Some(inner)
}
