//! A server that has its socket, on a wire whose connections share no sessions: a task for each.

use std::collections::HashMap;
use std::path::Path;
use std::pin::{Pin, pin};
use std::{fmt, io};

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::{Background, Limits, StartError, accept, unless};
use crate::Credentials;
use crate::access::has_room;
use crate::transport::{Acceptor, Listener, Stream};

/// The receiver's sender is dropped when the server is told to stop.
type Converse = dyn Fn(Stream, Credentials, watch::Receiver<()>) -> Conversing + Send + Sync;
type Conversing = Pin<Box<dyn Future<Output = io::Result<()>> + Send>>;

/// A server whose socket exists. Dropping it removes that.
///
/// It displays as `socket=…` and what else a client needs to know.
pub struct Listening {
    pub(crate) listener: Listener,
    pub(crate) terms: String,
    pub(crate) limits: Limits,
    pub(crate) converse: Box<Converse>,
}

impl Listening {
    /// The path of the socket.
    pub fn socket(&self) -> &Path {
        self.listener.socket()
    }

    /// Serves on the current tokio runtime until `stop` completes. It then removes its socket, and gives
    /// what it has admitted `shutdown_seconds` to end.
    pub async fn serve(self, stop: impl Future) -> Result<(), StartError> {
        serve(self.listener.start()?, stop, &self.limits, &*self.converse).await;
        Ok(())
    }

    /// Serves on a new thread, with a runtime of its own, until the result is dropped.
    pub fn spawn(self) -> Result<Background, StartError> {
        Background::spawn(self.listener, async move |acceptor, stop| {
            serve(acceptor, stop, &self.limits, &*self.converse).await
        })
    }
}

impl fmt::Display for Listening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "socket={} {}", self.socket().display(), self.terms)
    }
}

impl fmt::Debug for Listening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Listening({self})")
    }
}

async fn serve(acceptor: Acceptor, stop: impl Future, limits: &Limits, converse: &Converse) {
    let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
    let (is_serving, serving) = watch::channel(());
    let (mut users, each, peers) =
        (HashMap::new(), limits.count("connections"), limits.count("peers").max(1));
    while let Some((stream, credentials)) = unless(stop.as_mut(), accept(&acceptor, || false)).await
    {
        while let Some(ended) = connections.try_join_next_with_id() {
            users.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
        let user = u64::from(credentials.uid);
        if !has_room(users.values().copied(), user, each, peers) {
            tracing::warn!("refused a connection over the limit");
            continue;
        }
        let served = converse(stream, credentials, serving.clone());
        let task = connections.spawn(async move {
            served.await.unwrap_or_else(|error| tracing::debug!(%error, "a connection broke off"));
        });
        users.insert(task.id(), user);
    }
    drop((acceptor, is_serving));
    let drained = async { while connections.join_next().await.is_some() {} };
    if timeout(limits.seconds("shutdown_seconds"), drained).await.is_err() {
        tracing::warn!("stopping with connections unfinished");
    }
}
