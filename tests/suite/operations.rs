//! Receipts, completion, cancellation and the commit guard.

use serde_json::{Value, json};

use crate::support::eventually;
use crate::support::probe::Probe;
use crate::support::raw::{Raw, code};

fn outcome(raw: &mut Raw) -> Value {
    let completed = raw.read();
    assert_eq!(completed["method"], "op.completed", "{completed}");
    completed["params"]["outcome"].clone()
}

#[test]
fn an_operation_gives_a_receipt_then_its_outcome() {
    let probe = Probe::start();
    let mut raw = probe.session();
    let id = raw.operation(1)["operation_id"].clone();
    let receipt =
        json!({ "operation_id": id, "state": "accepted", "accepted_cut": "0", "next_id": "2" });
    assert_eq!(raw.result("probe.steps", json!({})), receipt);
    let status = |state, result| json!({ "operation_id": id, "state": state, "result": result, "error": null, "accepted_cut": "0" });
    assert_eq!(raw.result("op.status", raw.operation(1)), status("running", Value::Null));
    assert_eq!(raw.result("session.state", json!({}))["active_operations"], json!([id]));
    assert_eq!(raw.retry(1, "probe.steps", json!({}))["result"]["state"], "accepted");

    probe.tick(1);
    probe.app.release(1);
    let ended =
        json!({ "operation_id": id, "state": "completed", "result": { "count": "2" }, "cut": "1" });
    let completed = json!({ "v": 3, "method": "op.completed", "params": { "operation_id": id, "outcome": ended }, "cut": "1" });
    assert_eq!([raw.read(), raw.read()], [completed.clone(), completed]);
    assert_eq!(raw.retry(1, "probe.steps", json!({}))["result"], json!({ "count": "2" }));
    assert_eq!(
        raw.result("op.cancel", raw.operation(1)),
        status("completed", json!({ "count": "2" }))
    );
}

#[test]
fn an_operation_that_is_refused_gets_no_receipt() {
    let probe = Probe::start();
    let mut raw = probe.session();
    assert_eq!(raw.refusal("probe.refuse_at_once", json!({})), "probe.refused");
    assert_eq!(raw.refusal("probe.count", json!({})), "protocol.invalid_params");
    let status = raw.result("op.status", raw.operation(2));
    assert_eq!((&status["state"], code(&status)), (&json!("failed"), "protocol.invalid_params"));
    assert_eq!(raw.drain(), Vec::<Value>::new());
}

#[test]
fn cancelling_stops_the_next_commit_and_undoes_nothing() {
    let probe = Probe::start();
    let mut raw = probe.session();
    raw.result("probe.steps", json!({}));
    assert_eq!(raw.result("op.cancel", raw.operation(1))["state"], "cancelling");
    probe.app.release(1);
    let ended = outcome(&mut raw);
    assert_eq!(
        (&ended["state"], code(&ended), &ended["result"], probe.app.runs()),
        (&json!("cancelled"), "operation.cancelled", &Value::Null, 1)
    );

    let method = raw.send("probe.hold", json!({}));
    assert_eq!(raw.result("op.cancel", raw.operation(method))["state"], "cancel_requested");
    probe.app.release(1);
    assert_eq!(code(&raw.read()), "ok");
}

#[test]
fn one_session_cannot_see_or_cancel_the_operations_of_another() {
    let probe = Probe::start();
    let (mut owner, mut other) = (probe.session(), probe.session());
    owner.result("probe.steps", json!({}));
    for method in ["op.status", "op.cancel"] {
        assert_eq!(other.refusal(method, owner.operation(1)), "session.fenced");
        assert_eq!(other.refusal(method, other.operation(99)), "operation.expired");
    }
    probe.app.release(1);
    assert_eq!(outcome(&mut owner)["state"], "completed");
}

#[test]
fn a_disconnect_between_two_writes_signals_the_handler_and_its_outcome_is_kept() {
    let probe = Probe::start();
    let mut lost = probe.session();
    lost.result("probe.steps", json!({}));
    let resume = lost.resume_params();
    drop(lost);
    eventually(|| (probe.counters)().connections == 0);

    let mut raw = probe.connect().resumed(&resume);
    assert_eq!(
        raw.result("op.status", raw.operation(1))["state"],
        "running",
        "the handler was dropped"
    );
    probe.app.release(1);
    eventually(|| raw.result("op.status", raw.operation(1))["state"] == "cancelled");
    assert_eq!(
        raw.retry(1, "probe.steps", json!({}))["error"],
        json!({ "code": "operation.cancelled", "detail": "connection.lost" })
    );
    assert_eq!(probe.app.runs(), 1);
}

#[test]
fn nothing_commits_once_a_resume_or_a_revoke_is_answered() {
    for revokes in [false, true] {
        let probe = Probe::start();
        let (mut old, mut other) = (probe.session(), probe.connect());
        old.result("probe.steps", json!({}));
        if revokes {
            other.greeted().result(
                "session.revoke",
                json!({ "session_id": old.welcome["session_id"], "reason": "policy" }),
            );
        } else {
            assert_eq!(code(&other.hello(old.resume_params())), "ok");
        }
        probe.app.release(1);
        assert_eq!((&outcome(&mut old)["state"], probe.app.runs()), (&json!("cancelled"), 1));
    }
}

#[test]
fn a_resume_or_a_revoke_waits_for_a_commit_that_is_under_way() {
    for revokes in [false, true] {
        let probe = Probe::start();
        let (mut old, mut fencing) = (probe.session(), probe.connect());
        old.result("probe.long_commit", json!({}));
        probe.app.await_runs(1);
        if revokes {
            fencing = fencing.greeted();
            fencing.send(
                "session.revoke",
                json!({ "session_id": old.welcome["session_id"], "reason": "policy" }),
            );
        } else {
            fencing.send_hello(old.resume_params());
        }
        eventually(|| old.refusal("sys.ping", json!({})) != "ok");
        assert_eq!(probe.session().drain(), Vec::<Value>::new(), "the server goes on meanwhile");
        assert!(fencing.is_quiet(), "it was answered in the middle of a commit");
        probe.app.release(1);
        assert_eq!((code(&fencing.read()), probe.app.runs()), ("ok", 2));
    }
}

#[test]
fn items_wait_for_credit_and_hold_up_nothing_else() {
    let probe = Probe::with_limits(&[("item_window", 3)]);
    let mut raw = probe.session();
    assert_eq!(raw.result("probe.count", json!({ "to": 5 }))["state"], "accepted");
    let items = |lines: Vec<Value>| {
        lines.iter().map(|line| line["params"]["item"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(items(raw.drain()), [0, 1, 2]);
    raw.notify("op.ack", json!({ "operation_id": raw.operation(1)["operation_id"], "count": "4" }));
    assert!(raw.drain().is_empty(), "an acknowledgement of what was not sent counts for nothing");
    raw.notify("op.ack", json!({ "operation_id": raw.operation(1)["operation_id"], "count": "2" }));
    assert_eq!(items(vec![raw.read(), raw.read()]), [3, 4]);
    assert_eq!(outcome(&mut raw)["result"], json!({ "sent": 5 }));
}
