//! The app's side of events and exports.

mod batch;

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use tokio::sync::watch;

pub use self::batch::Batch;
use crate::codec::named;
use crate::export::{Export, Handle};
use crate::hosting::StartError;
use crate::registry::Kind;
use crate::server::{Link, Platform, Routes};
use crate::session::{ExportInfo, ExportKind, OperationTerminalEvent, StateChangedEvent};
use crate::state::Grants;
use crate::state::exports::{self, Catalogue, Slot};
use crate::state::limits::Limits;
use crate::state::log::{self, Audience, Log, Logged};
use crate::state::snapshots::Snapshots;
use crate::state::stamp::Stamp;
use crate::state::streams::Streams;
use crate::{Event, Invalid, Json, lock};

/// Where an app publishes its events and keeps its exports.
///
/// Make one, register the exports, and give it to [`Server::hub`](crate::Server::hub). It is cheap to
/// clone, works from any thread, and never waits for a client. While no server runs it starts nothing,
/// and events go nowhere.
#[derive(Clone, Default)]
pub struct Hub(Arc<Inner>);

#[derive(Default)]
struct Inner {
    /// One lock, so that a snapshot of the exports and a place in the log are taken together.
    published: Mutex<Published>,
    serving: OnceLock<Serving>,
    /// Written under the lock, and read without it by every reply.
    cut: AtomicU64,
    /// The app sets the stamp itself, so it is more than `cut`.
    is_stamped: AtomicBool,
    export_changes: watch::Sender<()>,
}

#[derive(Default)]
pub(crate) struct Published {
    pub(crate) log: Log,
    pub(crate) streams: Streams<Link>,
    pub(crate) exports: Catalogue,
    pub(crate) snapshots: Snapshots,
    pub(crate) stamp: Stamp,
    /// The digest's entries for exports that the protocol serves itself.
    scoped: BTreeSet<String>,
}

struct Serving {
    events: HashMap<&'static str, Grants>,
    limits: Limits,
    platform: Arc<dyn Platform>,
}

impl Hub {
    /// A hub with no exports.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers an export, and returns the handle through which the app changes it.
    ///
    /// Every export that the schema declares must be registered, and every value set, before the
    /// server starts. From then on the catalogue is frozen.
    pub fn export<H: Handle>(&self, export: Export<H>) -> Result<H, StartError> {
        let name = export.description.name;
        let mut published = self.published();
        if self.0.serving.get().is_some() {
            return Err(StartError::new(format!(
                "the export `{name}` comes too late; register it before the server starts"
            )));
        }
        if published.exports.contains_key(name) {
            return Err(StartError::new(format!(
                "the export `{name}` is registered twice; clone its handle instead"
            )));
        }
        published.exports.insert(name, Slot::new(export.description, H::KIND));
        Ok(H::new(self.clone(), export))
    }

    /// Counts an export in `export_schema_digest` that the protocol's own handlers serve: a `field` that
    /// any number of things in `scope` may have. Call it before the server starts.
    pub fn declare_scoped(&self, scope: &str, field: &str, info: &ExportInfo) {
        self.published().scoped.insert(exports::digest_entry(scope, field, info));
    }

    /// Adds an event to the log, for every stream that may see it.
    ///
    /// It fails only by the app's own mistake: the event breaks its schema, is larger than
    /// `stream_record_bytes`, or belongs to a protocol that is not being served.
    pub fn publish<E: Event>(&self, event: &E) -> Result<(), Invalid> {
        if let Some(event) = self.checked(event, None)? {
            self.log_change(&mut self.published(), vec![event]);
        }
        Ok(())
    }

    /// The same, for the streams of one user alone.
    pub fn publish_for<E: Event>(&self, uid: u32, event: &E) -> Result<(), Invalid> {
        if let Some(event) = self.checked(event, None)? {
            self.log_change(
                &mut self.published(),
                vec![Logged { audience: Audience::User(uid), ..event }],
            );
        }
        Ok(())
    }

