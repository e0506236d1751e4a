//! `input.*`

use serde_json::{Value, json};

use crate::support::{App, Client, at, command, with};

fn in_row(key: &str, test_id: &str) -> Value {
    json!({ "target": { "testid": test_id, "within": { "key": key } } })
}

pub(crate) fn task_ids(client: &mut Client) -> Vec<u64> {
    client
        .export("tasks")
        .as_array()
        .unwrap()
        .iter()
        .take(4)
        .map(|task| task["id"].as_u64().unwrap())
        .collect()
}

pub(crate) fn drag_row(from: &str, to: &str) -> Value {
    json!({ "from": in_row(from, "handle"), "to": { "target": { "key": to } } })
}

crate::tests! {
    fn typing_and_clicking_add_a_task() {
        let app = App::demo();
        let mut client = app.connect();
        client.fails("input.type", json!({ "text": "x" }), "protocol.invalid_params", "no widget has focus");
        assert_eq!(client.call("input.click", at("draft")), json!({ "consumed_atoms": 3, "atoms_per_frame": 1, "device": "mouse" }));
        assert_eq!(client.call("input.type", json!({ "text": "Café ☕" })), json!({ "consumed_atoms": 1, "atoms_per_frame": 1 }));
        assert_eq!(client.export("draft"), "Café ☕");
        client.call("input.click", at("add"));
        assert_eq!(client.export("tasks"), json!([{ "id": 1, "title": "Café ☕", "done": false }]));
        assert_eq!(client.export("draft"), "");

        client.call("ui.click", at("draft"));
        client.fails("input.type", json!({ "text": "a\nb" }), "target.unavailable", "would drop what follows");
        client.call("ui.type", json!({ "text": "a\r\nb\rc" }));
        assert_eq!((client.export("tasks")[2]["title"].take(), client.export("draft")), (json!("b"), json!("c")));
    }

    fn buttons_modifiers_and_touches_reach_the_app() {
        let app = App::traps();
        let mut client = app.connect();
        client.call("input.click", with(at("plain"), json!({ "button": "right", "modifiers": ["shift"] })));
        assert_eq!(client.call("input.click", json!({ "x": 20, "y": 140, "device": "touch" }))["consumed_atoms"], 2);
        assert_eq!(client.export("clicks"), json!(["plain right", "sibling"]));
        let events = ["Secondary true shift", "Secondary false shift", "touch Start", "Primary true", "touch End", "Primary false"];
        assert_eq!(client.export("events"), json!(events));

        // The last device is now the usual one.
        assert_eq!(client.call("input.click", at("plain"))["device"], "touch");
        client.fails("input.click", with(at("plain"), json!({ "button": "right" })), "protocol.invalid_params", "only the left");
        client.fails("input.move", at("plain"), "protocol.invalid_params", "only while it is held");
        client.fails("input.click", with(at("plain"), json!({ "window": "other" })), "target.unavailable", "primary");
    }

    fn composition_is_replaced_by_its_commit() {
        let app = App::traps();
        let mut client = app.connect().go_virtual();
        client.call("ui.click", at("text"));
        let events = json!([{ "kind": "compose", "text": "ni", "cursor_pos": 2 }, { "kind": "commit", "text": "你" }]);
        let typing = client.start("input.type", json!({ "events": events }));
        client.advance(1);
        assert_eq!(client.export("text"), "ni");
        client.advance(1);
        assert_eq!((client.export("text"), client.outcome(&typing)["result"]["consumed_atoms"].take()), (json!("你"), json!(2)));
        let long = json!({ "kind": "commit", "text": "x".repeat(9000) });
        client.fails("input.type", json!({ "events": [long, long] }), "protocol.invalid_params", "typed_bytes");
    }

    fn focus_moves_by_real_tabs() {
        let app = App::demo();
        let mut client = app.connect();
        let id = |client: &mut Client, test_id| client.call("facet.query", at(test_id))["facet_id"].take();
        assert_eq!(client.call("input.focus", at("add")), json!({ "focus_hops": 3, "focused": id(&mut client, "add") }));
        assert_eq!(client.call("input.focus", at("add"))["focus_hops"], 0);
        client.fails("input.type", json!({ "text": "x" }), "target.unavailable", "takes no text");
        assert_eq!(client.call("input.focus", with(at("draft"), json!({ "shift": true })))["focus_hops"], 1);
        assert_eq!(client.call("facet.query", at("draft"))["focused"], true);
        client.fails("input.focus", with(at("import"), json!({ "max_hops": 2 })), "target.not_focusable", "in 2 hops");
        client.fails("input.focus", at("summary"), "target.not_focusable", "takes no focus");
        client.fails("input.focus", at("clear"), "target.not_focusable", "is disabled");
    }

    fn a_drag_and_a_held_gesture_reorder_tasks() {
        let app = App::demo();
        let (mut client, mut other) = (app.connect(), app.connect());
        client.call("cmd.execute", command("tasks.import"));
        assert_eq!(client.call("input.drag", drag_row("1", "3"))["consumed_atoms"], 8);
        assert_eq!(task_ids(&mut client), [2, 3, 1, 4]);
        for order in [[2, 1, 3, 4], [2, 3, 1, 4]] {
            client.call("input.drag", drag_row("1", "3"));
            assert_eq!(task_ids(&mut client), order);
        }
        client.settle();

        let held = json!({ "gesture_handle": client.call("input.press", in_row("4", "handle"))["gesture_handle"] });
        let state = other.call("own.state", json!({}));
        assert_eq!(
            json!([state["owner"], state["input_session"], state["input_generation"], state["held_gestures"]]),
            json!(["client", client.welcome["session_id"], "1", 1])
        );
        let top = json!({ "target": { "key": "2" } });
        other.fails("input.move", with(top.clone(), held.clone()), "input.busy", "a gesture is held");
        client.fails("input.click", at("add"), "input.busy", "a gesture is held");
        client.fails("input.move", top.clone(), "input.preempted", "gesture_handle");
        client.fails("input.release", json!({ "gesture_handle": "g/0" }), "input.preempted", "gesture_handle");
        client.fails("input.release", with(held.clone(), json!({ "device": "touch" })), "input.preempted", "device");
        client.fails("time.mode", json!({ "mode": "virtual" }), "time.gesture_active", "");
        client.call("input.move", with(top, held.clone()));
        assert_eq!(client.call("facet.query", in_row("4", "handle"))["captured"], true);
        client.call("input.release", held.clone());
        assert_eq!(task_ids(&mut client), [4, 2, 3, 1]);
        assert_eq!(client.call("own.state", json!({}))["owner"], "human");
        client.fails("input.release", held, "input.preempted", "gesture_handle");
    }

    fn scrolling_moves_the_view_by_its_delta() {
        let app = App::traps();
        let mut client = app.connect();
        let top = |client: &mut Client| {
            client.settle();
            client.call("facet.query", json!({ "target": { "text": "Row 0" } }))["bounds"]["Min"]["Y"].as_f64().unwrap()
        };
        let start = top(&mut client);
        client.call("input.scroll", with(at("scroller"), json!({ "delta_y": 200, "precise": true })));
        assert_eq!(top(&mut client), start - 200.0);
        client.call("input.scroll", with(at("scroller"), json!({ "delta_y": -50 })));
        assert!((top(&mut client) - (start - 150.0)).abs() <= 1.0);
        client.fails("input.scroll", with(at("scroller"), json!({ "delta_y": 0 })), "protocol.invalid_params", "both zero");
        (0..3).for_each(|_| drop(client.call("input.scroll", with(at("scroller"), json!({ "delta_y": -3e38 })))));
        assert_eq!(top(&mut client), start);
    }
}
