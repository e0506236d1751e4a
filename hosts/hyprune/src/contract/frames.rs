//! Frames as bytes, for those who must see or break what a generated client hides.

use std::io::{self, ErrorKind};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::time::timeout;

use super::{limit, seconds};

const PREFIX_BYTES: usize = 4;
const READ_BYTES: usize = 16 << 10;

pub(crate) fn frame(payload: impl AsRef<[u8]>) -> Vec<u8> {
    let payload = payload.as_ref();
    [&(payload.len() as u32).to_be_bytes(), payload].concat()
}

/// Its buffer holds at most one frame and one read.
pub(crate) struct Framed<S> {
    stream: S,
    buffer: Vec<u8>,
}

impl<S: AsyncRead + AsyncWrite + Unpin> Framed<S> {
    pub(crate) fn new(stream: S) -> Self {
        Self { stream, buffer: Vec::new() }
    }

    /// The next payload, or `None` once the peer has closed. It is cancel-safe.
    pub(crate) async fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            if let Some(prefix) = self.buffer.first_chunk() {
                let (length, most) = (u32::from_be_bytes(*prefix) as usize, limit("frame_bytes"));
                if !(1..=most).contains(&length) {
                    let cause = format!(
                        "a frame's prefix says {length} bytes, and must say from 1 to {most}"
                    );
                    return Err(io::Error::new(ErrorKind::InvalidData, cause));
                }
                if self.buffer.len() >= PREFIX_BYTES + length {
                    return Ok(Some(
                        self.buffer.drain(..PREFIX_BYTES + length).skip(PREFIX_BYTES).collect(),
                    ));
                }
            }
            self.buffer.reserve(READ_BYTES);
            match (&mut self.stream).take(READ_BYTES as u64).read_buf(&mut self.buffer).await {
                Ok(0) => return Ok(None),
                Err(error) if error.kind() == ErrorKind::ConnectionReset => return Ok(None),
                read => drop(read?),
            }
        }
    }

    /// Writes bytes as they are, framed or not.
    pub(crate) async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let late = |_| io::Error::new(ErrorKind::TimedOut, "the peer has stopped reading");
        timeout(seconds("frame_seconds"), self.stream.write_all(bytes)).await.map_err(late)?
    }
}
