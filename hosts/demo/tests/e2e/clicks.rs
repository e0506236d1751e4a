//! A click either lands or says why not, and a password stays in the app.

use serde_json::json;

use crate::support::{App, Client, at, command, step, with};

crate::tests! {
    fn each_kind_of_miss_fails_with_its_cause() {
        let app = App::traps();
        let mut client = app.connect();
        for (target, cause) in [
            (json!({ "text": "Row 40" }), "button \"Row 40\" is scrolled out of view"),
            (json!({ "testid": "outside" }), "is scrolled out of view"),
            (json!({ "testid": "clipped" }), "is clipped"),
            (json!({ "testid": "disabled" }), "is disabled"),
            (json!({ "testid": "under_sibling" }), "is covered by button \"sibling\""),
            (json!({ "testid": "under_area" }), "is covered by label \"Cover\""),
            (json!({ "testid": "shy" }), "the target moved"),
            (json!({ "testid": "fleeting" }), "has gone"),
        ] {
            for device in ["mouse", "touch"] {
                client.fails("input.click", json!({ "target": target, "device": device }), "target.unavailable", cause);
                client.call("ui.wait", json!({ "until": { "widget": at("fleeting") } }));
                client.settle();
            }
        }
        client.fails("input.click", json!({ "x": 801, "y": 5 }), "target.unavailable", "outside the window");
        client.fails("input.click", at("empty"), "protocol.invalid_params", "has no bounds");
        client.fails("input.drag", json!({ "from": at("empty"), "to": at("plain") }), "target.unavailable", "has no bounds");

        client.call("cmd.execute", command("modal"));
        client.fails("input.click", at("plain"), "target.unavailable", "is behind a modal");
        client.fails("ui.click", with(at("plain"), json!({ "timeout_ms": 0 })), "wait.timeout", "is behind a modal");
        assert_eq!(client.export("clicks"), json!([]));
        client.call("ui.click", json!({ "target": { "name": "Close" } }));
        client.call("ui.click", at("plain"));
        assert_eq!(client.export("clicks"), json!(["plain"]));
    }

    fn a_press_that_is_held_too_long_is_no_click() {
        let app = App::traps();
        let mut client = app.connect().go_virtual();
        for device in ["mouse", "touch"] {
            let plan = Client::plan([step("input.click", with(at("plain"), json!({ "device": device })))]);
            client.fails("frame.run", with(plan, json!({ "step_duration_ns": "900000000" })), "target.unavailable", "held too long");
        }
        assert!(!client.export("clicks").as_array().unwrap().contains(&json!("plain")));
    }

    fn a_click_lands_in_a_transformed_layer_and_in_a_second_viewport() {
        let app = App::traps();
        let mut client = app.connect();
        let bounds = client.call("facet.query", at("zoomed"))["bounds"].take();
        assert_eq!(bounds, json!({ "Min": { "X": 550.0, "Y": 300.0 }, "Max": { "X": 750.0, "Y": 360.0 } }));
        client.call("input.click", at("zoomed"));
        client.call("ui.fill", with(at("level"), json!({ "text": "9\n" })));
        client.call("ui.click", json!({ "target": { "name": "Elsewhere" } }));
        assert_eq!(client.export("clicks"), json!(["zoomed", "elsewhere"]));
    }

    fn a_password_is_in_no_reply_event_or_log() {
        const SECRET: &str = "zqxj-hunter2";
        let mut app = App::traps();
        let (mut client, mut watcher) = (app.connect(), app.connect());
        let watch = watcher.call("sub.watch", json!({ "after": "0", "credit": 8 }));
        client.call("ui.fill", with(at("password"), json!({ "text": SECRET })));
        let typed = client.start("input.type", json!({ "text": SECRET }));
        client.outcome(&typed);
        client.call("input.type", json!({ "events": [{ "kind": "compose", "text": SECRET }, { "kind": "commit", "text": SECRET }] }));
        assert_eq!(client.export("password_length"), 3 * SECRET.len());

        client.call("op.status", json!({ "operation_id": typed }));
        client.call("facet.query", at("password"));
        client.call("tree.dump", json!({}));
        client.call("ui.find", json!({ "target": { "role": "textbox" } }));
        let outline = client.call("ui.outline", json!({ "from": { "testid": "password" } }));
        assert_eq!(outline["text"], "textbox testid=password [focused, secret]\n");
        let guess = json!({ "widget": with(at("password"), json!({ "value": SECRET.repeat(3) })) });
        client.fails("ui.wait", json!({ "until": guess, "timeout_ms": 0 }), "wait.timeout", "has another value");
        client.fails("input.type", json!({ "text": SECRET, "events": SECRET }), "protocol.invalid_params", "events");
        client.fails("ui.keys", json!({ "chords": [SECRET] }), "protocol.invalid_params", "chords[0]");
        client.call("ui.keys", json!({ "chords": ["primary+a", "primary+c"] }));
        client.call("ui.click", at("text"));
        client.call("ui.keys", json!({ "chords": ["primary+v"] }));
        assert_eq!(client.export("text"), "");

        let head = watcher.call("sub.state", json!({ "stream_id": watch["stream_id"] }))["retained_head"].take();
        loop {
            let record = watcher.notification("sub.data");
            watcher.notify("sub.ack", json!({ "stream_id": record["stream_id"], "position": record["cursor"] }));
            if record["cursor"] == head {
                break;
            }
        }
        app.stop();
        let log = app.log();
        assert!(log.contains("hello") && watcher.transcript.contains("password_length"), "nothing was logged or watched");
        for seen in [&client.transcript, &watcher.transcript, &log] {
            assert!(!seen.contains("zqxj") && !seen.contains("hunter2") && !seen.contains('•'));
        }
    }
}
