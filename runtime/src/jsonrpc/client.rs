//! Calling a server. A client never reconnects, and never sends a call twice.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{SetOnce, broadcast, oneshot};

use super::CallError;
use super::answering::Answering;
use super::asking::{Asking, Request};
use super::envelope::{self, Told};
use super::framing::{FrameReader, Framing};
use super::outbox::Outbox;
use super::profile::{LIMITS, Profile};
use crate::hosting::{Limits, unless};
use crate::{Answer, Invalid, Json, Notice, Registry, SchemaError, lock, transport};

/// How many events each [`Events`] may fall behind by.
const EVENTS: usize = 256;

/// A generated client.
pub trait TypedClient {
    /// What it calls over. Its events come from there.
    fn connection(&self) -> &Connection;

    /// What its protocol declares.
    fn registry() -> &'static Registry;

    #[doc(hidden)]
    fn over(connection: Connection) -> Self;
}

/// Connects to the server at `socket`.
pub async fn connect<C: TypedClient>(socket: impl AsRef<Path>) -> io::Result<C> {
    Ok(open(reach(socket.as_ref()).await?))
}

pub(super) async fn reach(socket: &Path) -> io::Result<transport::Stream> {
    let failed = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot connect to {}: {error}", socket.display()))
    };
    transport::connect(socket).await.map_err(failed)
}

