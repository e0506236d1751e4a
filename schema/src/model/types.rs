//! Types, and the constraints on them.

use super::{Decl, TypeId, Value, ValueId};

/// The largest whole number that every JSON reader holds exactly.
pub const MAX_SAFE_INTEGER: i128 = (1 << 53) - 1;

/// A use of a type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Type {
    /// Its shape.
    pub kind: TypeKind,
    /// What this use adds. A `nullable` has none: they sit on what it wraps.
    pub constraints: Constraints,
    /// A value to show in documentation.
    pub example: Option<ValueId>,
}

/// The shape of a [`Type`].
#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `bool`
    Bool,
    /// `u8` to `u64`, and `i8` to `i64`
    Int(Int),
    /// `f32` and `f64`
    Float(Float),
    /// `string`
    String,
    /// `bytes`
    Bytes,
    /// `json`
    Json,
    /// `{}`, as the parameters or result of a method that has none
    Empty,
    /// `null`, `true`, `1` or `"text"`: that value and no other
    Literal(Value),
    /// `list<T>`
    List(Box<Type>),
    /// `[T; N]`
    Array(Box<Type>, usize),
    /// `map<T>`
    Map(Box<Type>),
    /// `nullable<T>`
    Nullable(Box<Type>),
    /// A declared or derived type
    Named(TypeId),
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Self { kind, constraints: Constraints::default(), example: None }
    }
}

impl Type {
    /// What a list, array, map or nullable holds.
    pub fn inner(&self) -> Option<&Self> {
        match &self.kind {
            TypeKind::List(inner)
            | TypeKind::Array(inner, _)
            | TypeKind::Map(inner)
            | TypeKind::Nullable(inner) => Some(inner),
            _ => None,
        }
    }

    /// This type, what it holds, what that holds, and so on. It stops at a name.
    pub fn levels(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |ty| ty.inner())
    }

    /// Whether it has only one value, which a program therefore need not store.
    pub fn is_constant(&self) -> bool {
        match &self.kind {
            TypeKind::Literal(_) => true,
            TypeKind::Array(item, _) => item.is_constant(),
            _ => false,
        }
    }
}

/// A type of whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Int {
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
}

impl Int {
    pub(crate) const ALL: [Self; 8] =
        [Self::U8, Self::U16, Self::U32, Self::U64, Self::I8, Self::I16, Self::I32, Self::I64];

    /// Its keyword.
    pub fn name(self) -> &'static str {
        ["u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64"][self as usize]
    }

    /// Its least and greatest values.
    pub fn range(self) -> (i128, i128) {
        let bits = 8 << (self as u32 % 4);
        match self {
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => (0, (1 << bits) - 1),
            _ => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        }
    }

    /// Whether JSON carries it as a decimal string, unless it is marked `@number`.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::I64)
    }
}

/// A type of real numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Float {
    F32,
    F64,
}

impl Float {
    /// Its keyword.
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }
}

/// What attributes say of a type.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Constraints {
    /// The least value, from `@range`.
    pub min: Option<Value>,
    /// The greatest value, from `@range`.
    pub max: Option<Value>,
    /// `@above`
    pub above: Option<Value>,
    /// `@below`
    pub below: Option<Value>,
    /// The least length, from `@len`.
    pub min_len: u32,
    /// The greatest length, from `@len`.
    pub max_len: Option<u32>,
    /// `@max_bytes`
    pub max_bytes: Option<u32>,
    /// `@pattern`
    pub pattern: Option<String>,
    /// `@unique`
    pub unique: bool,
    /// `@number`
    pub number: bool,
    /// `@secret`
    pub secret: bool,
}

/// A type with a name.
#[derive(Debug)]
#[non_exhaustive]
pub struct TypeDef {
    /// Its name and documentation.
    pub decl: Decl,
    /// What it is.
    pub shape: Shape,
    /// Why it exists.
    pub role: Role,
    /// It holds a float somewhere, so it has no total equality.
    pub has_float: bool,
    /// Types that hold each other outside any list or map share a number, and need indirection.
    pub cycle: Option<usize>,
    /// The height of its shallowest value.
    pub(crate) height: usize,
}

/// Where a [`TypeDef`] comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It was declared by name.
    Declared,
    /// The parameters of a method or operation.
    Params,
    /// The inline result of a method or operation.
    Result,
    /// The inline item of an operation that yields.
    Item,
    /// The fields of an error.
    Error,
    /// The fields of an event.
    Event,
    /// The parameters of a notification.
    Notification,
    /// The inline value of an export.
    Value,
    /// The enum that the type `grant` stands for.
    Grant,
}

/// What a [`TypeDef`] is.
#[derive(Debug)]
pub enum Shape {
    /// `type Name = …`
    Alias(Type),
    /// `struct`
    Struct(Record),
    /// `enum`, whose variants have no payload
    Enum(Choice),
    /// `union`
    Union(Choice),
}

