//! The server's side.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;

use super::{Delta, Diff, Snapshot};
use crate::lock;

/// The state itself. Subscribers that are at one revision share one copy of it, and nothing is queued for
/// them, so a slow one costs at most a copy.
#[derive(Debug)]
pub struct Revisioned<S>(watch::Sender<Arc<Snapshot<S>>>);

impl<S: Diff> Revisioned<S> {
    /// At revision 0.
    pub fn new(state: S) -> Self {
        Self(watch::Sender::new(Arc::new(Snapshot { revision: 0, state })))
    }

    /// As it is now.
    pub fn snapshot(&self) -> Arc<Snapshot<S>> {
        Arc::clone(&self.0.borrow())
    }

    /// Commits all that `edit` does as one revision, or nothing if it fails, and gives the revision that
    /// then holds. An edit that changes nothing makes none. `edit` must not use this `Revisioned`.
    pub fn change<E>(&self, edit: impl FnOnce(&mut S) -> Result<(), E>) -> Result<u64, E> {
        let mut outcome = Ok(0);
        self.0.send_if_modified(|now| {
            let mut state = now.state.clone();
            let edited = edit(&mut state);
            let has_changed = edited.is_ok() && state != now.state;
            if has_changed {
                *now = Arc::new(Snapshot { revision: now.revision + 1, state });
            }
            outcome = edited.map(|()| now.revision);
            has_changed
        });
        outcome
    }

    /// Takes a snapshot, and from there on hands deltas to `deliver`, at least `gap` apart. What changes
    /// meanwhile is merged.
    ///
    /// Nothing is delivered until [`Subscription::resume`], so that the snapshot can go out first. It must
    /// be called on a tokio runtime, and `deliver` must not use or drop the subscription.
    pub fn subscribe(
        &self,
        gap: Duration,
        mut deliver: impl FnMut(Delta<S::Changes>) + Send + 'static,
    ) -> (Arc<Snapshot<S>>, Subscription<S>) {
        let (snapshot, mut changes) = (self.snapshot(), self.0.subscribe());
        let place = Mutex::new(Place { sent: Arc::clone(&snapshot), holds: 1 });
        let feed = Arc::new(Feed { place, source: changes.clone(), resumed: Notify::new() });
        let shared = Arc::clone(&feed);
        let task = tokio::spawn(async move {
            loop {
                match shared.offer(&mut deliver) {
                    Offer::Held => shared.resumed.notified().await,
                    Offer::Delivered => tokio::time::sleep(gap).await,
                    Offer::UpToDate if changes.changed().await.is_err() => break,
                    Offer::UpToDate => {}
                }
            }
        });
        (snapshot, Subscription { feed, task: task.abort_handle() })
    }
}

struct Feed<S> {
    place: Mutex<Place<S>>,
    source: watch::Receiver<Arc<Snapshot<S>>>,
    resumed: Notify,
}

struct Place<S> {
    /// What the subscriber has.
    sent: Arc<Snapshot<S>>,
    /// How many snapshots have been taken for it and have not gone out.
    holds: usize,
}

enum Offer {
    Held,
    Delivered,
    UpToDate,
}

impl<S: Diff> Feed<S> {
    /// It delivers under the lock, so that no delta from before a snapshot can go out after it.
    fn offer(&self, deliver: &mut impl FnMut(Delta<S::Changes>)) -> Offer {
        let mut place = lock(&self.place);
        let now = Arc::clone(&self.source.borrow());
        if place.holds > 0 {
            return Offer::Held;
        }
        if place.sent.revision == now.revision {
            return Offer::UpToDate;
        }
        let changes = now.state.changes_since(&place.sent.state);
        deliver(Delta { base: place.sent.revision, revision: now.revision, changes });
        place.sent = now;
        Offer::Delivered
    }
}

/// One subscriber's deltas. Once this has been dropped, none is delivered.
pub struct Subscription<S> {
    feed: Arc<Feed<S>>,
    task: AbortHandle,
}

impl<S> Subscription<S> {
    /// Takes a new snapshot, in place of any changes not yet delivered. Deltas go on from there after
    /// [`resume`](Self::resume).
    pub fn rebase(&self) -> Arc<Snapshot<S>> {
        let mut place = lock(&self.feed.place);
        (place.sent, place.holds) = (Arc::clone(&self.feed.source.borrow()), place.holds + 1);
        Arc::clone(&place.sent)
    }

    /// Says that a snapshot has gone out. Call it from [`Call::after_reply`](crate::jsonrpc::Call::after_reply).
    pub fn resume(&self) {
        let mut place = lock(&self.feed.place);
        place.holds = place.holds.saturating_sub(1);
        self.feed.resumed.notify_one();
    }
}

impl<S> Drop for Subscription<S> {
    fn drop(&mut self) {
        // An abort alone could let a task on another thread deliver once more.
        lock(&self.feed.place).holds = usize::MAX;
        self.task.abort();
    }
}

impl<S> fmt::Debug for Subscription<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
