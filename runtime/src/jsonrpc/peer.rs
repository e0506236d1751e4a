//! What a handler can know of its callers, and tell them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use tokio::sync::SetOnce;
use tokio::time::Instant;

use super::asking::{Asking, Request};
use super::outbox::Outbox;
use super::profile::Profile;
use super::{CallError, envelope};
use crate::codec::Data;
use crate::invalid::did_you_mean;
use crate::registry::{Entry, Kind};
use crate::{Event, Identity, Invalid, Json, Notification, Registry, lock};

/// One connection. Clones stand for the same one, and may outlive it.
#[derive(Clone)]
pub struct Peer(pub(super) Arc<Link>);

pub(super) struct Link {
    id: u64,
    identity: Identity,
    pub(super) profile: Profile,
    pub(super) outbox: Outbox,
    pub(super) grants: Mutex<Vec<&'static str>>,
    /// The reply to the method of `opens_with` has been queued, or there is no such method.
    pub(super) is_open: AtomicBool,
    has_left: SetOnce<()>,
    pub(super) asking: Asking,
}

impl Link {
    /// No more can come from the peer.
    pub(super) fn leave(&self) {
        let _ = self.has_left.set(());
        self.asking.end();
    }
}

/// The schema's own spelling of each name.
pub(super) fn declared_grants(
    protocol: &'static Registry,
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<Vec<&'static str>, Invalid> {
    let known = protocol.entries().filter(|entry| entry.kind == Kind::Grant);
    let known: Vec<_> = known.map(|grant| grant.name).collect();
    let find = |name: &str| {
        let advice = || did_you_mean(name, known.iter().copied());
        let unknown = || Invalid::new(format!("`{name}` is no grant; {}", advice()));
        known.iter().copied().find(|known| *known == name).ok_or_else(unknown)
    };
    names.into_iter().map(|name| find(name.as_ref())).collect()
}

impl Peer {
    pub(super) fn new(profile: Profile, identity: Identity, grants: Vec<&'static str>) -> Self {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Link {
            id: LAST_ID.fetch_add(1, Ordering::Relaxed) + 1,
            identity,
            profile,
            outbox: Outbox::new(profile),
            grants: Mutex::new(grants),
            is_open: AtomicBool::new(profile.opens_with.is_none()),
            has_left: SetOnce::new(),
            asking: Asking::new(profile),
        }))
    }

    /// No other connection of this process has it.
    pub fn id(&self) -> u64 {
        self.0.id
    }

    /// Who it is.
    pub fn identity(&self) -> &Identity {
        &self.0.identity
    }

    /// Whether it has this grant.
    pub fn has_grant(&self, grant: &str) -> bool {
        lock(&self.0.grants).contains(&grant)
    }

    /// Whether it has all the grants that `entry` requires.
    pub fn may(&self, entry: &Entry) -> bool {
        let grants = lock(&self.0.grants);
        entry.grants.iter().all(|grant| grants.contains(grant))
    }

    /// Replaces the launcher's grants, as a hello that takes a token would. Calls that have not started are
    /// held against the new ones.
    pub fn set_grants(
        &self,
        grants: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<(), Invalid> {
        *lock(&self.0.grants) = declared_grants(self.0.profile.protocol, grants)?;
        Ok(())
    }

    /// Sends an event to this peer alone, if it has the event's grants. It never waits.
    pub fn send<E: Event>(&self, event: &E) -> Result<(), Invalid> {
        self.tell(Kind::Event, E::NAME, &Json::encode(E::codec(), event)?)
    }

    /// The same, for a `notification … from server`.
    pub fn notify<N: Notification>(&self, notification: &N) -> Result<(), Invalid> {
        self.tell(
            Kind::ServerNotification,
            N::NAME,
            &Json::encode(<N as Data>::codec(), notification)?,
        )
    }

    /// Calls a `method … from server`, and waits for the peer's reply, however long that takes.
    pub async fn request<R: Request>(
        &self,
        _: R,
        params: R::Params,
    ) -> Result<R::Result, CallError<R::Error>> {
        let Link { asking, outbox, .. } = &*self.0;
        let left = async {
            let cause = "the peer has left, or has sent over `frame_bytes` ahead of its reply";
            io::Error::new(io::ErrorKind::UnexpectedEof, cause)
        };
        asking.ask(outbox, (R::NAME, R::PARAMS.0(&params)), R::RESULT.1, left).await
    }

    pub(crate) fn tell(&self, kind: Kind, name: &str, params: &Json) -> Result<(), Invalid> {
        let Link { profile, outbox, is_open, .. } = &*self.0;
        let foreign = || Invalid::new(format!("`{name}` is not of `{}`", profile.protocol.name()));
        let entry = profile.protocol.find(kind, name).ok_or_else(foreign)?;
        if is_open.load(Ordering::Acquire) && self.may(entry) {
            outbox.send(&envelope::request(None, name, params, profile)?);
        }
        Ok(())
    }

    /// Closes the connection once what is queued has been written. Calls that have not started never do.
    pub fn close(&self) {
        self.0.outbox.close();
    }

    /// Whether more can come from the peer.
    pub fn is_connected(&self) -> bool {
        !self.0.has_left.initialized()
    }

    /// Waits until no more can. Calls that it has sent may still be running.
    pub async fn disconnected(&self) {
        self.0.has_left.wait().await;
    }
}

