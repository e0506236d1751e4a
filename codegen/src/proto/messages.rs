//! Types, as messages and enums.

use seamwire_schema::Schema;
use seamwire_schema::model::{
    Choice, Decl, Float, Int, Payload, Presence, Record, Shape, Type, TypeDef, TypeId, TypeKind,
};
use seamwire_schema::names::proto as names;

use super::text::Text;

/// The field of an open union that carries a variant which its writer does not know, as JSON.
const UNRECOGNIZED: &str = "string seamwire_unrecognized = 2047;";

pub(super) struct Writer<'a> {
    pub(super) schema: &'a Schema,
    pub(super) package: String,
    pub(super) text: Text,
    /// Here a built-in's name would hide the same name of a user's.
    pub(super) is_in_built_ins: bool,
}

/// Messages to be declared inside the one that is being written, by name.
type Wrappers<'t> = Vec<(String, &'t Type)>;

impl<'a> Writer<'a> {
    pub(super) fn new(schema: &'a Schema) -> Self {
        let package = names::field(&schema[schema.own_layer()].decl.name);
        Self { schema, package, text: Text::default(), is_in_built_ins: false }
    }

    pub(super) fn definition(&mut self, def: &'a TypeDef) {
        let name = names::message(&def.decl.name);
        // Any other alias is written out where it is used.
        let is_container = |ty: &Type| ty.inner().is_some();
        if matches!(&def.shape, Shape::Alias(target) if !is_container(target)) {
            return;
        }
        self.text.docs(&def.decl);
        match &def.shape {
            Shape::Alias(target) => self.wrapper(&name, target),
            Shape::Struct(record) => self.record(&name, record),
            Shape::Enum(choice) => self.enumeration(&def.decl, choice),
            Shape::Union(choice) => self.union(&name, choice),
        }
    }

    pub(super) fn reference(&self, id: TypeId) -> String {
        let decl = &self.schema[id].decl;
        let name = names::message(&decl.name);
        if self.schema[decl.layer].built_in {
            format!("{}.{name}", names::BUILT_IN)
        } else if self.is_in_built_ins || name.ends_with("Entry") {
            // A map's field declares a message of such a name, unseen.
            format!(".{}.{name}", self.package)
        } else {
            name
        }
    }

    /// The message that `ty` is, if it is one by itself.
    pub(super) fn message_of(&self, ty: &Type) -> Option<String> {
        match ty.kind {
            TypeKind::Empty => Some(format!("{}.Empty", names::BUILT_IN)),
            TypeKind::Named(id) => match &self.schema[id].shape {
                Shape::Enum(_) => None,
                Shape::Alias(target) if target.inner().is_none() => self.message_of(target),
                _ => Some(self.reference(id)),
            },
            _ => None,
        }
    }

    /// The type of a field that holds one `ty`. `owner` names the wrapper, if that takes one.
    fn single(&self, ty: &'a Type, owner: &str, wrappers: &mut Wrappers<'a>) -> String {
        let scalar = match &self.schema.resolve(ty).kind {
            TypeKind::Bool | TypeKind::Literal(_) => "bool",
            TypeKind::Int(Int::U8 | Int::U16 | Int::U32) => "uint32",
            TypeKind::Int(Int::U64) => "uint64",
            TypeKind::Int(Int::I8 | Int::I16 | Int::I32) => "sint32",
            TypeKind::Int(Int::I64) => "sint64",
            TypeKind::Float(Float::F32) => "float",
            TypeKind::Float(Float::F64) => "double",
            TypeKind::String | TypeKind::Json => "string",
            TypeKind::Bytes => "bytes",
            TypeKind::Named(id) => return self.reference(*id),
            _ => {
                return self.message_of(ty).unwrap_or_else(|| {
                    wrappers.push((names::inner(owner), ty));
                    names::inner(owner)
                });
            }
        };
        scalar.to_owned()
    }

