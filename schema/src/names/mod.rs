//! The names that generators use. Casing, derivation and escaping all live here.
//!
//! The checker refuses a schema in which two things would get one name, so a back end never has to
//! make a name up.

pub mod go;
pub mod proto;
pub mod python;
pub mod rust;
pub mod typescript;

use heck::{ToSnakeCase, ToUpperCamelCase};

use crate::model::Role;

/// `counter.add` and `counterAdd` both become `counter_add`.
pub fn snake(name: &str) -> String {
    name.to_snake_case()
}

/// `counter.add` becomes `CounterAdd`. A name that is in this form already is kept as it is.
pub fn camel(name: &str) -> String {
    let ready = name.starts_with(|c: char| c.is_ascii_uppercase()) && !name.contains(['_', '.']);
    if ready { name.to_owned() } else { name.to_upper_camel_case() }
}

/// The name of the type that plays `role` for the declaration `owner`.
pub(crate) fn derived(owner: &str, role: Role) -> String {
    let suffix = match role {
        Role::Declared | Role::Error | Role::Grant => "",
        Role::Params => "Params",
        Role::Result => "Result",
        Role::Item => "Item",
        Role::Event => "Event",
        Role::Notification => "Notification",
        Role::Value => "Value",
    };
    camel(owner) + suffix
}

/// The enum of the errors that a method throws.
pub fn errors_of(method: &str) -> String {
    camel(method) + "Error"
}

/// What stands for a method from the server.
pub fn request(method: &str) -> String {
    camel(method) + "Request"
}

/// The trait that a server implements.
pub fn handler(protocol: &str) -> String {
    camel(protocol) + "Handler"
}

/// What turns a handler into something that a server can serve.
pub fn service(protocol: &str) -> String {
    camel(protocol) + "Service"
}

/// What sends a conversation's replies, once those of `way` have been sent.
pub fn stage(conversation: &str, way: &[String]) -> String {
    let way: Vec<_> = way.iter().map(|reply| camel(reply)).collect();
    camel(conversation) + if way.is_empty() { "Responder" } else { "After" } + &way.join("Then")
}

/// The enum of a conversation's replies.
pub fn replies(conversation: &str) -> String {
    camel(conversation) + "Reply"
}

/// The typed client.
pub fn client(protocol: &str) -> String {
    camel(protocol) + "Client"
}

/// A cased name never ends in `_`, so an escaped one meets no other.
fn escape(name: String, taken: &[&str]) -> String {
    if taken.contains(&name.as_str()) { name + "_" } else { name }
}
