use std::sync::{Arc, Mutex, mpsc};

use serde_json::{Value, json};

use super::toolkit::{Toolkit, Toy};
use super::{millisecond, virtual_mode};
use crate::host::Pace;
use crate::{Command, Surface};

type Gates = Arc<Mutex<Vec<mpsc::Sender<()>>>>;

/// Spawns a job that works until its gate is dropped.
fn spawn_gated(app: &mut Toy, gates: &Gates, name: &'static str) {
    let (gate, opened) = mpsc::channel();
    gates.lock().unwrap().push(gate);
    app.jobs
        .spawn(move || opened.recv(), move |app: &mut Toy, _| app.log.push(name.to_owned()))
        .unwrap();
}

fn toolkit() -> (Toolkit, Gates) {
    let gates = Gates::default();
    let for_command = Arc::clone(&gates);
    let surface = Surface::<Toy>::new()
        .command(Command::new("two", 1, ""), move |app| {
            ["first", "second"].into_iter().for_each(|name| spawn_gated(app, &for_command, name))
        })
        .command(Command::new("chain", 1, ""), |app| {
            app.jobs.spawn(
                || (),
                |app: &mut Toy, ()| {
                    app.jobs.spawn(|| (), |app: &mut Toy, ()| app.log.push("end".to_owned()))
                },
            )
        })
        .command(Command::new("refuses", 1, ""), |app| {
            app.jobs.spawn(|| (), |_, ()| Err("no room"))
        })
        .command(Command::new("job.panics", 1, ""), |app| {
            app.jobs.spawn(|| panic!("expected"), |_, ()| ())
        })
        .command(Command::new("panics", 1, ""), |_| -> Result<(), String> { panic!("expected") });
    (Toolkit::start(surface, false), gates)
}

fn execute(name: &str) -> Value {
    json!({ "name": name, "version": 1 })
}

#[tokio::test(start_paused = true)]
async fn a_virtual_frame_waits_for_jobs_and_commits_them_in_order() {
    let (kit, gates) = &mut toolkit();
    let mut client = kit.connect().await;
    client.run(kit, "time.mode", virtual_mode()).await;
    let command = client.call(kit, "cmd.execute", execute("two")).await;
    let applied = client.run(kit, "time.advance", millisecond()).await;
    let advance = client.call(kit, "time.advance", millisecond()).await;

    gates.lock().unwrap().pop();
    kit.until(|kit| kit.engine.census().finished == 1).await;
    assert_eq!((kit.engine.pace(), kit.app.log.len()), (Pace::Parked, 0));
    gates.lock().unwrap().pop();
    client.outcome(kit, &advance).await;
    assert_eq!(kit.app.log, ["first", "second"]);
    let result = client.outcome(kit, &command).await;
    assert_eq!(
        [&result["applied_frame"], &result["owned_jobs"], &result["jobs_completed"]],
        [&applied["frame"], &json!("2"), &json!("2")]
    );
}

#[tokio::test(start_paused = true)]
async fn the_jobs_of_a_command_that_is_cancelled_or_cut_off_never_commit() {
    for disconnects in [false, true] {
        let (kit, gates) = &mut toolkit();
        let (mut client, mut other) = (kit.connect().await, kit.connect().await);
        let command = client.call(kit, "cmd.execute", execute("two")).await;
        kit.until(|kit| kit.app.jobs.pending() == 2).await;
        spawn_gated(&mut kit.app, gates, "the app's own");
        // The jobs are done before the cancel arrives, and only their commit is left.
        kit.is_stuck = true;
        gates.lock().unwrap().clear();
        kit.until(|kit| kit.engine.census().finished == 3).await;
        if !disconnects {
            client.call(kit, "op.cancel", json!({ "operation_id": command["operation_id"] })).await;
            assert_eq!(client.outcome(kit, &command).await["code"], "operation.cancelled");
        }
        drop(client);
        kit.until(|kit| kit.engine.census().owned == 0).await;
        kit.is_stuck = false;
        other.run(kit, "cmd.execute", execute("chain")).await;
        assert_eq!(kit.app.log, ["the app's own", "end"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_command_fails_with_its_jobs_and_the_next_one_runs() {
    let (kit, _) = &mut toolkit();
    let mut client = kit.connect().await;
    let mut receipts = Vec::new();
    for name in ["refuses", "job.panics", "panics", "chain"] {
        receipts.push(client.call(kit, "cmd.execute", execute(name)).await);
    }
    assert_eq!(
        client.outcome(kit, &receipts[0]).await,
        json!({ "code": "command.failed", "detail": "no room" })
    );
    assert_eq!(client.outcome(kit, &receipts[1]).await["code"], "command.failed");
    assert_eq!(client.outcome(kit, &receipts[2]).await["code"], "internal.panic");
    assert_eq!(client.outcome(kit, &receipts[3]).await["jobs_completed"], "2");
}

#[tokio::test(start_paused = true)]
async fn a_plan_spends_frames_on_jobs() {
    let (kit, _) = &mut toolkit();
    let mut client = kit.connect().await;
    client.run(kit, "time.mode", virtual_mode()).await;
    let steps = json!([{ "method": "cmd.execute", "params": execute("chain") }]);
    let plan =
        |max_frames| json!({ "step_duration_ns": "1", "max_frames": max_frames, "steps": steps });
    let spent = client.run(kit, "frame.run", plan(2)).await;
    let budget: Value = spent["detail"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        json!([spent["code"], budget["applied_steps"], budget["frames"]]),
        json!(["time.mode", 0, "2"])
    );
    assert_eq!(client.run(kit, "frame.run", plan(9)).await["frames"], "3");
    assert_eq!(kit.app.log, ["end"]);
}

#[test]
fn the_pending_jobs_are_bounded() {
    let jobs = Surface::<()>::new().jobs();
    assert_eq!((0..2000).take_while(|_| jobs.spawn(|| (), |_, ()| ()).is_ok()).count(), 1024);
}
