//! Serving conversations: one to a connection.

use std::fmt;
use std::future::poll_fn;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Connection, LIMITS, Message, Peer, Sender};
use crate::hosting::{self, Limits, serve_connections};
use crate::transport::{Acceptor, Listener};
use crate::{Background, StartError};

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
    pub fn listen(self, socket: impl AsRef<Path>) -> io::Result<Listening<S>> {
        self.limits.check()?;
        let listener =
            Listener::take_over(socket.as_ref(), None, Default::default(), S::Request::registry())?;
        Ok(Listening { server: self, listener })
    }

    /// Serves on this thread until SIGTERM or Ctrl-C, where the protocol's environment variable says. It
    /// says on stderr where it listens, or else how to turn it on.
    pub fn run_from_env(self) -> Result<(), StartError> {
        hosting::run_from_env(S::Request::registry(), async |endpoint, stop| {
            self.announce_and_serve(endpoint.socket(), stop).await
        })
    }

    /// The same at `socket`, whatever the variable says.
    pub fn run(self, socket: impl AsRef<Path>) -> Result<(), StartError> {
        hosting::run(async |stop| self.announce_and_serve(socket.as_ref(), stop).await)
    }

    async fn announce_and_serve(self, socket: &Path, stop: impl Future) -> Result<(), StartError> {
        let protocol = S::Request::registry();
        let listening = self.listen(socket).map_err(|error| StartError::new(error.to_string()))?;
        eprintln!(
            "{}: socket={} number={}",
            protocol.name(),
            listening.socket().display(),
            protocol.version()
        );
        listening.serve(stop).await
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

    async fn serve(self, acceptor: Acceptor, stop: impl Future) {
        let server = Arc::new(self);
        serve_connections(acceptor, stop, &server.limits, |stream, _, serving| {
            let server = Arc::clone(&server);
            async move { server.converse(stream, serving).await }
        })
        .await;
    }
}

impl<S: Service> fmt::Debug for Server<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("protocol", &S::Request::registry().name())
            .finish_non_exhaustive()
    }
}

/// A server whose socket exists. Dropping it removes that.
pub struct Listening<S> {
    server: Server<S>,
    listener: Listener,
}

impl<S: Service> Listening<S> {
    /// The path of the socket.
    pub fn socket(&self) -> &Path {
        self.listener.socket()
    }

    /// Serves on the current tokio runtime until `stop` completes. It then removes its socket, and gives
    /// conversations `shutdown_seconds` to end.
    pub async fn serve(self, stop: impl Future) -> Result<(), StartError> {
        self.server.serve(self.listener.start()?, stop).await;
        Ok(())
    }

    /// Serves on a new thread, with a runtime of its own, until the result is dropped.
    pub fn spawn(self) -> Result<Background, StartError> {
        Background::spawn(self.listener, async move |acceptor, stop| {
            self.server.serve(acceptor, stop).await
        })
    }
}

impl<S: Service> fmt::Debug for Listening<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listening").field("socket", &self.socket()).finish_non_exhaustive()
    }
}
