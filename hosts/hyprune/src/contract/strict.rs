//! One connection as a strict client reads it. It does no I/O.
//!
//! A generated client ignores fields and events that it does not know, so that protocols can grow. Version
//! 0.1 is frozen, and its clients disconnect on them.

use std::collections::{BTreeMap, HashMap};

use seamwire::jsonrpc::RpcError;
use seamwire::jsonrpc::revisions::{self, Delta, Received, Replica};
use seamwire::registry::Kind;
use seamwire::{Invalid, Json, SchemaError};
use seamwire_protocols::hyprune::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::name::*;
use super::{Tracked, check_invariants, declared};

/// What the daemon has sent.
#[derive(Debug)]
pub(crate) enum Told {
    Reply {
        id: String,
        method: String,
        outcome: Result<Reply, Refusal>,
    },
    /// An error with a null ID.
    Unaddressed(Refusal),
    Delta(Received),
    /// A delta of another session or subscription.
    Stray,
    Notice(RuntimeNoticeEvent),
    Revoked(Text),
}

/// What is left of a result once [`Strict`] has taken its part.
#[derive(Debug)]
pub(crate) enum Reply {
    Done,
    Committed(u64),
    Claimed(ShellClaimResult),
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Refusal {
    pub(crate) code: i64,
    pub(crate) message: Text,
    #[serde(default, rename = "data")]
    _data: Retry,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Retry {
    #[serde(rename = "retryable")]
    _is_retryable: bool,
}

impl Refusal {
    pub(crate) fn is(&self, error: impl SchemaError) -> bool {
        REGISTRY
            .find(Kind::Error, &error.to_string())
            .is_some_and(|error| error.number == Some(self.code))
    }
}

#[derive(Default)]
pub(crate) struct Strict {
    /// The method of each unanswered ID. Whoever calls keeps it within `requests_in_flight`.
    pending: HashMap<String, String>,
    last_id: u64,
    welcome: Option<SessionHelloResult>,
    subscription: Option<(Opaque, Replica<Tracked>)>,
}

fn read<T: DeserializeOwned>(raw: &RawValue) -> Result<T, String> {
    serde_json::from_str(raw.get()).map_err(|error| format!("a message breaks the schema: {error}"))
}

impl Strict {
    /// A request under a new ID: that ID, and the payload.
    pub(crate) fn ask(&mut self, method: &str, params: &Value) -> (String, String) {
        self.last_id += 1;
        let id = self.last_id.to_string();
        self.expect(&id, method);
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        (id, request.to_string())
    }

    /// Notes a request that someone else wrote.
    pub(crate) fn expect(&mut self, id: &str, method: &str) {
        self.pending.insert(id.to_owned(), method.to_owned());
    }

    pub(crate) fn welcome(&self) -> Option<&SessionHelloResult> {
        self.welcome.as_ref()
    }

    pub(crate) fn offers(&self, method: &str) -> bool {
        self.welcome.iter().flat_map(|welcome| &welcome.methods).any(|offered| **offered == method)
    }

    pub(crate) fn subscription(&self) -> Option<&Opaque> {
        self.subscription.as_ref().map(|(id, _)| id)
    }

    /// The copy of the state, and its revision.
    pub(crate) fn state(&self) -> Option<(&State, u64)> {
        let snapshot = self.subscription.as_ref()?.1.snapshot();
        Some((&snapshot.state.0, snapshot.revision))
    }

    pub(crate) fn is_behind(&self) -> bool {
        self.subscription.as_ref().is_some_and(|(_, replica)| replica.is_behind())
    }

    /// The error says how the payload breaks the contract.
    pub(crate) fn receive(&mut self, payload: &[u8]) -> Result<Told, String> {
        let text = str::from_utf8(payload).map_err(|_| "a message is not UTF-8")?;
        let json: Json =
            text.parse().map_err(|invalid: Invalid| format!("a message is not JSON: {invalid}"))?;
        let members: BTreeMap<String, &RawValue> =
            serde_json::from_str(json.as_str()).map_err(|_| "a message is not an object")?;
        let members: Vec<_> = members.iter().map(|(name, value)| (name.as_str(), *value)).collect();
        let is_two =
            |version: &RawValue| read::<String>(version).is_ok_and(|version| version == "2.0");
        match members[..] {
            [("id", id), ("jsonrpc", version), ("result", result)] if is_two(version) => {
                let (id, method) = self.answered(read(id)?)?;
                Ok(Told::Reply { outcome: Ok(self.take_result(&method, result)?), id, method })
            }
            [("error", error), ("id", id), ("jsonrpc", version)] if is_two(version) => {
                self.take_error(read(id)?, read(error)?)
            }
            [("jsonrpc", version), ("method", method), ("params", params)] if is_two(version) => {
                self.take_event(&read::<String>(method)?, params)
            }
            _ => Err("a message has not exactly the members of a reply or an event".to_owned()),
        }
    }

    fn answered(&mut self, id: String) -> Result<(String, String), String> {
        self.pending
            .remove_entry(&id)
            .ok_or_else(|| format!("a reply has the ID `{id:.128}`, which no unanswered call has"))
    }

    fn take_error(&mut self, id: Option<String>, refusal: Refusal) -> Result<Told, String> {
        if !declared(Kind::Error).any(|error| error.number == Some(refusal.code)) {
            return Err(format!("{} is no error code of 0.1", refusal.code));
        }
        match id {
            Some(id) => self.answered(id).map(|(id, method)| Told::Reply {
                id,
                method,
                outcome: Err(refusal),
            }),
            None if [RpcError::UNPARSABLE, RpcError::INVALID_REQUEST].contains(&refusal.code) => {
                Ok(Told::Unaddressed(refusal))
            }
            None => Err(format!("the error {} has a null ID", refusal.code)),
        }
    }

    fn take_result(&mut self, method: &str, result: &RawValue) -> Result<Reply, String> {
        match method {
            HELLO => self.welcome = Some(checked_welcome(read(result)?)?),
            PING => return read::<SessionPingResult>(result).map(|_| Reply::Done),
            SUBSCRIBE => {
                let StateSubscribeResult { subscription_id, snapshot } = read(result)?;
                self.subscription = Some((subscription_id, Replica::new(self.checked(snapshot)?)));
            }
            SNAPSHOT => {
                let snapshot = self.checked(read::<StateSnapshotResult>(result)?.snapshot)?;
                self.subscription
                    .as_mut()
                    .ok_or("a snapshot has no subscription")?
                    .1
                    .resynchronise(snapshot);
            }
            UNSUBSCRIBE => {
                self.subscription = read::<StateUnsubscribeResult>(result).map(|_| None)?
            }
            CLAIM => return read(result).map(Reply::Claimed),
            _ => return read(result).map(|Committed { revision }| Reply::Committed(*revision)),
        }
        Ok(Reply::Done)
    }

    fn is_session(&self, id: &Opaque) -> bool {
        self.welcome.as_ref().is_some_and(|welcome| welcome.session_id == *id)
    }

    fn checked(&self, snapshot: Snapshot) -> Result<revisions::Snapshot<Tracked>, String> {
        self.is_session(&snapshot.session_id)
            .then_some(())
            .ok_or("a snapshot is of another session")?;
        check_invariants(&snapshot.state).map_err(|breach| format!("in a snapshot, {breach}"))?;
        Ok(revisions::Snapshot { revision: *snapshot.revision, state: Tracked(snapshot.state) })
    }

    fn take_event(&mut self, name: &str, params: &RawValue) -> Result<Told, String> {
        let is_advertised =
            self.welcome.iter().flat_map(|welcome| &welcome.events).any(|event| **event == name);
        match name {
            DELTA if is_advertised => self.take_delta(read(params)?),
            NOTICE if is_advertised => read(params).map(Told::Notice),
            REVOKED if is_advertised => {
                read(params).map(|SessionRevokedEvent { reason }| Told::Revoked(reason))
            }
            _ => Err(format!("the event `{name:.128}` was not advertised in hello")),
        }
    }

    fn take_delta(&mut self, delta: StateDeltaEvent) -> Result<Told, String> {
        let (base, revision) = (*delta.base_revision, *delta.revision);
        (revision > base).then_some(()).ok_or("a delta's revision is not above its base")?;
        let is_session = self.is_session(&delta.session_id);
        let ours =
            self.subscription.as_mut().filter(|(id, _)| is_session && *id == delta.subscription_id);
        let Some((_, replica)) = ours else { return Ok(Told::Stray) };
        let received = replica.receive(Delta { base, revision, changes: delta.changes });
        check_invariants(&replica.snapshot().state.0)
            .map_err(|breach| format!("after a delta, {breach}"))?;
        Ok(Told::Delta(received))
    }
}

fn checked_welcome(welcome: SessionHelloResult) -> Result<SessionHelloResult, String> {
    let granted: Vec<_> = welcome.capabilities.iter().map(ToString::to_string).collect();
    let is_granted = |name: &Label| {
        REGISTRY.find(Kind::Method, name).is_some_and(|method| {
            method.grants.iter().all(|grant| granted.iter().any(|held| held == grant))
        })
    };
    if let Some(method) = welcome.methods.iter().find(|method| !is_granted(method)) {
        return Err(format!("hello offers `{method}`, which is no method that it has granted"));
    }
    if let Some(event) =
        welcome.events.iter().find(|event| REGISTRY.find(Kind::Event, event).is_none())
    {
        return Err(format!("hello advertises `{event}`, which is no event of 0.1"));
    }
    match [HELLO, PING]
        .into_iter()
        .find(|name| !welcome.methods.iter().any(|method| **method == *name))
    {
        Some(method) => Err(format!("hello does not offer `{method}`")),
        None => Ok(welcome),
    }
}
