//! One run of the daemon: its tokens, its connections, and how a change is committed.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use seamwire::jsonrpc::revisions::{self, Revisioned};
use seamwire::jsonrpc::{Call, Peer, Server, Tokens};
use seamwire::session::Fault;
use seamwire::{Invalid, Json};
use seamwire_protocols::hyprune::*;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::world::{Change, Simulation};
use crate::contract::{Tracked, check_invariants, limit, overlays, own, seconds};
use crate::lock;

/// How long a supervisor's token lasts.
pub(crate) const TOKEN_LIFETIME: Duration = Duration::from_secs(60);
/// The original's clients can drop the connection if an event shares a read with the reply to hello.
const QUIET_AFTER_HELLO: Duration = Duration::from_millis(100);
/// Room in a frame for all that goes round the state, with an ID of 128 escaped characters.
const ENVELOPE_BYTES: usize = 2048;

pub(crate) struct Daemon {
    pub(super) session: Opaque,
    pub(super) started: Instant,
    pub(super) tokens: Tokens<Approval>,
    pub(super) published: Revisioned<Tracked>,
    pub(super) inner: Mutex<Inner>,
    /// Changes take it in turn. At most one of each connection's waits for it.
    turn: tokio::sync::Mutex<()>,
}

pub(super) struct Inner {
    pub(super) simulation: Simulation,
    /// The connections that have said hello and are not revoked.
    pub(super) members: BTreeMap<u64, Member>,
    pub(super) commit_delay: Duration,
}

pub(super) struct Member {
    pub(super) peer: Peer,
    pub(super) client: Id,
    pub(super) greeted: Instant,
    pub(super) subscription: Option<(Opaque, Arc<revisions::Subscription<Tracked>>)>,
}

/// What a token stands for.
pub(super) struct Approval {
    pub(super) client: Id,
    pub(super) grants: Vec<String>,
}

/// An ID that no other session has either, so that a stale one never names something new.
pub(super) fn fresh(kind: &str) -> Opaque {
    own(&format!("{kind}-{:012x}", fastrand::u64(..1 << 48)))
}

/// `false` is a byte longer than `true`, and a lock or an exit must never be refused for that.
fn room_to_let_go(state: &State) -> usize {
    let flags = overlays(state).flat_map(|(_, overlay)| [overlay.visible, overlay.exclusive_input]);
    flags.chain([state.runtime.active]).filter(|is_set| *is_set).count()
}

impl Daemon {
    pub(crate) fn new(outputs: Vec<Opaque>) -> Arc<Self> {
        let simulation = Simulation::new(outputs);
        Arc::new(Self {
            session: fresh("session"),
            started: Instant::now(),
            tokens: Tokens::new(),
            published: Revisioned::new(Tracked(simulation.state.clone())),
            inner: Mutex::new(Inner {
                simulation,
                members: BTreeMap::new(),
                commit_delay: Duration::ZERO,
            }),
            turn: tokio::sync::Mutex::new(()),
        })
    }

    pub(crate) fn server(self: &Arc<Self>) -> Server<HypruneService<Self>> {
        let daemon = Arc::clone(self);
        Server::new(HypruneService::from_arc(Arc::clone(self)))
            .on_disconnect(move |peer| daemon.forget(peer))
    }

    pub(crate) fn issue(
        &self,
        client: Id,
        grants: Vec<String>,
        lifetime: Duration,
    ) -> io::Result<String> {
        self.tokens.issue(Approval { client, grants }, lifetime)
    }

    pub(crate) fn latest(&self) -> Arc<revisions::Snapshot<Tracked>> {
        self.published.snapshot()
    }

    pub(super) fn on_the_wire(
        &self,
        snapshot: &revisions::Snapshot<Tracked>,
    ) -> Result<Snapshot, Invalid> {
        Ok(Snapshot {
            session_id: self.session.clone(),
            revision: Rev::new(snapshot.revision)?,
            state: snapshot.state.0.clone(),
        })
    }

