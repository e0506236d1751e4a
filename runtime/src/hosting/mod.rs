//! Running a server for a program that has no tokio runtime of its own.

mod error;
#[cfg(any(feature = "jsonrpc", feature = "messages"))]
mod limits;
#[cfg(any(feature = "jsonrpc", feature = "messages"))]
mod listening;
mod ways;

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::thread;
use std::time::Duration;

use tokio::runtime::Runtime;
use tokio::sync::oneshot;

pub use self::error::StartError;
#[cfg(any(feature = "jsonrpc", feature = "messages"))]
pub(crate) use self::limits::Limits;
#[cfg(any(feature = "jsonrpc", feature = "messages"))]
pub use self::listening::Listening;
pub(crate) use self::ways::ways_to_run;
use crate::transport::{Acceptor, Listener, Stream, stop_signal};
use crate::{Credentials, Endpoint, Registry};

/// The pause after a failed accept, as when the process is out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);
/// The same while a connection is being closed to make room.
const CLOSE_PAUSE: Duration = Duration::from_millis(1);

/// A server on a thread of its own. Dropping this stops it cleanly, and waits until it has.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Background {
    running: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

impl Background {
    /// `serve` must end once its receiver does.
    pub(crate) fn spawn(
        listener: Listener,
        serve: impl AsyncFnOnce(Acceptor, oneshot::Receiver<()>) + Send + 'static,
    ) -> Result<Self, StartError> {
        let (stop, stopped) = oneshot::channel();
        let (started, starting) = std::sync::mpsc::channel();
        let start = || {
            runtime()
                .and_then(|runtime| Ok((runtime.block_on(async { listener.start() })?, runtime)))
        };
        let serve_here = move || match start() {
            Ok((acceptor, runtime)) => {
                drop(started);
                runtime.block_on(serve(acceptor, stopped));
                runtime.shutdown_background();
            }
            Err(error) => drop(started.send(error)),
        };
        let thread = thread::Builder::new().name("seamwire".to_owned()).spawn(serve_here);
        let thread = thread.map_err(|error| {
            StartError::new(format!("cannot start the server's thread: {error}"))
        })?;
        starting.recv().map_or(Ok(Self { running: Some((stop, thread)) }), Err)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            if thread.thread().id() != thread::current().id() {
                // A panic on that thread has been reported by the panic hook.
                let _ = thread.join();
            }
        }
    }
}

fn runtime() -> Result<Runtime, StartError> {
    let built = tokio::runtime::Builder::new_current_thread().enable_all().build();
    built.map_err(|error| StartError::new(format!("cannot start the server's runtime: {error}")))
}

pub(crate) type Stop = std::pin::Pin<Box<dyn Future<Output = ()>>>;

/// Where the protocol's variable says to listen. If it is off, this says how to turn it on.
pub(crate) fn endpoint_or_advice(protocol: &Registry) -> Result<Option<Endpoint>, StartError> {
    let endpoint = Endpoint::from_env(protocol)?;
    if endpoint.is_none() {
        let (name, variable) = (protocol.name(), protocol.option("variable").unwrap_or_default());
        let grants = if protocol.wire() == "messages" { "" } else { ":read" };
        eprintln!(
            "{name}: off; set {variable}=on or {variable}=unix:/private/folder/control.sock{grants}"
        );
    }
    Ok(endpoint)
}

/// Runs `serve` on this thread. It is given what completes at SIGTERM or Ctrl-C.
///
/// The signals are caught before the files exist, so that no signal can leave them behind.
pub(crate) fn run(
    serve: impl AsyncFnOnce(Stop) -> Result<(), StartError>,
) -> Result<(), StartError> {
    let runtime = runtime()?;
    let served = runtime.block_on(async {
        let stop = stop_signal()
            .map_err(|error| StartError::new(format!("cannot catch signals: {error}")))?;
        serve(Box::pin(stop)).await
    });
    runtime.shutdown_background();
    served
}

/// The next connection, however long the system refuses to give one. `make_room` may close another, and says
/// whether it has.
pub(crate) async fn accept(
    acceptor: &Acceptor,
    make_room: impl Fn() -> bool,
) -> (Stream, Credentials) {
    loop {
        match acceptor.accept().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(if make_room() { CLOSE_PAUSE } else { ACCEPT_PAUSE }).await;
            }
        }
    }
}

/// What `work` gives, or `None` if `stop` completes first.
pub(crate) async fn unless<T>(stop: impl Future, work: impl Future<Output = T>) -> Option<T> {
    let (mut stop, mut work) = (pin!(stop), pin!(work));
    poll_fn(|cx| match stop.as_mut().poll(cx) {
        Poll::Ready(_) => Poll::Ready(None),
        Poll::Pending => work.as_mut().poll(cx).map(Some),
    })
    .await
}
