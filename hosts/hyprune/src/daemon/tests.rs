//! What takes time or room, on a simulated clock.

use std::sync::Arc;
use std::time::Duration;

use seamwire::jsonrpc::{CallError, TypedClient as _, open};
use seamwire_protocols::hyprune::*;
use tokio::time::{Instant, sleep};

use super::{Daemon, Simulation, TOKEN_LIFETIME};
use crate::contract::{WALK, all_grants, own};
use crate::lock;

fn daemon() -> Arc<Daemon> {
    Daemon::new(vec![own("o1"), own("o2")])
}

async fn greet(
    daemon: &Arc<Daemon>,
    after: Duration,
) -> Result<HypruneClient, CallError<SessionHelloError>> {
    let token = daemon.issue(own("a.b"), all_grants(), TOKEN_LIFETIME).ok();
    sleep(after).await;
    let ((near, far), server) = (tokio::io::duplex(4096), daemon.server());
    tokio::spawn(async move { server.serve_stream(far, &[]).await });
    let (client, capabilities) =
        (open::<HypruneClient>(near), all_grants().iter().map(|grant| own(grant)).collect());
    let hello = SessionHelloParams {
        protocols: vec![own("0.1")],
        client: Client { id: own("a.b"), name: own("B") },
        capabilities,
        token,
    };
    client.session_hello(hello).await.map(|_| client)
}

async fn client(daemon: &Arc<Daemon>) -> HypruneClient {
    greet(daemon, Duration::ZERO).await.unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_token_expires_after_a_minute() {
    assert!(greet(&daemon(), Duration::from_secs(59)).await.is_ok());
    assert!(matches!(
        greet(&daemon(), Duration::from_secs(60)).await,
        Err(CallError::Thrown { error: SessionHelloError::Unauthorized, .. })
    ));
}

#[tokio::test(start_paused = true)]
async fn a_change_commits_within_30_seconds_of_its_arrival_or_never() {
    let daemon = daemon();
    let (client, began) = (client(&daemon).await, Instant::now());
    lock(&daemon.inner).commit_delay = Duration::from_secs(20);
    let walk = client.movement_set(MovementSetParams { mode_id: own(WALK) });
    let ping = async { client.session_ping().await.map(|_| began.elapsed().as_secs()) };
    let (walk, exit, again, ping) =
        tokio::join!(biased; walk, client.runtime_exit(), client.runtime_exit(), ping);
    assert_eq!((*walk.unwrap().revision, ping.unwrap(), began.elapsed().as_secs()), (1, 0, 30));
    assert!([exit, again].iter().all(|late| matches!(
        late,
        Err(CallError::Thrown { error: RuntimeExitError::Timeout, .. })
    )));
    sleep(Duration::from_secs(600)).await;
    assert!(daemon.latest().state.0.runtime.active);
}

#[tokio::test(start_paused = true)]
async fn revocation_drops_what_is_uncommitted_and_does_not_follow_hello_at_once() {
    let daemon = daemon();
    let (client, began) = (client(&daemon).await, Instant::now());
    let mut events = client.connection().events();
    lock(&daemon.inner).commit_delay = Duration::from_secs(5);
    let (exit, revoked) = tokio::join!(client.runtime_exit(), daemon.revoke(None, own("enough")));
    assert!(matches!((exit, revoked), (Err(CallError::OutcomeUnknown(_)), Ok(1))));
    assert_eq!(
        (events.next().await.unwrap().name.as_str(), began.elapsed().as_millis()),
        ("session.revoked", 100)
    );
    sleep(Duration::from_secs(600)).await;
    assert_eq!(daemon.latest().revision, 0);
}

#[tokio::test(start_paused = true)]
async fn a_state_that_would_not_fit_a_frame_is_refused_and_leaving_never_is() {
    let daemon = daemon();
    let (client, mut count) = (client(&daemon).await, 0);
    let mut fills = |windows: usize, title: &str| {
        let open = |world: &mut Simulation| {
            (count..count + windows)
                .for_each(|at| world.open_surface(own(&at.to_string()), title.to_owned(), false));
            Ok(())
        };
        daemon.change(open).inspect(|_| count += windows).is_ok()
    };
    for (windows, title) in [(160, 512), (16, 512), (1, 512), (1, 64), (1, 0)] {
        while fills(windows, &"\u{1}".repeat(title)) {}
    }
    let claim = client.shell_claim(ShellClaimParams { outputs: vec![own("o1")] }).await;
    let other = client.shell_claim(ShellClaimParams { outputs: vec![own("o2")] }).await;
    assert!(matches!(
        claim.and(other),
        Err(CallError::Thrown { error: ShellClaimError::Exhausted, .. })
    ));
    assert_eq!(
        client.state_subscribe(StateSubscribeParams).await.unwrap().snapshot.state.surfaces.len(),
        count + 3
    );
    client.runtime_exit().await.unwrap();
}

#[test]
fn held_input_is_let_go_whenever_it_changes_hands() {
    let overlay = |is_shown| ShellOverlayParams {
        lease_id: own("l"),
        output_id: own("o1"),
        visible: is_shown,
        exclusive_input: is_shown,
    };
    let mut grabbed = Simulation::new(vec![own("o1"), own("o2")]);
    grabbed.claim(1, own("l"), vec![own("o1"), own("o2")]).unwrap();
    grabbed.press("w".to_owned()).unwrap();
    grabbed.set_overlay(1, overlay(true)).unwrap();
    assert!(grabbed.held_keys.is_empty());
    grabbed.press("w".to_owned()).unwrap();
    let ends: [&dyn Fn(&mut Simulation); 6] = [
        &|world| world.set_overlay(1, overlay(false)).unwrap(),
        &|world| world.release(1, &own("l")).unwrap(),
        &|world| world.disconnect(1),
        &|world| world.unplug(&own("o1")).unwrap(),
        &|world| world.set_locked(true),
        &Simulation::exit,
    ];
    for end in ends {
        let mut world = grabbed.clone();
        end(&mut world);
        assert!(
            world.held_keys.is_empty()
                && crate::contract::overlays(&world.state)
                    .all(|(_, overlay)| !overlay.exclusive_input)
        );
    }
    grabbed.disconnect(2);
    grabbed.unplug(&own("o2")).unwrap();
    assert_eq!(grabbed.held_keys.len(), 1);
}
