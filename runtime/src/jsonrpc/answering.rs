//! A client's handlers for what its server asks.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::asking::{Reply, Request};
use super::profile::Profile;
use super::{RpcError, envelope};
use crate::failure::broken_contract;
use crate::{Answer, Json, lock};

type Handler = Arc<dyn Fn(Json) -> Pin<Box<dyn Future<Output = Reply> + Send>> + Send + Sync>;

pub(super) struct Answering {
    profile: Profile,
    handlers: Mutex<HashMap<&'static str, Handler>>,
    in_flight: Arc<Semaphore>,
}

impl Answering {
    pub(super) fn new(profile: Profile) -> Self {
        Self {
            profile,
            handlers: Mutex::default(),
            in_flight: Arc::new(Semaphore::new(profile.requests_in_flight)),
        }
    }

    pub(super) fn set<R: Request, F>(
        &self,
        handler: impl Fn(R::Params) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Answer<R::Result, R::Error>> + Send,
    {
        let (handler, profile) = (Arc::new(handler), self.profile);
        let erased: Handler = Arc::new(move |params| {
            let handler = Arc::clone(&handler);
            Box::pin(async move {
                let params = R::PARAMS.1(params.as_str())
                    .map_err(|invalid| RpcError::new(RpcError::INVALID_PARAMS, invalid))?;
                let result = handler(params).await.map_err(crate::Failure::into_fault);
                let encoded = result.and_then(|result| {
                    R::RESULT.0(&result).map_err(|invalid| broken_contract(&invalid))
                });
                encoded.map_err(|fault| RpcError::from_fault(*fault, &profile))
            })
        });
        lock(&self.handlers).insert(R::NAME, erased);
    }

    /// Waits for a place among `requests_in_flight`, which the reply must keep until it is queued.
    pub(super) async fn place(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.in_flight).acquire_owned().await.ok()
    }

    /// The reply, as a message.
    pub(super) async fn answer(&self, id: &str, method: &str, params: Json) -> String {
        let handler = lock(&self.handlers).get(method).cloned();
        let reply = match handler {
            Some(handler) => {
                let panicked = |_| Err(RpcError::new(RpcError::INTERNAL, "the handler panicked"));
                tokio::spawn(handler(params)).await.unwrap_or_else(panicked)
            }
            None => Err(RpcError::new(
                RpcError::UNKNOWN_METHOD,
                format!("this client does not answer `{method:.128}`"),
            )),
        };
        let message = reply.map_or_else(
            |error| envelope::failure(id, &error),
            |result| envelope::success(id, &result),
        );
        match envelope::check_limits(&message, &self.profile) {
            Ok(()) => message,
            Err(cause) => envelope::unsendable(id, &cause),
        }
    }

    /// A handler may hold a clone of the connection, which would keep it for ever.
    pub(super) fn end(&self) {
        let handlers = std::mem::take(&mut *lock(&self.handlers));
        drop(handlers);
    }
}
