//! Serving a protocol on a socket, or on any stream.

use std::sync::Arc;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncWrite};

use super::connection::Intake;
use super::peer::declared_grants;
use super::profile::{LIMITS, Profile};
use super::{Peer, Peers, Service};
use crate::access::Policy;
use crate::hosting::{self, Limits, Listening, unless};
use crate::registry::Kind;
use crate::transport::{self, Listener};
use crate::{Applicant, Credentials, Endpoint, Identity, Permit, Registry, StartError, lock};

type Farewell = Box<dyn Fn(&Peer) + Send + Sync>;

/// A server that is not running yet. There is no token: the socket's file decides who may connect, and
/// other users are turned away unless there is a [`policy`](Self::policy).
pub struct Server<S> {
    service: Arc<S>,
    limits: Limits,
    peers: Peers,
    farewell: Option<Farewell>,
    policy: Option<Policy>,
}

impl<S: Service> Server<S> {
    /// A server for one protocol.
    pub fn new(service: S) -> Self {
        let limits = Limits::new(LIMITS, service.registry());
        Self {
            service: Arc::new(service),
            limits,
            peers: Peers::new(),
            farewell: None,
            policy: None,
        }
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

    /// Asks `policy` about each connection to the socket, in place of the rule that only the server's own user gets
    /// in, with the launcher's grants. `None` closes it. It must not block.
    #[must_use]
    pub fn policy(
        self,
        policy: impl Fn(&Applicant<'_>) -> Option<Permit> + Send + Sync + 'static,
    ) -> Self {
        Self { policy: Some(Policy(Box::new(policy))), ..self }
    }

    /// Makes the socket, with mode 0600, and any missing folders, with 0700. It replaces a socket that a
    /// dead server left, and nothing else.
    pub fn listen(self, endpoint: &Endpoint) -> Result<Listening, StartError> {
        let (protocol, has_policy) = (self.protocol(), self.policy.is_some());
        // An endpoint has `read` unless it says otherwise, and a protocol on this wire need not declare that.
        let lacks_read = protocol.find(Kind::Grant, "read").is_none();
        let grants =
            self.check(endpoint.grant_names().filter(|&name| !(lacks_read && name == "read")))?;
        let server = Arc::new(self);
        Ok(Listening {
            listener: Listener::open(endpoint, None, protocol, has_policy)?,
            terms: format!(
                "grants={}",
                if has_policy { "policy".to_owned() } else { grants.join(",") }
            ),
            limits: server.limits.clone(),
            converse: Box::new(move |stream, credentials, mut serving| {
                let (server, grants) = (Arc::clone(&server), grants.clone());
                Box::pin(async move {
                    server
                        .converse(stream, server.admit(credentials, grants)?, serving.changed())
                        .await
                })
            }),
        })
    }

    hosting::ways_to_run!();

    fn protocol(&self) -> &'static Registry {
        self.service.registry()
    }

    /// Serves one connection on standard input and output, until that ends or a signal comes. Nothing else may
    /// write to stdout.
    pub fn run_on_stdio(self, grants: &[&str]) -> Result<(), StartError> {
        hosting::run(async |stop| {
            let served = unless(stop, self.serve_stream(transport::stdio(), grants)).await;
            served
                .unwrap_or(Ok(()))
                .map_err(|error| StartError::new(format!("stdio failed: {error}")))
        })
    }

    /// Serves one connection over a stream that the program brings, such as a pipe.
    pub async fn serve_stream(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        grants: &[&str],
    ) -> io::Result<()> {
        let admitted = (Identity::default(), self.check(grants.iter().copied())?);
        self.converse(stream, admitted, std::future::pending::<()>()).await
    }

    fn admit(
        &self,
        credentials: Credentials,
        launcher_grants: Vec<&'static str>,
    ) -> io::Result<(Identity, Vec<&'static str>)> {
        let credentials = Some(credentials);
        let Some(policy) = &self.policy else {
            return Ok((Identity { credentials, name: None }, launcher_grants));
        };
        let permit =
            policy.decide(&Applicant { credentials, has_launcher_token: false, token: "" });
        let permit = permit.ok_or(io::ErrorKind::PermissionDenied)?;
        let grants = self.check(permit.grants.iter().map(String::as_str));
        let grants = grants.inspect_err(
            |error| tracing::error!(%error, "the policy gave a grant that the schema lacks"),
        )?;
        Ok((permit.identity(credentials), grants))
    }

    fn check<'a>(&self, grants: impl Iterator<Item = &'a str>) -> io::Result<Vec<&'static str>> {
        self.limits.check()?;
        Ok(declared_grants(self.protocol(), grants)?)
    }

    async fn converse(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        (identity, grants): (Identity, Vec<&'static str>),
        stopping: impl Future,
    ) -> io::Result<()> {
        let peer = Peer::new(Profile::new(self.service.registry(), &self.limits), identity, grants);
        let (reading, writing) = tokio::io::split(stream);
        let (link, seat) = (Arc::clone(&peer.0), Seat::take(&self.peers, &peer));
        let writer = tokio::spawn(async move { link.outbox.write_to(writing).await });
        let mut intake = Intake::new(Arc::clone(&self.service), peer.clone());
        let read = unless(unless(stopping, peer.0.outbox.dismissed()), intake.read(reading)).await;
        peer.0.leave();
        intake.settled().await;
        drop(seat);
        self.farewell.iter().for_each(|farewell| farewell(&peer));
        let written = writer.await?;
        read.unwrap_or(Ok(())).and(written)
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
        peer.0.leave();
        peer.close();
    }
}

impl<S: Service> fmt::Debug for Server<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protocol = self.service.registry().name();
        f.debug_struct("Server").field("protocol", &protocol).finish_non_exhaustive()
    }
}
