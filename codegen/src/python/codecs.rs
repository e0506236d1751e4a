//! What the runtime reads and writes each type with.

use std::collections::BTreeSet;

use seamwire_schema::model::{
    Choice, Field, Float, Payload, Presence, Quantifier, Record, Role, Rule, Shape, Tagging, Type,
    TypeId, TypeKind, Value, Variant,
};
use seamwire_schema::names::python;

use super::annotations::{Absence, attribute, is_stored};
use super::layout::{Block, Code};
use super::module::{Import, Module, Place};
use super::text::string;
use super::usage::named;
use super::values::{only_value, plain};

/// Writes codecs, given the types whose own codecs can be named already.
pub(super) struct Codecs<'a> {
    module: &'a Module<'a>,
    defined: BTreeSet<TypeId>,
}

impl<'a> Codecs<'a> {
    /// For use once every type's codec is defined.
    pub(super) fn complete(module: &'a Module<'a>) -> Self {
        Self { module, defined: module.usage.types.clone() }
    }

    /// Every type's codec, each after those that it holds unless they also hold it.
    pub(super) fn definitions(module: &'a Module<'a>) -> Vec<Block> {
        let mut codecs = Self { module, defined: BTreeSet::new() };
        let (mut blocks, mut entered) = (Vec::new(), BTreeSet::new());
        let mut waiting: Vec<_> = module.usage.types.iter().rev().map(|&id| (id, false)).collect();
        while let Some((id, is_ready)) = waiting.pop() {
            if is_ready {
                blocks.push(codecs.definition(id));
                codecs.defined.insert(id);
            } else if entered.insert(id) {
                let held = module.schema[id].shape.types().into_iter().rev().filter_map(named);
                waiting.extend([(id, true)].into_iter().chain(held.map(|held| (held, false))));
            }
        }
        blocks
    }

    pub(super) fn name(&self, id: TypeId) -> String {
        let decl = &self.module.schema[id].decl;
        let prefix = if self.module.is_built_in(decl) { "session_" } else { "" };
        let name = format!("{prefix}{}", python::class(&decl.name));
        if self.module.place == Place::Wire { name } else { self.module.path(Import::Wire, &name) }
    }

    fn make(&self, name: &str, arguments: impl IntoIterator<Item = Code>) -> Code {
        self.module.call(Import::Codec, name, arguments)
    }

    fn definition(&self, id: TypeId) -> Block {
        let (module, def) = (self.module, &self.module.schema[id]);
        let (kind, codec) = match &def.shape {
            Shape::Alias(target) => ("Codec", self.of(target)),
            Shape::Struct(record) if module.usage.keywords.contains(&id) => {
                ("Record", self.record(module.path(Import::Codec, "Keywords"), record, def.role))
            }
            Shape::Struct(record) => ("Record", self.record(module.class(id), record, def.role)),
            Shape::Enum(choice) => (
                "Codec",
                self.make("Enum", [module.class(id).into()].into_iter().chain(options(choice))),
            ),
            Shape::Union(choice) => ("Codec", self.union(id, choice)),
        };
        Block::of(codec.after(&format!(
            "{}: {} = ",
            self.name(id),
            module.path(Import::Codec, kind)
        )))
    }

    pub(super) fn of(&self, ty: &Type) -> Code {
        let constant = |name: &str| Code::from(self.module.path(Import::Codec, name));
        let base = match &ty.kind {
            TypeKind::Bool => constant("BOOL"),
            TypeKind::Int(int) => {
                let suffix = if int.is_wide() && ty.constraints.number { "_NUMBER" } else { "" };
                constant(&(int.name().to_uppercase() + suffix))
            }
            TypeKind::Float(float) => constant(&float.name().to_uppercase()),
            TypeKind::String => constant("STRING"),
            TypeKind::Bytes => constant("BYTES"),
            TypeKind::Json => constant("JSON"),
            TypeKind::Empty => constant("EMPTY"),
            TypeKind::Literal(value) => self.make("Literal", [plain(value)]),
            TypeKind::List(item) => self.make("List", [self.of(item)]),
            TypeKind::Array(item, length) => {
                self.make("Array", [self.of(item), length.to_string().into()])
            }
            TypeKind::Map(item) => self.make("Map", [self.of(item)]),
            TypeKind::Nullable(inner) => self.make("Nullable", [self.of(inner)]),
            TypeKind::Named(id) if self.defined.contains(id) => self.name(*id).into(),
            TypeKind::Named(id) => {
                self.make("Recursive", [format!("lambda: {}", self.name(*id)).into()])
            }
        };
        match self.constraints(ty) {
            none if none.is_empty() => base,
            constraints => self.make("Constrained", [base].into_iter().chain(constraints)),
        }
    }

