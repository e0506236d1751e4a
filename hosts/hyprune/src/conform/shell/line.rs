//! One connection of the shell's, with the suite between it and the daemon.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use tokio::io::{DuplexStream, duplex};
use tokio::net::UnixStream;

use super::audit::{self, Audit, Request};
use crate::conform::report::{Verdict, ensure};
use crate::conform::transcript::Transcript;
use crate::contract::name::{DELTA, NOTICE, REVOKED};
use crate::contract::{Framed, Reply, Strict, Told, frame, limit};
use crate::daemon::Daemon;

/// What is kept from going through, by the names of methods and events.
#[derive(Default)]
pub(super) struct Holds {
    pub(super) requests: Vec<&'static str>,
    /// Replies to these, and these events.
    pub(super) messages: Vec<&'static str>,
}

/// What the daemon has sent.
pub(super) struct Message {
    /// The method that it answers, or the event.
    pub(super) name: String,
    pub(super) is_reply: bool,
    pub(super) payload: Vec<u8>,
    /// The leases, outputs and subscriptions that it tells of.
    handles: Vec<String>,
}

pub(super) enum Arrival {
    FromShell(Option<Vec<u8>>),
    FromDaemon(Option<Vec<u8>>),
}

/// The audit's bound on requests bounds all that this keeps.
pub(super) struct Line {
    shell: Framed<UnixStream>,
    daemon: Framed<DuplexStream>,
    pub(super) is_daemon_done: bool,
    /// It reads the daemon's side before anything is done to it.
    pub(super) strict: Strict,
    pub(super) requests: Vec<Request>,
    /// The method of each reply that has reached the shell.
    pub(super) answered: Vec<String>,
    pub(super) held_requests: Vec<(Request, Vec<u8>)>,
    pub(super) held_messages: Vec<Message>,
    pub(super) known: HashSet<String>,
    transcript: Transcript,
}

impl Line {
    pub(super) fn new(shell: UnixStream, daemon: &Arc<Daemon>, transcript: &Transcript) -> Self {
        let ((near, far), server) = (duplex(limit("unsent_bytes")), daemon.server());
        tokio::spawn(async move { server.serve_stream(far, &[]).await });
        Self {
            shell: Framed::new(shell),
            daemon: Framed::new(near),
            is_daemon_done: false,
            strict: Strict::default(),
            requests: Vec::new(),
            answered: Vec::new(),
            held_requests: Vec::new(),
            held_messages: Vec::new(),
            known: HashSet::new(),
            transcript: transcript.clone(),
        }
    }

    /// It is cancel-safe.
    pub(super) async fn next(&mut self) -> Verdict<Arrival> {
        Ok(tokio::select! {
            payload = self.shell.next() => Arrival::FromShell(payload?),
            payload = self.daemon.next(), if !self.is_daemon_done => Arrival::FromDaemon(payload?),
        })
    }

    pub(super) fn sent<'a>(&'a self, method: &'a str) -> impl Iterator<Item = &'a Request> {
        self.requests.iter().filter(move |request| request.method == method)
    }

    pub(super) async fn take_request(
        &mut self,
        payload: Vec<u8>,
        audit: &mut Audit,
        holds: &Holds,
    ) -> Verdict {
        self.transcript.add(">", &payload);
        let request = audit.request(&payload, &self.known)?;
        self.strict.expect(&request.id, &request.method);
        self.requests.push(request.clone());
        let most = limit("requests_in_flight");
        ensure(
            self.requests.len() - self.answered.len() <= most,
            format!("the shell has over {most} calls in flight"),
        )?;
        if holds.requests.contains(&request.method.as_str()) {
            self.transcript.note(format!("that `{}` is kept from the daemon", request.method));
            self.held_requests.push((request, payload));
            return Ok(());
        }
        self.forward(&payload).await;
        Ok(())
    }

    /// A side that has closed is noticed by reading.
    pub(super) async fn forward(&mut self, payload: &[u8]) {
        drop(self.daemon.write(&frame(payload)).await);
    }

    pub(super) async fn take_message(&mut self, payload: Vec<u8>, holds: &Holds) -> Verdict {
        let told = self
            .strict
            .receive(&payload)
            .map_err(|breach| format!("the suite's own daemon broke the contract: {breach}"));
        let blame = |method: &str, refusal| {
            audit::refusal(method, refusal).inspect_err(|_| self.transcript.add("<", &payload))
        };
        let (told, mut handles) = (told?, Vec::new());
        let name = match &told {
            Told::Reply { method, outcome, .. } => {
                match outcome {
                    Ok(Reply::Claimed(claim)) => handles.push(claim.lease_id.to_string()),
                    Ok(_) => handles.extend(self.strict.subscription().map(ToString::to_string)),
                    Err(refusal) => blame(method, refusal)?,
                }
                method
            }
            Told::Unaddressed(refusal) => return blame("a message", refusal),
            Told::Delta(_) | Told::Stray => DELTA,
            Told::Notice(_) => NOTICE,
            Told::Revoked(_) => REVOKED,
        };
        if let Some((state, _)) = self.strict.state() {
            let leases = state.shell.leases.iter().map(|lease| &lease.id);
            handles.extend(state.runtime.outputs.iter().chain(leases).map(ToString::to_string));
        }
        let message = Message {
            name: name.to_owned(),
            is_reply: matches!(told, Told::Reply { .. }),
            payload,
            handles,
        };
        if holds.messages.contains(&name) {
            self.transcript.note(format!(
                "a {} `{name}` is kept from the shell",
                if message.is_reply { "reply to" } else { "new" }
            ));
            self.held_messages.push(message);
        } else {
            self.deliver(vec![message]).await;
        }
        Ok(())
    }

    /// In one write.
    pub(super) async fn deliver(&mut self, messages: Vec<Message>) {
        let mut bytes = Vec::new();
        for message in messages {
            self.transcript.add("<", &message.payload);
            bytes.extend(frame(&message.payload));
            self.known.extend(message.handles);
            self.answered.extend(message.is_reply.then_some(message.name));
        }
        drop(self.shell.write(&bytes).await);
    }

    /// Answers in the daemon's stead.
    pub(super) async fn refuse(&mut self, request: Request, error: Value) {
        let payload = serde_json::json!({ "jsonrpc": "2.0", "id": request.id, "error": error })
            .to_string()
            .into_bytes();
        self.deliver(vec![Message {
            name: request.method,
            is_reply: true,
            payload,
            handles: Vec::new(),
        }])
        .await;
    }
}