/// A client over any stream. It must be called on a tokio runtime, which then reads and writes for it.
pub fn open<C: TypedClient>(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> C {
    C::over(start(stream, Profile::new(C::registry(), &Limits::new(LIMITS, C::registry()))))
}

fn start(stream: impl AsyncRead + AsyncWrite + Send + 'static, profile: Profile) -> Connection {
    let shared = Arc::new(Shared {
        profile,
        outbox: Outbox::new(profile),
        asking: Asking::new(profile),
        answering: Answering::new(profile),
        events: Mutex::new(Some(broadcast::Sender::new(EVENTS))),
        end: SetOnce::new(),
    });
    let (reading, writing) = tokio::io::split(stream);
    let (reader, writer, (is_held, held)) =
        (Arc::clone(&shared), Arc::clone(&shared), oneshot::channel());
    tokio::spawn(async move {
        // Replies that came before a write failed can still be read, and the reader then sees the close.
        match writer.outbox.write_to(writing).await {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => writer.finish(error),
            _ => {}
        }
    });
    tokio::spawn(async move {
        let read = unless(held, unless(reader.end.wait(), reader.read(reading))).await.flatten();
        let closed = || io::Error::new(ErrorKind::UnexpectedEof, "the connection was closed");
        reader.finish(read.and_then(Result::err).unwrap_or_else(closed));
    });
    Connection { shared, _is_held: Arc::new(is_held) }
}

/// A client's connection. It is closed when its last clone is dropped.
#[derive(Clone)]
pub struct Connection {
    shared: Arc<Shared>,
    _is_held: Arc<oneshot::Sender<()>>,
}

struct Shared {
    profile: Profile,
    outbox: Outbox,
    asking: Asking,
    answering: Answering,
    /// `None` once the connection has ended.
    events: Mutex<Option<broadcast::Sender<Arc<Notice>>>>,
    end: SetOnce<io::Error>,
}

impl Shared {
    async fn read(self: &Arc<Self>, stream: impl AsyncRead + Unpin) -> io::Result<()> {
        let broken = |cause: String| io::Error::new(ErrorKind::InvalidData, cause);
        let mut frames = FrameReader::new(stream, self.profile);
        for count in 1_usize.. {
            // One read can hold more events than their readers may fall behind by.
            if count.is_multiple_of(EVENTS / 4) {
                tokio::task::yield_now().await;
            }
            let Some(body) = frames.next().await? else { break };
            let told = envelope::read_told(envelope::parse(body, &self.profile).map_err(broken)?);
            let told =
                told.ok_or_else(|| broken("the server sent what is no reply or event".to_owned()))?;
            match told {
                Told::Event { id: None, name, params } => {
                    drop(
                        lock(&self.events)
                            .as_ref()
                            .map(|events| events.send(Arc::new(Notice { name, params }))),
                    );
                }
                Told::Event { id: Some(id), name, params } => {
                    let (place, shared) = (self.answering.place().await, Arc::clone(self));
                    tokio::spawn(async move {
                        let reply = shared.answering.answer(&id, &name, params).await;
                        drop((shared.outbox.send_when_room(&reply).await, place));
                    });
                }
                Told::Reply { id, outcome } => {
                    self.asking.answer(&id, outcome).map_err(|outcome| {
                        let error =
                            outcome.err().map(|error| format!(": {error}")).unwrap_or_default();
                        broken(format!("the server answered what was not asked{error}"))
                    })?
                }
            }
        }
        Ok(())
    }

    fn finish(&self, cause: io::Error) {
        let _ = self.end.set(cause);
        self.outbox.close();
        self.asking.end();
        self.answering.end();
        lock(&self.events).take();
    }

    async fn ended(&self) -> io::Error {
        let cause = self.end.wait().await;
        io::Error::new(cause.kind(), cause.to_string())
    }
}

impl Connection {
    /// Connects with no generated code, as a tool does that learns of the protocol only when it runs.
    #[doc(hidden)]
    pub async fn untyped(socket: impl AsRef<Path>, framing: Framing) -> io::Result<Self> {
        Ok(start(reach(socket.as_ref()).await?, Profile::unknown(framing)))
    }

    /// Calls a method by its name on the wire.
    pub async fn call_json(&self, method: &str, params: &Json) -> Result<Json, CallError> {
        call(self, method, Ok(params.clone()), str::parse).await
    }

    /// Sends a notification by its name on the wire, and waits until it has been written.
    pub async fn notify_json(&self, name: &str, params: &Json) -> Result<(), CallError> {
        notify(self, name, Ok(params.clone())).await
    }

    /// The events and notifications that come from now on. So call this before the method that starts them.
    pub fn events(&self) -> Events {
        let receiver = lock(&self.shared.events).as_ref().map(broadcast::Sender::subscribe);
        Events {
            receiver: receiver.unwrap_or_else(|| broadcast::channel(1).1),
            connection: self.clone(),
        }
    }

    /// From now on, answers the server's request `R` with `handler`. Each runs on a task of its own. A request
    /// that has no handler gets -32601.
    pub fn answer<R: Request, F>(
        &self,
        _: R,
        handler: impl Fn(R::Params) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Answer<R::Result, R::Error>> + Send,
    {
        self.shared.answering.set::<R, F>(handler);
    }

    /// Waits until the connection has ended, and says why.
    pub async fn ended(&self) -> io::Error {
        self.shared.ended().await
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let protocol = self.shared.profile.protocol.name();
        f.debug_struct("Connection").field("protocol", &protocol).finish_non_exhaustive()
    }
}

/// What a generated client does for a method.
pub async fn call<T, E: SchemaError>(
    Connection { shared, .. }: &Connection,
    method: &str,
    params: Result<Json, Invalid>,
    decode: fn(&str) -> Result<T, Invalid>,
) -> Result<T, CallError<E>> {
    shared.asking.ask(&shared.outbox, (method, params), decode, shared.ended()).await
}

/// What it does for a notification.
pub async fn notify(
    Connection { shared, .. }: &Connection,
    method: &str,
    params: Result<Json, Invalid>,
) -> Result<(), CallError> {
    let message =
        params.and_then(|params| envelope::request(None, method, &params, &shared.profile));
    let message = message.map_err(CallError::InvalidParams)?;
    // Nothing answers it, so a program that ended at once could otherwise lose it.
    match shared.outbox.send_when_room(&message).await {
        Some(mark) if shared.outbox.written(mark).await => Ok(()),
        Some(_) => Err(CallError::OutcomeUnknown(shared.ended().await)),
        None => Err(CallError::NotSent(shared.ended().await)),
    }
}

/// What a server sends unasked. It keeps the connection open.
#[derive(Debug)]
pub struct Events {
    receiver: broadcast::Receiver<Arc<Notice>>,
    connection: Connection,
}

impl Events {
    /// The next one. It is cancel-safe.
    ///
    /// After the last, it gives why the connection ended. An error of the kind `QuotaExceeded` says that
    /// this fell over 256 behind and lost some; the next call goes on with those that are left.
    pub async fn next(&mut self) -> io::Result<Arc<Notice>> {
        match self.receiver.recv().await {
            Ok(notice) => Ok(notice),
            Err(broadcast::error::RecvError::Lagged(lost)) => Err(io::Error::new(
                ErrorKind::QuotaExceeded,
                format!("{lost} events were lost unread"),
            )),
            Err(broadcast::error::RecvError::Closed) => Err(self.connection.ended().await),
        }
    }
}
