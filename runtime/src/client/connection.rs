//! The handle on a session.

use std::fmt;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, mpsc};

use super::calls::{Pending, Reply, Running};
use super::driver::Shared;
use super::machine::{CLOSE_WAIT, Machine, Style};
use crate::codec::AnyJson;
use crate::encoding::Body;
use crate::session::{Resume, Welcome};
use crate::{ConnectionError, Encoding, Invalid, Json, NoError, Notice, Registry, lock};

/// A generated client. Its own methods are the schema's and no others, so that none can clash.
pub trait TypedClient: Sized {
    /// The connection that it calls through.
    fn connection(&self) -> &Connection;

    #[doc(hidden)]
    fn registry() -> &'static Registry;

    #[doc(hidden)]
    fn over(connection: Connection) -> Self;
}

/// A session with a server, and whichever socket carries it at the moment.
///
/// It sends keepalives, and when the socket is lost it resumes the session and sends every unanswered
/// call again under the same ID, so that none runs twice. Once the session itself is gone, every call
/// fails: open a new connection.
///
/// Clones share the session. It is closed when the last of them, and the last call, is dropped.
#[derive(Clone)]
pub struct Connection(Arc<(Owner, Welcome, Spoken)>);

/// The session's encoding, and the protocol that the connection was opened for.
pub(super) type Spoken = (Encoding, Option<&'static Registry>);

/// Closes the session when it is dropped.
pub(super) struct Owner {
    pub(super) shared: Arc<Shared>,
    thread: Mutex<Option<mpsc::Receiver<()>>>,
}

impl Owner {
    pub(super) fn new(shared: Arc<Shared>, thread: Option<mpsc::Receiver<()>>) -> Self {
        Self { shared, thread: Mutex::new(thread) }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.shared.change(Machine::close);
        // A program that exits next would otherwise leave its session to take up a place for minutes.
        if let Some(done) = lock(&self.thread).take() {
            let _ = done.recv_timeout(CLOSE_WAIT);
        }
    }
}

impl Connection {
    pub(super) fn new(owner: Owner, welcome: Welcome, spoken: Spoken) -> Self {
        Self(Arc::new((owner, welcome, spoken)))
    }

    /// The built-ins go as JSON. So does a protocol that postcard's handshake has not vouched for.
    pub(super) fn encoding_for(&self, protocol: &'static Registry) -> Encoding {
        let is_this = |layer: &Registry| {
            std::ptr::eq(layer, protocol) || layer.contract_digest() == protocol.contract_digest()
        };
        match self.0.2 {
            _ if protocol.0.built_in => Encoding::Json,
            (Encoding::Postcard, opened)
                if !opened.is_some_and(|top| top.layers().any(is_this)) =>
            {
                Encoding::Json
            }
            (encoding, _) => encoding,
        }
    }

    pub(super) fn shared(&self) -> &Shared {
        &self.0.0.shared
    }

    /// A generated client on this connection: the protocol's, an extension's, or
    /// [`SessionClient`](crate::session::SessionClient) for the built-ins.
    pub fn client<C: TypedClient>(&self) -> C {
        C::over(self.clone())
    }

    /// The server's first answer to hello: the session's grants, the limits and the digests.
    pub fn welcome(&self) -> &Welcome {
        &self.0.1
    }

    /// What [`Connector::resume`](crate::Connector::resume) needs. It is a secret.
    pub fn credentials(&self) -> Option<Resume> {
        self.shared().look(|machine| machine.credentials().cloned())
    }

    /// Calls a method or an operation by name, and waits for its end.
    pub fn call_json(&self, method: &str, params: &Json) -> Reply<Json> {
        Reply::new(self.submit_json(method, params, Style::Operation), any_json)
    }

    /// Starts an operation by name, to take its items or to cancel it.
    pub fn start_json(&self, operation: &str, params: &Json) -> Running<Json, NoError, Json> {
        Running::new(
            Reply::new(self.submit_json(operation, params, Style::Stream), any_json),
            any_json,
        )
    }

    fn submit_json(&self, method: &str, params: &Json, style: Style) -> Pending {
        let checked = match (method.len(), crate::json::check_strictly(params.as_str())) {
            (1..=128, Ok(())) => Ok(Body::json(params.as_str())),
            (_, Ok(())) => Err(Invalid::new("a method's name has from 1 to 128 bytes")),
            (_, Err(error)) => Err(Invalid::from_serde(&error)),
        };
        Pending::submit(self, method.to_owned().into(), checked, style)
    }

    /// The next of the protocol's own notifications, or `None` once the session is over. The newest 256
    /// wait to be taken.
    pub async fn notice(&self) -> Option<Notice> {
        poll_fn(|cx| self.shared().look(|machine| machine.poll_notice(cx.waker()))).await
    }

    /// Waits until the session is over, and says why.
    pub async fn ended(&self) -> ConnectionError {
        poll_fn(|cx| self.shared().look(|machine| machine.poll_ended(cx.waker()))).await
    }

    /// Ends the session for every clone, and waits up to a second for the server to free its place.
    pub async fn close(&self) {
        self.shared().change(Machine::close);
        self.ended().await;
    }
}

fn any_json(body: &Body) -> Result<Json, Invalid> {
    body.decode(AnyJson)
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("session", &self.welcome().session_id)
            .finish_non_exhaustive()
    }
}