    /// Makes a change now, whole or not at all, and gives the revision that holds it.
    pub(crate) fn change(
        &self,
        edit: impl FnOnce(&mut Simulation) -> Change,
    ) -> Result<u64, Box<Fault>> {
        self.change_within(&mut lock(&self.inner), edit)
    }

    fn change_within(
        &self,
        inner: &mut Inner,
        edit: impl FnOnce(&mut Simulation) -> Change,
    ) -> Result<u64, Box<Fault>> {
        let mut next = inner.simulation.clone();
        edit(&mut next)?;
        let revision = self.published.change(|Tracked(state)| {
            check_invariants(&next.state).map_err(|breach| Fault::of(Unsupported, breach))?;
            let encoded = Json::new(&next.state)
                .map_err(|invalid| Fault::of(Unsupported, invalid.to_string()))?;
            if encoded.as_str().len() + ENVELOPE_BYTES + room_to_let_go(&next.state)
                > limit("frame_bytes")
            {
                return Err(Fault::of(Exhausted, "the state would no longer fit in a frame"));
            }
            state.clone_from(&next.state);
            Ok(())
        })?;
        inner.simulation = next;
        Ok(revision)
    }

    /// Makes a client's change in its turn, unless its deadline or its connection has gone by then.
    pub(super) async fn commit(
        &self,
        call: &Call,
        edit: impl FnOnce(&mut Simulation, u64) -> Change,
    ) -> Result<Committed, Box<Fault>> {
        let (peer, deadline) =
            (call.peer(), Instant::from_std(call.arrived()) + seconds("commit_seconds"));
        let gone =
            || Fault::of(Unavailable, "the connection ended before the change was committed");
        let prepared = timeout_at(deadline, async {
            let turn = self.turn.lock().await;
            let delay = lock(&self.inner).commit_delay;
            if delay.is_zero() {
                return Ok(turn);
            }
            tokio::select! {
                () = sleep(delay) => Ok(turn),
                () = peer.disconnected() => Err(gone()),
            }
        });
        let prepared = prepared.await.ok().filter(|_| Instant::now() < deadline);
        let _turn = prepared
            .ok_or_else(|| Fault::of(Timeout, "the change was not committed in time"))??;
        let mut inner = lock(&self.inner);
        if !inner.members.contains_key(&peer.id()) {
            return Err(gone());
        }
        if inner.simulation.is_locked {
            return Err(Fault::of(Unavailable, "the session is locked"));
        }
        let revision = self.change_within(&mut inner, |simulation| edit(simulation, peer.id()))?;
        Ok(Committed {
            revision: Rev::new(revision)
                .map_err(|invalid| Fault::of(Exhausted, invalid.to_string()))?,
        })
    }

    fn forget(&self, peer: &Peer) {
        let mut inner = lock(&self.inner);
        inner.members.remove(&peer.id());
        let ended = self.change_within(&mut inner, |simulation| {
            simulation.disconnect(peer.id());
            Ok(())
        });
        debug_assert!(ended.is_ok(), "ending leases keeps every invariant");
    }

    /// The connections of one client or of all, once each may be sent an event.
    async fn audience(&self, client: Option<&str>) -> Vec<Peer> {
        let (peers, greetings): (Vec<_>, Vec<_>) = (lock(&self.inner).members.values())
            .filter(|member| client.is_none_or(|client| *member.client == client))
            .map(|member| (member.peer.clone(), member.greeted))
            .unzip();
        if let Some(last) = greetings.into_iter().max() {
            sleep_until(last + QUIET_AFTER_HELLO).await;
        }
        peers
    }

    pub(super) async fn notify(&self, notice: &RuntimeNoticeEvent) -> Result<(), Invalid> {
        self.audience(None).await.iter().try_for_each(|peer| peer.send(notice))
    }

    /// Gives how many connections it has revoked.
    pub(crate) async fn revoke(
        &self,
        client: Option<&str>,
        reason: Text,
    ) -> Result<usize, Invalid> {
        let (peers, event) = (self.audience(client).await, SessionRevokedEvent { reason });
        for peer in &peers {
            self.forget(peer);
            peer.send(&event)?;
            peer.close();
        }
        Ok(peers.len())
    }
}
