//! The checked model: every name resolved, every spread expanded and every value validated.

mod conversation;
mod entries;
mod height;
mod types;
mod value;
mod wire;

use std::ops::Index;
use std::path::PathBuf;

pub use self::conversation::{Conversation, Flow, Stage};
pub use self::entries::*;
pub(crate) use self::height::INFINITE;
pub use self::types::*;
pub use self::value::Value;
pub(crate) use self::wire::{OptionKind, WireOption};
pub use self::wire::{Wire, WireKind};
use crate::source::Span;

/// A protocol, with all that it is built on.
// Each list holds the declarations of every layer, in the order that they were written.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Schema {
    /// The wire's built-ins if it has any, then the base protocol, then each extension of it.
    #[doc(hidden)]
    pub protocols: Vec<Protocol>,
    /// How the protocol travels.
    #[doc(hidden)]
    pub wire: Wire,
    /// Declared types, and those derived from inline fields.
    #[doc(hidden)]
    pub types: Vec<TypeDef>,
    /// Grants.
    #[doc(hidden)]
    pub grants: Vec<Decl>,
    /// Limits. One may replace another of the same name in an earlier layer.
    #[doc(hidden)]
    pub limits: Vec<Limit>,
    /// Errors.
    #[doc(hidden)]
    pub errors: Vec<ErrorDef>,
    /// Methods and operations.
    #[doc(hidden)]
    pub methods: Vec<Method>,
    /// Notifications.
    #[doc(hidden)]
    pub notifications: Vec<Notification>,
    /// Events.
    #[doc(hidden)]
    pub events: Vec<Event>,
    /// Exports.
    #[doc(hidden)]
    pub exports: Vec<Export>,
    /// Conversations.
    #[doc(hidden)]
    pub conversations: Vec<Conversation>,
    /// The files that were read from disk.
    #[doc(hidden)]
    pub paths: Vec<PathBuf>,
    pub(crate) values: Vec<Value>,
}

/// One layer of a schema.
#[derive(Debug)]
#[non_exhaustive]
pub struct Protocol {
    /// Its name and documentation.
    pub decl: Decl,
    /// Such as `2`, or `0.1` on `wire jsonrpc`.
    pub version: String,
    /// It is the wire's own, not a user's.
    pub built_in: bool,
    /// It adds to the built-ins with `extend`.
    pub extends_built_ins: bool,
    /// It adds more than a stamp, so its own handler answers the `@extensible` built-in methods.
    pub takes_over: bool,
    /// Its text, with imports folded in and plain comments left out.
    pub source: String,
}

/// What every declaration, field and variant has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Decl {
    /// The name in the schema, from which generated names come.
    pub name: String,
    /// The name that peers see.
    pub wire_name: String,
    /// Markdown.
    pub docs: String,
    /// What to use instead.
    pub deprecated: Option<String>,
    /// The protocol that declares it.
    pub layer: Layer,
    pub(crate) span: Span,
}

macro_rules! ids {
    ($($(#[$docs:meta])* $id:ident => $list:ident: $item:ty;)*) => {$(
        $(#[$docs])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(pub(crate) usize);

        #[doc(hidden)]
        impl Index<$id> for Schema {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0]
            }
        }
    )*};
}

ids! {
    /// Finds a [`Protocol`] in its [`Schema`].
    Layer => protocols: Protocol;
    /// Finds a [`TypeDef`] in its [`Schema`].
    TypeId => types: TypeDef;
    /// Finds a grant in its [`Schema`].
    GrantId => grants: Decl;
    /// Finds an [`ErrorDef`] in its [`Schema`].
    ErrorId => errors: ErrorDef;
    /// Finds a default or an example in its [`Schema`].
    ValueId => values: Value;
}

impl Schema {
    /// Its contract digest, which generated code has as `CONTRACT_DIGEST`.
    pub fn digest(&self) -> String {
        self.contract_digest(self.own_layer())
    }
}

#[doc(hidden)]
impl Schema {
    /// Every layer, from the bottom up.
    pub fn layers(&self) -> impl DoubleEndedIterator<Item = Layer> + use<> {
        (0..self.protocols.len()).map(Layer)
    }

