//! The `.proto`, JSON Schema and OpenRPC files, as tools that know nothing of Seamwire read them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use seamwire::Json;
use seamwire::jsonrpc::{Connection, Framing};
use seamwire_codegen::{Target, generate};
use seamwire_schema::model::WireKind;
use serde_json::{Value, json};

use crate::clients::{SCHEMAS, Stage};
use crate::support::process::{Served, python, run};
use crate::support::raw::Raw;
use crate::support::repository;

/// Writes the one file of `target`, and gives its path. `None` if the schema's wire has no such file.
fn write(schema: &str, target: Target, folder: &Path) -> Option<PathBuf> {
    let schema = seamwire_schema::compile(repository().join(format!("{schema}.seam"))).unwrap();
    let wire = schema.wire.kind();
    let Ok(files) = generate(&schema, target) else {
        assert_ne!(
            wire,
            if target == Target::Proto { WireKind::Session } else { WireKind::JsonRpc }
        );
        return None;
    };
    files.write_to(folder).unwrap();
    files.iter().next().map(|(name, _)| folder.join(name))
}

#[test]
fn googles_protobuf_runtime_reads_every_proto_file_and_calls_servers_with_them() {
    let folder = tempfile::tempdir().unwrap();
    let files = SCHEMAS.iter().filter_map(|schema| write(schema, Target::Proto, folder.path()));
    let names: Vec<_> = files.map(|file| file.file_name().unwrap().to_owned()).collect();
    let protoc =
        ["-m", "grpc_tools.protoc", "--fatal_warnings", "--proto_path=.", "--python_out=."];
    run(python(folder.path()).args(protoc).args(names)).success();

    let (counter, rig) = (Served::counter("read,write"), Stage::set("rig"));
    let script = repository().join("tests/python/protobuf_client.py");
    let ran = run(python(folder.path()).arg(script).args([&counter.socket, &rig.socket]));
    assert_eq!(ran.success(), "agreed\n");
}

fn ajv() -> Command {
    let mut command = Command::new("node");
    command.arg(repository().join("tests/node/validate.js"));
    command
}

/// Values with the definition that each should fit or not. An empty name stands for the whole document.
#[derive(Default)]
struct Traffic(Vec<Value>);

impl Traffic {
    fn fits(&mut self, name: &str, value: &Value) {
        self.0.push(json!({ "name": name, "value": value, "fits": true }));
    }

    /// Makes a call, and keeps all that is said up to its outcome.
    fn call(&mut self, client: &mut Raw, method: &str, params: Value) -> Value {
        self.fits("", &json!({ "method": method, "params": params }));
        client.send(method, params);
        loop {
            let line = client.read();
            let (result, params) = (&line["result"], &line["params"]);
            match line["method"].as_str() {
                None if line["ok"] == false => self.fits("session.Fault", &line["error"]),
                None if result["state"] == "accepted" => self.fits("session.Receipt", result),
                None => self.fits(&format!("{method}:result"), result),
                Some(_) => self.fits("", &line),
            }
            match line["method"].as_str() {
                None if result["state"] != "accepted" => return result.clone(),
                Some("op.item") => self.fits(&format!("{method}:item"), &params["item"]),
                Some("op.completed") => {
                    self.fits(&format!("{method}:result"), &params["outcome"]["result"]);
                    return params["outcome"]["result"].clone();
                }
                _ => {}
            }
        }
    }

    fn check(self, schema: &str) {
        let folder = tempfile::tempdir().unwrap();
        let (document, traffic) = (
            write(schema, Target::JsonSchema, folder.path()).unwrap(),
            folder.path().join("traffic"),
        );
        fs::write(&traffic, serde_json::to_vec(&self.0).unwrap()).unwrap();
        assert_eq!(
            run(ajv().arg("values").args([document, traffic])).success(),
            format!("{}\n", self.0.len())
        );
    }
}

