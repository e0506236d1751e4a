//! `seamwire mcp`, with the official Python SDK as its client.

use std::ffi::OsStr;
use std::fs;

use serde_json::{Value, json};

use crate::clients::Stage;
use crate::support::process::{Served, program, python, run, seamwire};
use crate::support::{private_folder, repository};

/// Runs one function of `mcp_client.py`, as a client of each generation of MCP.
fn scenario(name: &str, arguments: impl Fn() -> (Vec<std::path::PathBuf>, Box<dyn std::any::Any>)) {
    for mode in ["legacy", "auto"] {
        let (folder, (arguments, _kept)) = (private_folder(), arguments());
        let mut command = python(folder.path());
        command.arg(repository().join("tests/python/mcp_client.py")).arg(program("seamwire"));
        let ran = run(command
            .args([mode, name].map(OsStr::new))
            .args(arguments)
            .env("XDG_RUNTIME_DIR", folder.path()));
        assert_eq!(ran.success(), "agreed\n");
    }
}

#[test]
fn an_agent_adds_a_task_reads_it_back_and_gets_a_screenshot() {
    scenario("gui", || {
        let demo = Served::demo();
        (vec![demo.socket.clone()], Box::new(demo))
    });
}

#[test]
fn tools_follow_the_grants_and_the_app_is_found_again_after_each_restart() {
    scenario("restarts", || (vec![program("counter")], Box::new(())));
}

#[test]
fn operations_are_awaited_cut_short_and_cancelled() {
    scenario("operations", || {
        let rig = Stage::set("rig");
        (vec![rig.socket.clone()], Box::new(rig))
    });
}

#[test]
fn the_other_wires_have_tools_too() {
    scenario("other_wires", || {
        let stages = ["calc", "talk"].map(Stage::set);
        let schema = repository().join("tests/schemas/rig_talk.seam");
        (vec![stages[0].socket.clone(), stages[1].socket.clone(), schema], Box::new(stages))
    });
}

#[test]
fn init_prints_the_configuration_or_adds_it_to_a_file() {
    let folder = private_folder();
    let init = |flags: &[&str]| {
        run(seamwire(["mcp", "init"])
            .args(flags)
            .current_dir(&folder)
            .env("XDG_RUNTIME_DIR", "/run/x"))
    };
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let entry = json!({ "command": program("seamwire"), "args": ["mcp", "--protocol", "ldp"], "env": { "XDG_RUNTIME_DIR": "/run/x" } });
    let printed: Value = serde_json::from_str(init(&["--protocol", "ldp"]).success()).unwrap();
    assert_eq!(printed, json!({ "mcpServers": { "ldp": entry } }));
    init(&[]).fails(2, "name a server with `--socket` or `--protocol`");

    init(&["--protocol", "ldp", "--write", ".vscode/mcp.json"]).success();
    assert_eq!(
        serde_json::from_str::<Value>(&read(".vscode/mcp.json")).unwrap(),
        json!({ "servers": { "ldp": entry } })
    );

    fs::write(
        folder.path().join("a.json"),
        "\u{feff}{\"z\": 1, \"mcpServers\": {\"other\": {}, \"mine\": 2}}",
    )
    .unwrap();
    init(&["--socket", "c.sock", "--name", "mine", "--write", "a.json"]).success();
    let arguments = json!(["mcp", "--socket", folder.path().join("c.sock")]);
    let servers =
        json!({ "other": {}, "mine": { "command": program("seamwire"), "args": arguments } });
    assert_eq!(
        serde_json::from_str::<Value>(&read("a.json")).unwrap(),
        json!({ "z": 1, "mcpServers": servers })
    );
    assert!(read("a.json").starts_with("{\n  \"z\""), "the order is kept");

    for (text, saying) in
        [("{ // mine\n}", "is not plain JSON"), ("[1]", "is no MCP configuration")]
    {
        fs::write(folder.path().join("b.json"), text).unwrap();
        init(&["--protocol", "ldp", "--write", "b.json"]).fails(1, saying);
        assert_eq!(read("b.json"), text);
    }
}
