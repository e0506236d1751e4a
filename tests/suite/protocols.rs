//! The shipped protocols' own example messages, through their generated types.

use std::fmt::Debug;

use base64::prelude::{BASE64_STANDARD, Engine};
use seamwire::messages::{Connection, Message};
use seamwire::registry::Kind;
use seamwire_protocols::{hyprune, ldp, waos};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

/// Whether `written` has all of `given`. It may have more fields, since defaults are written out.
fn covers(written: &Value, given: &Value) -> bool {
    match (written, given) {
        (Value::Object(written), Value::Object(given)) => given
            .iter()
            .all(|(key, value)| written.get(key).is_some_and(|found| covers(found, value))),
        (Value::Array(written), Value::Array(given)) => {
            written.len() == given.len() && written.iter().zip(given).all(|(a, b)| covers(a, b))
        }
        (Value::Number(written), Value::Number(given)) => written.as_f64() == given.as_f64(),
        _ => written == given,
    }
}

#[track_caller]
fn request<T: Serialize + DeserializeOwned + PartialEq + Debug>(given: Value) -> (T, Value) {
    let value: T = serde_json::from_str(&given.to_string()).unwrap();
    let written: Value = serde_json::from_str(&serde_json::to_string(&value).unwrap()).unwrap();
    assert!(covers(&written, &given), "{written} lost something of {given}");
    assert_eq!(serde_json::from_str::<T>(&written.to_string()).unwrap(), value);
    (value, written)
}

/// For a message with no defaults, which must come back exactly.
#[track_caller]
fn exact<T: Serialize + DeserializeOwned + PartialEq + Debug>(given: Value) -> T {
    let (value, written) = request(given.clone());
    assert!(covers(&given, &written), "{written} adds to {given}");
    value
}

#[test]
fn ldp_has_its_published_digest_and_limits() {
    assert_eq!(
        ldp::SCHEMA_DIGEST,
        "sha256:ca321f0176b012f25fc1490de3c84a837014a5a9b02559e69cc7e40b96548979"
    );
    let limit = |name| ldp::REGISTRY.find(Kind::Limit, name).and_then(|limit| limit.number);
    assert_eq!(
        ["keepalive_idle_seconds", "ledger_entries", "pending_commands"].map(limit),
        [Some(10), Some(1024), Some(128)]
    );
    let read = ldp::REGISTRY.find(Kind::Method, "store.read").unwrap();
    assert!(read.grants == ["read"] && read.errors.contains(&"locator.ambiguous"));
    assert_eq!(hyprune::REGISTRY.find(Kind::Error, "conflict").unwrap().number, Some(-32004));
    assert_eq!(hyprune::REGISTRY.entries().filter(|entry| entry.kind == Kind::Method).count(), 12);
}

#[test]
fn the_ldp_example_round_trips() {
    use ldp::session::*;
    exact::<Hello>(json!({ "token": "t", "client_name": "demo", "create_session": true }));
    exact::<Welcome>(json!({
        "instance_id": "a".repeat(32), "session_id": "b".repeat(16), "resume_credential": "c".repeat(64), "connection_generation": "1",
        "next_id": "1", "grants": ["read", "input"], "schema_digest": ldp::SCHEMA_DIGEST, "export_schema_digest": ldp::EXPORT_SCHEMA_DIGEST,
        "limits": { "sessions": 32, "line_bytes": 4_194_304 },
    }));
    let (click, _) = request::<ldp::Press>(json!({ "target": { "testid": "plus" } }));
    assert_eq!(
        (click.target.unwrap().testid.unwrap().as_str(), click.button),
        ("plus", ldp::Button::Left)
    );
    exact::<Receipt>(
        json!({ "operation_id": "I/S/1", "state": "accepted", "accepted_cut": "7", "accepted_frame": "7", "next_id": "2" }),
    );
    assert_eq!(exact::<Stamp>(json!({ "cut": "7", "frame": "8" })).frame, 8);
    let result = json!({ "consumed_atoms": 3, "device": "mouse", "atoms_per_frame": 1 });
    let outcome = json!({ "operation_id": "I/S/1", "state": "completed", "result": result, "cut": "10", "frame": "10" });
    let completed =
        exact::<OpCompletedNotification>(json!({ "operation_id": "I/S/1", "outcome": outcome }));
    assert_eq!(completed.outcome.result.to::<ldp::Pointed>().unwrap(), exact(result));
    exact::<SysKeepaliveNotification>(json!({}));
    request::<StoreRead>(json!({ "name": "count" }));
    assert!(matches!(
        exact(json!({ "address": "count", "value": 1, "version": "2", "total": "1" })),
        Reading::Value { version: 2, .. }
    ));
    exact::<Fault>(
        json!({ "code": "request.gap", "detail": "expected id 3", "non_admitted": true }),
    );
    exact::<ldp::TimeModeParams>(json!({ "mode": "virtual" }));
    exact::<Fault>(json!({ "code": "grant.denied", "detail": "time" }));
}

