//! Conversations, against the two unions of `wire messages`.

use super::Checker;
use crate::bounds;
use crate::diagnostic::{Diagnostic, one_of};
use crate::model::{Conversation, Flow, Shape, TypeId};
use crate::syntax::ast::{self, Name};

impl Checker<'_> {
    pub(super) fn conversation(&mut self, head: &ast::Head, written: &ast::Flow) {
        let (decl, replies) =
            (self.decl(head, &["deprecated"], "a conversation"), self.flow(written));
        let stages = replies.stages(bounds::CONVERSATION).unwrap_or_else(|| {
            let message = format!(
                "a conversation may have {} replies and as many stages at most",
                bounds::CONVERSATION
            );
            self.error(
                Diagnostic::new(decl.span, message)
                    .help("make several replies the variants of one"),
            );
            Vec::new()
        });
        self.schema.conversations.push(Conversation { decl, replies, stages });
    }

    /// The names are checked later, once the unions are known.
    fn flow(&mut self, written: &ast::Flow) -> Flow {
        match written {
            ast::Flow::Message(name) => {
                self.replies.push(name.clone());
                Flow::Message(name.text.clone())
            }
            ast::Flow::Sequence(steps) => {
                Flow::Sequence(steps.iter().map(|step| self.flow(step)).collect())
            }
            ast::Flow::Choice(choices) => {
                Flow::Choice(choices.iter().map(|choice| self.flow(choice)).collect())
            }
            ast::Flow::Repeat(step) => Flow::Repeat(Box::new(self.flow(step))),
        }
    }

    pub(super) fn check_conversations(&mut self) {
        let Some((client, server)) = self.schema.wire.unions else { return };
        let openings = self
            .schema
            .conversations
            .iter()
            .map(|each| Name { text: each.decl.name.clone(), span: each.decl.span });
        for opening in openings.collect::<Vec<_>>() {
            self.check_message(client, &opening);
        }
        for reply in std::mem::take(&mut self.replies) {
            self.check_message(server, &reply);
        }
    }

    fn check_message(&mut self, union: TypeId, name: &Name) {
        let def = &self.schema[union];
        let Shape::Union(choice) = &def.shape else { return };
        if choice.variant(&name.text).is_none() && !self.report.is_full() {
            let names = || choice.variants.iter().map(|variant| variant.decl.name.as_str());
            let error = Diagnostic::new(
                name.span,
                format!("`{}` has no variant `{}`", def.decl.name, name.text),
            );
            self.report.push(error.suggest(
                &name.text,
                names(),
                format!("write {}", one_of(names())),
            ));
        }
    }
}
