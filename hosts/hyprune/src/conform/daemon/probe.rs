//! A connection that can send anything, and reads as a strict client.

use std::collections::HashMap;
use std::time::Duration;

use seamwire::SchemaError;
use seamwire::jsonrpc::revisions::Received;
use seamwire_protocols::hyprune::{Opaque, SessionHelloResult, State};
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::time::{Instant, timeout_at};

use super::PATIENCE;
use crate::conform::report::{Verdict, ensure};
use crate::conform::transcript::Transcript;
use crate::contract::name::{CLAIM, PING};
use crate::contract::{Framed, Refusal, Reply, Strict, Told, frame, seconds};

pub(super) struct Probe {
    pub(super) stream: Framed<UnixStream>,
    pub(super) strict: Strict,
    /// Replies that came while another was awaited.
    early: HashMap<String, Result<Reply, Refusal>>,
    pub(super) deltas: usize,
    number: usize,
    transcript: Transcript,
}

impl Probe {
    pub(super) fn new(stream: UnixStream, number: usize, transcript: &Transcript) -> Self {
        Self {
            stream: Framed::new(stream),
            strict: Strict::default(),
            early: HashMap::new(),
            deltas: 0,
            number,
            transcript: transcript.clone(),
        }
    }

    pub(super) fn note(&self, text: &str) {
        self.transcript.add(&format!("{} #", self.number), text.as_bytes());
    }

    /// Frames a payload, and notes it as sent.
    pub(super) fn noted(&self, payload: impl AsRef<[u8]>) -> Vec<u8> {
        self.transcript.add(&format!("{} >", self.number), payload.as_ref());
        frame(payload)
    }

    pub(super) async fn send(&mut self, payload: impl AsRef<[u8]>) -> Verdict {
        let bytes = self.noted(payload);
        Ok(self
            .stream
            .write(&bytes)
            .await
            .map_err(|error| format!("the daemon took no more: {error}"))?)
    }

    /// Gives the call's ID.
    pub(super) async fn start(&mut self, method: &str, params: Value) -> Verdict<String> {
        let (id, request) = self.strict.ask(method, &params);
        self.send(request).await.map(|()| id)
    }

    /// The next message, or `None` if the daemon has closed the connection.
    pub(super) async fn receive(
        &mut self,
        deadline: Instant,
        awaited: &str,
    ) -> Verdict<Option<Told>> {
        let payload = timeout_at(deadline, self.stream.next())
            .await
            .map_err(|_| format!("waited in vain until {awaited}"))??;
        let Some(payload) = payload else {
            self.note("the daemon closes the connection");
            return Ok(None);
        };
        self.transcript.add(&format!("{} <", self.number), &payload);
        match self.strict.receive(&payload)? {
            Told::Delta(Received::Gap | Received::Ignored) => {
                Err("a delta does not start from the last revision sent".into())
            }
            Told::Stray => Err("a delta is of no subscription that this connection has".into()),
            told => {
                self.deltas += usize::from(matches!(told, Told::Delta(_)));
                Ok(Some(told))
            }
        }
    }

    async fn advance(&mut self, deadline: Instant, awaited: &str) -> Verdict {
        match self.receive(deadline, awaited).await? {
            Some(Told::Reply { id, outcome, .. }) => drop(self.early.insert(id, outcome)),
            Some(Told::Unaddressed(refusal)) => {
                return Err(format!("a valid request got {} with a null ID", refusal.code).into());
            }
            Some(_) => {}
            None => return Err(format!("the daemon closed the connection before {awaited}").into()),
        }
        Ok(())
    }

    pub(super) async fn reply(&mut self, id: &str) -> Verdict<Result<Reply, Refusal>> {
        let deadline = Instant::now() + seconds("commit_seconds") + PATIENCE;
        loop {
            match self.early.remove(id) {
                Some(outcome) => return Ok(outcome),
                None => self.advance(deadline, &format!("the call `{id}` was answered")).await?,
            }
        }
    }

