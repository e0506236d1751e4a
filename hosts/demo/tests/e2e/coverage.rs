//! Holds the registry against what the other tests did on the wire.

use std::collections::BTreeSet;
use std::sync::Mutex;

use seamwire::registry::Kind;
use seamwire_protocols::drive;

/// The calls that succeeded, the notifications that were sent or received, and the events that arrived.
static EXERCISED: Mutex<BTreeSet<(Kind, String)>> = Mutex::new(BTreeSet::new());

/// They are the wire's own additions, and no part of LDP.
const UNREACHABLE: [&str; 3] = ["op.item", "op.ack", "store.watch"];

pub(crate) fn record(kind: Kind, name: &str) {
    EXERCISED.lock().unwrap().insert((kind, name.to_owned()));
}

crate::tests! {
    fn every_method_notification_and_event_was_exercised() {
        use Kind::*;
        let exercised = EXERCISED.lock().unwrap();
        let travels = |kind| [Method, Operation, ClientNotification, ServerNotification, Event].contains(&kind);
        let due: Vec<_> = drive::REGISTRY.entries().filter(|entry| travels(entry.kind) && !UNREACHABLE.contains(&entry.name)).collect();
        let missed = due.iter().filter(|entry| !exercised.contains(&(entry.kind, entry.name.to_owned())));
        let missed: Vec<_> = missed.map(|entry| format!("{} {}", entry.kind.keyword(), entry.name)).collect();
        assert!(due.len() > 30 && missed.is_empty(), "no end-to-end test exercised: {missed:?}");
    }
}
