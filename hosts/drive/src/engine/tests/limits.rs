use std::time::Duration;

use serde_json::json;

use super::toolkit::{Toolkit, Toy};
use super::{button, millisecond, virtual_mode};
use crate::host::{Engine, Settings};
use crate::{Command, Export, Surface};

fn limited(name: &'static str, value: u64) -> Toolkit {
    let surface = Surface::<Toy>::new().command(Command::new("nothing", 1, ""), |_| ());
    let mut kit = Toolkit::start(surface.server(move |server, _| server.limit(name, value)), false);
    kit.buttons = 9;
    kit
}

#[tokio::test(start_paused = true)]
async fn a_full_queue_leaves_the_id_unused() {
    let command = json!({ "name": "nothing", "version": 1 });
    for (limit, method, params) in [
        ("pending_commands", "cmd.execute", command.clone()),
        ("pending_frame_requests", "time.advance", millisecond()),
        ("queued_requests", "cmd.execute", command),
    ] {
        let kit = &mut limited(limit, 2);
        let mut client = kit.connect().await;
        client.run(kit, "time.mode", virtual_mode()).await;
        kit.is_stuck = true;
        let first = client.call(kit, method, params.clone()).await;
        client.call(kit, method, params.clone()).await;
        let (id, busy) = (client.next_id, client.call(kit, method, params.clone()).await);
        assert_eq!(
            (json!([busy["code"], busy["retryable"]]), client.next_id),
            (json!(["capacity.busy", true]), id)
        );
        client.call(kit, "op.cancel", json!({ "operation_id": first["operation_id"] })).await;
        assert_eq!(client.call(kit, method, params).await["state"], "accepted", "{limit}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_tree_past_its_limit_cannot_be_read_and_can_still_be_driven() {
    for (limit, value) in [
        ("tree_nodes", 9),
        ("tree_bytes", 1000),
        ("tree_snapshot_bytes", 1000),
        ("tree_page_bytes", 170),
    ] {
        let kit = &mut limited(limit, value);
        let mut client = kit.connect().await;
        let refusal = client.call(kit, "tree.dump", json!({})).await;
        assert!(
            refusal["code"] == "resource.limit"
                && refusal["detail"].as_str().unwrap().contains(limit),
            "{refusal}"
        );
        assert_eq!(client.run(kit, "input.click", button()).await["consumed_atoms"], 3);
    }
}

#[tokio::test(start_paused = true)]
async fn a_page_and_an_outline_are_cut_short_to_fit() {
    let kit = &mut limited("tree_page_bytes", 600);
    kit.buttons = 100;
    let mut client = kit.connect().await;
    let page = client.call(kit, "tree.dump", json!({})).await;
    assert!(page.to_string().len() <= 600);
    assert_eq!(page["next"], page["nodes"].as_array().unwrap().len().to_string());
    assert_eq!(client.call(kit, "ui.outline", json!({})).await["truncated"], true);
}

#[tokio::test(start_paused = true)]
async fn tree_snapshots_are_few_private_and_short_lived() {
    let kit = &mut limited("idle_line_seconds", 1000);
    let (mut client, mut other) = (kit.connect().await, kit.connect().await);
    for _ in 0..20 {
        assert!(client.call(kit, "tree.dump", json!({})).await["nodes"].is_array());
    }
    let mut later = json!({ "offset": "1" });
    for _ in 0..8 {
        later["snapshot"] =
            client.call(kit, "tree.dump", json!({ "limit": 1 })).await["snapshot"].take();
    }
    assert_eq!(client.call(kit, "tree.dump", json!({})).await["code"], "resource.limit");
    assert_eq!(other.call(kit, "tree.dump", later.clone()).await["code"], "artifact.expired");
    tokio::time::advance(Duration::from_secs(59)).await;
    assert_eq!(client.call(kit, "tree.dump", later.clone()).await["nodes"][0]["testid"], "b2");
    tokio::time::advance(Duration::from_secs(1)).await;
    assert_eq!(client.call(kit, "tree.dump", later).await["code"], "artifact.expired");
}

#[tokio::test(start_paused = true)]
async fn waits_are_bounded() {
    let kit = &mut limited("pending_waits", 1);
    let (mut client, never) = (
        kit.connect().await,
        json!({ "until": { "count": { "target": { "role": "x" }, "is": 1 } } }),
    );
    let wait = client.call(kit, "ui.wait", never.clone()).await;
    assert_eq!(client.call(kit, "ui.wait", never.clone()).await["code"], "resource.limit");
    client.call(kit, "op.cancel", json!({ "operation_id": wait["operation_id"] })).await;
    assert_eq!(client.outcome(kit, &wait).await["code"], "operation.cancelled");
    assert_eq!(client.call(kit, "ui.wait", never).await["state"], "accepted");
}

#[tokio::test(start_paused = true)]
async fn work_fails_when_its_frame_is_not_drawn() {
    let kit = &mut limited("sessions", 1);
    let (mut client, command) = (kit.connect().await, json!({ "name": "nothing", "version": 1 }));
    assert_eq!(client.call(kit, "ui.screenshot", json!({})).await["code"], "render.unavailable");
    kit.is_hidden = true;
    assert_eq!(client.run(kit, "cmd.execute", command.clone()).await["code"], "render.failed");
    kit.is_stuck = true;
    let (click, command) = (
        client.call(kit, "input.click", button()).await,
        client.call(kit, "cmd.execute", command).await,
    );
    kit.engine.cannot_draw(&mut kit.app, "it is minimised");
    assert_eq!(
        client.outcome(kit, &click).await,
        json!({ "code": "target.unavailable", "detail": "it is minimised" })
    );
    assert_eq!(client.outcome(kit, &command).await["code"], "render.unavailable");
}

#[tokio::test(start_paused = true)]
async fn an_export_keeps_to_its_budget_and_says_when_it_is_dirty() {
    let surface = Surface::<Toy>::new()
        .value(Export::new("small").budget(4), |app| &app.log)
        .cached("cached", |_| 1, |app| !app.log.is_empty());
    let kit = &mut Toolkit::start(surface, false);
    let mut client = kit.connect().await;
    assert_eq!(
        client.call(kit, "store.read", json!({ "name": "small" })).await["value"],
        json!([])
    );
    let clean = client.call(kit, "derived.read", json!({ "name": "cached" })).await;
    kit.app.log.push("long".to_owned());
    kit.frame();
    assert_eq!(
        client.call(kit, "store.read", json!({ "name": "small" })).await["code"],
        "resource.limit"
    );
    let dirty = client.call(kit, "derived.read", json!({ "name": "cached" })).await;
    assert_eq!(
        [&clean["dirty"], &dirty["dirty"], &dirty["version"]],
        [&json!(false), &json!(true), &clean["version"]]
    );
}

#[test]
fn a_bad_declaration_stops_the_start() {
    let command = |id, version| Command::<u8>::new(id, version, "");
    for (surface, cause) in [
        (Surface::new().command(command("Save", 1), |_| ()), "rename it"),
        (Surface::new().command(command("save", 0), |_| ()), "start at 1"),
        (
            Surface::new().command(command("a", 1), |_| ()).command(command("a", 2), |_| ()),
            "declared twice",
        ),
        (Surface::new().value("a", |app: &u8| app).widget_value::<u8>("a"), "exported twice"),
    ] {
        let refusal = Engine::start(surface, Settings::new("toy"), || ()).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
