//! A task for each connection, until the server stops.

use std::future::poll_fn;
use std::io;
use std::pin::pin;
use std::task::Poll;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::{Limits, accept};
use crate::transport::{Acceptor, Stream};

/// The sender of the receiver that `serve` is given is dropped when the server is told to stop.
pub(crate) async fn serve_connections<F: Future<Output = io::Result<()>> + Send + 'static>(
    acceptor: Acceptor,
    stop: impl Future,
    limits: &Limits,
    serve: impl Fn(Stream, watch::Receiver<()>) -> F,
) {
    let (mut connections, mut stop) = (JoinSet::new(), pin!(stop));
    let (is_serving, serving) = watch::channel(());
    while let Some(stream) = unless(stop.as_mut(), accept(&acceptor)).await {
        while connections.try_join_next().is_some() {}
        if connections.len() >= limits.count("connections") {
            tracing::warn!("refused a connection over the limit");
            continue;
        }
        let served = serve(stream, serving.clone());
        connections.spawn(async move {
            served.await.unwrap_or_else(|error| tracing::debug!(%error, "a connection broke off"));
        });
    }
    drop((acceptor, is_serving));
    let drained = async { while connections.join_next().await.is_some() {} };
    if timeout(limits.seconds("shutdown_seconds"), drained).await.is_err() {
        tracing::warn!("stopping with connections unfinished");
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
