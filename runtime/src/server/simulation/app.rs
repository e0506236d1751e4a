//! A small protocol whose handlers keep a record of all that they do.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use crate::codec::{self, Alias, Codec, List, U64Number};
use crate::registry::{Contents, Entry, Kind};
use crate::server::service::{Job, Request};
use crate::{Answer, Call, Event, Hub, Invalid, Operation, Registry, Service, lock};

pub(super) static REGISTRY: Registry = Registry::new(Contents {
    name: "app",
    version: "1",
    wire: "session",
    options: &[],
    contract_digest: "",
    schema_digest: "",
    source: "",
    openrpc: "",
    below: Some(&crate::session::REGISTRY),
    built_in: false,
    additions: crate::registry::Additions::NONE,
    entries: &[
        Entry::new(Kind::Method, "bump", ""),
        Entry::new(Kind::Operation, "climb", ""),
        Entry::new(Kind::Event, "tick", ""),
    ],
});

/// Numbers the effects, from 1.
struct Tick(u64);

impl Alias for Tick {
    type Inner = u64;

    fn target() -> impl Codec<Value = u64> {
        U64Number
    }

    fn wrap(inner: u64) -> Self {
        Self(inner)
    }

    fn peel(&self) -> &u64 {
        &self.0
    }
}

crate::__data!(Tick, wrapped);

impl Event for Tick {
    const NAME: &'static str = "tick";
}

#[derive(Default)]
pub(super) struct Record {
    /// How often the handler of each nonce was started.
    pub(super) runs: HashMap<u64, u32>,
    /// The nonce behind each effect, in order.
    pub(super) effects: Vec<u64>,
    /// For each session, the first generation that no answered resume or revoke has fenced.
    pub(super) fences: HashMap<String, u64>,
    pub(super) commits_after_fence: u32,
    pub(super) commits_refused: u32,
}

#[derive(Clone)]
pub(super) struct App {
    pub(super) record: Arc<Mutex<Record>>,
    pub(super) hub: Hub,
    /// Makes operations change state without asking the commit guard.
    pub(super) ignores_fence: bool,
}

/// Waits to be polled again. The simulation polls when it pleases, so nothing needs waking.
async fn pause() {
    let mut paused = false;
    poll_fn(|_| if std::mem::replace(&mut paused, true) { Poll::Ready(()) } else { Poll::Pending })
        .await;
}

impl App {
    fn start(&self, nonce: u64) {
        *lock(&self.record).runs.entry(nonce).or_default() += 1;
    }

    fn effect(&self, nonce: u64) {
        let mut record = lock(&self.record);
        record.effects.push(nonce);
        self.hub.publish(&Tick(record.effects.len() as u64)).unwrap();
    }

    async fn bump(self, _: Call, nonce: u64, pauses: u64) -> Answer<u64> {
        self.start(nonce);
        for _ in 0..pauses {
            pause().await;
        }
        self.effect(nonce);
        Ok(nonce)
    }

    async fn climb(self, operation: Operation, nonce: u64, steps: u64) -> Answer<u64> {
        self.start(nonce);
        let step = || {
            let mut record = lock(&self.record);
            let fence = record.fences.get(operation.session_id()).copied();
            record.commits_after_fence += u32::from(fence > Some(operation.caller.generation));
            drop(record);
            self.effect(nonce);
        };
        for _ in 0..steps {
            pause().await;
            if self.ignores_fence {
                step();
            } else {
                operation.commit(step).inspect_err(|_| lock(&self.record).commits_refused += 1)?;
            }
        }
        Ok(nonce)
    }
}

/// Both calls take `{"with": [nonce, count]}`, and return the nonce.
impl Service for App {
    fn registry(&self) -> &'static Registry {
        &REGISTRY
    }

    fn prepare(&self, request: Request<'_>) -> Result<Job, Invalid> {
        let (app, params) = (self.clone(), codec::Map(List(U64Number)));
        match request.index() {
            0 => request.method(params, U64Number, |call, given| {
                app.bump(call, given["with"][0], given["with"][1])
            }),
            _ => request.operation(params, U64Number, |call, given| {
                app.climb(call, given["with"][0], given["with"][1])
            }),
        }
    }
}
