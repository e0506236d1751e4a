//! Subscriptions: cursors, filters, credit, loss and who may see what.

use seamwire_tests::probe::{ProbeTickedEvent, ProbeWhisperedEvent};
use serde_json::{Value, json};

use crate::support::probe::Probe;
use crate::support::raw::Raw;

fn cursors(lines: &[Value]) -> Vec<&str> {
    lines
        .iter()
        .map(|line| {
            line["params"]["cursor"].as_str().unwrap_or_else(|| line["method"].as_str().unwrap())
        })
        .collect()
}

fn ack(raw: &mut Raw, stream: &Value, position: u64) {
    raw.notify(
        "sub.ack",
        json!({ "stream_id": stream["stream_id"], "position": position.to_string() }),
    );
}

fn id_of(stream: &Value) -> Value {
    json!({ "stream_id": stream["stream_id"] })
}

#[test]
fn a_snapshot_starts_at_the_head_with_the_versions_there() {
    let probe = Probe::start();
    probe.tick(1);
    probe.exports.sum.set(&5).unwrap();
    let mut raw = probe.session();
    let snapshot = json!({ "cut": "2", "stores": { "probe.items": "0", "probe.small": "1", "probe.sum": "2" } });
    let bounds = json!({ "retained_floor": "1", "retained_head": "2" });
    let expected = json!({ "stream_id": "s1", "position": "2", "credit": 4, "bounds": bounds, "snapshot": snapshot });
    assert_eq!(raw.result("sub.watch", json!({ "snapshot": true })), expected);

    probe.exports.sum.set(&6).unwrap();
    let event = json!({ "ordinal": 0, "class": "state.changed", "name": "probe.sum", "payload": { "previous_version": "2", "version": "3" } });
    let params = json!({ "stream_id": "s1", "cursor": "3", "cut": "3", "events": [event] });
    assert_eq!(
        raw.drain(),
        [json!({ "v": 3, "method": "sub.data", "params": params, "cut": "3" })]
    );
}

#[test]
fn a_snapshot_taken_during_writes_is_followed_by_exactly_the_next_version() {
    let probe = Probe::with_limits(&[("stream_records", 1_000_000), ("stream_bytes", 1 << 30)]);
    let (sum, done) = (probe.exports.sum.clone(), std::sync::atomic::AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (1..200_000)
                .take_while(|_| !done.load(std::sync::atomic::Ordering::SeqCst))
                .for_each(|n| sum.set(&n).unwrap())
        });
        let starts = (0..20).map(|n| {
            let mut raw = probe.session();
            let stream = raw.result("sub.watch", json!({ "snapshot": true, "credit": 1 }));
            sum.set(&(u32::MAX - n)).unwrap();
            (
                stream["snapshot"]["stores"]["probe.sum"].clone(),
                raw.read()["params"]["events"][0]["payload"]["previous_version"].clone(),
            )
        });
        let starts: Vec<_> = starts.collect();
        done.store(true, std::sync::atomic::Ordering::SeqCst);
        assert!(
            starts
                .iter()
                .all(|(at_start, before_next)| at_start.is_string() && at_start == before_next),
            "{starts:?}"
        );
    });
}

#[test]
fn credit_counts_delivered_records_and_not_skipped_ones() {
    let probe = Probe::start();
    let mut raw = probe.session();
    let stream = raw.result(
        "sub.watch",
        json!({ "after": "0", "credit": 2, "filter": { "classes": ["probe.ticked"] } }),
    );
    for n in 1..=4 {
        (0..9).for_each(|step| probe.exports.sum.set(&(10 * n + step)).unwrap());
        probe.tick(n.into());
    }
    assert_eq!(cursors(&raw.drain()), ["10", "20"]);
    ack(&mut raw, &stream, 21);
    assert!(raw.drain().is_empty(), "an acknowledgement of what was not sent counts for nothing");
    ack(&mut raw, &stream, 10);
    assert_eq!(cursors(&raw.drain()), ["30"]);
    let expected = json!({
        "stream_id": "s1", "state": "live", "reason": "", "sent": "30", "acked": "10", "credit": 2,
        "retained_floor": "1", "retained_head": "40", "filter": { "classes": ["probe.ticked"] },
    });
    assert_eq!(raw.result("sub.state", id_of(&stream)), expected);
}

