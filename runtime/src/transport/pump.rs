//! Moving bytes between a stream and a state machine. The server and the client both use it.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::Sleep;

use crate::wire::lines::Lines;
use crate::wire::output::Output;

/// A write buffer larger than this is given back once it is no longer needed.
const STEADY_CAPACITY: usize = 512 << 10;

/// Pieces of output in one write.
const PIECES: usize = 8;

/// tokio's clock, which a test can pause.
pub(crate) fn now() -> Instant {
    tokio::time::Instant::now().into_std()
}

pub(crate) struct Pump<'a, S> {
    stream: Pin<&'a mut S>,
    output: Output,
    written: usize,
    stalled_since: Option<Instant>,
    /// A stream such as stdout holds bytes back until it is flushed.
    needs_flush: bool,
}

impl<'a, S: AsyncRead + AsyncWrite> Pump<'a, S> {
    pub(crate) fn new(stream: Pin<&'a mut S>) -> Self {
        Self {
            stream,
            output: Output::default(),
            written: 0,
            stalled_since: None,
            needs_flush: false,
        }
    }

    /// Reads once. A count of 0 is the end of the stream.
    pub(crate) fn poll_fill(
        &mut self,
        cx: &mut Context<'_>,
        lines: &mut Lines,
    ) -> Poll<io::Result<usize>> {
        let mut buffer = ReadBuf::new(lines.spare());
        ready!(self.stream.as_mut().poll_read(cx, &mut buffer))?;
        let count = buffer.filled().len();
        lines.filled(count);
        Poll::Ready(Ok(count))
    }

    /// Writes until `refill` has no more to give, and says whether there was anything.
    pub(crate) fn poll_flush(
        &mut self,
        cx: &mut Context<'_>,
        now: Instant,
        mut refill: impl FnMut(&mut Output),
    ) -> Poll<io::Result<bool>> {
        let mut wrote = false;
        loop {
            if self.written == self.output.len() {
                if self.written > 0 && self.written < STEADY_CAPACITY {
                    self.output.own.shrink_to(STEADY_CAPACITY);
                }
                self.output.clear();
                self.written = 0;
                refill(&mut self.output);
                if self.output.is_empty() {
                    if self.needs_flush {
                        self.stalled_since.get_or_insert(now);
                        ready!(self.stream.as_mut().poll_flush(cx))?;
                        (self.stalled_since, self.needs_flush, wrote) = (None, false, true);
                    }
                    return Poll::Ready(Ok(wrote));
                }
            }
            self.stalled_since.get_or_insert(now);
            match ready!(self.poll_write(cx))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                count => self.written += count,
            }
            (self.stalled_since, self.needs_flush, wrote) = (None, true, true);
        }
    }

    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        if self.output.len() == self.output.own.len() {
            return self.stream.as_mut().poll_write(cx, &self.output.own[self.written..]);
        }
        let pieces =
            Vec::from_iter(self.output.pieces(self.written).take(PIECES).map(IoSlice::new));
        self.stream.as_mut().poll_write_vectored(cx, &pieces)
    }

    /// Since when a write has been waiting with no progress.
    pub(crate) fn stalled_since(&self) -> Option<Instant> {
        self.stalled_since
    }
}

/// A timer for a deadline that mostly moves later. It may ring early, and is then set again, which
/// spares the timer wheel a change for every call.
#[derive(Default)]
pub(crate) struct Alarm(Option<Pin<Box<Sleep>>>);

impl Alarm {
    pub(crate) fn poll(&mut self, cx: &mut Context<'_>, deadline: Instant) -> Poll<()> {
        let deadline = deadline.into();
        let sleep = self.0.get_or_insert_with(|| Box::pin(tokio::time::sleep_until(deadline)));
        if deadline < sleep.deadline() || sleep.is_elapsed() {
            sleep.as_mut().reset(deadline);
        }
        sleep.as_mut().poll(cx)
    }
}
