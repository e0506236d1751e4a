//! A server's frames from one peer, read ahead while none can be admitted.
//!
//! The handlers that are in the way may be waiting for the peer's reply to a request of theirs, or for it to leave.
//! Either lies behind the frames that have to wait.

use std::collections::VecDeque;
use std::io;
use std::pin::pin;

use tokio::io::AsyncRead;

use super::Peer;
use super::envelope;
use super::framing::FrameReader;
use crate::hosting::unless;

/// What a frame costs to keep, beside its bytes.
const OVERHEAD_BYTES: usize = 64;

pub(super) struct Source<R> {
    frames: FrameReader<R>,
    peer: Peer,
    /// It holds `frame_bytes` and one frame more at most.
    ahead: VecDeque<Vec<u8>>,
    ahead_bytes: usize,
    /// How the stream ended, behind those.
    end: Option<io::Result<()>>,
    given: Vec<u8>,
}

/// Hands a reply to the handler that waits for it, and says whether `text` was one.
pub(super) fn take_if_reply(text: &str, peer: &Peer) -> bool {
    let asking = &peer.0.asking;
    let Some((id, outcome)) = asking.has_asked().then(|| envelope::read_reply(text)).flatten()
    else {
        return false;
    };
    // One that nobody waits for any more must not be answered in turn.
    drop(asking.answer(&id, outcome));
    true
}

impl<R: AsyncRead + Unpin> Source<R> {
    pub(super) fn new(frames: FrameReader<R>, peer: Peer) -> Self {
        Self { frames, peer, ahead: VecDeque::new(), ahead_bytes: 0, end: None, given: Vec::new() }
    }

    pub(super) async fn next(&mut self) -> io::Result<Option<&[u8]>> {
        self.given = self.ahead.pop_front().unwrap_or_default();
        if !self.given.is_empty() {
            self.ahead_bytes -= self.given.len() + OVERHEAD_BYTES;
            return Ok(Some(&self.given));
        }
        match self.end.take() {
            Some(end) => end.map(|()| None),
            None => self.frames.next().await,
        }
    }

    /// Reads ahead until `work` is done.
    pub(super) async fn meanwhile<T>(&mut self, work: impl Future<Output = T>) -> T {
        let (mut work, profile, mut done) = (pin!(work), self.peer.0.profile, None);
        while self.end.is_none() && self.ahead_bytes < profile.frame_bytes {
            let Some(read) =
                unless(async { done = Some((&mut work).await) }, self.frames.next()).await
            else {
                break;
            };
            match read {
                Ok(Some(body))
                    if envelope::parse(body, &profile)
                        .is_ok_and(|text| take_if_reply(text, &self.peer)) => {}
                Ok(Some(body)) => {
                    self.ahead_bytes += body.len() + OVERHEAD_BYTES;
                    self.ahead.push_back(body.to_vec());
                }
                end => self.end = Some(end.map(drop)),
            }
        }
        if let Some(done) = done {
            return done;
        }
        if self.end.is_some() {
            self.peer.0.leave();
        }
        // Nothing more can be read, so a request to the peer would wait for ever.
        let _deaf = self.peer.0.asking.refuse_for_now();
        work.await
    }
}