    /// The protocol of the file that was compiled.
    pub fn own_layer(&self) -> Layer {
        Layer(self.protocols.len() - 1)
    }

    /// The protocol that extends no other. Its version is the one on the wire.
    pub fn base_layer(&self) -> Layer {
        self.layers().find(|&layer| !self[layer].built_in).unwrap_or(self.own_layer())
    }

    /// Every type, with its ID.
    pub fn type_defs(&self) -> impl Iterator<Item = (TypeId, &TypeDef)> {
        self.types.iter().enumerate().map(|(index, def)| (TypeId(index), def))
    }

    /// The limits in force: a later layer's replaces an earlier one of the same name.
    pub fn effective_limits(&self) -> impl Iterator<Item = &Limit> {
        self.limits.iter().filter(|limit| !limit.replaced)
    }

    /// What `ty` comes to once every `type X = …` on the way is followed.
    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        self.aliases(ty).last().unwrap_or(ty)
    }

    /// `ty`, and what each `type X = …` on its way stands for. A value keeps the constraints of them all.
    pub fn aliases<'a>(&'a self, ty: &'a Type) -> impl Iterator<Item = &'a Type> {
        let target = |ty: &&'a Type| match ty.kind {
            TypeKind::Named(id) if let Shape::Alias(target) = &self[id].shape => Some(target),
            _ => None,
        };
        // The checker calls this before it has ruled out `type A = A`.
        std::iter::successors(Some(ty), target).take(crate::bounds::TYPE_DEPTH + 2)
    }

    /// The fields of `ty`, if it names a struct.
    pub fn record(&self, ty: &Type) -> Option<&Record> {
        match ty.kind {
            TypeKind::Named(id) => match &self[id].shape {
                Shape::Struct(record) => Some(record),
                _ => None,
            },
            _ => None,
        }
    }

    /// The fields that `extend` adds to the built-in struct of this name.
    pub fn added_to<'a>(&'a self, built_in: &'a str) -> impl Iterator<Item = &'a Field> {
        let is_built_in = |decl: &Decl| self[decl.layer].built_in;
        let def = self.types.iter().find(|def| is_built_in(&def.decl) && def.decl.name == built_in);
        let fields = def.and_then(|def| match &def.shape {
            Shape::Struct(record) => Some(&record.fields),
            _ => None,
        });
        fields.into_iter().flatten().filter(move |field| !is_built_in(&field.decl))
    }

    /// The built-in methods that the handler of `layer` answers.
    pub fn taken_over(&self, layer: Layer) -> impl Iterator<Item = &Method> + Clone {
        let takes_over = self[layer].takes_over;
        self.methods.iter().filter(move |method| takes_over && method.extensible)
    }

    /// The name by which a schema on the top layer refers to a type.
    pub fn type_name(&self, id: TypeId) -> String {
        let decl = &self[id].decl;
        if self[decl.layer].built_in && decl.layer != self.own_layer() {
            format!("{}.{}", self[decl.layer].decl.name, decl.name)
        } else {
            decl.name.clone()
        }
    }

    /// `ty` as a schema writes it, without attributes. `name` writes each named type.
    pub fn spell(&self, ty: &Type, name: &dyn Fn(TypeId) -> String) -> String {
        match &ty.kind {
            TypeKind::Bool => "bool".to_owned(),
            TypeKind::Int(int) => int.name().to_owned(),
            TypeKind::Float(float) => float.name().to_owned(),
            TypeKind::String => "string".to_owned(),
            TypeKind::Bytes => "bytes".to_owned(),
            TypeKind::Json => "json".to_owned(),
            TypeKind::Empty => "{}".to_owned(),
            TypeKind::Literal(value) => value.to_string(),
            TypeKind::List(item) => format!("list<{}>", self.spell(item, name)),
            TypeKind::Array(item, len) => format!("[{}; {len}]", self.spell(item, name)),
            TypeKind::Map(item) => format!("map<{}>", self.spell(item, name)),
            TypeKind::Nullable(inner) => format!("nullable<{}>", self.spell(inner, name)),
            TypeKind::Named(id) => name(*id),
        }
    }
}
