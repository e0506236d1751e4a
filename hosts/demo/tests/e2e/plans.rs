//! `frame.run`

use serde_json::{Value, json};

use crate::input::{drag_row, task_ids};
use crate::support::{App, Client, at, command, keys, step, with};

fn until_quiet() -> Value {
    json!({ "advance": { "until": { "quiescent_frames": 2, "jobs_drained": true, "max_frames": 200 } } })
}

crate::tests! {
    fn a_step_can_aim_at_what_an_earlier_one_opens() {
        let app = App::demo();
        let mut client = app.connect().go_virtual();
        let start = client.frame();
        let reads = [
            step("store.read", json!({ "name": "tasks" })),
            step("derived.read", json!({ "name": "remaining" })),
            json!({ "method": "sys.ping" }),
            step("facet.query", at("add")),
            step("locate.resolve", json!({ "locator": { "testid": "add" } })),
            step("tree.dump", json!({ "depth": 0 })),
        ];
        let plain = ["own.state", "session.state", "cmd.list", "store.list"].map(|method| json!({ "method": method }));
        let steps = [
            step("cmd.execute", command("tasks.import")),
            step("input.click", at("clear")),
            step("input.click", at("confirm")),
            step("input.focus", with(at("draft"), json!({ "max_hops": 9 }))),
            step("input.type", json!({ "text": "Only this\n" })),
        ];
        let result = client.call("frame.run", with(Client::plan(steps), json!({ "advance": { "frames": 3 }, "then": Value::from_iter(reads.into_iter().chain(plain)) })));
        assert_eq!(keys(&result), "applied_steps frames ready_frame render_status state then");
        let (then, end) = (&result["then"], client.frame());
        assert_eq!(json!([result["applied_steps"], result["frames"], result["ready_frame"]]), json!([5, (end - start).to_string(), end.to_string()]));
        assert_eq!(json!([then[0]["value"]["items"][0]["title"], then[1]["value"], then[2]["frame"]]), json!(["Only this", 1, end.to_string()]));
        assert_eq!(json!([then[3]["name"], then[6]["mode"], then[7]["time_owner"]["lease"], then[9]["exports"][2]["name"]]), json!(["Add", "virtual", "session", "draft"]));
    }

    fn a_gesture_goes_by_name() {
        let app = App::demo();
        let mut client = app.connect().go_virtual();
        let drag = drag_row("1", "3");
        let press = with(step("input.press", drag["from"].clone()), json!({ "bind_gesture": "g" }));
        let [carry, release] = [step("input.move", drag["to"].clone()), json!({ "method": "input.release" })].map(|step| with(step, json!({ "use_gesture": "g" })));
        let result = client.call("frame.run", Client::plan([step("cmd.execute", command("tasks.import")), press.clone(), carry.clone(), release.clone()]));
        assert_eq!(json!([result["frames"], result["then"]]), json!(["6", null]));
        assert_eq!(task_ids(&mut client), [2, 3, 1, 4]);

        let frame = client.frame();
        for (steps, cause) in [
            (vec![press.clone()], "never released"),
            (vec![carry], "names no gesture"),
            (vec![press.clone(), step("input.click", at("add")), release.clone()], "`steps[1]`: `g` is held"),
            (vec![press.clone(), release.clone(), press, release], "needs a new name"),
        ] {
            client.fails("frame.run", Client::plan(steps), "protocol.invalid_params", cause);
        }
        assert_eq!(client.frame(), frame);
    }

    fn a_bad_plan_is_refused_before_its_receipt() {
        let app = App::demo();
        let mut client = app.connect();
        let click = || Client::plan([step("input.click", at("add"))]);
        client.fails("frame.run", click(), "time.mode", "virtual");
        let mut client = client.go_virtual();
        for (plan, code) in [
            (Client::plan([]), "protocol.invalid_params"),
            (with(click(), json!({ "max_frames": 2 })), "protocol.invalid_params"),
            (with(click(), json!({ "advance": { "until": { "jobs_drained": false, "max_frames": 1 } } })), "protocol.invalid_params"),
            (with(click(), json!({ "then": [step("cmd.execute", command("tasks.clear"))] })), "protocol.invalid_params"),
            (with(click(), json!({ "then": [{ "method": "session.list" }] })), "protocol.invalid_params"),
            (Client::plan([step("time.mode", json!({ "mode": "wall" }))]), "protocol.unknown_method"),
            (Client::plan([step("cmd.execute", command("tasks.none"))]), "command.unavailable"),
        ] {
            let reply = client.request("frame.run", plan);
            assert_eq!(reply["error"]["code"], code, "{reply}");
        }
        client.fails("frame.run", Client::plan([step("input.click", at("add")), step("input.click", at("none"))]), "locator.unresolved", "`steps[1]`");
        client.start("cmd.execute", command("tasks.clear"));
        client.fails("frame.run", click(), "input.busy", "commands are pending");
    }

    fn each_part_needs_its_own_grant() {
        let app = App::demo_with("time");
        let mut client = app.connect().go_virtual();
        let tail = with(Client::plan([]), json!({ "advance": { "frames": 1 } }));
        for (part, grant) in [
            (json!({ "steps": [step("input.click", at("add"))] }), "input"),
            (json!({ "steps": [step("cmd.execute", command("tasks.clear"))] }), "command"),
            (json!({ "then": [step("store.read", json!({ "name": "draft" }))] }), "read"),
        ] {
            assert_eq!(client.request("frame.run", with(tail.clone(), part))["error"], json!({ "code": "grant.denied", "detail": grant }));
        }
        assert_eq!(client.call("frame.run", with(tail, json!({ "then": [{ "method": "own.state" }] })))["then"][0]["mode"], "virtual");
    }

    fn a_tail_waits_for_quiet_and_a_plan_keeps_others_out() {
        let app = App::traps();
        let mut client = app.connect().go_virtual();
        assert_eq!(client.call("frame.run", with(Client::plan([]), until_quiet()))["frames"], "2");
        let spin = Client::plan([step("cmd.execute", json!({ "name": "spin", "version": 2 }))]);
        let spent = client.fails("frame.run", with(spin, until_quiet()), "time.mode", "still animating");
        let budget: Value = spent["detail"].as_str().unwrap().parse().unwrap();
        assert_eq!(json!([budget["applied_steps"], budget["frames"]]), json!([1, "201"]));

        let long = client.start("frame.run", with(Client::plan([]), json!({ "advance": { "frames": 4096 } })));
        client.fails("cmd.execute", command("stop"), "input.busy", "a plan is running");
        client.call("op.cancel", json!({ "operation_id": long }));
        assert_eq!(client.outcome(&long)["state"], "cancelled");
        client.advance(1);
    }

    fn twenty_fresh_runs_of_a_plan_are_byte_identical() {
        let run = || {
            let app = App::demo();
            let mut client = app.connect().go_virtual();
            let steps = [
                step("cmd.execute", command("tasks.import")),
                step("input.drag", drag_row("1", "3")),
                step("input.click", at("draft")),
                step("input.type", json!({ "text": "Stop in mid-air" })),
                step("input.click", json!({ "target": { "testid": "done", "within": { "key": "2" } } })),
                step("input.scroll", with(at("list"), json!({ "delta_y": 300 }))),
            ];
            let then = [step("store.read", json!({ "name": "tasks" })), step("store.read", json!({ "name": "draft" }))];
            let result = client.call("frame.run", with(Client::plan(steps), json!({ "advance": { "frames": 2 }, "then": then })));
            // The picture is taken while the list is still scrolling, where any drift would show.
            client.fails("ui.wait", json!({ "until": "idle", "timeout_ms": 0 }), "wait.timeout", "animating");
            (result.to_string(), client.call("ui.screenshot", json!({}))["png"].take())
        };
        let first = run();
        assert!(first.0.contains("Stop in mid-air"));
        (1..20).for_each(|number| assert!(run() == first, "run {number} differs"));
    }
}
