//! Admission: no request runs twice, and methods keep their order.

use serde_json::json;

use crate::support::eventually;
use crate::support::probe::Probe;
use crate::support::raw::code;

#[test]
fn a_retry_gets_the_stored_answer_with_its_original_cut() {
    let probe = Probe::start();
    let mut raw = probe.session();
    let requests = [
        ("probe.bump", json!({})),
        ("probe.refuse", json!({})),
        ("probe.bmup", json!({})),
        ("probe.echo", json!({ "nubmer": 1 })),
        ("sub.watch", json!({ "snapshot": true, "filter": { "classes": ["probe.whispered"] } })),
    ];
    let first: Vec<_> =
        requests.iter().map(|(method, params)| raw.call(method, params.clone())).collect();
    assert_eq!(
        first.iter().map(code).collect::<Vec<_>>(),
        [
            "ok",
            "probe.refused",
            "protocol.unknown_method",
            "protocol.invalid_params",
            "grant.denied"
        ]
    );
    assert_eq!(
        first[1]["error"],
        json!({ "code": "probe.refused", "detail": "as asked", "details": { "why": "because" } })
    );
    assert!(first.iter().all(|reply| reply.get("non_admitted").is_none()));

    probe.tick(1);
    let mut resumed = probe.connect().resumed(&raw.resume_params());
    for ((id, (method, params)), first) in (1..).zip(requests).zip(first) {
        assert_eq!(resumed.retry(id, method, params), first);
    }
    assert_eq!((probe.app.runs(), (probe.counters)().replayed), (2, 5));
}

