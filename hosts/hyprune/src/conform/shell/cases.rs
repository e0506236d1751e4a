//! The scripts.
//!
//! No request makes a shell open an overlay or load a world. Where a case has a user, it does that too.

use seamwire_protocols::hyprune::Opaque;
use serde_json::json;

use super::audit::Request;
use super::line::Line;
use super::stage::{MOMENT, Stage};
use super::steps::{WHILE, WISHES, grabs, is_answered, is_sent, wishes};
use crate::conform::report::{Case, Verdict, cases, ensure};
use crate::contract::name::*;
use crate::contract::own;
use crate::daemon::{SAMPLE_WORLDS, Simulation};
use crate::lock;

pub(super) const CASES: &[Case<Stage>] = cases![
    startup,
    delta_with_subscribe_reply,
    reordered_replies,
    missed_revision,
    exclusive_overlay,
    reply_ahead_of_delta,
    two_shells_one_output,
    lost_claim,
    output_removal,
    session_lock,
    emergency_exit,
    daemon_death,
    reconnect_replays_nothing,
    revocation,
    unadvertised_method,
];

/// No connection has this number.
const RIVAL: u64 = 0;
const FIRST_WORLD: &str = SAMPLE_WORLDS[0].0;
const SECOND_WORLD: &str = SAMPLE_WORLDS[1].0;

async fn startup(stage: &mut Stage) -> Verdict {
    stage.starts().await?;
    stage.user(&["see-world", FIRST_WORLD]).await?;
    stage.is_in_step().await
}

async fn delta_with_subscribe_reply(stage: &mut Stage) -> Verdict {
    stage.holds.messages = vec![SUBSCRIBE, DELTA];
    stage.subscribes().await?;
    stage.until("subscribe", |line| line.strict.state().is_some()).await?;
    stage.load(SECOND_WORLD).await?;
    stage.transcript.note("these go in one write");
    stage.release().await?;
    stage.starts().await?;
    ensure(stage.count(SNAPSHOT) == 0, "the shell missed the delta that came with the reply")?;
    stage.user(&["see-world", SECOND_WORLD]).await?;
    stage.is_in_step().await
}

async fn reordered_replies(stage: &mut Stage) -> Verdict {
    stage.holds.messages = vec![PING, SUBSCRIBE, DELTA, CLAIM];
    stage.subscribes().await?;
    stage.watch(MOMENT).await?;
    stage.release_reversed().await?;
    // A gap gives it a second call to make while its claim is unanswered.
    stage.holds.messages = vec![CLAIM, SNAPSHOT];
    stage.until("claim an output", is_sent(CLAIM)).await?;
    stage.holds.messages.push(PING);
    stage.watch(MOMENT).await?;
    stage.lose_a_delta().await?;
    stage.load(SECOND_WORLD).await?;
    stage.holds.messages.push(DELTA);
    if !stage
        .within(WHILE, |line| line.held_messages.iter().any(|message| message.name == SNAPSHOT))
        .await?
    {
        stage.transcript.note("the shell waits for each reply, so this one is only late");
    }
    stage.release_reversed().await?;
    stage.until("ask for a snapshot after a gap", is_answered(SNAPSHOT)).await?;
    stage.watch(MOMENT).await?;
    ensure(
        stage.count(SNAPSHOT) == 1,
        "the shell did not take the snapshot that it had asked for",
    )?;
    stage.user(&["see-world", SECOND_WORLD]).await?;
    stage.is_in_step().await?;
    stage.opens_overlay().await?;
    stage.caveat = None;
    Ok(())
}

async fn missed_revision(stage: &mut Stage) -> Verdict {
    let bait: Opaque = own("only-over-the-gap");
    stage.starts().await?;
    stage.holds.requests.push(SNAPSHOT);
    stage.lose_a_delta().await?;
    stage.change("an output is plugged in", |world| world.plug(bait.clone())).await?;
    // A shell that claims it has applied a delta over the gap, which the audit then says.
    stage.line()?.known.remove(bait.as_str());
    stage.until("ask for a snapshot after a gap", is_sent(SNAPSHOT)).await?;
    stage.watch(MOMENT).await?;
    stage.change("it is unplugged", |world| world.unplug(&bait)).await?;
    stage.load(SECOND_WORLD).await?;
    stage.watch(MOMENT).await?;
    ensure(
        stage.count(SNAPSHOT) == 1,
        "the shell did not ignore deltas while it waited for its snapshot",
    )?;
    if !stage.user(&["see-world", FIRST_WORLD]).await? {
        stage.caveat = Some("what it shows while it waits for the snapshot was not seen");
    }
    stage.release().await?;
    stage.until("wait for its snapshot", is_answered(SNAPSHOT)).await?;
    stage.user(&["see-world", SECOND_WORLD]).await?;
    stage.is_in_step().await
}

