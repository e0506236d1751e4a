//! The server's side of one connection: what is admitted, and when it runs.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::task::{Context, Waker};

use serde_json::value::RawValue;
use tokio::io::AsyncRead;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;

use super::dispatch::Frame;
use super::envelope::{self, Asked, Refused};
use super::framing::FrameReader;
use super::profile::Profile;
use super::source::{Source, take_if_reply};
use super::{Peer, RpcError, Service};

pub(super) struct Intake<S> {
    service: Arc<S>,
    peer: Peer,
    profile: Profile,
    /// Under `ids: unique_strings`.
    used_ids: HashSet<String>,
    is_greeted: bool,
    /// What has been admitted last ends the connection.
    is_last: bool,
    in_flight: Arc<Semaphore>,
    /// Its sender is dropped when the last frame that runs in order has been answered.
    last_in_order: Option<oneshot::Receiver<()>>,
}

impl<S: Service> Intake<S> {
    pub(super) fn new(service: Arc<S>, peer: Peer) -> Self {
        let profile = peer.0.profile;
        Self {
            service,
            peer,
            profile,
            used_ids: HashSet::new(),
            is_greeted: profile.opens_with.is_none(),
            is_last: false,
            in_flight: Arc::new(Semaphore::new(profile.requests_in_flight)),
            last_in_order: None,
        }
    }

    /// Takes requests until the peer has sent its last, or something that ends the connection.
    pub(super) async fn read(&mut self, stream: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut source = Source::new(FrameReader::new(stream, self.profile), self.peer.clone());
        loop {
            self.peer.0.outbox.room().await;
            let is_hello = !self.is_greeted;
            let late = |_| io::Error::new(ErrorKind::TimedOut, "no hello within `hello_seconds`");
            let body = match is_hello {
                true => timeout(self.profile.hello_time, source.next()).await.map_err(late)??,
                false => source.next().await?,
            };
            let Some(body) = body else { return Ok(()) };
            match envelope::parse(body, &self.profile) {
                Ok(text) if take_if_reply(text, &self.peer) => {}
                Ok(text) => {
                    let frame = self.admit(text);
                    let place = match Arc::clone(&self.in_flight).try_acquire_owned() {
                        Ok(place) => Some(place),
                        Err(_) => {
                            source.meanwhile(Arc::clone(&self.in_flight).acquire_owned()).await.ok()
                        }
                    };
                    self.start(frame, place);
                }
                Err(cause) => {
                    // It may have been the reply that a handler is waiting for.
                    drop(self.peer.0.asking.refuse_for_now());
                    let error = RpcError::new(RpcError::UNPARSABLE, &cause);
                    self.peer.0.outbox.send(&envelope::failure("null", &error));
                    if is_hello || self.profile.closes_on_unparsable {
                        return Err(io::Error::new(ErrorKind::InvalidData, cause));
                    }
                }
            }
            if is_hello {
                // It decides whether anything more is admitted, and with which grants.
                source.meanwhile(self.settled()).await;
            }
            if self.is_last {
                return Ok(());
            }
        }
    }

    /// Waits until all that was admitted has been answered.
    pub(super) async fn settled(&self) {
        drop(self.in_flight.acquire_many(self.profile.requests_in_flight as u32).await);
    }

    fn admit(&mut self, text: &str) -> Frame {
        if !text.starts_with('[') {
            return Frame::new(vec![self.admit_one(text)], false);
        }
        let batch: Vec<&RawValue> = serde_json::from_str(text).unwrap_or_default();
        let cause = if !self.profile.has_batches || !self.is_greeted {
            "a batch is not taken here; send each request alone"
        } else if !(1..=self.profile.requests_in_flight).contains(&batch.len()) {
            "a batch must have from 1 to `requests_in_flight` requests"
        } else {
            return Frame::new(batch.iter().map(|one| self.admit_one(one.get())).collect(), true);
        };
        self.is_last |= self.profile.closes_on_malformed;
        Frame::new(vec![Err(Refused::invalid(None, cause))], false)
    }

    fn admit_one(&mut self, text: &str) -> Result<Asked, Refused> {
        let asked = envelope::read_request(text, &self.profile)
            .inspect_err(|_| self.is_last |= self.profile.closes_on_malformed)?;
        let refused = |cause| Refused::invalid(asked.id.clone(), cause);
        if let Some(id) = asked.id.as_ref().filter(|_| self.profile.has_unique_ids) {
            if !self.used_ids.insert(id.clone()) {
                return Err(refused("this `id` has been used on this connection"));
            }
            if self.used_ids.len() > self.profile.unique_ids {
                self.is_last = true;
                let refused = refused("this connection has used all of `unique_ids`; make another");
                return Err(Refused { code: self.profile.out_of_ids, ..refused });
            }
        }
        let is_hello = self.profile.opens_with == Some(&asked.method);
        match (is_hello, std::mem::replace(&mut self.is_greeted, true)) {
            (true, true) => Err(refused("this connection has had its hello")),
            (false, false) => Err(refused("the first request must be the protocol's hello")),
            _ => Ok(asked),
        }
    }

    /// Polls the frame where it stands. Only one that has to wait gets a task, which outlives the connection.
    fn start(&mut self, frame: Frame, place: Option<OwnedSemaphorePermit>) {
        let (mut before, mut turn) = (None, None);
        if !frame.is_concurrent(self.profile.protocol) {
            let (ends, ended) = oneshot::channel();
            (before, turn) = (self.last_in_order.replace(ended), Some(ends));
        }
        let (service, peer) = (Arc::clone(&self.service), self.peer.clone());
        let mut answering = Box::pin(async move {
            if let Some(before) = before {
                let _ = before.await;
            }
            peer.0.outbox.room().await;
            frame.answer(&*service, &peer).await;
            drop((turn, place));
        });
        if answering.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
            tokio::spawn(answering);
        }
    }
}
