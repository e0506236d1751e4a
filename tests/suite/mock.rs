//! `seamwire mock`

use std::fs;
use std::path::Path;

use fastrand::Rng;
use rustix::process::Signal;
use seamwire_codegen::{Language, package, site};
use serde_json::{Value, json};

use crate::clients::{SCHEMAS, Stage};
use crate::support::calls::program_of_calls;
use crate::support::process::{Served, python, run, seamwire};
use crate::support::random::random_json;
use crate::support::raw::{Raw, code};
use crate::support::{private_folder, repository};

/// The client checks every answer against the schema.
#[test]
fn a_python_client_makes_every_call_of_every_schema_as_the_site_shows_it() {
    for path in SCHEMAS.iter().chain(&["schema/ldp", "examples/daemon/jobs"]) {
        let (folder, file) =
            (tempfile::tempdir().unwrap(), repository().join(format!("{path}.seam")));
        let schema = seamwire_schema::compile(&file).unwrap();
        package(&schema, Language::Python, None).unwrap().write_to(folder.path()).unwrap();
        let (name, program) = program_of_calls(&schema, Language::Python);
        fs::write(folder.path().join(&name), program).unwrap();

        let mock = Served::mock(&file, &["--events-every", "10ms"]);
        let ran = run(python(folder.path()).arg(name).arg(&mock.socket));
        let calls = site::calls(&schema).len();
        assert!(ran.success().ends_with(&format!("{calls} calls\n")), "{path}: {}", ran.stdout);
        if path.starts_with("schema/") {
            let own = schema.methods.iter().filter(|method| !schema[method.decl.layer].built_in);
            assert_eq!(calls, own.count() + schema.conversations.len(), "{path}");
        }
    }
}

fn mock_of(text: &str, flags: &[&str]) -> Served {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    Served::mock(file.path(), flags)
}

