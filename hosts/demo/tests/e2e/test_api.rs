//! `seamwire_drive::testing`, as a user's test would use it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Duration;

use seamwire_drive::testing::{App, Launch, State};
use serde_json::{Value, json};

use crate::support::{DEMO, PATIENCE};

/// The message of the panic that ends `test`.
fn failure(launch: Launch, test: impl FnOnce(&App)) -> String {
    *catch_unwind(AssertUnwindSafe(|| test(&launch.start()))).unwrap_err().downcast().unwrap()
}

fn impatient(folder: &Path) -> Launch {
    Launch::new(DEMO).virtual_time().timeout(Duration::from_millis(100)).failures(folder)
}

crate::tests! {
    fn a_test_uses_the_app_on_either_clock() {
        for launch in [Launch::new(DEMO), Launch::new(DEMO).virtual_time()] {
            let app = launch.timeout(PATIENCE).start();
            app.get("draft").fill("Water the");
            app.type_text(" plants");
            app.get("draft").expect_value("Water the plants");
            app.press("enter");
            app.execute("tasks.import", 1);
            app.get("summary").expect_text("61 of 61 left");
            app.by_role("checkbox", "Ship the changelog").click();
            app.get("key=61").get("done").expect(State::Checked);
            app.get("handle").nth(0).drag_to(&app.get("key=2"));
            app.expect_export_at("tasks", "/1/title", &"Water the plants");
            app.resize(600, 400);
            app.by_text("Done").click();
            app.get("role=checkbox").expect_count(1);
            assert_eq!(app.get("role=checkbox").all()[0].name, "Ship the changelog");
            app.expect_idle();
            assert_eq!((app.read::<Vec<Value>>("tasks").len(), app.read::<u32>("remaining")), (61, 60));
            app.expect_export("filter", &json!("done"));
        }
    }

    fn the_picture_in_the_guide_is_the_demo() {
        let app = Launch::new(DEMO).virtual_time().start();
        for title in ["Declare the protocol", "Run cargo build", "Drive the app from a test"] {
            app.get("draft").fill(title);
            app.get("add").click();
        }
        app.execute("tasks.import", 1);
        (0..2).for_each(|row| app.get("done").nth(row).click());
        app.get("draft").fill("Take a screenshot");
        app.get("summary").hover();
        app.advance(Duration::from_secs(1));
        app.expect_screenshot(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/images/demo.png"));
    }

    fn a_failed_test_says_what_it_saw_and_leaves_evidence() {
        let folder = tempfile::tempdir().unwrap();
        let message = failure(impatient(folder.path()), |app| app.get("summary").expect_text("1 of 1 left"));
        assert_eq!(message, "wait.timeout: after 100 ms, label \"0 of 0 left\" testid=summary is not named \"1 of 1 left\"");
        let read = |name| std::fs::read(folder.path().join(name)).unwrap();
        assert!(read("screenshot.png").starts_with(b"\x89PNG") && read("outline.txt").starts_with(b"role=window\n"));
        assert!(failure(Launch::new("true"), |_| ()).contains("it serves no LDP"));
    }

    fn a_screenshot_that_differs_fails() {
        // That variable turns every comparison into a write.
        if std::env::var_os("SEAMWIRE_SCREENSHOTS").is_some() {
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        let stored = folder.path().join("stored.png");
        assert!(failure(impatient(folder.path()), |app| app.expect_screenshot(&stored)).contains("SEAMWIRE_SCREENSHOTS=overwrite"));
        let message = failure(impatient(folder.path()), |app| {
            std::fs::write(&stored, app.screenshot()).unwrap();
            app.expect_screenshot(&stored);
            app.get("draft").fill("x");
            app.expect_screenshot(&stored);
        });
        assert!(message.contains("pixels differ") && folder.path().join("differences.png").exists(), "{message}");
        assert!(failure(impatient(folder.path()), |app| app.get("add").expect_screenshot(&stored)).contains("it is 64x"));
    }
}
