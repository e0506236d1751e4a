//! Fills in what a protocol adds to `session.Stamp`, `Receipt` and `Status`.
//!
//! The built-ins answer with the wire's own types, so the added fields are appended to their JSON.

use crate::Json;
use crate::server::call::{Call, Caller};
use crate::state::ledger::Progress;
use crate::state::stamp::{self, Stamp};

/// Each of `names` repeats a field of `latest`, or with the prefix `accepted_` one of `accepted`.
pub(in crate::server) fn echoes(
    names: &[&str],
    accepted: &Stamp,
    latest: &Stamp,
) -> Vec<(String, Json)> {
    let value = |name: &str| {
        latest.field(name).or_else(|| accepted.field(name.strip_prefix("accepted_")?)).cloned()
    };
    names.iter().filter_map(|&name| Some((name.to_owned(), value(name)?))).collect()
}

/// Completes the result of a built-in method.
pub(in crate::server) fn complete(call: &Call, mut result: Vec<u8>) -> Vec<u8> {
    let known = |name: &str| matches!(name, "cut" | "accepted_cut" | "operation_id" | "snapshot");
    let found = stamp::members(str::from_utf8(&result).unwrap_or_default(), known);
    let member = |name| found.iter().find(|(known, _)| known == name).map(|(_, value)| value);
    if member("cut").is_some() {
        stamp::append_fields(&mut result, 1, call.pinned_stamp().added());
    } else if member("snapshot").is_some_and(|snapshot| snapshot.as_str().starts_with('{')) {
        // It is the last field of what `sub.watch` answers.
        stamp::append_fields(&mut result, 2, call.pinned_stamp().added());
    } else if let (Some(_), Some(id)) = (member("accepted_cut"), member("operation_id")) {
        let fields = status_fields(&call.caller, id).unwrap_or_default();
        stamp::append_fields(&mut result, 1, &fields);
    }
    result
}

fn status_fields(caller: &Caller, operation_id: &Json) -> Option<Vec<(String, Json)>> {
    let id = operation_id.to::<String>().ok()?.rsplit('/').next()?.parse().ok()?;
    let now = caller.shared.hub.stamp();
    let mut state = caller.session.state();
    // Another thread may have evicted it since the handler looked.
    let (accepted, latest) = match state.ledger.get(id) {
        Some(entry) => match &entry.progress {
            Progress::Finished(outcome) => (&entry.accepted, &outcome.stamp),
            Progress::Running(_) => (&entry.accepted, &now),
        },
        None => (&now, &now),
    };
    Some(echoes(caller.shared.routes.protocol().0.additions.status, accepted, latest))
}
