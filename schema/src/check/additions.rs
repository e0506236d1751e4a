//! What a protocol adds to the stamp. The server fills those fields in, so it must know how.

use super::Checker;
use crate::diagnostic::Diagnostic;
use crate::model::{Field, Presence};

/// The stamp's fields stand beside these in a reply or a notification.
const ENVELOPE: [&str; 8] =
    ["v", "id", "ok", "result", "error", "non_admitted", "method", "params"];

impl Checker<'_> {
    pub(super) fn stamp_additions(&mut self) {
        let schema = &self.schema;
        let spell = |field: &Field| schema.spell(&field.ty, &|id| schema.type_name(id));
        let mut errors = Vec::new();
        for field in schema.added_to("Stamp") {
            let name = &field.decl.wire_name;
            if ENVELOPE.contains(&name.as_str()) {
                let message = format!("every reply has the field `{name}` already");
                errors.push(Diagnostic::new(field.decl.span, message).help("choose another name"));
            }
        }
        for echo in schema.added_to("Receipt").chain(schema.added_to("Status")) {
            let name = echo.decl.wire_name.as_str();
            let repeats = |field: &Field| {
                [Some(name), name.strip_prefix("accepted_")].contains(&Some(&field.decl.wire_name))
                    && (spell(field), &field.ty.constraints) == (spell(echo), &echo.ty.constraints)
                    && (field.presence == Presence::Required || echo.presence == Presence::Optional)
            };
            if !schema.added_to("Stamp").any(repeats) {
                let message = format!("the server would not know what to send as `{name}`");
                errors.push(Diagnostic::new(echo.decl.span, message).help(
                    "repeat a field that you add to `session.Stamp`, with its type, as `name` or `accepted_name`",
                ));
            }
        }
        errors.into_iter().for_each(|error| self.error(error));
    }
}