#[test]
fn another_request_under_a_used_id_is_a_conflict() {
    let probe = Probe::start();
    let mut raw = probe.session();
    raw.result("probe.echo", json!({ "any": 1, "number": 2 }));
    let cases = [
        (r#""probe.echo","params":{ "number": 2, "\u0061ny": 1 }"#, "ok"),
        (r#""probe.echo","params":{"any":1.0,"number":2}"#, "request.conflict"),
        (r#""probe.echo""#, "request.conflict"),
        (r#""probe.bump","params":{"any":1,"number":2}"#, "request.conflict"),
    ];
    for (rest, expected) in cases {
        raw.line(format!(r#"{{"v":3,"id":"1","method":{rest}}}"#));
        let reply = raw.read();
        assert_eq!((code(&reply), reply.get("non_admitted")), (expected, None), "{rest}");
    }
}

#[test]
fn an_id_that_skips_ahead_is_refused_and_not_kept() {
    let probe = Probe::start();
    let mut raw = probe.session();
    for id in [2, u64::MAX] {
        let error =
            json!({ "code": "request.gap", "detail": "expected id 1", "non_admitted": true });
        assert_eq!(
            raw.retry(id, "probe.bump", json!({})),
            json!({ "v": 3, "id": id.to_string(), "ok": false, "error": error, "non_admitted": true })
        );
    }
    raw.result("sys.ping", json!({}));
    assert_eq!((raw.drain(), probe.app.runs()), (vec![], 0));
}

#[test]
fn an_evicted_id_never_runs_again() {
    for (limit, value, filler) in [("ledger_entries", 2, 1), ("ledger_bytes", 2000, 300)] {
        let probe = Probe::with_limits(&[(limit, value)]);
        let mut raw = probe.session();
        raw.result("probe.bump", json!({}));
        raw.result("probe.text", json!({ "chars": filler }));
        assert_eq!(code(&raw.retry(1, "probe.bump", json!({}))), "ok");
        raw.result("probe.text", json!({ "chars": filler }));
        assert_eq!(code(&raw.retry(1, "probe.bump", json!({}))), "request.expired", "{limit}");
        assert_eq!(raw.refusal("op.status", raw.operation(1)), "operation.expired");
        assert_eq!(probe.app.runs(), 1);
    }
}

#[test]
fn a_running_request_is_never_evicted_and_its_outcome_is_not_first_to_go() {
    let probe = Probe::with_limits(&[("ledger_entries", 3)]);
    let mut raw = probe.session();
    raw.send("probe.hold_aside", json!({}));
    (0..10).for_each(|_| drop(raw.result("sys.ping", json!({}))));
    assert_eq!(raw.result("session.state", json!({}))["earliest_retained"], "1");
    probe.app.release(1);
    let answer = raw.read();
    raw.result("sys.ping", json!({}));
    assert_eq!(raw.retry(1, "probe.hold_aside", json!({})), answer);
}

#[test]
fn a_method_outlives_its_connection_and_a_retry_awaits_it() {
    let probe = Probe::start();
    let mut lost = probe.session();
    lost.send("probe.hold", json!({}));
    lost.send("probe.bump", json!({}));
    lost.result("session.state", json!({}));
    let resume = lost.resume_params();
    drop(lost);
    eventually(|| (probe.counters)().connections == 0);

    let mut raw = probe.connect().resumed(&resume);
    raw.send_as(1, "probe.hold", json!({}));
    raw.send_as(2, "probe.bump", json!({}));
    assert_eq!((raw.drain(), probe.app.runs()), (vec![], 1));
    probe.app.release(1);
    assert_eq!(
        [raw.read()["result"]["count"].clone(), raw.read()["result"]["count"].clone()],
        ["2", "3"]
    );
    assert_eq!(probe.app.runs(), 3);
}

#[test]
fn methods_take_turns_unless_they_are_concurrent() {
    let probe = Probe::start();
    let mut raw = probe.session();
    for method in ["probe.hold", "probe.bump", "probe.steps", "probe.hold_aside"] {
        raw.send(method, json!({}));
    }
    assert_eq!((raw.drain(), probe.app.runs()), (vec![], 2));
    assert_eq!(probe.session().result("probe.bump", json!({}))["count"], "3");
    probe.app.release(1);
    assert_eq!(
        [raw.read(), raw.read(), raw.read()].map(|reply| reply["id"].clone()),
        ["1", "2", "3"]
    );
}

#[test]
fn a_full_window_turns_requests_away_but_not_cancels() {
    let probe = Probe::with_limits(&[("requests_in_flight", 2), ("duplicate_waiters", 1)]);
    let mut raw = probe.session();
    raw.send("probe.hold", json!({}));
    let queued = raw.send("probe.steps", json!({}));
    let busy = raw.retry(3, "probe.bump", json!({}));
    assert_eq!(
        (code(&busy), &busy["error"]["retryable"], &busy["non_admitted"]),
        ("capacity.busy", &json!(true), &json!(true))
    );
    raw.send_as(1, "probe.hold", json!({}));
    assert_eq!(code(&raw.retry(1, "probe.hold", json!({}))), "capacity.busy");

    raw.send("op.cancel", raw.operation(queued));
    assert_eq!(
        (code(&raw.read()), &raw.read()["result"]["state"]),
        ("operation.cancelled", &json!("cancelling"))
    );
    assert_eq!(probe.app.runs(), 1);
}

#[test]
fn a_handler_that_breaks_gives_a_typed_error_and_the_server_goes_on() {
    let probe = Probe::start();
    let mut raw = probe.session();
    for after_waiting in [false, true] {
        let reply = raw.call("probe.panic", json!({ "after_waiting": after_waiting }));
        assert!(
            code(&reply) == "internal.panic" && !reply.to_string().contains("private"),
            "{reply}"
        );
    }
    let nan = raw.call("probe.nan", json!({}));
    assert!(code(&nan) == "internal.panic" && nan.to_string().contains("not finite"), "{nan}");
    assert_eq!(raw.refusal("probe.text", json!({ "chars": 2_000_000 })), "resource.limit");
    assert_eq!(
        (&raw.result("probe.bump", json!({}))["count"], (probe.counters)().panicked),
        (&json!("1"), 2)
    );
}

#[test]
fn a_client_that_does_not_read_stops_only_itself() {
    let probe = Probe::start();
    let mut deaf = probe.session();
    for _ in 0..100 {
        deaf.send("probe.text", json!({ "chars": 100_000 }));
    }
    eventually(|| (probe.counters)().admitted > 0);
    let mut other = probe.session();
    (0..20).for_each(|_| drop(other.result("sys.ping", json!({}))));
    assert!((probe.counters)().admitted < 20 + 20, "answers pile up: {:?}", (probe.counters)());
    assert!((0..100).all(|_| code(&deaf.read()) == "ok"));
}

#[test]
fn a_long_queue_that_ends_at_once_is_all_answered() {
    let probe = Probe::with_limits(&[("requests_in_flight", 1000)]);
    let mut raw = probe.session();
    raw.send("probe.hold", json!({}));
    for _ in 0..600 {
        raw.send("probe.bump", json!({}));
    }
    raw.drain();
    probe.app.release(1);
    assert!((0..=600).all(|_| code(&raw.read()) == "ok"));
}