    pub(super) async fn success(&mut self, id: &str) -> Verdict<Reply> {
        Ok(self
            .reply(id)
            .await?
            .map_err(|refusal| format!("the call `{id}` failed with {}", refusal.code))?)
    }

    pub(super) async fn call(
        &mut self,
        method: &str,
        params: Value,
    ) -> Verdict<Result<Reply, Refusal>> {
        let id = self.start(method, params).await?;
        self.reply(&id).await
    }

    pub(super) async fn succeeds(&mut self, method: &str, params: Value) -> Verdict<Reply> {
        Ok(self
            .call(method, params)
            .await?
            .map_err(|refusal| format!("`{method}` failed with {}", refusal.code))?)
    }

    pub(super) async fn is_refused(
        &mut self,
        method: &str,
        params: Value,
        error: impl SchemaError,
    ) -> Verdict {
        let name = error.to_string();
        match self.call(method, params).await? {
            Ok(_) => Err(format!("`{method}` succeeded, and should have got `{name}`").into()),
            Err(refusal) => ensure(
                refusal.is(error),
                format!("`{method}` got {}, and should have got `{name}`", refusal.code),
            ),
        }
    }

    pub(super) async fn is_served(&mut self) -> Verdict {
        self.succeeds(PING, json!({})).await.map(drop)
    }

    /// Makes a change, and waits for the state that holds it.
    pub(super) async fn commits(&mut self, method: &str, params: Value) -> Verdict<Reply> {
        let reply = self.succeeds(method, params).await?;
        self.catch_up(&reply).await.map(|()| reply)
    }

    pub(super) async fn catch_up(&mut self, reply: &Reply) -> Verdict {
        let revision = match reply {
            Reply::Committed(revision) => *revision,
            Reply::Claimed(claim) => *claim.revision,
            Reply::Done => 0,
        };
        let deadline = Instant::now() + PATIENCE;
        while self.strict.state().is_some_and(|(_, held)| held < revision) {
            self.advance(deadline, &format!("a delta brought revision {revision}")).await?;
        }
        Ok(())
    }

    /// Gives the lease's ID.
    pub(super) async fn claim(&mut self, output: &Value) -> Verdict<Opaque> {
        match self.commits(CLAIM, json!({ "outputs": [output] })).await? {
            Reply::Claimed(claim) => Ok(claim.lease_id),
            _ => Err("a claim gave no lease".into()),
        }
    }

    pub(super) async fn until(&mut self, awaited: &str, holds: impl Fn(&State) -> bool) -> Verdict {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self.state()?) {
            self.advance(deadline, awaited).await?;
        }
        Ok(())
    }

    /// The next error, whatever its ID. `None` if the daemon closes the connection instead.
    pub(super) async fn next_error(&mut self) -> Verdict<Option<i64>> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.receive(deadline, "it was refused").await? {
                Some(Told::Unaddressed(refusal) | Told::Reply { outcome: Err(refusal), .. }) => {
                    return Ok(Some(refusal.code));
                }
                Some(Told::Reply { .. }) => {
                    return Err("it was accepted, and should have been refused".into());
                }
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }

    /// Events may still come first, and no reply.
    pub(super) async fn is_closed_within(&mut self, time: Duration) -> Verdict {
        let deadline = Instant::now() + time + PATIENCE;
        while let Some(told) = self.receive(deadline, "the daemon closed the connection").await? {
            ensure(
                !matches!(told, Told::Reply { .. } | Told::Unaddressed(_)),
                "the daemon replied, and should have closed the connection",
            )?;
        }
        Ok(())
    }

    pub(super) async fn is_closed(&mut self) -> Verdict {
        self.is_closed_within(Duration::ZERO).await
    }

    pub(super) fn welcome(&self) -> Verdict<&SessionHelloResult> {
        Ok(self.strict.welcome().ok_or("there was no hello")?)
    }

    pub(super) fn state(&self) -> Verdict<&State> {
        Ok(self.strict.state().ok_or("there is no subscription")?.0)
    }

    pub(super) fn subscription(&self) -> Value {
        json!({ "subscriptionId": self.strict.subscription() })
    }
}
