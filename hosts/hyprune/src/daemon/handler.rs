//! The twelve methods.

use std::sync::Arc;
use std::time::Duration;

use seamwire::jsonrpc::revisions::{self, Delta};
use seamwire::jsonrpc::{Call, Peer};
use seamwire::registry::Kind;
use seamwire::session::Fault;
use seamwire::{Answer, SchemaError};
use seamwire_protocols::hyprune::*;
use tokio::time::Instant;

use super::session::{Daemon, Inner, Member, fresh};
use crate::contract::{Tracked, declared, limit, own};
use crate::lock;

type Feed = Arc<revisions::Subscription<Tracked>>;

fn feed(inner: &Inner, peer: &Peer, asked: &Subscription) -> Result<Feed, Box<Fault>> {
    let held = inner.members.get(&peer.id()).and_then(|member| member.subscription.as_ref());
    let held =
        held.filter(|(id, _)| *id == asked.subscription_id).map(|(_, feed)| Arc::clone(feed));
    held.ok_or_else(|| Fault::of(NotFound, "this connection has no such subscription"))
}

impl HypruneHandler for Daemon {
    async fn session_hello(
        &self,
        call: Call,
        params: SessionHelloParams,
    ) -> Answer<SessionHelloResult, SessionHelloError> {
        let SessionHelloParams { protocols, client, mut capabilities, token } = params;
        if !protocols.iter().any(|protocol| **protocol == REGISTRY.version()) {
            return Err(
                Incompatible.with_detail(format!("this daemon speaks only {}", REGISTRY.version()))
            );
        }
        let redeem = |token: String| {
            let approval = self.tokens.redeem(&token, |approval| approval.client == client.id);
            approval.ok_or_else(|| {
                Fault::of(Unauthorized, "the token is unknown, spent, expired or another client's")
            })
        };
        let approved =
            token.map(redeem).transpose()?.map(|approval| approval.grants).unwrap_or_default();
        capabilities.retain(|grant| approved.contains(&grant.to_string()));
        let peer = call.peer().clone();
        peer.set_grants(capabilities.iter().map(ToString::to_string))?;
        let offered = |kind| {
            declared(kind).filter(|entry| peer.may(entry)).map(|entry| own(entry.name)).collect()
        };
        let (methods, events) = (offered(Kind::Method), offered(Kind::Event));
        let member =
            Member { peer, client: client.id, greeted: Instant::now(), subscription: None };
        lock(&self.inner).members.insert(call.peer().id(), member);
        Ok(SessionHelloResult { session_id: self.session.clone(), capabilities, methods, events })
    }

    async fn session_ping(&self, _: Call) -> Answer<SessionPingResult> {
        Ok(SessionPingResult { monotonic_ms: Rev::new(self.started.elapsed().as_millis() as u64)? })
    }

    async fn state_subscribe(
        &self,
        call: Call,
        _: StateSubscribeParams,
    ) -> Answer<StateSubscribeResult, StateSubscribeError> {
        let mut inner = lock(&self.inner);
        let member =
            inner.members.get_mut(&call.peer().id()).filter(|member| member.subscription.is_none());
        let member =
            member.ok_or_else(|| Fault::of(Conflict, "this connection is subscribed already"))?;
        let (id, peer) = (fresh("subscription"), call.peer().clone());
        let ids = (id.clone(), self.session.clone());
        let deliver = move |Delta { base, revision, changes }| {
            let (subscription_id, session_id) = ids.clone();
            let send = || {
                peer.send(&StateDeltaEvent {
                    subscription_id,
                    session_id,
                    base_revision: Rev::new(base)?,
                    revision: Rev::new(revision)?,
                    changes,
                })
            };
            // A subscriber that went on without it would be wrong for good.
            if send().is_err() {
                peer.close();
            }
        };
        let gap = Duration::from_millis(1000_u64.div_ceil(limit("deltas_per_second") as u64));
        let (snapshot, feed) = self.published.subscribe(gap, deliver);
        let feed = Arc::new(feed);
        member.subscription = Some((id.clone(), Arc::clone(&feed)));
        call.after_reply(move |_| feed.resume());
        Ok(StateSubscribeResult { subscription_id: id, snapshot: self.on_the_wire(&snapshot)? })
    }

    async fn state_snapshot(
        &self,
        call: Call,
        params: Subscription,
    ) -> Answer<StateSnapshotResult, StateSnapshotError> {
        let feed = feed(&lock(&self.inner), call.peer(), &params)?;
        let snapshot = feed.rebase();
        call.after_reply(move |_| feed.resume());
        Ok(StateSnapshotResult { snapshot: self.on_the_wire(&snapshot)? })
    }

    async fn state_unsubscribe(
        &self,
        call: Call,
        params: Subscription,
    ) -> Answer<StateUnsubscribeResult, StateUnsubscribeError> {
        let mut inner = lock(&self.inner);
        feed(&inner, call.peer(), &params)?;
        inner.members.entry(call.peer().id()).and_modify(|member| member.subscription = None);
        Ok(StateUnsubscribeResult)
    }

    async fn world_load(
        &self,
        call: Call,
        params: WorldLoadParams,
    ) -> Answer<Committed, WorldLoadError> {
        Ok(self.commit(&call, |world, _| world.load(params)).await?)
    }

    async fn surface_focus(
        &self,
        call: Call,
        params: SurfaceFocusParams,
    ) -> Answer<Committed, SurfaceFocusError> {
        Ok(self.commit(&call, |world, _| world.focus(params)).await?)
    }

    async fn movement_set(
        &self,
        call: Call,
        params: MovementSetParams,
    ) -> Answer<Committed, MovementSetError> {
        Ok(self.commit(&call, |world, _| world.set_mode(params.mode_id)).await?)
    }

    async fn shell_claim(
        &self,
        call: Call,
        params: ShellClaimParams,
    ) -> Answer<ShellClaimResult, ShellClaimError> {
        let lease_id = fresh("lease");
        let committed = self
            .commit(&call, |world, owner| world.claim(owner, lease_id.clone(), params.outputs))
            .await?;
        Ok(ShellClaimResult { lease_id, revision: committed.revision })
    }

    async fn shell_release(
        &self,
        call: Call,
        params: Held,
    ) -> Answer<Committed, ShellReleaseError> {
        Ok(self.commit(&call, |world, owner| world.release(owner, &params.lease_id)).await?)
    }

    async fn shell_overlay(
        &self,
        call: Call,
        params: ShellOverlayParams,
    ) -> Answer<Committed, ShellOverlayError> {
        Ok(self.commit(&call, |world, owner| world.set_overlay(owner, params)).await?)
    }

    async fn runtime_exit(&self, call: Call) -> Answer<Committed, RuntimeExitError> {
        let exit = |world: &mut super::Simulation, _| {
            world.exit();
            Ok(())
        };
        Ok(self.commit(&call, exit).await?)
    }
}
