//! Which of a schema's declarations a client has any use for.

use std::collections::BTreeSet;

use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, Method, Notification, Role, Side, Type, TypeId, TypeKind};

pub(super) struct Usage<'a> {
    /// The protocol's own methods, whoever calls them. The connection calls the built-in ones.
    pub(super) methods: Vec<&'a Method>,
    pub(super) notifications: Vec<&'a Notification>,
    /// The answer to hello, on a wire that has one.
    pub(super) welcome: Option<&'a Type>,
    /// The protocol's own types, and the built-in ones that a client can meet.
    pub(super) types: BTreeSet<TypeId>,
    /// Those among them that are only ever a method's keyword arguments, and so have no class.
    pub(super) keywords: BTreeSet<TypeId>,
}

impl<'a> Usage<'a> {
    pub(super) fn of(schema: &'a Schema) -> Self {
        let is_own = |decl: &Decl| !schema[decl.layer].built_in;
        let methods: Vec<_> = schema.methods.iter().filter(|each| is_own(&each.decl)).collect();
        let notifications: Vec<_> =
            schema.notifications.iter().filter(|each| is_own(&each.decl)).collect();
        let mut built_ins = schema.methods.iter().filter(|each| !is_own(&each.decl));
        let welcome =
            built_ins.find(|each| each.decl.name == "sys.hello").map(|hello| &hello.result);

        let called = methods.iter().filter(|method| method.sender == Side::Client);
        let params = called.filter_map(|method| named(&method.params));
        let sent = notifications.iter().filter(|each| each.sender == Side::Client);
        let keywords = (params.filter(|&id| schema[id].role == Role::Params))
            .chain(sent.map(|each| each.params))
            .collect();

        let in_calls = methods
            .iter()
            .flat_map(|each| [&each.params, &each.result].into_iter().chain(&each.yields));
        let outside_types =
            in_calls.chain(schema.exports.iter().map(|each| &each.ty)).chain(welcome);
        let roots = schema
            .type_defs()
            .filter(|(_, def)| is_own(&def.decl) || matches!(def.role, Role::Error | Role::Event));
        let mut waiting: Vec<_> =
            roots.map(|(id, _)| id).chain(outside_types.filter_map(named)).collect();
        let mut types = BTreeSet::new();
        while let Some(id) = waiting.pop() {
            if types.insert(id) {
                waiting.extend(schema[id].shape.types().into_iter().filter_map(named));
            }
        }
        Self { methods, notifications, welcome, types, keywords }
    }
}

/// The name at the bottom of any lists, maps and the like.
pub(super) fn named(ty: &Type) -> Option<TypeId> {
    ty.levels().find_map(|level| if let TypeKind::Named(id) = level.kind { Some(id) } else { None })
}