#[test]
fn the_irregular_shapes_of_ldp_are_typed() {
    assert_eq!(exact::<ldp::TimeOwner>(json!({ "session": "" })), ldp::TimeOwner::Free);
    exact::<ldp::TimeOwner>(
        json!({ "session": "b".repeat(16), "generation": "2", "lease": "session" }),
    );
    exact::<ldp::TimeOwner>(
        json!({ "session": "", "lease": "bootstrap", "lease_expires_in_ms": 9000 }),
    );
    assert!(matches!(
        exact(json!({ "mode": "wall", "frames": "0" })),
        ldp::ModeChange::Unchanged { .. }
    ));
    let (point, bounds) = (
        json!({ "X": 0, "Y": 0.5 }),
        json!({ "Min": { "X": 0, "Y": 0 }, "Max": { "X": 80, "Y": 24 } }),
    );
    exact::<ldp::HitRegion>(json!({
        "bounds": bounds, "mark_id": "1", "layer_id": "2", "cursor": "7", "pass_through": false, "z_order": "-3",
        "shape": [{ "verb": 3, "points": [point, point, point] }],
    }));
    let (plan, _) = request::<ldp::FrameRunParams>(json!({
        "step_duration_ns": "16666667", "max_frames": 64,
        "steps": [
            { "method": "input.press", "params": { "x": 1, "y": 2 }, "bind_gesture": "g" },
            { "method": "input.release", "params": {}, "use_gesture": "g" },
            { "method": "cmd.execute", "params": { "name": "file.save", "version": 1 } },
        ],
        "advance": { "until": { "jobs_drained": true, "max_frames": 9 } },
        "then": [{ "method": "store.read", "params": { "target": { "key": "k", "within": { "role": "list", "name": "n" } }, "field": "f" } }],
    }));
    assert!(matches!(
        plan.steps[..],
        [
            ldp::Step::InputPress { .. },
            ldp::Step::InputRelease { .. },
            ldp::Step::CmdExecute { .. }
        ]
    ));
    for locator in [
        json!({}),
        json!({ "role": "button" }),
        json!({ "testid": "a", "key": "b" }),
        json!({ "text": "x".repeat(257) }),
    ] {
        assert!(serde_json::from_str::<ldp::Locator>(&locator.to_string()).is_err(), "{locator}");
    }
}

#[test]
fn the_hyprune_example_round_trips() {
    use hyprune::*;
    let (grants, token) = (json!(["state.read", "shell.control"]), "0123456789abcdef".repeat(4));
    let hello: SessionHelloParams = exact(
        json!({ "protocols": ["0.1"], "client": { "id": "net.demo.bar", "name": "Bar" }, "capabilities": grants, "token": token }),
    );
    assert!(
        hello.capabilities == [Grant::StateRead, Grant::ShellControl]
            && !format!("{hello:?}").contains(&token)
    );
    let methods = [
        "session.hello",
        "session.ping",
        "state.subscribe",
        "state.snapshot",
        "state.unsubscribe",
        "shell.claim",
        "shell.release",
        "shell.overlay",
    ];
    let events = ["state.delta", "runtime.notice", "session.revoked"];
    exact::<SessionHelloResult>(
        json!({ "protocol": "0.1", "sessionId": "s9", "capabilities": grants, "methods": methods, "events": events }),
    );
    exact::<StateSubscribeParams>(json!({ "topics": ["state"] }));
    let state = json!({
        "runtime": { "active": true, "outputs": ["o1"] }, "world": { "id": "net.demo.loft", "spawnId": "door" }, "surfaces": [],
        "movement": { "modeId": "com.hyprune.fly", "position": [0, 2, 0], "orientation": [0, 0, 0, 1] }, "shell": { "leases": [] },
    });
    exact::<StateSubscribeResult>(
        json!({ "subscriptionId": "u1", "snapshot": { "sessionId": "s9", "revision": 7, "state": state } }),
    );
    exact::<ShellClaimParams>(json!({ "outputs": ["o1"] }));
    exact::<ShellClaimResult>(json!({ "leaseId": "l1", "revision": 8 }));
    let changes =
        json!({ "shell": { "leases": [{ "id": "l1", "outputs": ["o1"], "overlays": [] }] } });
    exact::<StateDeltaEvent>(
        json!({ "subscriptionId": "u1", "sessionId": "s9", "baseRevision": 7, "revision": 8, "changes": changes }),
    );
    assert_eq!(exact::<Changes>(json!({ "world": null })).world, Some(None));
    assert!(serde_json::from_str::<Changes>("{}").is_err());
}