    /// Starts a set of changes that clients see at once.
    pub fn batch(&self) -> Batch<'_> {
        Batch::new(self)
    }

    /// `None` while no server runs.
    fn checked<E: Event>(
        &self,
        event: &E,
        name: Option<String>,
    ) -> Result<Option<Logged>, Invalid> {
        self.admit(E::NAME, |grants| logged(event, name, grants))
    }

    pub(crate) fn publish_json(&self, class: &'static str, payload: &Json) -> Result<(), Invalid> {
        let (name, payload, audience) = (None, payload.clone(), Audience::All);
        let event =
            self.admit(class, |grants| Ok(Logged { class, name, payload, grants, audience }))?;
        self.log_change(&mut self.published(), event.into_iter().collect());
        Ok(())
    }

    fn admit(
        &self,
        class: &str,
        encode: impl FnOnce(Grants) -> Result<Logged, Invalid>,
    ) -> Result<Option<Logged>, Invalid> {
        let Some(serving) = self.0.serving.get() else { return Ok(None) };
        let unserved =
            || Invalid::new(format!("`{class}` is not an event of the protocol being served"));
        let logged = encode(*serving.events.get(class).ok_or_else(unserved)?)?;
        let (charge, limit) =
            (log::charge(std::slice::from_ref(&logged)), serving.limits.stream_record_bytes);
        if charge > limit {
            return Err(Invalid::new(format!(
                "`{class}` takes {charge} bytes, and `stream_record_bytes` is {limit}"
            )));
        }
        Ok(Some(logged))
    }

    pub(crate) fn published(&self) -> MutexGuard<'_, Published> {
        lock(&self.0.published)
    }

    pub(crate) fn cut(&self) -> u64 {
        self.0.cut.load(Ordering::Relaxed)
    }

    /// It takes the lock only for a protocol that extends the stamp.
    pub(crate) fn stamp(&self) -> Stamp {
        match self.0.is_stamped.load(Ordering::Relaxed) {
            true => self.published().stamp.clone(),
            false => Stamp { cut: self.cut(), added: None },
        }
    }

    fn set_stamp(&self, published: &mut Published, stamp: Stamp) {
        self.0.cut.store(stamp.cut, Ordering::Relaxed);
        self.0.is_stamped.store(stamp.added.is_some(), Ordering::Relaxed);
        published.stamp = stamp;
    }

    /// What it takes to see the events of this class, if there is such a class.
    pub(crate) fn event_grants(&self, class: &str) -> Option<Grants> {
        self.0.serving.get()?.events.get(class).copied()
    }

    /// Lets `change` at an export. If it says that it changed something, that is a new version.
    pub(crate) fn change(
        &self,
        name: &'static str,
        change: impl FnOnce(&mut Slot) -> Result<bool, Invalid>,
    ) -> Result<(), Invalid> {
        let mut published = self.published();
        let Some(slot) = published.exports.get_mut(name) else { return Ok(()) };
        if change(slot)? {
            let event = new_version(slot);
            self.log_change(&mut published, event.into_iter().collect());
            self.tell_of_export_change();
        }
        Ok(())
    }

    /// Hears of each change of an export from now on.
    pub(crate) fn export_changes(&self) -> watch::Receiver<()> {
        self.0.export_changes.subscribe()
    }

    pub(crate) fn tell_of_export_change(&self) {
        let _ = self.0.export_changes.send(());
    }

    pub(crate) fn operation_ended(&self, event: &OperationTerminalEvent, audience: Audience) {
        if let Ok(logged) = logged(event, Some(event.operation_id.to_string()), Grants::default()) {
            self.log(&mut self.published(), vec![Logged { audience, ..logged }]);
        }
    }

    /// Logs events as a new cut, unless the app sets the stamp itself.
    fn log_change(&self, published: &mut Published, events: Vec<Logged>) {
        if self.0.serving.get().is_some() && !events.is_empty() && published.stamp.added.is_none() {
            self.set_stamp(published, Stamp { cut: published.stamp.cut + 1, added: None });
        }
        self.log(published, events);
    }

    fn log(&self, published: &mut Published, events: Vec<Logged>) {
        let Some(serving) = self.0.serving.get() else { return };
        let now = serving.platform.now();
        for events in log::into_records(events, serving.limits.stream_record_bytes) {
            let record = published.log.append(events, published.stamp.clone(), now);
            published.streams.handle_appended(&record);
        }
        published.expire(&serving.limits, now);
    }

    /// Freezes the catalogue for a server, and returns its digest.
    pub(crate) fn attach(
        &self,
        routes: &Routes,
        limits: &Limits,
        platform: &Arc<dyn Platform>,
    ) -> Result<String, StartError> {
        let mut published = self.published();
        for entry in routes.entries().filter(|entry| entry.kind == Kind::Export) {
            if !published.exports.get(entry.name).is_some_and(|slot| slot.description.declared) {
                let remedy = "pass its constant from `exports` to `Hub::export`, and that hub to `Server::hub`";
                return Err(StartError::new(format!(
                    "the export `{}` is not registered; {remedy}",
                    entry.name
                )));
            }
        }
        for (name, slot) in &mut published.exports {
            if slot.kind != ExportKind::Collection && slot.value.is_none() {
                return Err(StartError::new(format!(
                    "the export `{name}` has no value; set it before the server starts"
                )));
            }
            slot.grants = routes.grants(slot.description.requires.iter().copied())?;
        }
        let declared = routes.protocol().0.additions.stamp;
        if published.stamp.added.is_none() && !declared.is_empty() {
            let remedy = "set it with `Batch::commit_stamped`, and give that hub to `Server::hub`";
            return Err(StartError::new(format!("the protocol extends the stamp; {remedy}")));
        }
        if let Some((name, _)) =
            published.stamp.added().iter().find(|(name, _)| !declared.contains(&name.as_str()))
        {
            return Err(StartError::new(format!(
                "the stamp has a field `{name}`; add it to the schema with `extend session.Stamp`"
            )));
        }
        let events = routes.entries().filter(|entry| entry.kind == Kind::Event);
        let events =
            events.map(|entry| Ok((entry.name, routes.grants(entry.grants.iter().copied())?)));
        let serving = Serving {
            events: events.collect::<Result<_, StartError>>()?,
            limits: limits.clone(),
            platform: Arc::clone(platform),
        };
        self.0.serving.set(serving).map_err(|_| {
            StartError::new("this hub has had a server already; make a new one for each")
        })?;
        Ok(exports::digest(&published.exports, &published.scoped))
    }
}

impl Published {
    pub(crate) fn expire(&mut self, limits: &Limits, now: std::time::Instant) {
        while let Some(record) = self.log.poll_eviction(limits, now) {
            self.streams.handle_evicted(&record);
        }
        self.snapshots.expire(now);
    }
}

/// Counts a change of an export, and returns the event that tells of it.
fn new_version(slot: &mut Slot) -> Option<Logged> {
    slot.version += 1;
    let event = StateChangedEvent { previous_version: slot.version - 1, version: slot.version };
    logged(&event, Some(slot.description.name.to_owned()), slot.grants).ok()
}

fn logged<E: Event>(event: &E, name: Option<String>, grants: Grants) -> Result<Logged, Invalid> {
    Ok(Logged {
        class: E::NAME,
        name,
        payload: Json::encode(named(), event)?,
        grants,
        audience: Audience::All,
    })
}

impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").field("cut", &self.cut()).finish_non_exhaustive()
    }
}
