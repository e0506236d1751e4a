//! Where one message ends and the next begins.

use std::io::{self, ErrorKind};
use std::ops::Range;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::{Instant, timeout_at};

use super::profile::Profile;

const HEADER_BYTES: usize = 1024;
const READ_BYTES: usize = 16 << 10;

/// The schema's option `framing`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// A line break after each message.
    Lines,
    /// Its length before it, in four big-endian bytes.
    LengthPrefix,
    /// Headers before it, as in the Language Server Protocol.
    ContentLength,
}

impl Framing {
    /// The one that a schema means, given its value for the option.
    pub fn from_option(value: Option<&str>) -> Self {
        match value {
            Some("length_prefix") => Self::LengthPrefix,
            Some("content_length") => Self::ContentLength,
            _ => Self::Lines,
        }
    }

    /// `body` holds no line break, and its length fits four bytes.
    pub(super) fn write(self, body: &str, out: &mut Vec<u8>) {
        match self {
            Self::Lines => {}
            Self::LengthPrefix => out.extend((body.len() as u32).to_be_bytes()),
            Self::ContentLength => {
                out.extend(format!("Content-Length: {}\r\n\r\n", body.len()).bytes())
            }
        }
        out.extend_from_slice(body.as_bytes());
        out.extend((self == Self::Lines).then_some(b'\n'));
    }

    /// Where the first frame's body is, if all of it has come. A line's includes its end, which is white
    /// space to JSON. The first `searched` bytes are known to hold no line's end.
    fn find(self, bytes: &[u8], searched: usize, limit: usize) -> io::Result<Option<Range<usize>>> {
        let (start, length) = match self {
            Self::Lines => {
                let end = memchr::memchr(b'\n', &bytes[searched..]).map(|at| searched + at);
                check_length(end.unwrap_or(bytes.len()).max(1), limit)?;
                return Ok(end.map(|end| 0..end + 1));
            }
            Self::LengthPrefix => match bytes.first_chunk() {
                Some(count) => (count.len(), u32::from_be_bytes(*count) as usize),
                None => return Ok(None),
            },
            Self::ContentLength => {
                match memchr::memmem::find(&bytes[..bytes.len().min(HEADER_BYTES)], b"\r\n\r\n") {
                    Some(end) => (end + 4, content_length(&bytes[..end])?),
                    None if bytes.len() < HEADER_BYTES => return Ok(None),
                    None => return Err(refused(format!("a header is over {HEADER_BYTES} bytes"))),
                }
            }
        };
        check_length(length, limit)?;
        Ok((bytes.len() - start >= length).then(|| start..start + length))
    }
}

fn refused(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}

fn check_length(length: usize, limit: usize) -> io::Result<()> {
    match (1..=limit).contains(&length) {
        true => Ok(()),
        false => {
            Err(refused(format!("a frame must have from 1 to {limit} bytes, by `frame_bytes`")))
        }
    }
}

fn content_length(header: &[u8]) -> io::Result<usize> {
    let fields =
        str::from_utf8(header).unwrap_or_default().lines().filter_map(|line| line.split_once(':'));
    let mut lengths = fields.filter(|(name, _)| name.eq_ignore_ascii_case("content-length"));
    let length = lengths.next().filter(|_| lengths.next().is_none());
    length
        .and_then(|(_, value)| value.trim().parse().ok())
        .ok_or_else(|| refused("a header must have one `Content-Length`, with a number"))
}

/// Its buffer grows as bytes arrive, to one frame and one read.
pub(super) struct FrameReader<R> {
    stream: R,
    profile: Profile,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out.
    taken: usize,
}

impl<R: AsyncRead + Unpin> FrameReader<R> {
    pub(super) fn new(stream: R, profile: Profile) -> Self {
        Self { stream, profile, buffer: Vec::new(), taken: 0 }
    }

    /// The next body, or `None` if the stream has ended between frames. It is cancel-safe.
    pub(super) async fn next(&mut self) -> io::Result<Option<&[u8]>> {
        let Profile { framing, frame_bytes, frame_time, .. } = self.profile;
        let (mut searched, mut deadline) = (0, None);
        loop {
            if let Some(body) = framing.find(&self.buffer[self.taken..], searched, frame_bytes)? {
                let body = self.taken + body.start..self.taken + body.end;
                (self.taken, searched, deadline) = (body.end, 0, None);
                if framing == Framing::Lines && self.buffer[body.clone()].trim_ascii().is_empty() {
                    continue;
                }
                return Ok(Some(&self.buffer[body]));
            }
            self.buffer.drain(..std::mem::take(&mut self.taken));
            searched = self.buffer.len();
            if searched == 0 {
                self.buffer.shrink_to(READ_BYTES);
            }
            self.buffer.reserve(READ_BYTES);
            let mut stream = (&mut self.stream).take(READ_BYTES as u64 * 4);
            let reading = stream.read_buf(&mut self.buffer);
            let count = if searched == 0 {
                reading.await?
            } else {
                let late =
                    |_| io::Error::new(ErrorKind::TimedOut, "a frame took over `frame_seconds`");
                let deadline = *deadline.get_or_insert_with(|| Instant::now() + frame_time);
                timeout_at(deadline, reading).await.map_err(late)??
            };
            match (count, searched) {
                (0, 0) => return Ok(None),
                // As `printf '{…}' | socat` leaves it.
                (0, _) if framing == Framing::Lines => self.buffer.push(b'\n'),
                (0, _) => {
                    let cause = "the connection closed inside a frame";
                    return Err(io::Error::new(ErrorKind::UnexpectedEof, cause));
                }
                _ => {}
            }
        }
    }
}