#[test]
fn it_has_sessions_examples_operations_events_and_exports() {
    let schema = r#"protocol lamp 1 { wire session }
        grant write
        method dim(level: u8 @range(0, 9)) -> { was: u64, unit: string = "lux" } requires write example(level: 1) -> { was: 7 }
        operation fade() yields string @example("darker") -> bool requires write
        event lit { level: u8 @example(4) } requires read
        export rooms: list<string @example("hall")> requires read @collection"#;
    let mut mock = mock_of(schema, &["--events-every", "5ms"]);
    assert_eq!(
        mock.call(&["dim", r#"{"level":9}"#]).success(),
        "{\"was\":\"7\",\"unit\":\"lux\"}\n"
    );
    mock.call(&["dim", r#"{"level":10}"#])
        .fails(1, "protocol.invalid_params: `level`: must keep to `@range(0, 9)`");
    mock.call(&["dim", r#"{"levle":1}"#])
        .fails(1, "`levle`: is not a field; did you mean `level`?");
    assert_eq!(mock.call(&["fade"]).success(), "\"darker\"\n\"darker\"\n\"darker\"\ntrue\n");
    let events = run(&mut mock.command("watch", &["--classes", "lit", "--count", "2"]));
    assert_eq!(events.success().matches(r#""payload":{"level":4}"#).count(), 2);
    assert!(
        mock.call(&["store.read", r#"{"name":"rooms"}"#]).success().contains(r#""items":["hall"]"#)
    );
    assert!(run(&mut mock.command("describe", &[])).success().contains("fade"));
    let wrong_token = json!({ "create_session": true, "token": "0".repeat(64) });
    assert_eq!(code(&Raw::connect(&mock.socket, 1).hello(wrong_token)), "auth.denied");
    assert!(mock.stop(Signal::TERM).success() && !mock.socket.exists());

    let slow = mock_of(schema, &["--operations-take", "1h"]);
    let mut client = Raw::connect(&slow.socket, 1).greeted();
    let id = client.result("fade", json!({}))["operation_id"].clone();
    client.send("op.cancel", json!({ "operation_id": id }));
    let end =
        std::iter::repeat_with(|| client.read()).find(|line| line["method"] == "op.completed");
    assert_eq!(end.unwrap()["params"]["outcome"]["state"], "cancelled");
}

#[test]
fn what_a_protocol_adds_to_the_built_ins_is_filled_in() {
    let mock = Served::mock(Path::new("seamwire:drive"), &[]);
    let mut client = Raw::connect(&mock.socket, 2).greeted();
    let state = client.result("session.state", json!({}));
    serde_json::from_value::<seamwire_protocols::ldp::session::SessionState>(state).unwrap();
    assert_eq!(client.refusal("store.read", json!({ "name": "nothing" })), "state.unexported");
    let reply = client.call("store.read", json!({ "target": { "testid": "a" }, "field": "b" }));
    assert_eq!((&reply["ok"], &reply["frame"]), (&json!(true), &json!("1")));
}

#[test]
fn the_other_wires_send_events_and_hold_conversations() {
    let rpc = mock_of(
        "protocol a 1 { wire jsonrpc } event tick { n: u8 } public",
        &["--events-every", "5ms"],
    );
    assert_eq!(
        run(&mut rpc.command("watch", &["--count", "1"])).success(),
        "{\"class\":\"tick\",\"payload\":{\"n\":1}}\n"
    );

    let waos = Served::mock(Path::new("seamwire:waos"), &[]);
    let call = |name, params| waos.call(&["--schema", "seamwire:waos", name, params]);
    let ran = call("Screenshot", r#"{"id":"a.b"}"#);
    assert!(ran.success().starts_with(r#"{"Screenshots":"#), "{}", ran.stdout);
    call("Screenshot", r#"{"id":"A"}"#).fails(1, "`id`: must keep to `@pattern");
    call("Walk", "{}").fails(1, "there are: Run, Open");
}

#[test]
fn the_command_reads_and_writes_postcard_as_generated_code_does() {
    let (stage, schema) = (Stage::set("talk"), repository().join("tests/schemas/rig_talk.seam"));
    let call = |name: &str, params: Value| {
        let mut command = seamwire(["call", name, &params.to_string(), "--schema"]);
        run(command.arg(&schema).arg("--socket").arg(&stage.socket)).success().to_owned()
    };
    for seed in 0..40 {
        let reply: Value = serde_json::from_str(&call("Random", json!({ "value": seed }))).unwrap();
        let value = reply.as_object().unwrap().values().next().unwrap();
        assert_eq!(call("Compare", json!({ "seed": seed, "value": value })), "\"Done\"\n");
    }
}

#[test]
fn a_schema_with_no_sample_is_explained() {
    let folder = private_folder();
    let schema = r#"protocol a 1 { wire session } method b() -> string @pattern("^a{2}b{30}$|^c{40}$") @len(35, 45) @max_bytes(39) public"#;
    fs::write(folder.path().join("a.seam"), schema).unwrap();
    run(seamwire(["mock", "a.seam", "--socket", "m.sock"]).current_dir(&folder))
        .fails(1, "constraints of `b`; give the tightest");
}

/// Replaces, removes or adds one part.
fn damage(value: &mut Value, dice: &mut Rng) {
    let goes_deeper = dice.u8(..8) > 0;
    match value {
        Value::Object(members) if goes_deeper && !members.is_empty() => {
            let at = dice.usize(..members.len());
            damage(members.values_mut().nth(at).unwrap(), dice);
        }
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let at = dice.usize(..items.len());
            damage(&mut items[at], dice);
        }
        Value::Object(members) if dice.bool() => {
            let key = dice
                .choice(members.keys().cloned().chain(["x".to_owned()]).collect::<Vec<_>>())
                .unwrap();
            members.remove(&key).or_else(|| members.insert(key, json!(1)));
        }
        _ => {
            let others = json!([null, true, 0, 1, 3, -1, 51, 256, 1.5, 2.0, 1e39, 9007199254740992_u64, "", "1", "01", "-0", "a", "AA==", [], [1, 1], {}, { "kind": "go" }]);
            *value = dice.choice(others.as_array().unwrap()).unwrap().clone();
        }
    }
}

#[test]
fn it_accepts_just_what_generated_code_accepts() {
    let file = repository().join("tests/schemas/rig.seam");
    let (schema, real, mock) =
        (seamwire_schema::compile(&file).unwrap(), Stage::set("rig"), Served::mock(&file, &[]));
    let everything =
        &schema.methods.iter().find(|method| method.decl.name == "rig.random").unwrap().result;
    let mut clients = [&real.socket, &mock.socket].map(|socket| Raw::connect(socket, 1).greeted());
    let (mut dice, mut accepted) = (Rng::with_seed(3), 0);
    for seed in 0..1500 {
        let mut value = serde_json::from_str(&random_json(&schema, everything, seed)).unwrap();
        damage(&mut value, &mut dice);
        let [real, mock] = clients
            .each_mut()
            .map(|client| client.call("rig.compare", json!({ "seed": 0, "value": value })));
        assert_eq!(real["ok"], mock["ok"], "{value}\n{real}\n{mock}");
        accepted += usize::from(real["ok"] == true);
    }
    assert!((100..1400).contains(&accepted), "{accepted}");
}