impl Shape {
    /// Every list of fields in it: a struct's, or those of a union's variants.
    pub fn records(&self) -> Vec<&Record> {
        match self {
            Self::Struct(record) => vec![record],
            Self::Union(choice) => (choice.variants.iter())
                .filter_map(|variant| {
                    if let Payload::Fields(record) = &variant.payload { Some(record) } else { None }
                })
                .collect(),
            Self::Alias(_) | Self::Enum(_) => Vec::new(),
        }
    }

    /// Every type that it holds directly.
    pub fn types(&self) -> Vec<&Type> {
        match self {
            Self::Alias(ty) => vec![ty],
            Self::Struct(record) => record.types().collect(),
            Self::Enum(choice) | Self::Union(choice) => {
                choice.variants.iter().flat_map(|variant| variant.payload.types()).collect()
            }
        }
    }
}

/// Named fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Record {
    /// Readers tolerate fields that they do not know.
    pub open: bool,
    /// In order of position.
    pub fields: Vec<Field>,
    /// Which optional fields may or must come together.
    pub rules: Vec<Rule>,
    /// Positions taken, the reserved ones included.
    pub(crate) positions: usize,
}

impl Record {
    /// The field that the schema calls `name`.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.decl.name == name)
    }

    fn types(&self) -> impl Iterator<Item = &Type> {
        self.fields.iter().map(|field| &field.ty)
    }
}

/// One field of a [`Record`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name and documentation.
    pub decl: Decl,
    /// Its type.
    pub ty: Type,
    /// What happens when it is left out.
    pub presence: Presence,
    /// Its identity in the binary encodings.
    pub position: usize,
}

/// What it means to leave a field out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It is an error.
    Required,
    /// The reader sees that it is absent.
    Optional,
    /// The reader sees this value.
    Default(ValueId),
}

/// `exactly one of (a, b + c)` and its like.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rule {
    /// How many of the groups may be there.
    pub quantifier: Quantifier,
    /// Names of optional fields. The fields of one group come all together or not at all.
    pub groups: Vec<Vec<String>>,
}

impl Rule {
    /// Whether a value with just the fields for which `present` is true keeps the rule.
    pub(crate) fn holds(&self, present: impl Fn(&str) -> bool) -> bool {
        let started = || self.groups.iter().filter(|group| group.iter().any(|name| present(name)));
        started().all(|group| group.iter().all(|name| present(name)))
            && match self.quantifier {
                Quantifier::Exactly => started().count() == 1,
                Quantifier::AtMost => started().count() <= 1,
                Quantifier::AtLeast => started().count() >= 1,
            }
    }

    /// The rule as a schema writes it. `name` writes each field.
    pub fn spell(&self, name: &dyn Fn(&str) -> String) -> String {
        let group = |group: &Vec<String>| {
            group.iter().map(|field| name(field)).collect::<Vec<_>>().join(" + ")
        };
        let groups: Vec<_> = self.groups.iter().map(group).collect();
        format!("{} ({})", self.quantifier.phrase(), groups.join(", "))
    }
}

/// How many groups a [`Rule`] allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    /// One.
    Exactly,
    /// None or one.
    AtMost,
    /// One or more.
    AtLeast,
}

impl Quantifier {
    /// The words that start the rule.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Exactly => "exactly one of",
            Self::AtMost => "at most one of",
            Self::AtLeast => "at least one of",
        }
    }
}

/// The variants of an enum or union.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Choice {
    /// Readers keep a variant that they do not know.
    pub open: bool,
    /// How JSON tells the variants apart.
    pub tagging: Tagging,
    /// In order of position.
    pub variants: Vec<Variant>,
    /// Positions taken, the reserved ones included.
    pub positions: usize,
}

impl Choice {
    /// The variant that the schema calls `name`.
    pub fn variant(&self, name: &str) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.decl.name == name)
    }
}

/// How JSON tells variants apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Tagging {
    /// `{"variant": payload}`, or the bare name.
    #[default]
    Name,
    /// By each variant's number.
    Number,
    /// By the field of this name, which stands beside the payload's fields.
    Field(String),
    /// By the payload's shape alone.
    Untagged,
}

/// One variant of a [`Choice`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Variant {
    /// Its name and documentation.
    pub decl: Decl,
    /// What it carries.
    pub payload: Payload,
    /// Its JSON form in a numeric enum.
    pub number: Option<i32>,
    /// Its identity in the binary encodings.
    pub position: usize,
}

/// What a [`Variant`] carries.
#[derive(Debug)]
pub enum Payload {
    /// `name`
    None,
    /// `name(T)`
    Type(Type),
    /// `name { … }`
    Fields(Record),
}

impl Payload {
    /// Every type that it holds directly.
    pub fn types(&self) -> Vec<&Type> {
        match self {
            Self::None => Vec::new(),
            Self::Type(ty) => vec![ty],
            Self::Fields(record) => record.types().collect(),
        }
    }
}
