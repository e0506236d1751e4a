//! Splitting a byte stream into lines or counted frames, in one buffer that is used over and over.

use std::sync::Arc;

use super::frame::COUNT_BYTES;

const FIRST_CAPACITY: usize = 512;
/// How far the buffer grows for the sake of throughput. Only a long line takes it further.
const STEADY_CAPACITY: usize = 64 << 10;

/// A line is longer than the limit.
#[derive(Debug, PartialEq)]
pub(crate) struct TooLong;

#[derive(Default)]
pub(crate) struct Lines {
    buffer: Arc<Vec<u8>>,
    /// An earlier buffer that a long line was lent from. It is used again once that has been dropped.
    lent: Option<Arc<Vec<u8>>>,
    start: usize,
    /// No newline lies between `start` and here.
    searched: usize,
    end: usize,
    last_was_long: bool,
}

impl Lines {
    /// Where to read into. Call it once `next` has no more to give, which bounds the buffer at twice
    /// the limit.
    pub(crate) fn spare(&mut self) -> &mut [u8] {
        let was_full = self.end == self.buffer.len();
        let (unread, size) = (self.start..self.end, self.buffer.len());
        if Arc::strong_count(&self.buffer) > 1 {
            let free = self.lent.take().and_then(Arc::into_inner).filter(|free| free.len() >= size);
            let mut next = free.unwrap_or_else(|| vec![0; size]);
            next[unread.clone()].copy_from_slice(&self.buffer[unread.clone()]);
            self.lent = Some(std::mem::replace(&mut self.buffer, Arc::new(next)));
        }
        let buffer = Arc::make_mut(&mut self.buffer);
        if self.start > 0 {
            buffer.copy_within(unread, 0);
            (self.searched, self.end) = (self.searched - self.start, self.end - self.start);
            self.start = 0;
        }
        if self.end == buffer.len() || (was_full && size < STEADY_CAPACITY) {
            buffer.resize((2 * buffer.len()).max(FIRST_CAPACITY), 0);
        } else if self.end == 0 && size > STEADY_CAPACITY && !self.last_was_long {
            (*buffer, self.lent) = (vec![0; STEADY_CAPACITY], None);
        }
        &mut buffer[self.end..]
    }

    /// What the lines lie in, for one that is to outlive the next read without being copied.
    pub(crate) fn buffer(&self) -> Arc<Vec<u8>> {
        Arc::clone(&self.buffer)
    }

    pub(crate) fn filled(&mut self, count: usize) {
        self.end += count;
    }

    /// The next whole frame without its count, or else the next line.
    pub(crate) fn next_as(
        &mut self,
        is_framed: bool,
        limit: usize,
    ) -> Result<Option<&[u8]>, TooLong> {
        if !is_framed {
            return self.next(limit);
        }
        let unread = &self.buffer[self.start..self.end];
        let Some((count, rest)) = unread.split_first_chunk::<COUNT_BYTES>() else {
            return Ok(None);
        };
        let count =
            usize::try_from(u32::from_le_bytes(*count)).ok().filter(|&count| count <= limit);
        let Some(frame) = rest.get(..count.ok_or(TooLong)?) else { return Ok(None) };
        self.last_was_long = frame.len() > STEADY_CAPACITY;
        self.start += COUNT_BYTES + frame.len();
        self.searched = self.start;
        Ok(Some(frame))
    }

    /// The next whole line, without its newline.
    pub(crate) fn next(&mut self, limit: usize) -> Result<Option<&[u8]>, TooLong> {
        let newline = memchr::memchr(b'\n', &self.buffer[self.searched..self.end])
            .map(|at| self.searched + at);
        self.searched = newline.unwrap_or(self.end);
        if self.searched - self.start > limit {
            return Err(TooLong);
        }
        let Some(newline) = newline else { return Ok(None) };
        let line = &self.buffer[self.start..newline];
        self.last_was_long = line.len() > STEADY_CAPACITY;
        (self.start, self.searched) = (newline + 1, newline + 1);
        Ok(Some(line))
    }
}
