//! What frames and operations put in the log.

use serde_json::{Value, json};

use crate::support::{App, Client, command, keys, step};

/// The next record, acknowledged.
pub(crate) fn record(client: &mut Client) -> Value {
    let record = client.notification("sub.data");
    client.notify(
        "sub.ack",
        json!({ "stream_id": record["stream_id"], "position": record["cursor"] }),
    );
    record
}

fn labels(record: &Value) -> Vec<&str> {
    let events = record["events"].as_array().unwrap().iter();
    events
        .map(|event| &event[if event["class"] == "state.changed" { "name" } else { "class" }])
        .map(|label| label.as_str().unwrap())
        .collect()
}

crate::tests! {
    fn a_frame_is_one_record_and_then_it_is_ready() {
        let app = App::demo();
        let (mut client, mut watcher) = (app.connect().go_virtual(), app.connect());
        let watch = watcher.call("sub.watch", json!({ "snapshot": true, "credit": 1 }));
        let snapshot = &watch["snapshot"];
        assert_eq!(keys(snapshot), "cut frame stores tree_digest");
        assert_eq!(keys(&snapshot["stores"]), "done draft filter position remaining signed_in tasks");
        client.call("frame.run", Client::plan([step("cmd.execute", command("tasks.import"))]));

        let stream = json!({ "stream_id": watch["stream_id"] });
        let state = watcher.call("sub.state", stream.clone());
        assert_eq!((&state["state"], watcher.queued_notifications()), (&json!("live"), 1));
        let records: Vec<_> = (0..5).map(|_| record(&mut watcher)).collect();
        let changes = ["frame.completed", "tasks", "remaining", "done", "position", "tree.changed"];
        let expected = [&["frame.completed"][..], &["frame.ready"], &changes, &["frame.ready"], &["operation.terminal"]];
        assert_eq!(records.iter().map(labels).collect::<Vec<_>>(), expected);

        let (sealed, events) = (&records[2], &records[2]["events"]);
        assert_eq!(keys(sealed), "cursor cut events frame stream_id");
        assert_eq!(events[0], json!({ "ordinal": 0, "class": "frame.completed", "payload": { "frame": sealed["frame"], "ready": false } }));
        assert_eq!(events[1]["payload"]["previous_version"], snapshot["stores"]["tasks"]);
        assert_eq!(events[1]["payload"]["version"], watcher.call("store.read", json!({ "name": "tasks" }))["version"]);
        assert_ne!(events[5]["payload"]["tree_digest"], snapshot["tree_digest"]);
        assert_eq!(watcher.call("sub.cancel", stream)["state"], "cancelled");
        assert_eq!(watcher.notification("sub.expired")["reason"], "cancelled");
    }

    fn a_watcher_that_stalls_is_told_that_it_fell_behind() {
        let app = App::demo();
        let (mut client, mut watcher) = (app.connect().go_virtual(), app.connect());
        watcher.call("sub.watch", json!({ "snapshot": true, "credit": 1, "filter": { "classes": ["frame.ready"] } }));
        for _ in 0..21 {
            client.call("frame.run", crate::support::with(Client::plan([]), json!({ "advance": { "frames": 100 } })));
            watcher.notify("sys.keepalive", json!({}));
        }
        assert_eq!(watcher.notification("sub.expired")["reason"], "retention.exhausted");
    }
}
