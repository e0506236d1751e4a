//! Subscriptions, changes and leases.

use seamwire_protocols::hyprune::*;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::probe::Probe;
use super::{Subject, topics};
use crate::conform::report::{Case, Stop, Verdict, cases, ensure};
use crate::contract::name::*;
use crate::contract::{FLY, Reply, limit, overlays};
use crate::hyprune_fake::{
    DaemonDelayCommitsParams, OutputPlugParams, OutputUnplugParams, SessionLockParams,
    SurfaceOpenParams,
};

pub(super) const CASES: &[Case<Subject>] = cases![
    reply_before_first_delta,
    second_subscribe,
    snapshot_racing_deltas,
    deltas_are_merged,
    disconnect_mid_mutation,
    failed_load_keeps_world,
    hidden_workspace_focus,
    claim_conflict,
    hidden_grab,
    lease_freed_on_disconnect,
    unplug_in_one_delta,
    lock_clears_grab,
    exit_keeps_connections,
];

fn overlay(lease: &Opaque, output: &Value, visible: bool, exclusive: bool) -> Value {
    json!({ "leaseId": lease, "outputId": output, "visible": visible, "exclusiveInput": exclusive })
}

/// Starts changes that show and hide an overlay by turns, and gives their IDs.
async fn flicker(
    probe: &mut Probe,
    lease: &Opaque,
    output: &Value,
    count: usize,
) -> Verdict<Vec<String>> {
    let mut ids = Vec::new();
    for turn in 0..count {
        ids.push(probe.start(OVERLAY, overlay(lease, output, turn % 2 == 0, false)).await?);
    }
    Ok(ids)
}

/// A probe fails on a delta that comes before its subscription, or from any revision but the last.
async fn reply_before_first_delta(daemon: &mut Subject) -> Verdict {
    let (mut writer, output) = daemon.unleased().await?;
    let (lease, mut reader) = (writer.claim(&output).await?, daemon.authorised().await?);
    for _ in 0..5 {
        let before = flicker(&mut writer, &lease, &output, 2).await?;
        let subscribing = reader.start(SUBSCRIBE, topics()).await?;
        let after = flicker(&mut writer, &lease, &output, 2).await?;
        reader.success(&subscribing).await?;
        for id in before.iter().chain(&after) {
            reader.catch_up(&writer.success(id).await?).await?;
        }
        reader.succeeds(UNSUBSCRIBE, reader.subscription()).await?;
    }
    Ok(())
}

async fn second_subscribe(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.subscribed().await?;
    let first = probe.subscription();
    probe.is_refused(SUBSCRIBE, topics(), Conflict).await?;
    probe.succeeds(UNSUBSCRIBE, first.clone()).await?;
    probe.is_refused(SNAPSHOT, first, NotFound).await?;
    probe.succeeds(SUBSCRIBE, topics()).await.map(drop)
}

async fn snapshot_racing_deltas(daemon: &mut Subject) -> Verdict {
    let (mut writer, output) = daemon.unleased().await?;
    let (lease, mut reader) = (writer.claim(&output).await?, daemon.subscribed().await?);
    for _ in 0..5 {
        let before = flicker(&mut writer, &lease, &output, 2).await?;
        let snapshot = reader.start(SNAPSHOT, reader.subscription()).await?;
        let after = flicker(&mut writer, &lease, &output, 2).await?;
        reader.success(&snapshot).await?;
        for id in before.iter().chain(&after) {
            reader.catch_up(&writer.success(id).await?).await?;
        }
    }
    let last = writer.commits(OVERLAY, overlay(&lease, &output, true, false)).await?;
    reader.catch_up(&last).await?;
    ensure(
        reader.state()?.shell == writer.state()?.shell,
        "deltas and snapshots have led to different states",
    )
}

async fn deltas_are_merged(daemon: &mut Subject) -> Verdict {
    let (mut probe, output) = daemon.unleased().await?;
    let began = Instant::now();
    let (lease, before, mut last) = (probe.claim(&output).await?, probe.deltas, Reply::Done);
    for turn in 0..40 {
        last = probe.succeeds(OVERLAY, overlay(&lease, &output, turn % 2 == 0, false)).await?;
    }
    probe.catch_up(&last).await?;
    let (count, time) = (probe.deltas - before, began.elapsed().as_secs_f64());
    ensure(
        count as f64 <= 2.0 + time * limit("deltas_per_second") as f64,
        format!("{count} deltas came in {time:.3} s"),
    )
}

