//! Serving conversations: one to a connection.

use std::fmt;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::pin::pin;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Connection, LIMITS, Message, Peer, Sender};
use crate::hosting::{self, Limits, Listening};
use crate::transport::Listener;
use crate::{Endpoint, Registry, StartError};

/// A protocol's handlers, ready to be served. Generated code implements it.
pub trait Service: Send + Sync + 'static {
    /// What clients send.
    type Request: Message;
    /// What the server sends.
    type Reply: Message;

    #[doc(hidden)]
    fn converse(
        &self,
        peer: Peer,
        request: Self::Request,
        sender: Sender<Self::Reply>,
    ) -> impl Future<Output = io::Result<Done>> + Send;
}

/// Shows that a conversation has had its last reply. Only sending that gives one.
#[derive(Debug)]
pub struct Done(());

/// What generated code gives for a last reply.
pub fn done() -> Done {
    Done(())
}

/// What generated code does with a message that opens no conversation.
pub fn no_conversation() -> io::Result<Done> {
    Err(io::Error::new(ErrorKind::InvalidData, "the first message opens no conversation"))
}

/// A server that is not running yet. There is no token: the socket's file decides who may connect, and
/// other users are turned away.
///
/// | Limit | Default | Bounds |
/// |---|---|---|
/// | `frame_bytes` | 16 MiB | A message, either way |
/// | `connections` | 64 | Conversations at once. A further client is closed on |
/// | `request_seconds` | 30 | The time to send the number and the first message |
/// | `shutdown_seconds` | 2 | The time that conversations have to end, once the server stops |
pub struct Server<S> {
    service: S,
    limits: Limits,
}

impl<S: Service> Server<S> {
    /// A server for one protocol.
    pub fn new(service: S) -> Self {
        Self { service, limits: Limits::new(LIMITS, S::Request::registry()) }
    }

    /// Overrides a limit of the wire.
    #[must_use]
    pub fn limit(mut self, name: &str, value: u64) -> Self {
        self.limits.set(name, value);
        self
    }

    /// Makes the socket, with mode 0600, and any missing folders, with 0700.
    ///
    /// It replaces a socket that a dead server left, and nothing else. If a live server is there, the
    /// error's kind is `AddrInUse`. Of several that start at once, exactly one succeeds.
    pub fn listen(self, endpoint: &Endpoint) -> Result<Listening, StartError> {
        self.limits.check()?;
        let (protocol, server) = (self.protocol(), Arc::new(self));
        Ok(Listening {
            listener: Listener::open(endpoint, None, protocol, false)?,
            terms: format!("number={}", protocol.version()),
            limits: server.limits.clone(),
            converse: Box::new(move |stream, _, serving| {
                let server = Arc::clone(&server);
                Box::pin(async move { server.converse(stream, serving).await })
            }),
        })
    }

    hosting::ways_to_run!();

    fn protocol(&self) -> &'static Registry {
        S::Request::registry()
    }

    /// Holds one conversation over a stream that the program brings, such as TCP or a pipe.
    pub async fn serve_stream(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static,
    ) -> io::Result<()> {
        self.limits.check()?;
        let (_serving, serving) = watch::channel(());
        self.converse(stream, serving).await
    }

    async fn converse(
        &self,
        stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static,
        serving: watch::Receiver<()>,
    ) -> io::Result<()> {
        let opening = async {
            let mut connection =
                Connection::open_within(stream, self.limits.count("frame_bytes")).await?;
            connection.receive().await.map(|request| (connection, request))
        };
        let late = |_| {
            io::Error::new(
                ErrorKind::TimedOut,
                "the client sent no request within `request_seconds`",
            )
        };
        let (connection, request) =
            timeout(self.limits.seconds("request_seconds"), opening).await.map_err(late)??;
        let Some(request) = request else { return Ok(()) };

        let ((sender, mut receiver), (is_open, open)) = (connection.split(), watch::channel(()));
        // Further messages mean nothing. Reading them is how the close is seen.
        let mut watching = pin!(async move {
            while let Ok(Some(_)) = receiver.receive().await {}
            drop(is_open);
            std::future::pending::<()>().await;
        });
        let mut handling = pin!(self.service.converse(Peer { open, serving }, request, sender));
        let both = poll_fn(|cx| {
            let handled = handling.as_mut().poll(cx);
            let _ = watching.as_mut().poll(cx);
            handled
        });
        both.await.map(drop)
    }
}

impl<S: Service> fmt::Debug for Server<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("protocol", &S::Request::registry().name())
            .finish_non_exhaustive()
    }
}