#[test]
fn names_narrow_only_state_changes() {
    let probe = Probe::start();
    let mut raw = probe.session();
    raw.result(
        "sub.watch",
        json!({ "snapshot": true, "filter": { "classes": [], "names": ["probe.small"] } }),
    );
    probe.exports.sum.set(&1).unwrap();
    probe.exports.small.set(&"x".to_owned()).unwrap();
    probe.tick(1);
    assert_eq!(cursors(&raw.drain()), ["2", "3"]);
}

#[test]
fn a_subscriber_that_stops_acknowledging_is_told_of_its_loss_once() {
    for (limit, value) in [("stream_records", 8), ("stream_bytes", 1000)] {
        let probe = Probe::with_limits(&[(limit, value)]);
        let mut raw = probe.session();
        let stream = raw.result("sub.watch", json!({ "snapshot": true, "credit": 1 }));
        let spared = raw.result(
            "sub.watch",
            json!({ "snapshot": true, "filter": { "classes": ["state.changed"] } }),
        );
        probe.tick(0);
        assert_eq!(cursors(&raw.drain()), ["1"]);
        (1..10_000).for_each(|n| probe.tick(n));

        let expired = json!({ "stream_id": stream["stream_id"], "state": "expired", "reason": "retention.exhausted" });
        assert_eq!(raw.drain(), [json!({ "v": 3, "method": "sub.expired", "params": expired })]);
        ack(&mut raw, &stream, 1);
        assert_eq!(raw.result("sub.cancel", id_of(&stream)), expired);
        assert_eq!(raw.refusal("sub.watch", json!({ "after": "1" })), "stream.invalid_cursor");
        let state = raw.result("sub.state", id_of(&spared));
        assert_eq!(
            (&state["state"], &state["retained_floor"], raw.drain()),
            (&json!("live"), &json!("9993"), vec![])
        );
    }
}

#[test]
fn a_bad_watch_is_refused() {
    let probe = Probe::with_limits(&[("stream_records", 2), ("streams", 1)]);
    (1..=5).for_each(|n| probe.tick(n));
    let mut raw = probe.session();
    for after in ["6", "2", "x", "03"] {
        assert_eq!(
            raw.refusal("sub.watch", json!({ "after": after })),
            "stream.invalid_cursor",
            "{after}"
        );
    }
    for params in [
        json!({}),
        json!({ "snapshot": true, "after": "3" }),
        json!({ "snapshot": true, "credit": 9 }),
        json!({ "snapshot": true, "filter": { "classes": ["probe.tickd"] } }),
        json!({ "snapshot": true, "filter": { "classes": ["probe.ticked", "probe.ticked"] } }),
        json!({ "snapshot": true, "filter": { "names": [""] } }),
    ] {
        assert_eq!(raw.refusal("sub.watch", params.clone()), "protocol.invalid_params", "{params}");
    }
    raw.result("sub.watch", json!({ "after": "0" }));
    assert_eq!(cursors(&raw.drain()), ["sub.expired"]);
    raw.result("sub.watch", json!({ "after": "3" }));
    assert_eq!(cursors(&raw.drain()), ["4", "5"]);
    assert_eq!(
        raw.refusal("sub.watch", json!({ "after": "5" })),
        "protocol.invalid_params",
        "a stream over the limit"
    );
}

