//! What the UI thread and the server's thread both hold.

use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use seamwire::session::{Fault, OperationCancelled};
use seamwire::{Hub, Operation};
use tokio::sync::{Notify, watch};

use super::Outcome;
use super::cost::Costs;
use super::handlers::Snapshots;
use super::stage::{Stage, Submitted};
use crate::lock;

/// tokio's, so that a test can pause it.
pub(super) fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

pub(super) struct Shared {
    /// A frame is sealed under this lock, so whoever holds it sees the hub and the cut agree.
    stage: Mutex<Stage>,
    pub(super) hub: Hub,
    /// Makes the toolkit ask for the pace.
    pub(super) wake_host: Box<dyn Fn() + Send + Sync>,
    /// Says that a holder or a deadline may be new.
    pub(super) submitted: Notify,
    /// Says that a frame was drawn, or that control has changed hands.
    pub(super) news: watch::Sender<()>,
    pub(super) snapshots: Mutex<Snapshots>,
    pub(super) costs: Mutex<Costs>,
    /// One screenshot at a time, which bounds their memory.
    pub(super) easel: tokio::sync::Mutex<()>,
    pub(super) waits: AtomicUsize,
    pub(super) must_quit: AtomicBool,
}

impl Shared {
    pub(super) fn new(stage: Stage, hub: Hub, wake_host: Box<dyn Fn() + Send + Sync>) -> Self {
        Self {
            stage: Mutex::new(stage),
            hub,
            wake_host,
            submitted: Notify::new(),
            news: watch::Sender::new(()),
            snapshots: Mutex::default(),
            costs: Mutex::default(),
            easel: tokio::sync::Mutex::new(()),
            waits: AtomicUsize::new(0),
            must_quit: AtomicBool::new(false),
        }
    }

    /// The stage, rid of all that has lapsed.
    pub(super) fn stage(&self) -> MutexGuard<'_, Stage> {
        let mut stage = lock(&self.stage);
        stage.tidy(now());
        stage
    }

    /// Waits for work to end. Cancelling the operation ends it at once, even while time is parked.
    pub(super) async fn outcome<T>(
        &self,
        operation: &Operation,
        mut submitted: Submitted<T>,
    ) -> Outcome<T> {
        self.submitted.notify_one();
        (self.wake_host)();
        let outcome = match operation.unless_cancelled(&mut submitted).await {
            Ok(outcome) => outcome,
            Err(_) => {
                drop(self.stage());
                (self.wake_host)();
                submitted.await
            }
        };
        outcome.unwrap_or_else(|_| Err(Fault::of(OperationCancelled, "the app has stopped")))
    }
}
