use seamwire::registry::Kind;
use serde_json::{Value, json};

use super::name::*;
use super::{Strict, Told, declared};
use crate::daemon::Simulation;

#[test]
fn the_names_are_the_schemas() {
    let mut declared: Vec<_> =
        declared(Kind::Method).chain(declared(Kind::Event)).map(|entry| entry.name).collect();
    let mut named = [
        HELLO,
        PING,
        SUBSCRIBE,
        SNAPSHOT,
        UNSUBSCRIBE,
        LOAD,
        FOCUS,
        MOVE,
        CLAIM,
        RELEASE,
        OVERLAY,
        EXIT,
        DELTA,
        NOTICE,
        REVOKED,
    ];
    declared.sort_unstable();
    named.sort_unstable();
    assert_eq!(declared, named);
}

/// What a strict client makes of `message`, at revision 1 and with the ping `p` unanswered.
fn after_subscribing(message: &str) -> Result<Told, String> {
    let mut strict = Strict::default();
    let welcome = json!({ "protocol": "0.1", "sessionId": "s", "capabilities": ["state.read"], "methods": [HELLO, PING, SUBSCRIBE], "events": [DELTA] });
    let snapshot = json!({ "sessionId": "s", "revision": 1, "state": Simulation::new(vec![super::own("o1")]).state });
    for (method, result) in
        [(HELLO, welcome), (SUBSCRIBE, json!({ "subscriptionId": "u", "snapshot": snapshot }))]
    {
        let (id, _) = strict.ask(method, &json!({}));
        strict
            .receive(json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string().as_bytes())
            .unwrap();
    }
    strict.expect("p", PING);
    strict.receive(message.as_bytes())
}

fn delta(changes: Value) -> String {
    let params = json!({ "subscriptionId": "u", "sessionId": "s", "baseRevision": 1, "revision": 3, "changes": changes });
    json!({ "jsonrpc": "2.0", "method": DELTA, "params": params }).to_string()
}

#[test]
fn every_breach_of_the_contract_is_named() {
    let leases = |leases: Value| delta(json!({ "shell": { "leases": leases } }));
    let lease = |id, output, overlays: Value| json!({ "id": id, "outputs": [output], "overlays": overlays });
    let overlay =
        |output, visible| json!({ "outputId": output, "visible": visible, "exclusiveInput": true });
    let surface =
        json!({ "id": "a", "kind": "web", "title": "", "logicalSize": [1, 1], "focused": false });
    let error = |id, error| format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#);
    let pong = r#"{"jsonrpc":"2.0","id":"p","result":{"monotonicMs":1}}"#;
    assert!(
        after_subscribing(pong).is_ok()
            && after_subscribing(&leases(json!([lease("l", "o1", json!([overlay("o1", true)]))])))
                .is_ok()
    );
    assert!(matches!(
        after_subscribing(&delta(json!({ "world": null })).replace(r#""u""#, r#""v""#)),
        Ok(Told::Stray)
    ));
    for (message, breach) in [
        (pong.replace(r#""p""#, r#""q""#), "no unanswered call"),
        (pong.replace(r#""id""#, r#""x":1,"id""#), "not exactly the members"),
        (pong.replace(r#""id""#, r#""id":"p","id""#), "not JSON"),
        (pong.replace("2.0", "2.1"), "not exactly the members"),
        (pong.replace(":1}", r#":1,"x":1}"#), "breaks the schema"),
        (error("null", r#"{"code":-32003,"message":"m"}"#), "null ID"),
        (error(r#""p""#, r#"{"code":-32003,"message":""}"#), "breaks the schema"),
        (error(r#""p""#, r#"{"code":-32003,"message":"m","data":null}"#), "breaks the schema"),
        (
            r#"{"jsonrpc":"2.0","method":"session.revoked","params":{"reason":"r"}}"#.to_owned(),
            "not advertised",
        ),
        (delta(json!({})), "breaks the schema"),
        (delta(json!({ "world": null })).replace(":3", ":1"), "not above its base"),
        (delta(json!({ "surfaces": [surface, surface] })), "two surfaces"),
        (
            delta(
                json!({ "movement": { "modeId": "a.b", "position": [0, 0, 0], "orientation": [0, 0, 0, 1.002] } }),
            ),
            "length 1",
        ),
        (
            leases(json!([lease("l", "o1", json!([])), lease("l", "o1", json!([]))])),
            "two leases have one ID",
        ),
        (
            leases(json!([lease("l", "o1", json!([])), lease("m", "o1", json!([]))])),
            "in two leases",
        ),
        (leases(json!([lease("l", "o2", json!([]))])), "not in `runtime.outputs`"),
        (
            leases(json!([lease("l", "o1", json!([overlay("o1", true), overlay("o1", true)]))])),
            "two overlays",
        ),
        (leases(json!([lease("l", "o1", json!([overlay("o2", true)]))])), "outside its lease"),
        (leases(json!([lease("l", "o1", json!([overlay("o1", false)]))])), "hidden overlay"),
    ] {
        let error = after_subscribing(&message).unwrap_err();
        assert!(error.contains(breach), "{message}: {error}");
    }
}