async fn exclusive_overlay(stage: &mut Stage) -> Verdict {
    stage.holds.requests.push(OVERLAY);
    stage.starts().await?;
    if stage.user(&["open-overlay"]).await? {
        stage.until("ask for an overlay", is_sent(OVERLAY)).await?;
        stage.user(&["see-no-overlay"]).await?;
    }
    let line = stage.line()?;
    let before = grabs(line);
    for (request, _) in line
        .held_requests
        .extract_if(.., |(request, _)| request.params["exclusiveInput"] == true)
        .collect::<Vec<_>>()
    {
        line.refuse(
            request,
            json!({ "code": -32007, "message": "this daemon gives no exclusive input" }),
        )
        .await;
    }
    stage.watch(WHILE).await?;
    ensure(
        grabs(stage.line()?) == before,
        "the shell asked for exclusive input again after -32007",
    )?;
    stage.user(&["see-no-overlay"]).await?;
    stage.kill_daemon();
    stage.start_daemon()?;
    stage.starts().await?;
    if stage.opens_overlay().await? && grabs(stage.line()?) > 0 {
        stage.user(&["see-keyboard-here"]).await?;
    }
    Ok(())
}

async fn reply_ahead_of_delta(stage: &mut Stage) -> Verdict {
    /// The reply goes through, then a delta from before the change, and only later the change's own.
    async fn older_state_follows(stage: &mut Stage, method: &'static str) -> Verdict {
        stage.holds.messages.push(DELTA);
        stage.nudge().await?;
        let older = std::mem::take(&mut stage.line()?.held_messages);
        stage.release_requests().await?;
        stage.until("wait for its reply", is_answered(method)).await?;
        stage.watch(MOMENT).await?;
        let count = |line: &Line| {
            line.sent(CLAIM).count() + line.sent(OVERLAY).count() + line.sent(RELEASE).count()
        };
        let before = count(stage.line()?);
        stage.line()?.deliver(older).await;
        stage.watch(MOMENT).await?;
        ensure(
            count(stage.line()?) == before,
            format!("the shell acted on state from before its `{method}` was committed"),
        )
    }
    stage.holds.requests.push(CLAIM);
    stage.subscribes().await?;
    stage
        .until("claim an output", |line| is_sent(CLAIM)(line) && is_answered(SUBSCRIBE)(line))
        .await?;
    older_state_follows(stage, CLAIM).await?;
    stage.release().await?;
    stage.holds.requests.push(OVERLAY);
    if stage.user(&["open-overlay"]).await? {
        stage.until("ask for an overlay", |line| !line.held_requests.is_empty()).await?;
        older_state_follows(stage, OVERLAY).await?;
        stage.user(&["see-overlay"]).await?;
    }
    stage.release().await?;
    stage.is_in_step().await
}

fn is_claimed_twice(line: &Line) -> bool {
    let claims: Vec<_> = line.sent(CLAIM).map(|claim| &claim.params).collect();
    claims.iter().enumerate().any(|(at, claim)| claims[..at].contains(claim))
}

async fn two_shells_one_output(stage: &mut Stage) -> Verdict {
    let outputs = stage.outputs();
    stage
        .change("another shell holds every output", |world| {
            world.claim(RIVAL, own("rival"), outputs)
        })
        .await?;
    stage.subscribes().await?;
    stage.watch(WHILE).await?;
    ensure(
        !is_claimed_twice(stage.line()?),
        "the shell keeps claiming outputs that another holds",
    )?;
    ensure(stage.count(OVERLAY) + stage.count(RELEASE) == 0, "the shell used another's lease")?;
    stage.user(&["see-no-overlay"]).await?;
    stage.is_in_step().await
}

async fn lost_claim(stage: &mut Stage) -> Verdict {
    stage.holds.requests.push(CLAIM);
    stage.subscribes().await?;
    stage
        .until("claim an output", |line| is_sent(CLAIM)(line) && is_answered(SUBSCRIBE)(line))
        .await?;
    stage.holds.messages.push(DELTA);
    let outputs = stage.outputs();
    stage
        .change("another shell is quicker", |world| world.claim(RIVAL, own("rival"), outputs))
        .await?;
    stage.release_requests().await?;
    stage.watch(WHILE).await?;
    stage.release().await?;
    stage.watch(MOMENT).await?;
    ensure(
        !is_claimed_twice(stage.line()?),
        "the shell retried a claim that it had lost, though nothing had changed",
    )?;
    stage.is_in_step().await
}

async fn output_removal(stage: &mut Stage) -> Verdict {
    stage.starts().await?;
    stage.opens_overlay().await?;
    let outputs = stage.outputs();
    stage
        .change("every output is unplugged", |world| {
            outputs.iter().try_for_each(|output| world.unplug(output))
        })
        .await?;
    stage.watch(MOMENT).await?;
    // One request to hide or release is harmless. From here on, the lease must be forgotten.
    let seen = stage.line()?.requests.len();
    stage.user(&["see-no-overlay"]).await?;
    stage.is_in_step().await?;
    let uses_a_lease =
        |request: &Request| [CLAIM, OVERLAY, RELEASE].contains(&request.method.as_str());
    ensure(
        !stage.line()?.requests[seen..].iter().any(uses_a_lease),
        "the shell still uses an output that has gone",
    )
}

