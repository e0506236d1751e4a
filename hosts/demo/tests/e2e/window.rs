//! A real window under Xvfb, with xdotool for a person.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::input::{drag_row, task_ids};
use crate::streams::record;
use crate::support::{ALL_GRANTS, App, DEMO, at, command, eventually, with};

/// An X server of the test's own.
struct Display {
    server: Child,
    name: String,
}

impl Display {
    fn start() -> Self {
        let arguments =
            ["-displayfd", "1", "-screen", "0", "1600x1400x24", "-nolisten", "tcp", "-noreset"];
        let spawned = Command::new("Xvfb")
            .args(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let (mut server, mut number) =
            (spawned.expect("Xvfb is missing; scripts/test installs it"), String::new());
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { server, name: format!(":{}", number.trim()) }
    }

    fn open(&self, program: &mut Command) -> App {
        App::start(
            program.env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1"),
            ALL_GRANTS,
        )
    }

    fn xdotool(&self, script: &str) {
        let ran =
            Command::new("xdotool").args(script.split(' ')).env("DISPLAY", &self.name).status();
        assert!(ran.expect("xdotool is missing; scripts/test installs it").success(), "{script}");
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // Unlike a kill, this lets it remove its socket.
        let _ = kill_process(Pid::from_child(&self.server), Signal::TERM);
        drop(self.server.wait());
    }
}

crate::tests! {
    fn the_demo_is_driven_in_a_window() {
        let display = Display::start();
        let mut app = display.open(&mut Command::new(DEMO));
        let mut client = app.connect();
        client.call("input.click", at("draft"));
        client.call("input.type", json!({ "text": "In a window" }));
        client.call("input.click", at("add"));
        assert_eq!(client.export("tasks")[0]["title"], "In a window");
        assert_eq!(client.call("cmd.execute", command("tasks.import"))["ready_backend"], "egui/window");
        client.call("ui.click", json!({ "target": { "name": "Ship the changelog" }, "timeout_ms": 60_000 }));
        assert_eq!(client.call("derived.read", json!({ "name": "remaining" }))["value"], 60);
        client.call("ui.resize", json!({ "width": 700, "height": 400, "timeout_ms": 60_000 }));
        assert_eq!(client.call("ui.screenshot", json!({}))["width"], 700);
        assert!(app.stop().success() && !app.socket.exists());
    }

    fn a_person_preempts_a_drag_and_the_capture_is_cleared() {
        let display = Display::start();
        let app = display.open(&mut Command::new(DEMO));
        let (mut client, mut watcher) = (app.connect(), app.connect());
        client.call("cmd.execute", command("tasks.import"));
        watcher.call("sub.watch", json!({ "snapshot": true, "filter": { "classes": ["own.preempted"] } }));
        let mut client = client.go_virtual();
        let (params, handle) = (drag_row("1", "3"), drag_row("1", "3")["from"].take());
        let drag = client.start("input.drag", params);
        client.advance(7);
        assert_eq!(watcher.call("facet.query", handle.clone())["captured"], true);

        // Over the fourth row, where a drag that had survived would now be dropped.
        display.xdotool("mousemove 300 265 mousemove 302 266 click 1");
        assert_eq!(client.outcome(&drag)["error"]["code"], "input.preempted");
        assert_eq!(client.notification("own.preempted"), json!({ "reason": "human_input" }));
        assert_eq!(record(&mut watcher)["events"][0]["payload"], json!({ "reason": "human_input" }));
        eventually(|| watcher.call("facet.query", handle.clone())["captured"] == false);
        let state = client.call("own.state", json!({}));
        assert_eq!(json!([state["owner"], state["held_gestures"], state["mode"]]), json!(["human", 0, "wall"]));

        // The person's own input works, and by then all that came before it has been seen.
        display.xdotool("mousemove 62 134 click 1");
        watcher.call("ui.wait", json!({ "until": { "export": { "name": "remaining", "equals": 59 } }, "timeout_ms": 60_000 }));
        assert_eq!(task_ids(&mut watcher), [1, 2, 3, 4]);

        watcher.settle();
        let held = client.call("input.press", handle)["gesture_handle"].take();
        display.xdotool("click 5");
        client.notification("own.preempted");
        client.fails("input.release", json!({ "gesture_handle": held }), "input.preempted", "");
    }

    fn a_parked_window_runs_none_of_the_app() {
        let display = Display::start();
        let app = display.open(&mut App::traps_command());
        let mut client = app.connect();
        client.call("cmd.execute", json!({ "name": "spin", "version": 2 }));
        let mut client = client.go_virtual();
        client.call("ui.fill", with(at("text"), json!({ "text": "before" })));
        let passes = client.export("passes").as_u64().unwrap();
        for _ in 0..5 {
            display.xdotool("search --name Traps windowunmap --sync %1 windowmap --sync %1");
            client.call("ui.screenshot", json!({}));
            client.advance(2);
        }
        assert_eq!(client.export("passes"), passes + 10);
        client.call("ui.type", json!({ "text": " and after" }));
        assert_eq!(client.export("text"), "before and after");
    }
}
