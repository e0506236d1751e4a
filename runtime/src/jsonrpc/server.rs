//! Serving a protocol on a socket, or on any stream.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncWrite};

use super::connection::Intake;
use super::peer::declared_grants;
use super::profile::{LIMITS, Profile};
use super::{Peer, Peers, Service};
use crate::hosting::{self, Limits, serve_connections, unless};
use crate::registry::Kind;
use crate::transport::{Acceptor, Listener};
use crate::{Background, Endpoint, StartError, lock};

type Farewell = Box<dyn Fn(&Peer) + Send + Sync>;

/// A server that is not running yet. There is no token: the socket's file decides who may connect, and
/// other users are turned away.
pub struct Server<S> {
    service: Arc<S>,
    limits: Limits,
    peers: Peers,
    farewell: Option<Farewell>,
}

impl<S: Service> Server<S> {
    /// A server for one protocol.
    pub fn new(service: S) -> Self {
        let limits = Limits::new(LIMITS, service.registry());
        Self { service: Arc::new(service), limits, peers: Peers::new(), farewell: None }
    }

    /// Overrides a limit of the wire.
    #[must_use]
    pub fn limit(mut self, name: &str, value: u64) -> Self {
        self.limits.set(name, value);
        self
    }

    /// Keeps its connections in `peers`, so that events published there reach them.
    #[must_use]
    pub fn peers(self, peers: &Peers) -> Self {
        Self { peers: peers.clone(), ..self }
    }

    /// Runs `farewell` for each connection that has ended, after the last of its handlers. It is where what
    /// a connection owns is let go.
    #[must_use]
    pub fn on_disconnect(self, farewell: impl Fn(&Peer) + Send + Sync + 'static) -> Self {
        Self { farewell: Some(Box::new(farewell)), ..self }
    }

    /// Makes the socket, with mode 0600, and any missing folders, with 0700. It replaces a socket that a
    /// dead server left, and nothing else.
    pub fn listen(self, endpoint: &Endpoint) -> Result<Listening<S>, StartError> {
        let protocol = self.service.registry();
        // An endpoint has `read` unless it says otherwise, and a protocol on this wire need not declare that.
        let lacks_read = protocol.find(Kind::Grant, "read").is_none();
        let listen = || {
            let grants =
                self.check(endpoint.grant_names().filter(|&name| !(lacks_read && name == "read")))?;
            Listener::replace_if_dead(endpoint.socket(), protocol)
                .map(|listener| (grants, listener))
        };
        let (grants, listener) = listen().map_err(|error| StartError::new(error.to_string()))?;
        Ok(Listening { server: self, grants, listener })
    }

    /// Serves on this thread until SIGTERM or Ctrl-C, where the protocol's environment variable says. It
    /// says on stderr where it listens, or else how to turn it on.
    pub fn run_from_env(self) -> Result<(), StartError> {
        let protocol = self.service.registry();
        hosting::run_from_env(protocol, async |endpoint, stop| {
            let listening = self.listen(&endpoint)?;
            let (socket, grants) = (listening.socket().display(), listening.grants.join(","));
            eprintln!("{}: socket={socket} grants={grants}", protocol.name());
            listening.serve(stop).await
        })
    }

    /// Serves one connection over a stream that the program brings, such as a pipe.
    pub async fn serve_stream(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        grants: &[&str],
    ) -> io::Result<()> {
        self.converse(stream, self.check(grants.iter().copied())?, std::future::pending::<()>())
            .await
    }

    fn check<'a>(&self, grants: impl Iterator<Item = &'a str>) -> io::Result<Vec<&'static str>> {
        self.limits.check()?;
        declared_grants(self.service.registry(), grants)
            .map_err(|invalid| io::Error::new(io::ErrorKind::InvalidInput, invalid))
    }

    async fn converse(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        grants: Vec<&'static str>,
        stopping: impl Future,
    ) -> io::Result<()> {
        let peer = Peer::new(Profile::new(self.service.registry(), &self.limits), grants);
        let (reading, writing) = tokio::io::split(stream);
        let (link, seat) = (Arc::clone(&peer.0), Seat::take(&self.peers, &peer));
        let writer = tokio::spawn(async move { link.outbox.write_to(writing).await });
        let mut intake = Intake::new(Arc::clone(&self.service), peer.clone());
        let read = unless(unless(stopping, peer.0.outbox.dismissed()), intake.read(reading)).await;
        let _ = peer.0.has_left.set(());
        intake.settled().await;
        drop(seat);
        self.farewell.iter().for_each(|farewell| farewell(&peer));
        let written = writer.await?;
        read.unwrap_or(Ok(())).and(written)
    }

    async fn serve(self, acceptor: Acceptor, grants: Vec<&'static str>, stop: impl Future) {
        let server = Arc::new(self);
        serve_connections(acceptor, stop, &server.limits, |stream, mut serving| {
            let (server, grants) = (Arc::clone(&server), grants.clone());
            async move { server.converse(stream, grants, serving.changed()).await }
        })
        .await;
    }
}

/// A peer's place among the connected. Dropping it closes the connection, even if its task is aborted.
struct Seat<'a>(&'a Peers, &'a Peer);

impl<'a> Seat<'a> {
    fn take(peers: &'a Peers, peer: &'a Peer) -> Self {
        lock(&peers.0).insert(peer.id(), peer.clone());
        Self(peers, peer)
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let Self(peers, peer) = self;
        lock(&peers.0).remove(&peer.id());
        let _ = peer.0.has_left.set(());
        peer.close();
    }
}

impl<S: Service> fmt::Debug for Server<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protocol = self.service.registry().name();
        f.debug_struct("Server").field("protocol", &protocol).finish_non_exhaustive()
    }
}

/// A server whose socket exists. Dropping it removes that.
pub struct Listening<S> {
    server: Server<S>,
    grants: Vec<&'static str>,
    listener: Listener,
}

impl<S: Service> Listening<S> {
    /// The path of the socket.
    pub fn socket(&self) -> &Path {
        self.listener.socket()
    }

    /// Serves on the current tokio runtime until `stop` completes. It then removes its socket, and gives
    /// calls that it has admitted `shutdown_seconds` to be answered.
    pub async fn serve(self, stop: impl Future) -> Result<(), StartError> {
        self.server.serve(self.listener.start()?, self.grants, stop).await;
        Ok(())
    }

    /// Serves on a new thread, with a runtime of its own, until the result is dropped.
    pub fn spawn(self) -> Result<Background, StartError> {
        Background::spawn(self.listener, async move |acceptor, stop| {
            self.server.serve(acceptor, self.grants, stop).await
        })
    }
}

impl<S: Service> fmt::Debug for Listening<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listening").field("socket", &self.socket()).finish_non_exhaustive()
    }
}