#[test]
fn real_traffic_fits_the_json_schema_and_what_a_server_refuses_does_not() {
    let (rig, mut traffic) = (Stage::set("rig"), Traffic::default());
    let mut client = Raw::connect(&rig.socket, 1).greeted();
    traffic.fits("sys.hello:result", &client.welcome.clone());
    let mut value = Value::Null;
    for seed in 0..100 {
        value = traffic.call(&mut client, "rig.random", json!({ "seed": seed }));
    }
    for (method, params) in [
        ("sub.watch", json!({ "filter": {}, "snapshot": true })),
        ("rig.tick", json!({ "times": 3 })),
        ("rig.count", json!({ "to": 5 })),
        ("rig.refuse", json!({})),
        ("store.read", json!({ "name": "rig.ticks" })),
        ("store.list", json!({})),
        ("session.state", json!({})),
    ] {
        traffic.call(&mut client, method, params);
    }
    let mut client = Raw::connect(&rig.socket, 1).greeted();
    for (place, wrong) in [
        ("/scalars/u64", json!(1)),
        ("/scalars/u8", json!(256)),
        ("/gap", json!("second")),
        ("/severity", json!(2)),
        ("/hints", json!({ "scale": -3 })),
        ("/bounded", json!({ "ratio": 1 })),
        ("/bounded", json!({ "text": "a" })),
        ("/bounded", json!({ "ids": [1, 1] })),
        ("/bounded", json!({ "short": "A" })),
        ("/bounded", json!({ "short": "abcd" })),
        ("/bounded", json!({ "percent": 51 })),
        ("/bounded", json!({ "stray": 1 })),
        ("/point", json!({ "x": 1 })),
        ("/point", json!({ "x": 1, "name": "a" })),
        ("/point", json!({ "x": 1, "y": 1, "name": "a" })),
        ("/only", json!({ "one": {} })),
        ("/tagged", json!([{ "kind": "go" }])),
        ("/growing", json!({ "known": "one" })),
        ("/literals/version", json!(3)),
    ] {
        let mut params = json!({ "seed": 0, "value": value });
        *params["value"].pointer_mut(place).unwrap() = wrong;
        traffic.0.push(json!({ "name": "", "value": { "method": "rig.compare", "params": params }, "fits": false }));
        assert_eq!(client.refusal("rig.compare", params), "protocol.invalid_params", "{place}");
    }
    traffic.check("tests/schemas/rig");
}

#[test]
fn a_driven_apps_traffic_fits_the_json_schema() {
    let (demo, mut traffic) = (Served::demo(), Traffic::default());
    let mut client = Raw::connect(&demo.socket, 2).greeted();
    traffic.fits("sys.hello:result", &client.welcome.clone());
    for (method, params) in [
        ("ui.fill", json!({ "target": { "testid": "draft" }, "text": "Sweep" })),
        ("input.click", json!({ "target": { "testid": "add" } })),
        ("ui.find", json!({ "target": { "role": "checkbox" } })),
        ("locate.resolve", json!({ "locator": { "testid": "add" } })),
        ("tree.dump", json!({})),
        ("ui.outline", json!({})),
        ("cmd.list", json!({})),
        ("own.state", json!({})),
        ("sys.ping", json!({})),
    ] {
        assert_ne!(traffic.call(&mut client, method, params), Value::Null, "{method}");
    }
    traffic.check("schema/drive");
}

#[test]
fn every_json_schema_and_openrpc_file_fits_its_meta_schema() {
    let folder = tempfile::tempdir().unwrap();
    for (kind, target) in [("jsonschema", Target::JsonSchema), ("openrpc", Target::OpenRpc)] {
        let files: Vec<_> =
            SCHEMAS.iter().filter_map(|schema| write(schema, target, folder.path())).collect();
        assert_eq!(run(ajv().arg(kind).args(&files)).success(), format!("{}\n", files.len()));
    }
}

#[tokio::test]
async fn a_plain_server_answers_discover_with_its_openrpc_file() {
    let (calc, folder) = (Stage::set("calc"), tempfile::tempdir().unwrap());
    let connection = Connection::untyped(&calc.socket, Framing::Lines).await.unwrap();
    let found: Value = connection
        .call_json("rpc.discover", &Json::new(&json!([])).unwrap())
        .await
        .unwrap()
        .to()
        .unwrap();
    let written =
        fs::read(write("tests/schemas/calc", Target::OpenRpc, folder.path()).unwrap()).unwrap();
    assert_eq!(found, serde_json::from_slice::<Value>(&written).unwrap());
    let divide = &found["methods"][1];
    assert_eq!(
        (&divide["name"], &divide["params"][1]["name"]),
        (&json!("divide"), &json!("divisor"))
    );
    assert_eq!(divide["errors"][0], json!({ "code": 7, "message": "by_zero" }));
}
