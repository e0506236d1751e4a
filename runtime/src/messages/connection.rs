//! Typed messages over frames, once the two sides have agreed on their number.

use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::{fmt, mem};

use tokio::io::{AsyncRead, AsyncWrite};

use super::frames::{COUNT_BYTES, FrameReader, FrameWriter};
use super::{LIMITS, Message};
use crate::hosting::Limits;
use crate::{codec, transport};

/// Connects to the server at `socket`. `NotFound` and `ConnectionRefused` both mean that there is none.
pub async fn connect<Out: Message, In: Message>(
    socket: impl AsRef<Path>,
) -> io::Result<Connection<Out, In>> {
    let socket = socket.as_ref();
    let failed = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot connect to {}: {error}", socket.display()))
    };
    Connection::open(transport::connect(socket).await.map_err(failed)?).await
}

/// One end of a connection, which sends `Out` and receives `In`.
///
/// After a frame that is cut short or refused, it is finished: both halves fail from then on. The stream
/// is closed when both have been dropped.
#[derive(Debug)]
pub struct Connection<Out, In> {
    sender: Sender<Out>,
    receiver: Receiver<In>,
}

/// What the two halves share.
#[derive(Debug)]
struct Shared {
    frame_bytes: usize,
    /// What finished the connection.
    failure: OnceLock<(ErrorKind, String)>,
}

impl Shared {
    async fn unless_finished<T>(&self, act: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        if let Some((kind, cause)) = self.failure.get() {
            return Err(io::Error::new(*kind, format!("the connection is finished: {cause}")));
        }
        act.await
    }

    fn finish(&self, error: &io::Error) {
        self.failure.get_or_init(|| (error.kind(), error.to_string()));
    }

    fn check_size(&self, bytes: usize, kind: ErrorKind) -> io::Result<()> {
        let limit = self.frame_bytes;
        if bytes <= limit {
            return Ok(());
        }
        let error = io::Error::new(
            kind,
            format!("a frame of {bytes} bytes is over the {limit} of `frame_bytes`"),
        );
        self.finish(&error);
        Err(error)
    }
}

impl<Out: Message, In: Message> Connection<Out, In> {
    /// Sends this side's number over `stream`, and checks the peer's. It is the same for either side.
    pub async fn open(
        stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let limits = Limits::new(LIMITS, Out::registry());
        let opening = Self::open_within(stream, limits.count("frame_bytes"));
        let late = |_| {
            io::Error::new(ErrorKind::TimedOut, "the peer sent no number within `request_seconds`")
        };
        tokio::time::timeout(limits.seconds("request_seconds"), opening).await.map_err(late)?
    }

    pub(super) async fn open_within(
        stream: impl AsyncRead + AsyncWrite + Send + Sync + 'static,
        frame_bytes: usize,
    ) -> io::Result<Self> {
        let (reading, writing) = tokio::io::split(stream);
        let (mut reader, mut writer) = (FrameReader::new(reading), FrameWriter::new(writing));
        let protocol = Out::registry();
        let ours: u32 = protocol.version().parse().unwrap_or_default();
        // A peer that has refused this side and gone has still left its own number to be read.
        let _ = writer.write([[0; COUNT_BYTES], ours.to_le_bytes()].concat()).await;
        let theirs = read_number(&mut reader, protocol.name()).await?;
        if theirs != ours {
            return Err(io::Error::new(
                ErrorKind::Unsupported,
                NumberMismatch { protocol: protocol.name(), ours, theirs },
            ));
        }
        let shared = Arc::new(Shared { frame_bytes, failure: OnceLock::new() });
        Ok(Self {
            sender: Sender { writer, shared: Arc::clone(&shared), message: PhantomData },
            receiver: Receiver { reader, shared, message: PhantomData },
        })
    }

    /// As [`Sender::send`].
    pub async fn send(&mut self, message: &Out) -> io::Result<()> {
        self.sender.send(message).await
    }

    /// As [`Receiver::receive`].
    pub async fn receive(&mut self) -> io::Result<Option<In>> {
        self.receiver.receive().await
    }

    /// Lets one task send while another receives.
    pub fn split(self) -> (Sender<Out>, Receiver<In>) {
        (self.sender, self.receiver)
    }
}

async fn read_number(reader: &mut FrameReader, protocol: &str) -> io::Result<u32> {
    let stranger = || {
        io::Error::new(
            ErrorKind::InvalidData,
            format!("the peer does not speak `{protocol}`: it sent no number first"),
        )
    };
    let count = match reader.count().await {
        Err(error) if error.kind() == ErrorKind::ConnectionReset => None,
        count => count?,
    };
    match count {
        None => Err(io::Error::new(
            ErrorKind::UnexpectedEof,
            "the peer closed the connection before it sent its number; a server does that while it has all its `connections`",
        )),
        Some(count) if count != mem::size_of::<u32>() => Err(stranger()),
        Some(count) => {
            reader.body(count).await?.try_into().map(u32::from_le_bytes).map_err(|_| stranger())
        }
    }
}

/// The half of a [`Connection`] that sends.
pub struct Sender<Out> {
    writer: FrameWriter,
    shared: Arc<Shared>,
    message: PhantomData<fn(Out)>,
}

impl<Out: Message> Sender<Out> {
    /// Sends a message, and waits until the stream has taken all of it.
    ///
    /// It is cancel-safe: if it is dropped part of the way, the next call sends the rest first. A message
    /// that breaks its schema leaves the connection as it was.
    pub async fn send(&mut self, message: &Out) -> io::Result<()> {
        let Self { writer, shared, .. } = self;
        let send = async {
            let frame = codec::to_postcard(codec::named(), message, vec![0; COUNT_BYTES])?;
            shared.check_size(frame.len() - COUNT_BYTES, ErrorKind::InvalidInput)?;
            // What the peer sent before it went can still be read.
            writer.write(frame).await
        };
        shared.unless_finished(send).await
    }
}

/// The half of a [`Connection`] that receives.
pub struct Receiver<In> {
    reader: FrameReader,
    shared: Arc<Shared>,
    message: PhantomData<fn() -> In>,
}

impl<In: Message> Receiver<In> {
    /// The next message, or `None` if the peer has closed the connection between two. It is cancel-safe.
    pub async fn receive(&mut self) -> io::Result<Option<In>> {
        let Self { reader, shared, .. } = self;
        let receive = async {
            let Some(count) = reader.count().await? else { return Ok(None) };
            shared.check_size(count, ErrorKind::InvalidData)?;
            let message = codec::from_postcard(codec::named(), &reader.body(count).await?);
            message.map(Some).map_err(|invalid| {
                io::Error::new(ErrorKind::InvalidData, format!("a frame is no message: {invalid}"))
            })
        };
        shared.unless_finished(receive).await.inspect_err(|error| shared.finish(error))
    }
}

impl<Out> fmt::Debug for Sender<Out> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").finish_non_exhaustive()
    }
}

impl<In> fmt::Debug for Receiver<In> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").finish_non_exhaustive()
    }
}

/// The two sides were built from different versions of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NumberMismatch {
    /// The protocol's name.
    pub protocol: &'static str,
    /// This side's number.
    pub ours: u32,
    /// The peer's.
    pub theirs: u32,
}

impl fmt::Display for NumberMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { protocol, ours, theirs } = self;
        write!(
            f,
            "this side speaks {protocol} protocol {ours} and the other side {theirs}; use builds of the same number"
        )
    }
}

impl std::error::Error for NumberMismatch {}
