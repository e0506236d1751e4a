//! A task for each connection, until the server stops.

use std::collections::HashMap;
use std::io;
use std::pin::pin;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::{Limits, accept, unless};
use crate::Credentials;
use crate::access::has_room;
use crate::transport::{Acceptor, Stream};

/// The sender of the receiver that `serve` is given is dropped when the server is told to stop.
pub(crate) async fn serve_connections<F: Future<Output = io::Result<()>> + Send + 'static>(
    acceptor: Acceptor,
    stop: impl Future,
    limits: &Limits,
    serve: impl Fn(Stream, Credentials, watch::Receiver<()>) -> F,
) {
    let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
    let (is_serving, serving) = watch::channel(());
    let (mut users, each, peers) =
        (HashMap::new(), limits.count("connections"), limits.count("peers").max(1));
    while let Some((stream, credentials)) = unless(stop.as_mut(), accept(&acceptor)).await {
        while let Some(ended) = connections.try_join_next_with_id() {
            users.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
        }
        let user = u64::from(credentials.uid);
        if !has_room(users.values().copied(), user, each, peers) {
            tracing::warn!("refused a connection over the limit");
            continue;
        }
        let served = serve(stream, credentials, serving.clone());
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