#[test]
fn a_stream_is_its_sessions_alone() {
    let probe = Probe::start();
    let (mut owner, mut other) = (probe.session(), probe.session());
    let stream = owner.result("sub.watch", json!({ "snapshot": true, "credit": 1 }));
    (1..=2).for_each(|n| probe.tick(n));
    assert_eq!(cursors(&owner.drain()), ["1"]);
    ack(&mut other, &stream, 1);
    for method in ["sub.cancel", "sub.state"] {
        assert_eq!(other.refusal(method, id_of(&stream)), "stream.invalid_cursor");
    }
    assert!(owner.drain().is_empty());

    let cancelled = json!({ "stream_id": "s1", "state": "cancelled", "reason": "cancelled" });
    assert_eq!(owner.result("sub.cancel", id_of(&stream)), cancelled);
    assert_eq!(cursors(&owner.drain()), ["sub.expired"]);
    assert_eq!((owner.result("sub.cancel", id_of(&stream)), owner.drain()), (cancelled, vec![]));
}

#[test]
fn a_stream_ends_with_its_connection_or_its_session() {
    let probe = Probe::with_limits(&[("streams", 1)]);
    let mut old = probe.session();
    let stream = old.result("sub.watch", json!({ "snapshot": true }));
    let mut new = probe.connect().resumed(&old.resume_params());
    assert_eq!(old.read()["params"]["reason"], "connection.lost");
    assert_eq!(new.result("sub.state", id_of(&stream))["reason"], "connection.lost");

    new.result("sub.watch", json!({ "snapshot": true }));
    probe.session().result(
        "session.revoke",
        json!({ "session_id": new.welcome["session_id"], "reason": "operator" }),
    );
    assert_eq!(new.read()["params"]["reason"], "session.revoked");
    probe.session().result("sub.watch", json!({ "snapshot": true }));
}

#[test]
fn an_event_or_a_change_is_seen_only_with_its_own_grant() {
    for (grants, expected) in [("read", vec!["3"]), ("read,secret", vec!["1", "2", "3"])] {
        let probe = Probe::with(grants, |server, _| server);
        probe.hub.publish(&ProbeWhisperedEvent).unwrap();
        probe.exports.hidden.set(&1).unwrap();
        probe.tick(1);
        for filter in [json!({}), json!({ "names": ["probe.hidden"] })] {
            let mut raw = probe.session();
            raw.result("sub.watch", json!({ "after": "0", "filter": filter }));
            assert_eq!(cursors(&raw.drain()), expected);
        }
        let by_name = probe.session().call(
            "sub.watch",
            json!({ "snapshot": true, "filter": { "classes": ["probe.whispered"] } }),
        );
        assert_eq!(by_name["error"]["detail"] == "secret", grants == "read");
    }
}

#[test]
fn only_its_owner_sees_that_an_operation_ended() {
    let probe = Probe::start();
    let (mut owner, mut other) = (probe.session(), probe.session());
    owner.result("probe.bump", json!({}));
    owner.call("probe.refuse_at_once", json!({}));
    for raw in [&mut owner, &mut other] {
        raw.result("sub.watch", json!({ "after": "0" }));
    }
    let id = owner.operation(2)["operation_id"].clone();
    let seen: Vec<_> = owner.drain().iter().map(|line| line["params"]["events"].clone()).collect();
    assert_eq!(
        seen,
        [
            json!([{ "ordinal": 0, "class": "operation.terminal", "name": id, "payload": { "operation_id": id, "state": "failed" } }])
        ]
    );
    assert!(other.drain().is_empty());
}

#[test]
fn the_app_is_told_of_an_event_that_cannot_be_published() {
    let probe = Probe::start();
    let huge = probe.hub.publish(&ProbeTickedEvent { n: 1, pad: Some("x".repeat(256 << 10)) });
    assert!(huge.unwrap_err().to_string().contains("`stream_record_bytes` is 262144"));
    let foreign = probe.hub.publish(&seamwire_tests::shapes::UnitReloadedEvent);
    assert!(foreign.unwrap_err().to_string().contains("`unit.reloaded` is not an event"));
}