async fn disconnect_mid_mutation(daemon: &mut Subject) -> Verdict {
    let ((mut watcher, output), mut leaver) =
        (daemon.unleased().await?, daemon.authorised().await?);
    let control = daemon.control().ok();
    let delay_commits = async |ms| match &control {
        Some(control) => control.daemon_delay_commits(DaemonDelayCommitsParams { ms }).await,
        None => Ok(()),
    };
    delay_commits(300).await?;
    leaver.start(CLAIM, json!({ "outputs": [output] })).await?;
    leaver.note("it closes without waiting");
    drop(leaver);
    // Changes run one at a time, so after this the claim has been committed or dropped.
    let behind = watcher.commits(MOVE, json!({ "modeId": FLY })).await;
    delay_commits(0).await?;
    behind?;
    watcher
        .until("the lease of the closed connection was gone", |state| state.shell.leases.is_empty())
        .await?;
    watcher.claim(&output).await.map(drop)
}

async fn failed_load_keeps_world(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.subscribed().await?;
    let before = probe.state()?.world.clone();
    let mut loads = vec![json!({ "worldId": "net.example.not-installed" })];
    loads.extend(
        before.as_ref().map(|world| json!({ "worldId": world.id, "spawnId": "no-such-spawn" })),
    );
    for load in loads {
        let refusal = probe
            .call(LOAD, load)
            .await?
            .err()
            .ok_or("a world or a spawn that is not installed was loaded")?;
        ensure(
            refusal.is(NotFound) || refusal.is(RpcInvalidParams),
            "it should have got -32003 or -32602",
        )?;
    }
    probe.succeeds(SNAPSHOT, probe.subscription()).await?;
    ensure(probe.state()?.world == before, "the world has changed")
}

async fn hidden_workspace_focus(daemon: &mut Subject) -> Verdict {
    const HIDDEN: &str = "conformance-hidden";
    if let Ok(control) = daemon.control() {
        control
            .surface_open(SurfaceOpenParams {
                id: HIDDEN.to_owned(),
                title: "Hidden".to_owned(),
                is_hidden: true,
            })
            .await?;
    }
    let (mut probe, mut has_met_one) = (daemon.subscribed().await?, false);
    let focused = |state: &State| {
        state
            .surfaces
            .iter()
            .filter(|each| each.focused)
            .map(|each| each.id.clone())
            .collect::<Vec<_>>()
    };
    probe
        .is_refused(
            FOCUS,
            json!({ "surfaceId": "no-such-surface", "intent": "keyboard" }),
            NotFound,
        )
        .await?;
    for surface in probe.state()?.surfaces.clone() {
        let before = focused(probe.state()?);
        let outcome =
            probe.call(FOCUS, json!({ "surfaceId": surface.id, "intent": "keyboard" })).await?;
        probe.succeeds(SNAPSHOT, probe.subscription()).await?;
        let after = focused(probe.state()?);
        match outcome {
            Ok(_) => ensure(
                *surface.id != HIDDEN && after == [surface.id],
                "the focus is not where it should be",
            )?,
            Err(refusal) => {
                has_met_one = true;
                ensure(
                    refusal.is(Unsupported) && after == before,
                    "it should have got -32007, and left the focus alone",
                )?;
            }
        }
    }
    has_met_one.then_some(()).ok_or(Stop::Skipped("no window is on a hidden workspace"))
}

async fn claim_conflict(daemon: &mut Subject) -> Verdict {
    let (mut first, output) = daemon.unleased().await?;
    first.is_refused(CLAIM, json!({ "outputs": [output, "no-such-output"] }), NotFound).await?;
    let (lease, mut second) = (first.claim(&output).await?, daemon.subscribed().await?);
    let everything = json!({ "outputs": second.state()?.runtime.outputs });
    second.is_refused(CLAIM, everything, Conflict).await?;
    second.is_refused(RELEASE, json!({ "leaseId": lease }), Conflict).await?;
    second.is_refused(OVERLAY, overlay(&lease, &output, true, false), Conflict).await?;
    second.succeeds(SNAPSHOT, second.subscription()).await?;
    ensure(
        second.state()?.shell == first.state()?.shell,
        "a refused request has changed the leases",
    )?;
    first.commits(RELEASE, json!({ "leaseId": lease })).await?;
    second.claim(&output).await.map(drop)
}

