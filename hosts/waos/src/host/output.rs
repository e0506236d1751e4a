//! A program's stdout and stderr, as one bounded pipe that keeps their order.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker, ready};

use seamwire_protocols::waos::OutputStream as Stream;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::lock;

/// The most in one message, and in one write.
const CHUNK_BYTES: usize = 64 << 10;
/// With this many chunks waiting, the program's writes wait too.
const CHUNKS: usize = 16;
/// Writes under old permits can add more. Past this many, order between the two streams gives way to the bound.
const ORDERED_CHUNKS: usize = 1024;

#[derive(Default)]
pub(super) struct Pipe(Arc<Mutex<Buffer>>);

#[derive(Default)]
struct Buffer {
    chunks: VecDeque<(Stream, Vec<u8>)>,
    is_closed: bool,
    reader: Option<Waker>,
    /// At most one for each of the program's streams.
    writers: Vec<Waker>,
}

impl Pipe {
    pub(super) fn writer(&self, stream: Stream) -> Writer {
        Writer { buffer: Arc::clone(&self.0), stream, permit: 0 }
    }

    /// `None` once the program has ended and all that it wrote is taken.
    pub(super) async fn next(&self) -> Option<(Stream, Vec<u8>)> {
        let take = |cx: &mut Context<'_>| {
            let mut buffer = lock(&self.0);
            if buffer.chunks.is_empty() && !buffer.is_closed {
                buffer.reader = Some(cx.waker().clone());
                return Poll::Pending;
            }
            buffer.writers.drain(..).for_each(Waker::wake);
            Poll::Ready(buffer.chunks.pop_front())
        };
        poll_fn(take).await
    }

    pub(super) fn close(&self) {
        let mut buffer = lock(&self.0);
        buffer.is_closed = true;
        buffer.reader.take().into_iter().for_each(Waker::wake);
    }
}

/// It adds to the pipe at once, with no task between, so that nothing is reordered or lost at an exit.
#[derive(Clone)]
pub(super) struct Writer {
    buffer: Arc<Mutex<Buffer>>,
    stream: Stream,
    /// What WASI 0.2's `check-write` has allowed, and has not been written yet.
    permit: usize,
}

impl Writer {
    fn has_room(&self) -> bool {
        lock(&self.buffer).chunks.len() < CHUNKS
    }

    fn poll_room(&self, cx: &mut Context<'_>) -> Poll<()> {
        let mut buffer = lock(&self.buffer);
        if buffer.chunks.len() < CHUNKS {
            return Poll::Ready(());
        }
        if !buffer.writers.iter().any(|writer| writer.will_wake(cx.waker())) {
            buffer.writers.push(cx.waker().clone());
        }
        Poll::Pending
    }

    fn push(&self, bytes: &[u8]) {
        let mut buffer = lock(&self.buffer);
        let keeps_order = buffer.chunks.len() < ORDERED_CHUNKS;
        match buffer.chunks.iter_mut().rfind(|(stream, _)| keeps_order || *stream == self.stream) {
            _ if bytes.is_empty() => return,
            Some((stream, last))
                if *stream == self.stream && last.len() + bytes.len() <= CHUNK_BYTES =>
            {
                last.extend_from_slice(bytes)
            }
            _ => buffer.chunks.push_back((self.stream, bytes.to_vec())),
        }
        buffer.reader.take().into_iter().for_each(Waker::wake);
    }
}

impl IsTerminal for Writer {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Writer {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl AsyncWrite for Writer {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.poll_room(cx));
        let taken = &bytes[..bytes.len().min(CHUNK_BYTES)];
        self.push(taken);
        Poll::Ready(Ok(taken.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {
        poll_fn(|cx| self.poll_room(cx)).await;
    }
}

impl OutputStream for Writer {
    /// A permit holds even if the pipe fills meanwhile, so each open stream can add one chunk over the bound.
    fn check_write(&mut self) -> StreamResult<usize> {
        self.permit = if self.has_room() { CHUNK_BYTES } else { 0 };
        Ok(self.permit)
    }

    fn write(&mut self, bytes: bytes::Bytes) -> StreamResult<()> {
        let over = || StreamError::trap("a write is larger than `check-write` allowed");
        self.permit = self.permit.checked_sub(bytes.len()).ok_or_else(over)?;
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tiny_writes_to_both_streams_by_turns_stay_within_the_bound() {
        let pipe = Pipe::default();
        let mut writers = [Stream::Stdout, Stream::Stderr].map(|stream| pipe.writer(stream));
        assert!(writers.iter_mut().all(|writer| writer.check_write().unwrap() == CHUNK_BYTES));
        (0..2 * CHUNK_BYTES).for_each(|at| writers[at % 2].write(b"x"[..].into()).unwrap());
        let chunks = &lock(&pipe.0).chunks;
        assert_eq!(
            (chunks.len(), chunks.iter().map(|(_, bytes)| bytes.len()).sum()),
            (ORDERED_CHUNKS, 2 * CHUNK_BYTES)
        );
    }
}
