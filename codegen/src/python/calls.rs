//! All that a client can start, whatever its wire.

use seamwire_schema::model::{Conversation, Decl, Method, Notification, Side};
use seamwire_schema::names::{self, python};

use super::module::{Import, Module};

#[derive(Clone, Copy)]
pub(super) enum Call<'a> {
    Method(&'a Method),
    Notification(&'a Notification),
    Conversation(&'a Conversation),
}

impl<'a> Call<'a> {
    pub(super) fn decl(self) -> &'a Decl {
        match self {
            Self::Method(method) => &method.decl,
            Self::Notification(notification) => &notification.decl,
            Self::Conversation(conversation) => &conversation.decl,
        }
    }

    /// The name of the client's method.
    pub(super) fn method_name(self) -> String {
        python::method(&self.decl().name)
    }

    /// The name of what describes it in `_wire.py`.
    pub(super) fn descriptor_name(self) -> String {
        format!("call_{}", names::snake(&self.decl().name))
    }
}

impl<'a> Module<'a> {
    pub(super) fn calls(&self) -> Vec<Call<'a>> {
        let methods = self.usage.methods.iter().filter(|each| each.sender == Side::Client);
        let notifications =
            self.usage.notifications.iter().filter(|each| each.sender == Side::Client);
        (methods.map(|each| Call::Method(each)))
            .chain(notifications.map(|each| Call::Notification(each)))
            .chain(self.schema.conversations.iter().map(Call::Conversation))
            .collect()
    }

    pub(super) fn reply_annotation(&self, conversation: &Conversation) -> String {
        self.path(Import::Types, &super::aliases::replies_name(conversation))
    }
}