    /// A field's label and type.
    fn labelled(
        &self,
        ty: &'a Type,
        is_required: bool,
        owner: &str,
        wrappers: &mut Wrappers<'a>,
    ) -> String {
        match &self.schema.resolve(ty).kind {
            TypeKind::List(item) | TypeKind::Array(item, _) if is_required => {
                format!("repeated {}", self.single(item, owner, wrappers))
            }
            TypeKind::Map(item) if is_required => {
                format!("map<string, {}>", self.single(item, owner, wrappers))
            }
            _ => format!("optional {}", self.single(ty, owner, wrappers)),
        }
    }

    pub(super) fn wrapper(&mut self, name: &str, ty: &'a Type) {
        let mut wrappers = Vec::new();
        let field = match &ty.kind {
            TypeKind::Nullable(inner) => self.labelled(inner, false, "value", &mut wrappers),
            _ => self.labelled(ty, true, "value", &mut wrappers),
        };
        self.text.open(format!("message {name}"));
        self.text.line(format!("{field} value = 1;"));
        self.close(wrappers);
    }

    fn close(&mut self, wrappers: Wrappers<'a>) {
        for (name, ty) in wrappers {
            self.text.gap();
            self.wrapper(&name, ty);
        }
        self.text.close();
    }

    fn member(&mut self, decl: &Decl, declaration: &str, number: i64) {
        self.text.docs(decl);
        let options = if decl.deprecated.is_some() { " [deprecated = true]" } else { "" };
        self.text.line(format!("{declaration} = {number}{options};"));
    }

    fn record(&mut self, name: &str, record: &'a Record) {
        let mut wrappers = Vec::new();
        self.text.open(format!("message {name}"));
        for field in &record.fields {
            let (name, is_required) = (&field.decl.name, field.presence == Presence::Required);
            let ty = self.labelled(&field.ty, is_required, name, &mut wrappers);
            self.member(
                &field.decl,
                &format!("{ty} {}", names::field(name)),
                field.position as i64 + 1,
            );
            let remark = match field.presence {
                Presence::Required
                    if ty.starts_with("optional ") && !self.is_literal(&field.ty) =>
                {
                    "required".to_owned()
                }
                Presence::Default(id) => {
                    format!("by default {}", self.schema.to_json(&field.ty, &self.schema[id]))
                }
                _ => continue,
            };
            self.text.remark(&remark);
        }
        self.close(wrappers);
    }

    fn is_literal(&self, ty: &Type) -> bool {
        matches!(self.schema.resolve(ty).kind, TypeKind::Literal(_))
    }

    fn enumeration(&mut self, decl: &Decl, choice: &Choice) {
        self.text.open(format!("enum {}", names::message(&decl.name)));
        let mut numbered: Vec<_> = (choice.variants.iter())
            .map(|variant| {
                (variant.number.map_or(variant.position as i64 + 1, i64::from), &variant.decl)
            })
            .collect();
        // Protobuf wants 0 first.
        numbered.sort_by_key(|(number, _)| *number != 0);
        if numbered.first().is_none_or(|(number, _)| *number != 0) {
            self.text.line(format!("{} = 0;", names::no_variant(&decl.name)));
        }
        for (number, variant) in numbered {
            self.member(variant, &names::variant(&decl.name, &variant.name), number);
        }
        self.text.close();
    }

    fn union(&mut self, name: &str, choice: &'a Choice) {
        let (mut wrappers, mut records) = (Vec::new(), Vec::new());
        self.text.open(format!("message {name}"));
        self.text.open(format!("oneof {}", names::ONE_OF));
        for variant in &choice.variants {
            let name = &variant.decl.name;
            let ty = match &variant.payload {
                Payload::None => format!("{}.Empty", names::BUILT_IN),
                Payload::Type(ty) => self.single(ty, name, &mut wrappers),
                Payload::Fields(record) => {
                    records.push((names::inner(name), record));
                    names::inner(name)
                }
            };
            self.member(
                &variant.decl,
                &format!("{ty} {}", names::field(name)),
                variant.position as i64 + 1,
            );
        }
        if choice.open {
            self.text.line(UNRECOGNIZED);
        }
        self.text.close();
        for (name, record) in records {
            self.text.gap();
            self.record(&name, record);
        }
        self.close(wrappers);
    }
}