async fn hidden_grab(daemon: &mut Subject) -> Verdict {
    let (mut probe, output) = daemon.unleased().await?;
    let lease = probe.claim(&output).await?;
    let refusal = probe
        .call(OVERLAY, overlay(&lease, &output, false, true))
        .await?
        .err()
        .ok_or("a hidden overlay was given the input")?;
    ensure(
        refusal.is(RpcInvalidParams) || refusal.is(Unsupported),
        "it should have got -32602, or -32007 if no grab is given",
    )?;
    probe
        .is_refused(OVERLAY, overlay(&lease, &"no-such-output".into(), true, false), NotFound)
        .await
}

/// Shows an overlay, with exclusive input if the daemon gives that.
async fn grab(probe: &mut Probe, output: &Value) -> Verdict {
    let lease = probe.claim(output).await?;
    match probe.call(OVERLAY, overlay(&lease, output, true, true)).await? {
        Err(refusal) if refusal.is(Unsupported) => {
            probe.commits(OVERLAY, overlay(&lease, output, true, false)).await.map(drop)
        }
        Err(refusal) => Err(format!("an overlay on a leased output got {}", refusal.code).into()),
        Ok(reply) => probe.catch_up(&reply).await,
    }
}

fn has_no_grab(state: &State) -> bool {
    overlays(state).all(|(_, overlay)| !overlay.exclusive_input)
}

async fn lease_freed_on_disconnect(daemon: &mut Subject) -> Verdict {
    let (mut leaver, output) = daemon.unleased().await?;
    grab(&mut leaver, &output).await?;
    let mut heir = daemon.subscribed().await?;
    ensure(
        overlays(heir.state()?).any(|(_, overlay)| overlay.visible),
        "another connection does not see the overlay",
    )?;
    leaver.note("it closes");
    drop(leaver);
    heir.until("the lease was gone", |state| state.shell.leases.is_empty()).await?;
    heir.claim(&output).await.map(drop)
}

/// In two deltas, the state between them would break an invariant or keep the output.
async fn unplug_in_one_delta(daemon: &mut Subject) -> Verdict {
    let (control, id) = (daemon.control()?, "conformance-output".to_owned());
    control.output_plug(OutputPlugParams { id: id.clone() }).await?;
    let (mut probe, _) = daemon.unleased().await?;
    grab(&mut probe, &id.as_str().into()).await?;
    probe.note("the output is unplugged");
    control.output_unplug(OutputUnplugParams { id: id.clone() }).await?;
    probe.until("the lease was gone", |state| state.shell.leases.is_empty()).await?;
    ensure(
        probe.state()?.runtime.outputs.iter().all(|output| **output != id),
        "the lease went in an earlier delta than its output",
    )
}

async fn lock_clears_grab(daemon: &mut Subject) -> Verdict {
    let (control, (mut probe, output)) = (daemon.control()?, daemon.unleased().await?);
    grab(&mut probe, &output).await?;
    probe.note("the session is locked");
    control.session_lock(SessionLockParams { is_locked: true }).await?;
    let while_locked = async {
        probe.until("the grab was gone", has_no_grab).await?;
        probe.is_refused(MOVE, json!({ "modeId": FLY }), Unavailable).await
    };
    let verdict = while_locked.await;
    control.session_lock(SessionLockParams { is_locked: false }).await?;
    verdict
}

async fn exit_keeps_connections(daemon: &mut Subject) -> Verdict {
    let (mut probe, output) = daemon.unleased().await?;
    grab(&mut probe, &output).await?;
    probe.commits(EXIT, json!({})).await?;
    let state = probe.state()?;
    ensure(
        !state.runtime.active && has_no_grab(state),
        "the input has not gone back to the desktop",
    )?;
    probe.is_served().await
}
