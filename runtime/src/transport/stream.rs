//! A connected Unix socket that asks to hear of room to write only while it lacks some.
//!
//! tokio's own always asks. So whenever the peer reads a message, the kernel wakes its sender for nothing, which
//! doubles the wakeups of a call.

use std::io::{self, IoSlice};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use rustix::net::{SendFlags, send, sendmsg};
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, AsyncWrite, Interest, ReadBuf};

/// After this many writes in a row that did not have to wait, it stops asking.
const CALM_WRITES: u8 = 64;

pub(crate) struct Stream {
    /// `None` if registering it again has failed, which closed it.
    socket: Option<AsyncFd<UnixStream>>,
    /// While this is above 0, it hears of room to write.
    writes_until_calm: u8,
    /// Registering again forgets who waits, and the reader may be another task.
    reader: Waker,
}

#[expect(unsafe_code, reason = "tokio has no safe way to choose a socket's interests")]
fn registered(socket: UnixStream, interest: Interest) -> io::Result<AsyncFd<UnixStream>> {
    // SAFETY: a `UnixStream` owns one descriptor for as long as it lives, and nothing here swaps it for another.
    Ok(unsafe { AsyncFd::register_with_interest(socket, interest) }?)
}

impl Stream {
    pub(super) fn new(socket: tokio::net::UnixStream) -> io::Result<Self> {
        let socket = registered(socket.into_std()?, Interest::READABLE)?;
        Ok(Self { socket: Some(socket), writes_until_calm: 0, reader: Waker::noop().clone() })
    }

    fn socket(&self) -> io::Result<&AsyncFd<UnixStream>> {
        self.socket.as_ref().ok_or_else(|| io::ErrorKind::NotConnected.into())
    }

    fn register(&mut self, interest: Interest) -> io::Result<()> {
        self.reader.wake_by_ref();
        self.socket =
            self.socket.take().map(|old| registered(old.into_inner(), interest)).transpose()?;
        Ok(())
    }

    fn poll_send(
        &mut self,
        cx: &mut Context<'_>,
        send: impl Fn(&UnixStream) -> rustix::io::Result<usize>,
    ) -> Poll<io::Result<usize>> {
        match send(self.socket()?.get_ref()) {
            Err(rustix::io::Errno::AGAIN) => {}
            sent => {
                if self.writes_until_calm == 1 {
                    self.register(Interest::READABLE)?;
                }
                self.writes_until_calm = self.writes_until_calm.saturating_sub(1);
                return Poll::Ready(Ok(sent?));
            }
        }
        if std::mem::replace(&mut self.writes_until_calm, CALM_WRITES) == 0 {
            self.register(Interest::READABLE | Interest::WRITABLE)?;
        }
        loop {
            let mut guard = ready!(self.socket()?.poll_write_ready(cx))?;
            if let Ok(sent) = guard.try_io(|socket| Ok(send(socket.get_ref())?)) {
                return Poll::Ready(sent);
            }
        }
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.reader.clone_from(cx.waker());
        loop {
            let mut guard = ready!(self.socket()?.poll_read_ready(cx))?;
            let room = buffer.initialize_unfilled();
            if let Ok(read) = guard.try_io(|socket| io::Read::read(&mut socket.get_ref(), room)) {
                let count = read?;
                // A short read has emptied the socket, so another would be a wasted system call.
                if (1..room.len()).contains(&count) {
                    guard.clear_ready();
                }
                buffer.advance(count);
                return Poll::Ready(Ok(()));
            }
        }
    }
}

/// Writing to a peer that has gone must not raise SIGPIPE, whatever the program does about that.
#[cfg(not(target_vendor = "apple"))]
const QUIETLY: SendFlags = SendFlags::NOSIGNAL;
#[cfg(target_vendor = "apple")]
const QUIETLY: SendFlags = SendFlags::empty();

impl AsyncWrite for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_send(cx, |socket| send(socket, bytes, QUIETLY))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll_send(cx, |socket| sendmsg(socket, pieces, &mut Default::default(), QUIETLY))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.socket()?.get_ref().shutdown(Shutdown::Write))
    }
}
