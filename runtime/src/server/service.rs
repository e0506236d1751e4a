//! What stands between the server and a typed handler.

use std::pin::Pin;
use std::sync::Arc;

use super::call::{Call, Items, Operation, Signal};
use crate::codec::{Codec, Reader};
use crate::encoding::{Body, View};
use crate::failure::broken_contract;
use crate::session::Fault;
use crate::{Answer, Encoding, Invalid, Registry, SchemaError};

/// A protocol's handlers, ready to be served. Generated code implements it.
pub trait Service: Send + Sync + 'static {
    /// What the protocol declares.
    fn registry(&self) -> &'static Registry;

    /// Decodes the parameters. The handler does not start until the job is polled.
    #[doc(hidden)]
    fn prepare(&self, request: Request<'_>) -> Result<Job, Invalid>;
}

pub(crate) type Encoded = Result<Body, Box<Fault>>;

/// A handler with its parameters, not yet started.
pub struct Job {
    pub(super) future: Pin<Box<dyn Future<Output = Encoded> + Send>>,
    /// Present if it is an operation.
    pub(super) signal: Option<Arc<Signal>>,
}

/// A call that is about to be decoded.
pub struct Request<'a> {
    pub(super) index: usize,
    pub(super) params: View<'a>,
    pub(super) call: Call,
}

impl Request<'_> {
    /// The place of what is called among the registry's own entries.
    pub fn index(&self) -> usize {
        self.index
    }

    /// That of its parameters.
    pub fn encoding(&self) -> Encoding {
        self.call.encoding
    }

    /// Prepares a method.
    pub fn method<P, R, E, F>(
        self,
        params: P,
        result: R,
        handler: impl FnOnce(Call, P::Value) -> F + Send + 'static,
    ) -> Result<Job, Invalid>
    where
        P: Codec<Value: Send + 'static>,
        R: Codec + Send + 'static,
        E: SchemaError,
        F: Future<Output = Answer<R::Value, E>> + Send,
    {
        let (params, call) = (self.params.decode(params, Reader::Server)?, self.call);
        let encoding = call.encoding;
        let future = Box::pin(async move {
            match handler(call, params).await {
                Ok(value) => {
                    encoding.encode(result, &value).map_err(|invalid| broken_contract(&invalid))
                }
                Err(failure) => Err(failure.into_fault()),
            }
        });
        Ok(Job { future, signal: None })
    }

    /// Prepares an operation.
    pub fn operation<P, R, E, F>(
        self,
        params: P,
        result: R,
        handler: impl FnOnce(Operation, P::Value) -> F + Send + 'static,
    ) -> Result<Job, Invalid>
    where
        P: Codec<Value: Send + 'static>,
        R: Codec + Send + 'static,
        E: SchemaError,
        F: Future<Output = Answer<R::Value, E>> + Send,
    {
        let signal = Arc::new(Signal::default());
        let shared = Arc::clone(&signal);
        let job = self.method(params, result, move |call, params| {
            handler(Operation::new(call, shared), params)
        })?;
        Ok(Job { signal: Some(signal), ..job })
    }

    /// Prepares a notification from the client.
    pub fn notification<P, F>(
        self,
        params: P,
        handler: impl FnOnce(Call, P::Value) -> F + Send + 'static,
    ) -> Result<Job, Invalid>
    where
        P: Codec<Value: Send + 'static>,
        F: Future<Output = ()> + Send,
    {
        let (params, call) = (self.params.decode(params, Reader::Server)?, self.call);
        let future = Box::pin(async move {
            handler(call, params).await;
            Ok(Body::default())
        });
        Ok(Job { future, signal: None })
    }

    /// The server asks a service only for what its registry lists.
    pub fn unknown(self) -> Result<Job, Invalid> {
        Err(Invalid::new("the service has no handler for this"))
    }

    /// Makes the sender for an operation that yields.
    pub fn items<T>(
        operation: &Operation,
        encode: fn(&T, Encoding) -> Result<Body, Invalid>,
    ) -> Items<T> {
        Items::new(operation.clone(), encode)
    }
}
