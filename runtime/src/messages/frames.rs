//! Frames on any byte stream: a count of four bytes, little-endian, then that many more.
//!
//! Both halves keep their progress in themselves, so a future of theirs may be dropped at any point.

use std::io::{self, ErrorKind};
use std::pin::Pin;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

pub(super) const COUNT_BYTES: usize = 4;
/// A body's buffer starts at this and then doubles, so that a count alone costs little.
const FIRST_BYTES: usize = 64 << 10;

pub(super) struct FrameReader {
    stream: Pin<Box<dyn AsyncRead + Send + Sync>>,
    count: Vec<u8>,
    body: Vec<u8>,
}

impl FrameReader {
    pub(super) fn new(stream: impl AsyncRead + Send + Sync + 'static) -> Self {
        Self { stream: Box::pin(stream), count: Vec::new(), body: Vec::new() }
    }

    /// The next frame's count, or `None` if the stream has ended between frames.
    pub(super) async fn count(&mut self) -> io::Result<Option<usize>> {
        match fill(&mut self.stream, &mut self.count, COUNT_BYTES).await? {
            true => Ok(self.count.first_chunk().map(|count| u32::from_le_bytes(*count) as usize)),
            false if self.count.is_empty() => Ok(None),
            false => Err(cut_short(self.count.len(), COUNT_BYTES, "count")),
        }
    }

    pub(super) async fn body(&mut self, count: usize) -> io::Result<Vec<u8>> {
        if !fill(&mut self.stream, &mut self.body, count).await? {
            return Err(cut_short(std::mem::take(&mut self.body).len(), count, "body"));
        }
        self.count.clear();
        Ok(std::mem::take(&mut self.body))
    }
}

/// Reads until `buffer` has `len` bytes. False if the stream ends first.
async fn fill(
    stream: &mut (impl AsyncRead + Unpin),
    buffer: &mut Vec<u8>,
    len: usize,
) -> io::Result<bool> {
    while buffer.len() < len {
        let left = len - buffer.len();
        if buffer.len() == buffer.capacity() {
            let more = buffer.len().max(FIRST_BYTES).min(left);
            buffer
                .try_reserve_exact(more)
                .map_err(|error| io::Error::new(ErrorKind::OutOfMemory, error))?;
        }
        if stream.take(left as u64).read_buf(buffer).await? == 0 {
            return Ok(false);
        }
    }
    Ok(true)
}

fn cut_short(got: usize, due: usize, part: &str) -> io::Error {
    let cause = format!("the connection closed after {got} of the {due} bytes of a frame's {part}");
    io::Error::new(ErrorKind::UnexpectedEof, cause)
}

pub(super) struct FrameWriter {
    stream: Pin<Box<dyn AsyncWrite + Send + Sync>>,
    /// A whole frame, and how much of it has gone out.
    frame: Vec<u8>,
    written: usize,
}

impl FrameWriter {
    pub(super) fn new(stream: impl AsyncWrite + Send + Sync + 'static) -> Self {
        Self { stream: Box::pin(stream), frame: Vec::new(), written: 0 }
    }

    /// `frame` starts with room for its count, and its body fits one.
    pub(super) async fn write(&mut self, mut frame: Vec<u8>) -> io::Result<()> {
        self.finish().await?;
        let count = (frame.len() - COUNT_BYTES) as u32;
        frame[..COUNT_BYTES].copy_from_slice(&count.to_le_bytes());
        self.frame = frame;
        self.finish().await
    }

    /// Writes what is left of the last frame.
    async fn finish(&mut self) -> io::Result<()> {
        while self.written < self.frame.len() {
            match self.stream.write(&self.frame[self.written..]).await? {
                0 => return Err(ErrorKind::WriteZero.into()),
                count => self.written += count,
            }
        }
        (self.frame, self.written) = (Vec::new(), 0);
        self.stream.flush().await
    }
}
