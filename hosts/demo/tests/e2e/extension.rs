//! `ui.*`

use base64::Engine;
use serde_json::{Value, json};

use crate::input::task_ids;
use crate::support::{App, Client, at, command, number, with};

/// The width, the height and the bytes of a screenshot.
fn pixels(client: &mut Client, params: Value) -> (u32, u32, Vec<u8>) {
    let shot = client.call("ui.screenshot", params);
    let png =
        base64::engine::general_purpose::STANDARD.decode(shot["png"].as_str().unwrap()).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut rgb).unwrap();
    assert_eq!(json!([info.width, info.height]), json!([shot["width"], shot["height"]]));
    (info.width, info.height, rgb)
}

fn named(name: &str) -> Value {
    json!({ "target": { "name": name } })
}

crate::tests! {
    fn actions_scroll_to_their_widget_on_either_clock() {
        for is_virtual in [false, true] {
            let app = App::traps();
            let mut client = if is_virtual { app.connect().go_virtual() } else { app.connect() };
            client.call("ui.click", named("Row 45"));
            client.call("ui.click", with(named("Row 2"), json!({ "device": "touch" })));
            client.call("ui.reveal", named("Row 30"));
            client.call("ui.wait", json!({ "until": { "widget": with(named("Row 2"), json!({ "states": ["hidden"] })) } }));
            client.call("ui.scroll", with(at("scroller"), json!({ "delta_y": -5000 })));
            client.call("ui.wait", json!({ "until": { "widget": named("Row 0") } }));
            assert_eq!(client.export("clicks"), json!(["row 45", "row 2"]));
        }
    }

    fn on_virtual_time_a_timeout_counts_frames() {
        let app = App::traps();
        let mut client = app.connect().go_virtual();
        let start = client.frame();
        client.fails("ui.click", with(at("disabled"), json!({ "timeout_ms": 500 })), "wait.timeout", "after 500 ms, button \"disabled\" testid=disabled is disabled");
        assert_eq!(client.frame(), start + 30);
        client.fails("ui.click", with(at("clipped"), json!({ "timeout_ms": 100 })), "wait.timeout", "is clipped");
        client.fails("ui.click", json!({ "target": { "role": "button" } }), "locator.ambiguous", "");

        [1, 1, 2].into_iter().for_each(|count| drop(client.call("ui.click", with(at("plain"), json!({ "count": count })))));
        assert_eq!(client.export("clicks"), json!(["plain", "plain", "plain", "plain", "plain twice"]));
        client.call("ui.hover", at("hint"));
        client.advance(60);
        client.fails("frame.run", Client::plan([crate::support::step("input.click", at("none"))]), "locator.unresolved", "");
        client.advance(3);
        assert_eq!(client.call("ui.find", named("A tooltip"))["total"], 1);
    }

    fn keys_edit_text_and_use_a_clipboard_of_their_own() {
        let app = App::traps();
        let mut client = app.connect();
        client.fails("ui.fill", with(at("plain"), json!({ "text": "x" })), "target.unavailable", "takes no text");
        client.call("ui.fill", with(at("text"), json!({ "text": "old" })));
        client.call("ui.fill", with(at("text"), json!({ "text": "one\ntwo" })));
        client.call("ui.keys", json!({ "chords": ["backspace", "shift+home", "primary+x", "shift+a", "space", "é", "primary+v", "alt+f5"] }));
        client.call("ui.type", json!({ "text": "!" }));
        assert_eq!(client.export("text"), "one\nA étw!");
        let events = client.export("events");
        assert_eq!(events.as_array().unwrap()[4..], ["F5 true true", "F5 false true"]);
        client.call("ui.fill", with(at("text"), json!({ "text": "" })));
        assert_eq!((client.export("text"), client.export("clicks")), (json!(""), json!([])));
    }

    fn a_wait_sees_another_session_act() {
        let app = App::demo();
        let (mut waiter, mut client) = (app.connect(), app.connect());
        let title = |equals: &str| json!({ "export": { "name": "tasks", "at": "/0/title", "equals": equals } });
        let conditions = [
            title("Build the parser"),
            json!({ "export": { "name": "remaining", "equals": 60.0 } }),
            json!({ "count": { "target": { "role": "checkbox" }, "is": 60 } }),
            json!({ "widget": with(at("summary"), json!({ "name": "60 of 60 left" })) }),
        ];
        let waits = conditions.map(|until| waiter.start("ui.wait", json!({ "until": until, "timeout_ms": 60_000 })));
        client.call("cmd.execute", command("tasks.import"));
        client.call("ui.drag", json!({ "target": { "testid": "handle", "nth": 0 }, "to": { "key": "2" } }));
        assert_eq!(task_ids(&mut client), [2, 1, 3, 4]);
        waits.iter().for_each(|wait| assert_eq!(waiter.outcome(wait)["state"], "completed"));

        let once = |until: Value| json!({ "until": until, "timeout_ms": 0 });
        waiter.fails("ui.wait", once(title("Rest")), "wait.timeout", "`tasks/0/title` is \"Build the parser\"");
        waiter.fails("ui.wait", once(json!({ "widget": with(at("add"), json!({ "states": ["disabled"] })) })), "wait.timeout", "button \"Add\" testid=add is not disabled");
        waiter.fails("ui.wait", once(json!({ "export": { "name": "none", "equals": 1 } })), "locator.unresolved", "");
    }

    fn each_line_of_an_outline_finds_its_widget() {
        let app = App::traps();
        let mut client = app.connect();
        let outline = client.call("ui.outline", json!({}))["text"].as_str().unwrap().to_owned();
        for line in [
            "\n  button \"disabled\" testid=disabled [disabled]\n",
            "\n  spinbutton testid=level value=\"0\"\n",
            "\n  label \"Hint \\\"one\\\"\\n\\u001b[31m\" testid=hint\n",
            "\n  group testid=custom\n",
            "\n    button \"Row 49\" [hidden]\n",
        ] {
            assert!(outline.contains(line), "{line} is not in\n{outline}");
        }
        for line in outline.lines() {
            let target = seamwire_drive::client::selector(line).unwrap();
            assert_eq!(client.call("ui.find", json!({ "target": target }))["total"], 1, "{line}");
        }
        let visible = client.call("ui.outline", json!({ "from": { "testid": "scroller" }, "visible_only": true }));
        assert!((3..9).contains(&visible["text"].as_str().unwrap().lines().count()), "{visible}");
    }

    fn a_screenshot_shows_the_window_or_a_widget_at_its_size() {
        let app = App::demo();
        let mut client = app.connect().go_virtual();
        let (width, height, rgb) = pixels(&mut client, at("add"));
        let accent = rgb.as_chunks::<3>().0.iter().filter(|pixel| **pixel == [79, 70, 229]).count();
        assert!(width == 64 && (70..97).contains(&(100 * accent as u32 / (width * height))), "{accent} of {width}x{height}");
        client.fails("ui.resize", json!({ "width": 16, "height": 16, "timeout_ms": 50 }), "wait.timeout", "the window is 360x280");
        client.call("ui.resize", json!({ "width": 400, "height": 300 }));
        let (width, height, rgb) = pixels(&mut client, json!({}));
        assert_eq!((width, height, &rgb[..3]), (400, 300, &[244, 245, 250][..]));
        client.call("frame.run", Client::plan([crate::support::step("cmd.execute", command("tasks.import"))]));
        client.fails("ui.screenshot", json!({ "target": { "key": "50" } }), "target.unavailable", "scrolled out");
    }

    fn the_cost_of_each_frame_is_kept() {
        let app = App::demo();
        let mut client = app.connect().go_virtual();
        let steps = [crate::support::step("cmd.execute", command("tasks.import")), crate::support::step("input.move", at("add"))];
        client.call("frame.run", Client::plan(steps));
        let frames = client.call("ui.cost", json!({ "frames": 3 }))["frames"].take();
        let counts = frames.as_array().unwrap().iter().map(|frame| json!([frame["commands"], frame["jobs"], frame["atoms"]]));
        assert_eq!(Value::from_iter(counts), json!([[1, 0, 0], [0, 1, 0], [0, 0, 1]]));
        let last = &frames[2];
        assert!(number(&last["frame"]) == client.frame() && last["nodes"].as_u64() > Some(300));
        assert!(number(&last["total_ns"]) > number(&last["observing_ns"]) + number(&last["commands_ns"]));
    }
}
