//! `type Name = …`, and the replies of each conversation.

use std::collections::BTreeSet;

use seamwire_schema::model::{Conversation, Shape, Side, TypeId, TypeKind};
use seamwire_schema::names::{self, python};

use super::layout::Block;
use super::module::{Import, Module};
use super::text::docs_of;
use super::usage::named;

pub(super) fn replies_name(conversation: &Conversation) -> String {
    python::class(&names::replies(&conversation.decl.name))
}

impl Module<'_> {
    pub(super) fn alias_target(&self, name: &str) -> String {
        format!("{name}: {}", self.path(Import::Typing, "TypeAlias"))
    }

    /// They follow the classes. One that merely renames another follows that too.
    pub(super) fn aliases(&self) -> Vec<Block> {
        let (mut defined, mut blocks) = (BTreeSet::new(), Vec::new());
        self.declared().for_each(|id| self.alias(id, &mut defined, &mut blocks));
        blocks
    }

    fn alias(&self, id: TypeId, defined: &mut BTreeSet<TypeId>, blocks: &mut Vec<Block>) {
        let Shape::Alias(target) = &self.schema[id].shape else { return };
        if defined.contains(&id) || !self.is_here(id) {
            return;
        }
        let is_pending = |other: &TypeId| {
            matches!(self.schema[*other].shape, Shape::Alias(_))
                && self.is_here(*other)
                && !defined.contains(other)
        };
        let pending = named(target).filter(is_pending);
        let is_bare = target
            .levels()
            .all(|level| matches!(level.kind, TypeKind::Nullable(_) | TypeKind::Named(_)));
        if let Some(other) = pending.filter(|_| is_bare) {
            self.alias(other, defined, blocks);
        }
        let statement = format!(
            "{} = {}",
            self.alias_target(&self.class(id)),
            self.annotation_quoting(target, pending)
        );
        blocks.push(Block::of(statement).documented(&docs_of(&self.schema[id].decl)));
        defined.insert(id);
    }

    pub(super) fn replies(&self) -> Vec<Block> {
        let Some(union) = self.schema.wire.messages(Side::Server) else { return Vec::new() };
        let alias = |conversation: &Conversation| {
            let names = conversation.reply_names().into_iter();
            let members: Vec<_> = names.map(|reply| self.variant_class(union, reply)).collect();
            Block::union(&self.alias_target(&replies_name(conversation)), &members)
                .documented(&format!("A reply to `{}`.", python::method(&conversation.decl.name)))
        };
        self.schema.conversations.iter().map(alias).collect()
    }
}