/// The vectors write bytes as arrays of numbers, and Seamwire's JSON has them as base64.
fn with_base64(value: &Value, key: &str) -> Value {
    match value {
        Value::Array(bytes) if matches!(key, "component" | "bytes" | "png") => BASE64_STANDARD
            .encode(bytes.iter().map(|byte| byte.as_u64().unwrap() as u8).collect::<Vec<_>>())
            .into(),
        Value::Array(items) => items.iter().map(|item| with_base64(item, "")).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), with_base64(value, key))).collect()
        }
        other => other.clone(),
    }
}

#[tokio::test]
async fn every_waos_frame_decodes_to_its_value_and_encodes_to_the_same_bytes() {
    let all: Value = serde_json::from_str(include_str!("data/waos-vectors.json")).unwrap();
    let counts = (
        echo_vectors::<waos::ToWaOS>(&all, "to_waos").await,
        echo_vectors::<waos::FromWaOS>(&all, "from_waos").await,
    );
    assert_eq!(counts, (18, 26));
    assert!(postcard::from_bytes::<waos::ToWaOS>(b"\x02\x03app").is_err(), "an ID needs a dot");
}

/// Each frame that goes in `direction` is received by a connection, and sent back.
pub(crate) async fn echo_vectors<T>(all: &Value, direction: &str) -> usize
where
    T: Message + Serialize + DeserializeOwned + PartialEq,
{
    let frame = |vector: &Value| -> Vec<u8> {
        let hex = vector["frame"].as_str().unwrap();
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        (0..hex.len()).step_by(2).map(byte).collect()
    };
    let vectors = all["vectors"].as_array().unwrap();
    let going: Vec<_> = vectors.iter().filter(|vector| vector["direction"] == direction).collect();
    for vector in &going {
        let (bytes, mut echo) = ([frame(&vectors[0]), frame(vector)].concat(), Vec::new());
        let (near, mut far) = tokio::io::duplex(1 << 20);
        far.write_all(&bytes).await.unwrap();
        let mut connection = Connection::<T, T>::open(near).await.unwrap();
        let value: T = exact(with_base64(&vector["value"], ""));
        assert_eq!(
            connection.receive().await.unwrap().as_ref(),
            Some(&value),
            "{}",
            vector["name"]
        );
        connection.send(&value).await.unwrap();
        drop(connection);
        far.read_to_end(&mut echo).await.unwrap();
        assert_eq!(echo, bytes, "{}", vector["name"]);
    }
    going.len()
}

#[test]
fn debug_shows_no_typed_text_and_only_the_size_of_bytes() {
    let (id, bytes): (waos::ProgramId, _) = ("a.b".parse().unwrap(), vec![77; 300]);
    let (input, title) = (waos::Input::Text("hunter2".to_owned()), String::new());
    let png = Some(bytes.clone());
    let picture =
        waos::WindowPicture { window: 1, title, width: 2, height: 3, in_sight: true, png };
    let shown = format!(
        "{:?} {:?} {:?}",
        waos::ToWaOS::Input { id: id.clone(), window: 1, input },
        waos::ToWaOS::Run { id, component: bytes },
        waos::ScreenshotReply::Screenshots(vec![picture]),
    );
    assert!(shown.contains("Text(<secret>)") && shown.matches("300 bytes").count() == 2, "{shown}");
    assert!(!shown.contains("hunter2") && !shown.contains("77"), "{shown}");
}