    fn constraints(&self, ty: &Type) -> Vec<Code> {
        let (schema, given) = (self.module.schema, &ty.constraints);
        let mut base = schema.resolve(ty);
        while let TypeKind::Nullable(inner) = &base.kind {
            base = schema.resolve(inner);
        }
        let has_bounds = [&given.min, &given.max, &given.above, &given.below]
            .iter()
            .any(|bound| bound.is_some());
        let count = |count: u32| Value::Int(count.into());
        let flag = |is_set: bool| is_set.then_some(Value::Bool(true));
        let all = [
            ("least", given.min.clone()),
            ("most", given.max.clone()),
            ("above", given.above.clone()),
            ("below", given.below.clone()),
            ("is_f32", flag(has_bounds && matches!(base.kind, TypeKind::Float(Float::F32)))),
            ("min_len", (given.min_len > 0).then(|| count(given.min_len))),
            ("max_len", given.max_len.map(count)),
            ("max_bytes", given.max_bytes.map(count)),
            ("pattern", given.pattern.as_deref().map(Value::from)),
            ("is_unique", flag(given.unique)),
            ("is_secret", flag(given.secret)),
        ];
        all.into_iter()
            .filter_map(|(name, value)| Some(Code::keyword(name, plain(&value?))))
            .collect()
    }

    fn record(&self, class: String, record: &Record, role: Role) -> Code {
        let fields = record.fields.iter().map(|field| self.field(field, role));
        let rules = record.rules.iter().map(|rule| self.rule(rule, record));
        let open = record.open.then(|| "is_open=True".into());
        self.make("Record", [class.into()].into_iter().chain(fields).chain(rules).chain(open))
    }

    fn field(&self, field: &Field, role: Role) -> Code {
        let (name, key) = (attribute(field, role), &field.decl.wire_name);
        let is_required = field.presence == Presence::Required;
        if !is_stored(field) {
            let lenient = (!is_required).then(|| "is_required=False".into());
            return self.make(
                "constant",
                [string(key).into(), only_value(&field.ty)].into_iter().chain(lenient),
            );
        }
        let kind = match self.module.absence(field) {
            None if is_required => "required",
            None => "defaulted",
            Some(Absence::None) => "optional",
            Some(Absence::Marker) => "three_state",
            Some(Absence::False) => "flag",
        };
        let codec = (kind != "flag").then(|| self.of(&field.ty));
        let key = (*key != name).then(|| string(key).into());
        self.make(kind, [string(&name).into()].into_iter().chain(codec).chain(key))
    }

    fn rule(&self, rule: &Rule, record: &Record) -> Code {
        let key =
            |name: &String| record.field(name).map(|field| string(&field.decl.wire_name).into());
        let groups =
            rule.groups.iter().map(|group| Code::brackets("[", group.iter().filter_map(key), "]"));
        let kind = match rule.quantifier {
            Quantifier::Exactly => "exactly_one_of",
            Quantifier::AtMost => "at_most_one_of",
            Quantifier::AtLeast => "at_least_one_of",
        };
        self.make(kind, groups)
    }

    fn union(&self, id: TypeId, choice: &Choice) -> Code {
        let (kind, tag) = match &choice.tagging {
            Tagging::Field(tag) => ("Tagged", Some(string(tag).into())),
            Tagging::Untagged => ("Untagged", None),
            Tagging::Name | Tagging::Number => ("Union", None),
        };
        let variants = choice.variants.iter().map(|variant| self.variant(id, variant));
        self.make(kind, tag.into_iter().chain(variants).chain(options(choice)))
    }

    fn variant(&self, union: TypeId, Variant { decl, payload, .. }: &Variant) -> Code {
        let (name, class) =
            (string(&decl.wire_name).into(), self.module.variant_class(union, &decl.name));
        match payload {
            Payload::None => self.make("bare", [name, class.into()]),
            Payload::Type(ty) if ty.is_constant() => {
                self.make("fixed", [name, class.into(), only_value(ty)])
            }
            Payload::Type(ty) => self.make("carrying", [name, class.into(), self.of(ty)]),
            Payload::Fields(record) => {
                self.make("with_fields", [name, self.record(class, record, Role::Declared)])
            }
        }
    }
}

fn options(choice: &Choice) -> impl Iterator<Item = Code> {
    let taken: BTreeSet<_> = choice.variants.iter().map(|variant| variant.position).collect();
    let reserved = (0..choice.positions).filter(|position| !taken.contains(position));
    let reserved: Vec<Code> = reserved.map(|position| position.to_string().into()).collect();
    let reserved = (!reserved.is_empty()).then(|| Code::brackets("reserved=[", reserved, "]"));
    choice.open.then(|| "is_open=True".into()).into_iter().chain(reserved)
}
