//! Requests that one side has sent, until their replies. A client has them, and so does a server that asks back.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::outbox::Outbox;
use super::profile::Profile;
use super::{CallError, RpcError, envelope};
use crate::{Invalid, Json, SchemaError, lock};

pub(super) type Reply = Result<Json, RpcError>;

/// A `method … from server` in a schema. Generated code has an empty type for each.
pub trait Request: 'static {
    /// Its name on the wire.
    const NAME: &'static str;
    /// What it takes.
    type Params: Send;
    /// What it returns.
    type Result;
    /// What it throws.
    type Error: SchemaError;

    #[doc(hidden)]
    const PARAMS: Coding<Self::Params>;
    #[doc(hidden)]
    const RESULT: Coding<Self::Result>;
}

/// How a value is written and read.
pub type Coding<T> = (fn(&T) -> Result<Json, Invalid>, fn(&str) -> Result<T, Invalid>);

pub(super) struct Asking {
    profile: Profile,
    in_flight: Arc<Semaphore>,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// A call that is dropped keeps its place until its reply has come.
    waiting: HashMap<u64, (oneshot::Sender<Reply>, OwnedSemaphorePermit)>,
    last_id: u64,
    /// No reply can be read for now.
    is_deaf: bool,
}

pub(super) struct Deaf<'a>(&'a Asking);

impl Drop for Deaf<'_> {
    fn drop(&mut self) {
        lock(&self.0.table).is_deaf = false;
    }
}

impl Asking {
    pub(super) fn new(profile: Profile) -> Self {
        Self {
            profile,
            in_flight: Arc::new(Semaphore::new(profile.requests_in_flight)),
            table: Mutex::default(),
        }
    }

    /// `ended` says why the connection has ended, if it does so before the reply.
    pub(super) async fn ask<T, E: SchemaError>(
        &self,
        outbox: &Outbox,
        (method, params): (&str, Result<Json, Invalid>),
        decode: fn(&str) -> Result<T, Invalid>,
        ended: impl Future<Output = io::Error>,
    ) -> Result<T, CallError<E>> {
        let params = params.map_err(CallError::InvalidParams)?;
        let Some(sent) = self.send(outbox, method, &params).await else {
            return Err(CallError::NotSent(ended.await));
        };
        match sent.map_err(CallError::InvalidParams)?.await {
            Ok(Ok(result)) => decode(result.as_str()).map_err(CallError::InvalidReply),
            Ok(Err(reply)) => Err(match reply.declared(&self.profile) {
                Some(error) => CallError::Thrown { error, reply },
                None => CallError::Failed(reply),
            }),
            Err(_) => Err(CallError::OutcomeUnknown(ended.await)),
        }
    }

    /// `None` if no reply could be read.
    async fn send(
        &self,
        outbox: &Outbox,
        method: &str,
        params: &Json,
    ) -> Option<Result<oneshot::Receiver<Reply>, Invalid>> {
        let place = Arc::clone(&self.in_flight).acquire_owned().await.ok()?;
        outbox.room().await;
        let mut table = lock(&self.table);
        (!self.in_flight.is_closed() && !table.is_deaf).then_some(())?;
        table.last_id += 1;
        let id = table.last_id;
        Some(envelope::request(Some(id), method, params, &self.profile).map(|request| {
            let (caller, reply) = oneshot::channel();
            outbox.send(&request);
            table.waiting.insert(id, (caller, place));
            reply
        }))
    }

    /// Gives the reply back if nothing was asked under `id`.
    pub(super) fn answer(&self, id: &Value, reply: Reply) -> Result<(), Reply> {
        let id = id.as_str().and_then(|id| id.parse().ok());
        let Some((caller, _)) = id.and_then(|id| lock(&self.table).waiting.remove(&id)) else {
            return Err(reply);
        };
        drop(caller.send(reply));
        Ok(())
    }

    pub(super) fn has_asked(&self) -> bool {
        lock(&self.table).last_id > 0
    }

    /// Fails what is waiting, and whatever is asked until the result is dropped.
    pub(super) fn refuse_for_now(&self) -> Deaf<'_> {
        let mut table = lock(&self.table);
        table.is_deaf = true;
        table.waiting.clear();
        Deaf(self)
    }

    /// No reply can come any more.
    pub(super) fn end(&self) {
        let mut table = lock(&self.table);
        self.in_flight.close();
        table.waiting.clear();
    }
}