impl fmt::Debug for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Peer").field(&self.id()).finish()
    }
}

/// A server's connections. Make it first, and give it to the handler and to
/// [`Server::peers`](super::Server::peers).
#[derive(Clone, Debug, Default)]
pub struct Peers(pub(super) Arc<Mutex<BTreeMap<u64, Peer>>>);

impl Peers {
    /// One with no connections.
    pub fn new() -> Self {
        Self::default()
    }

    /// Those that are connected now, oldest first.
    pub fn all(&self) -> Vec<Peer> {
        lock(&self.0).values().cloned().collect()
    }

    /// Sends an event to each that has its grants, in the same order for all. It never waits.
    pub fn publish<E: Event>(&self, event: &E) -> Result<(), Invalid> {
        let params = Json::encode(E::codec(), event)?;
        lock(&self.0).values().try_for_each(|peer| peer.tell(Kind::Event, E::NAME, &params))
    }
}

type Sequel = Box<dyn FnOnce(&Peer) + Send>;

/// What a handler is given beside its parameters.
#[derive(Clone)]
pub struct Call {
    peer: Peer,
    arrived: Instant,
    /// `None` once they have run.
    sequels: Arc<Mutex<Option<Vec<Sequel>>>>,
}

impl Call {
    pub(super) fn new(peer: Peer, arrived: Instant) -> Self {
        Self { peer, arrived, sequels: Arc::new(Mutex::new(Some(Vec::new()))) }
    }

    /// The caller's connection.
    pub fn peer(&self) -> &Peer {
        &self.peer
    }

    /// When the request was read. It may have waited behind others since, so a deadline counts from here.
    pub fn arrived(&self) -> std::time::Instant {
        self.arrived.into_std()
    }

    /// Runs `sequel` once the reply is queued, so that what it sends comes after that. If the reply is too
    /// large to send, it never runs.
    pub fn after_reply(&self, sequel: impl FnOnce(&Peer) + Send + 'static) {
        if let Some(sequels) = &mut *lock(&self.sequels) {
            return sequels.push(Box::new(sequel));
        }
        sequel(&self.peer);
    }

    pub(super) fn replied(&self) {
        let sequels = lock(&self.sequels).take();
        sequels.into_iter().flatten().for_each(|sequel| sequel(&self.peer));
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("peer", &self.peer).finish_non_exhaustive()
    }
}
