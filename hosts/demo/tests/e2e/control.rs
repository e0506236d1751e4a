//! Commands, time, and sessions.

use serde_json::{Value, json};

use crate::input::{drag_row, task_ids};
use crate::support::{App, at, command, eventually, keys, number};

crate::tests! {
    fn commands_run_at_their_exact_version() {
        let app = App::demo();
        let mut client = app.connect();
        let listed = client.call("cmd.list", json!({}));
        assert_eq!(listed["commands"][0], json!({ "id": "tasks.clear", "version": 1, "title": "Remove every task" }));
        assert_eq!(listed["commands"][2]["disabled"], true);
        client.fails("cmd.execute", command("tasks.sweep"), "command.unavailable", "is disabled");
        client.fails("cmd.execute", command("tasks.none"), "command.unavailable", "no command");
        client.fails("cmd.execute", json!({ "name": "tasks.clear", "version": 2 }), "command.unavailable", "version 1");

        let id = client.start("cmd.execute", command("tasks.import"));
        let outcome = client.outcome(&id);
        let result = &outcome["result"];
        let fields = "applied_frame executed jobs_completed operation_id owned_jobs ready_backend render_status state version";
        assert_eq!((&*keys(result), &result["jobs_completed"]), (fields, &json!("1")));
        assert!(number(&outcome["frame"]) > number(&result["applied_frame"]));
        let status = client.call("op.status", json!({ "operation_id": id }));
        assert_eq!(keys(&status), "accepted_cut error frame operation_id result state");
        assert_eq!([&status["result"], &status["frame"]], [result, &outcome["frame"]]);

        // A retry on a new connection gets the result, and imports nothing more.
        let mut resumed = client.resume();
        let next_id = std::mem::replace(&mut resumed.next_id, client.next_id - 2);
        assert_eq!(resumed.call("cmd.execute", command("tasks.import")), *result);
        resumed.next_id = next_id;
        assert_eq!(resumed.export("tasks").as_array().unwrap().len(), 60);
        resumed.call("cmd.execute", command("tasks.clear"));
        assert_eq!(resumed.export("tasks"), json!([]));
    }

    fn a_hidden_command_is_not_listed_or_run() {
        let app = App::traps();
        let mut client = app.connect();
        let before = client.call("cmd.list", json!({}));
        client.fails("cmd.execute", command("stop"), "command.unavailable", "");
        client.call("cmd.execute", json!({ "name": "spin", "version": 2 }));
        let after = client.call("cmd.list", json!({}));
        assert_eq!(json!([before["commands"][2], after["commands"][2]["id"], after["commands"][1]["category"]]), json!([null, "stop", "Motion"]));
        assert!(after["version"].as_u64() > before["version"].as_u64());
        client.call("cmd.execute", command("stop"));
    }

    fn virtual_time_parks_a_spinning_app_and_reads_make_no_frame() {
        let app = App::traps();
        let (mut client, mut other) = (app.connect(), app.connect());
        client.fails("time.advance", json!({ "duration_ns": "1" }), "time.mode", "virtual");
        assert_eq!(client.request("time.mode", json!({ "mode": "wall" }))["result"], json!({ "mode": "wall", "frames": "0" }));
        client.call("cmd.execute", json!({ "name": "spin", "version": 2 }));
        let changed = client.call("time.mode", json!({ "mode": "virtual" }));
        assert_eq!(keys(&changed), "cut frame mode ready_backend ready_frame render_status");
        let (frame, passes, time) = (number(&changed["frame"]), client.export("passes"), client.export("time"));
        for method in ["tree.dump", "ui.screenshot", "ui.outline", "store.list", "cmd.list"] {
            other.call(method, json!({}));
        }
        other.fails("ui.wait", json!({ "until": "idle", "timeout_ms": 0 }), "wait.timeout", "animating");
        assert_eq!((client.frame(), client.export("passes")), (frame, passes.clone()));

        let advanced = client.call("time.advance", json!({ "duration_ns": "250000000" }));
        assert_eq!((number(&advanced["frame"]), &advanced["mode"]), (frame + 1, &json!("")));
        assert_eq!(client.export("passes"), passes.as_u64().unwrap() + 1);
        assert!((client.export("time").as_f64().unwrap() - time.as_f64().unwrap() - 0.25).abs() < 1e-9);

        let holder = json!({ "session": client.welcome["session_id"], "generation": "1", "lease": "session" });
        assert_eq!(other.call("session.state", json!({}))["time_owner"], holder);
        for (method, params) in [("time.advance", json!({ "duration_ns": "1" })), ("time.mode", json!({ "mode": "wall" })), ("input.click", at("plain"))] {
            other.fails(method, params, "time.busy", "lease");
        }
        client.notify("sys.keepalive", json!({}));
        client.call("time.mode", json!({ "mode": "wall" }));
        assert_eq!(other.call("own.state", json!({}))["time_owner"], json!({ "session": "" }));
        eventually(|| other.frame() > frame + 5);
    }

    fn input_on_virtual_time_takes_one_advance_for_each_atom() {
        let app = App::traps();
        let mut client = app.connect().go_virtual();
        let click = client.start("input.click", at("plain"));
        client.fails("input.type", json!({ "nonsense": 1 }), "input.busy", "");
        assert_eq!(client.call("session.state", json!({}))["active_operations"], json!([click]));
        client.advance(2);
        assert_eq!((client.export("clicks"), client.call("op.status", json!({ "operation_id": click }))["state"].take()), (json!([]), json!("running")));
        client.advance(1);
        assert_eq!((number(&client.outcome(&click)["frame"]), client.export("clicks")), (client.frame(), json!(["plain"])));
    }

    fn a_drag_that_is_stopped_drops_nothing() {
        for how in ["cancel", "resume", "revoke", "close"] {
            let app = App::demo();
            let (mut client, mut other) = (app.connect(), app.connect());
            client.call("cmd.execute", command("tasks.import"));
            let mut client = client.go_virtual();
            let drag = client.start("input.drag", drag_row("1", "3"));
            client.advance(7);
            let handle = json!({ "target": { "testid": "handle", "within": { "key": "1" } } });
            assert_eq!(other.call("facet.query", handle.clone())["captured"], true);
            match how {
                "cancel" => {
                    assert_eq!(keys(&client.call("op.cancel", json!({ "operation_id": drag }))), "cut frame operation_id state");
                    client.call("time.mode", json!({ "mode": "wall" }));
                }
                "resume" => drop(client.resume()),
                "revoke" => {
                    let listed = other.call("session.list", json!({}))["sessions"].take();
                    assert_eq!(listed.as_array().unwrap().len(), 2);
                    let revoked = other.call("session.revoke", json!({ "session_id": client.welcome["session_id"], "reason": "policy" }));
                    assert_eq!(keys(&revoked), "cut frame reason revoked session");
                }
                _ => drop(client.call("session.close", json!({}))),
            }
            assert_eq!(client.outcome(&drag)["state"], "cancelled", "{how}");
            eventually(|| other.call("facet.query", handle.clone())["captured"] == false);
            other.settle();
            assert_eq!(task_ids(&mut other), [1, 2, 3, 4], "{how}");
            let state = other.call("own.state", json!({}));
            assert_eq!(json!([state["mode"], state["held_gestures"], state["input_generation"]]), json!(["wall", 0, Value::Null]));
        }
    }

    fn a_signal_stops_the_app_cleanly() {
        let mut app = App::demo();
        let mut client = app.connect().go_virtual();
        assert!(app.stop().success());
        assert_eq!(client.notification("sys.shutdown"), json!({}));
        assert!(!app.socket.exists());
    }

    fn a_bad_environment_stops_the_start() {
        let folder = tempfile::tempdir().unwrap();
        let socket = format!("unix:{}/private/s", folder.path().display());
        for (drive, variable, value, cause) in [
            ("yes", "SEAMWIRE_HEADLESS", "1", "LURPIC_DRIVE: `yes` means nothing"),
            (&format!("{socket}:read,write"), "SEAMWIRE_HEADLESS", "1", "no grant `write`"),
            (&socket, "SEAMWIRE_HEADLESS", "true", "write `1` or `0`"),
            (&socket, "SEAMWIRE_CLOCK", "fast", "write `wall` or `virtual`"),
            (&socket, "SEAMWIRE_HEADLESS", "0", "set SEAMWIRE_HEADLESS=1"),
        ] {
            let mut demo = std::process::Command::new(crate::support::DEMO);
            let output = demo.env_clear().env("LURPIC_DRIVE", drive).env(variable, value).output().unwrap();
            let stderr = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.code() == Some(1) && stderr.contains(cause), "{stderr}");
        }
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
