use std::time::Duration;

use serde_json::json;
use tokio::time::advance;

use super::toolkit::Toolkit;
use super::{button, millisecond, virtual_mode};
use crate::Surface;
use crate::host::Pace;

const SECOND: Duration = Duration::from_secs(1);

#[tokio::test(start_paused = true)]
async fn a_silent_holder_loses_time_and_input_but_not_its_connection() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    let (mut holder, mut other) = (kit.connect().await, kit.connect().await);
    holder.run(kit, "time.mode", virtual_mode()).await;
    let drag = holder
        .call(kit, "input.drag", json!({ "from": button(), "to": { "x": 50, "y": 50 } }))
        .await;
    for _ in 0..2 {
        holder.run(kit, "time.advance", millisecond()).await;
    }
    for _ in 0..3 {
        advance(9 * SECOND).await;
        holder.write(json!({ "v": 2, "method": "sys.keepalive" }));
        let state = other.call(kit, "own.state", json!({})).await;
        assert_eq!(json!([state["mode"], state["held_gestures"]]), json!(["virtual", 1]));
    }

    // Nobody asks anything now, so only the engine's own timer can wake the toolkit.
    advance(10 * SECOND).await;
    kit.until(|kit| kit.cues.last().unwrap().lets_go).await;
    assert_eq!(
        holder.outcome(kit, &drag).await,
        json!({ "code": "operation.cancelled", "detail": "connection.lost" })
    );
    let state = holder.call(kit, "own.state", json!({})).await;
    assert_eq!(
        json!([state["mode"], state["owner"], state["time_owner"]]),
        json!(["wall", "human", { "session": "" }])
    );
}

#[tokio::test(start_paused = true)]
async fn a_disconnect_wakes_a_parked_toolkit_and_time_never_jumps() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    let mut holder = kit.connect().await;
    holder.run(kit, "time.mode", virtual_mode()).await;
    holder.run(kit, "time.advance", json!({ "duration_ns": "1000000000" })).await;
    advance(5 * SECOND).await;
    let (frames, parked_at) = (kit.cues.len(), kit.cues.last().unwrap().time);
    drop(holder);
    kit.until(|kit| kit.cues.len() > frames).await;
    assert_eq!((kit.engine.pace(), kit.cues.last().unwrap().time), (Pace::Free, parked_at));
    advance(2 * SECOND).await;
    kit.frame();
    assert_eq!(kit.cues.last().unwrap().time, parked_at + 2 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn an_app_that_starts_virtual_waits_ten_seconds_for_a_holder() {
    for is_taken in [false, true] {
        let kit = &mut Toolkit::start(Surface::new(), true);
        let mut client = kit.connect().await;
        advance(6 * SECOND).await;
        let bootstrap = json!({ "session": "", "lease": "bootstrap", "lease_expires_in_ms": 4000 });
        assert_eq!(client.call(kit, "session.state", json!({})).await["time_owner"], bootstrap);
        assert_eq!(client.call(kit, "input.click", button()).await["code"], "time.busy");
        assert_eq!(
            client.call(kit, "time.mode", json!({ "mode": "wall" })).await["code"],
            "time.busy"
        );
        if is_taken {
            assert_eq!(
                client.call(kit, "time.mode", virtual_mode()).await,
                json!({ "mode": "virtual", "frames": "0" })
            );
        }
        advance(5 * SECOND).await;
        assert_eq!(
            client.call(kit, "own.state", json!({})).await["mode"],
            if is_taken { "virtual" } else { "wall" }
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_stall_in_the_middle_of_a_click_does_not_lengthen_it() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    let mut client = kit.connect().await;
    kit.is_stuck = true;
    let click = client.call(kit, "input.click", button()).await;
    for _ in 0..3 {
        advance(2 * SECOND).await;
        kit.frame();
    }
    let [.., press, release] = &kit.cues[..] else { panic!() };
    assert_eq!(release.time - press.time, Duration::from_millis(50));
    assert_eq!(client.outcome(kit, &click).await["consumed_atoms"], 3);
}

#[tokio::test(start_paused = true)]
async fn a_wait_times_out_with_what_it_saw_or_ends_with_the_frame_that_satisfies_it() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    let mut client = kit.connect().await;
    let until = json!({ "until": { "widget": { "target": { "testid": "b3" } } } });
    let (wait, frames) = (client.call(kit, "ui.wait", until.clone()).await, kit.cues.len());
    advance(5 * SECOND).await;
    let error = client.outcome(kit, &wait).await;
    assert_eq!((&error["code"], kit.cues.len()), (&json!("wait.timeout"), frames));
    assert!(
        error["detail"]
            .as_str()
            .unwrap()
            .starts_with("after 5000 ms, nothing matches testid=b3; there is")
    );

    let wait = client.call(kit, "ui.wait", until).await;
    kit.buttons = 2;
    kit.frame();
    assert_eq!(client.outcome(kit, &wait).await, json!({}));
}

#[tokio::test(start_paused = true)]
async fn nothing_is_stranded_by_a_change_of_mode() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    let (mut client, mut other) = (kit.connect().await, kit.connect().await);
    kit.is_stuck = true;
    let mode = client.call(kit, "time.mode", virtual_mode()).await;
    let step = client.call(kit, "time.advance", millisecond()).await;
    client.call(kit, "op.cancel", json!({ "operation_id": mode["operation_id"] })).await;
    assert_eq!(client.outcome(kit, &step).await["code"], "time.mode");

    assert_eq!(other.call(kit, "input.click", button()).await["state"], "accepted");
    assert_eq!(client.call(kit, "time.mode", virtual_mode()).await["code"], "input.busy");
}

#[tokio::test(start_paused = true)]
async fn what_a_person_did_gets_a_frame_before_a_client_has_its_turn() {
    let kit = &mut Toolkit::start(Surface::new(), false);
    let mut client = kit.connect().await;
    kit.engine.human_input(None);
    kit.cues.clear();
    client.run(kit, "input.click", button()).await;
    let frames: Vec<_> = kit.cues.iter().map(|cue| (cue.is_driven, cue.atom.is_some())).collect();
    assert_eq!(frames, [(false, false), (true, true), (true, true), (true, true)]);
}

#[tokio::test(start_paused = true)]
async fn a_person_fails_all_that_waits_for_a_frame() {
    let surface = Surface::new()
        .command(crate::Command::new("note", 1, "Note"), |app: &mut super::toolkit::Toy| {
            app.log.push("ran".to_owned())
        });
    let kit = &mut Toolkit::start(surface, false);
    let mut client = kit.connect().await;
    client.run(kit, "time.mode", virtual_mode()).await;
    kit.is_stuck = true;
    let mut receipts = Vec::new();
    for (method, params) in [
        ("input.click", button()),
        ("cmd.execute", json!({ "name": "note", "version": 1 })),
        ("time.advance", millisecond()),
    ] {
        receipts.push(client.call(kit, method, params).await);
    }
    kit.engine.human_input(None);
    kit.frame();
    for receipt in &receipts {
        assert_eq!(client.outcome(kit, receipt).await["code"], "input.preempted");
    }
    assert_eq!(
        (kit.engine.pace(), kit.app.log.len(), kit.cues.last().unwrap().is_driven),
        (Pace::Free, 0, false)
    );
}
