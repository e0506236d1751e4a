//! A server that has its socket: the accept loop, and the ways to run it.

use std::fmt;
use std::future::poll_fn;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};
use tracing::Instrument;

use super::shared::{Counters, Shared};
use super::shell;
use crate::hosting::{self, Background, StartError};
use crate::transport::pump::now;
use crate::transport::{Acceptor, Listener};

const SWEEP_EVERY: Duration = Duration::from_secs(10);
/// How long a stopping server waits for its handlers and its last writes.
pub(super) const GRACE: Duration = Duration::from_secs(2);

/// A server whose socket and token file exist. Dropping it removes them.
///
/// It displays as `socket=… grants=… instance=…`, which holds no secret.
pub struct Listening {
    shared: Arc<Shared>,
    listener: Listener,
}

impl Listening {
    pub(super) fn new(shared: Arc<Shared>, listener: Listener) -> Self {
        let listening = Self { shared, listener };
        tracing::info!("{}: {listening}", listening.shared.routes.protocol().name());
        listening
    }

    /// The path of the socket.
    pub fn socket(&self) -> &Path {
        self.listener.socket()
    }

    /// The value in force of a `limit`, as [`Call::limit`](crate::Call::limit) gives it.
    pub fn limit(&self, name: &str) -> Option<u64> {
        self.shared.limit_values.get(name).copied()
    }

    /// Returns a function that reads the server's counters, for as long as it is kept.
    pub fn counters(&self) -> impl Fn() -> Counters + Clone + Send + Sync + use<> {
        let shared = Arc::clone(&self.shared);
        move || shared.counters()
    }

    /// Waits until a client has connected, and leaves it waiting to be served. With this, a program can put
    /// off work that only clients need.
    pub async fn until_client(&self) -> Result<(), StartError> {
        let waited = self.listener.until_client().await;
        waited.map_err(|error| StartError::new(format!("cannot listen: {error}")))
    }

    /// Serves on the current tokio runtime until `stop` completes.
    ///
    /// It then removes its files, sends `sys.shutdown`, cancels operations, and gives handlers two
    /// seconds to end.
    pub async fn serve(self, stop: impl Future) -> Result<(), StartError> {
        let acceptor = self.listener.start()?;
        serve(self.shared, acceptor, stop).await;
        Ok(())
    }

    /// Serves on a new thread, with a runtime of its own, until the result is dropped.
    pub fn spawn(self) -> Result<Background, StartError> {
        Background::spawn(self.listener, async move |acceptor, stop| {
            serve(self.shared, acceptor, stop).await
        })
    }
}

impl fmt::Display for Listening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let grants = match self.shared.policy {
            Some(_) => "policy".to_owned(),
            None => self.shared.routes.grant_names(self.shared.grants).join(","),
        };
        write!(
            f,
            "socket={} grants={grants} instance={}",
            self.socket().display(),
            self.shared.instance
        )
    }
}

impl fmt::Debug for Listening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Listening({self})")
    }
}

/// Ends the server's work even if `serve` is dropped before its time.
pub(super) struct Stopping(pub(super) Arc<Shared>);

impl Drop for Stopping {
    fn drop(&mut self) {
        self.0.shut_down();
        self.0.abandon_work();
    }
}

async fn serve(shared: Arc<Shared>, acceptor: Acceptor, stop: impl Future) {
    let _stopping = Stopping(Arc::clone(&shared));
    let mut connections = JoinSet::new();
    {
        let mut sweeps = interval(SWEEP_EVERY);
        sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut stop, mut accepting) =
            (pin!(stop), pin!(accept(&shared, acceptor, &mut connections)));
        poll_fn(|cx| {
            if stop.as_mut().poll(cx).is_ready() {
                return Poll::Ready(());
            }
            while sweeps.poll_tick(cx).is_ready() {
                shared.sweep(now());
            }
            accepting.as_mut().poll(cx)
        })
        .await;
    }
    shared.shut_down();
    let drained = async {
        while connections.join_next().await.is_some() {}
        drain(&shared).await;
    };
    if timeout(GRACE, drained).await.is_err() {
        tracing::warn!("stopping with work unfinished");
    }
}

pub(super) async fn drain(shared: &Shared) {
    while !shared.is_idle() {
        sleep(Duration::from_millis(5)).await;
    }
}

async fn accept(shared: &Arc<Shared>, acceptor: Acceptor, connections: &mut JoinSet<()>) {
    loop {
        let (stream, credentials) =
            hosting::accept(&acceptor, || shared.displace_a_stranger()).await;
        let served = shell::serve_stream(Arc::clone(shared), stream, Some(credentials));
        let logged = async {
            served.await.unwrap_or_else(|error| tracing::debug!(%error, "lost a connection"))
        };
        connections.spawn(logged.instrument(tracing::debug_span!("connection")));
        while connections.try_join_next().is_some() {}
        // Lets each newcomer's hello be read before a crowd behind it can displace it.
        tokio::task::yield_now().await;
    }
}