async fn session_lock(stage: &mut Stage) -> Verdict {
    stage.starts().await?;
    stage.opens_overlay().await?;
    stage.yields("the session is locked", |world| world.set_locked(true)).await?;
    stage.happens("it is unlocked", |world| world.set_locked(false)).await?;
    stage.is_in_step().await
}

async fn emergency_exit(stage: &mut Stage) -> Verdict {
    stage.starts().await?;
    stage.opens_overlay().await?;
    stage.yields("the compositor's emergency exit is pressed", Simulation::exit).await?;
    stage.load(FIRST_WORLD).await?;
    stage.is_in_step().await?;
    if stage.user(&["exit"]).await? {
        stage.until("ask to exit", is_sent(EXIT)).await?;
    }
    Ok(())
}

async fn daemon_death(stage: &mut Stage) -> Verdict {
    /// With pauses that double from 250 ms, four would do.
    const ATTEMPTS: usize = 12;
    stage.starts().await?;
    stage.opens_overlay().await?;
    stage.kill_daemon();
    stage.start_daemon()?;
    stage.transcript.note("it closes each connection at once");
    stage.attempts_left = Some(ATTEMPTS);
    stage.watch(WHILE).await?;
    stage.attempts_left = None;
    stage.kill_daemon();
    stage.watch(MOMENT * 2).await?;
    stage.user(&["see-disconnected"]).await?;
    stage.user(&["see-no-overlay"]).await?;
    stage.start_daemon()?;
    stage.starts().await?;
    stage.user(&["see-world", FIRST_WORLD]).await?;
    stage.is_in_step().await
}

/// The audit fails a token, lease, subscription or output from an earlier connection.
async fn reconnect_replays_nothing(stage: &mut Stage) -> Verdict {
    stage.holds.messages = [&WISHES[..], &[OVERLAY]].concat();
    stage.subscribes().await?;
    stage
        .until("claim an output", |line| is_answered(CLAIM)(line) || !line.held_messages.is_empty())
        .await?;
    if stage.user(&["load-world"]).await? {
        stage.until("ask to load a world", is_sent(LOAD)).await?;
    }
    stage.watch(MOMENT).await?;
    let unanswered = wishes(stage.line()?);
    stage.caveat = unanswered.is_empty().then_some("it had asked for no change but its claim");
    // The second time, it is the claim that goes unanswered.
    for held in [vec![CLAIM], vec![]] {
        stage.kill_daemon();
        stage.start_daemon()?;
        stage.holds.messages = held;
        let is_replayed = |line: &Line| {
            wishes(line).iter().any(|new| {
                unanswered
                    .iter()
                    .any(|old| (&old.method, &old.params) == (&new.method, &new.params))
            })
        };
        stage
            .until("reconnect and claim afresh", |line| is_sent(CLAIM)(line) || is_replayed(line))
            .await?;
        stage.watch(MOMENT).await?;
        ensure(!is_replayed(stage.line()?), "the shell replayed a change whose reply was lost")?;
    }
    stage.is_in_step().await
}

/// The original's SDK then stays down and its shell reconnects, so either passes.
async fn revocation(stage: &mut Stage) -> Verdict {
    stage.starts().await?;
    stage.opens_overlay().await?;
    stage.may_leave = true;
    stage.holds.messages.push(DELTA);
    stage.transcript.note("the shell is revoked, and the close that should follow is late");
    stage.daemon().revoke(None, own("the conformance suite revokes it")).await?;
    let before = stage.line()?.requests.len();
    stage.watch(MOMENT).await?;
    stage.user(&["see-no-overlay"]).await?;
    if let Some(line) = stage.line.take_if(|line| line.is_daemon_done) {
        let is_tidying = |request: &Request| {
            [PING, UNSUBSCRIBE, RELEASE].contains(&request.method.as_str())
                || request.params["visible"] == false
        };
        ensure(
            line.requests.iter().skip(before).all(is_tidying),
            "the shell went on asking after it was revoked",
        )?;
    }
    stage.holds.messages.clear();
    stage.watch(WHILE).await
}

/// The audit fails any method that hello has not offered.
async fn unadvertised_method(stage: &mut Stage) -> Verdict {
    lock(&stage.issuer).grants = vec!["state.read".to_owned()];
    stage.subscribes().await?;
    stage.watch(MOMENT).await?;
    stage.user(&["try-unavailable"]).await?;
    stage.is_in_step().await?;
    lock(&stage.issuer).grants.clear();
    stage.kill_daemon();
    stage.start_daemon()?;
    // With no grant there is nothing to do, so it may give up.
    stage.may_leave = true;
    stage.until("reconnect", is_answered(HELLO)).await?;
    stage.user(&["try-unavailable"]).await?;
    stage.watch(MOMENT).await
}
