//! What stands between the server and a typed handler.

use std::borrow::Cow;
use std::pin::Pin;

use serde_json::Value;
use serde_json::value::RawValue;

use super::Call;
use crate::codec::{self, Codec, Reader};
use crate::failure::broken_contract;
use crate::session::Fault;
use crate::{Answer, Invalid, Json, Registry, SchemaError};

/// A protocol's handlers, ready to be served. Generated code implements it.
pub trait Service: Send + Sync + 'static {
    /// What the protocol declares.
    fn registry(&self) -> &'static Registry;

    /// Decodes the parameters. The handler does not start until the job is polled.
    #[doc(hidden)]
    fn prepare(&self, request: Request<'_>) -> Result<Job, Invalid>;
}

/// A handler with its parameters, not yet started.
pub type Job = Pin<Box<dyn Future<Output = Result<Json, Box<Fault>>> + Send>>;

/// A call that is about to be decoded.
pub struct Request<'a> {
    pub(super) index: usize,
    pub(super) params: &'a str,
    pub(super) call: Call,
}

impl Request<'_> {
    /// The place of what is called among the registry's entries.
    pub fn index(&self) -> usize {
        self.index
    }

    /// `names` are those of the parameters, in the order that an array gives them.
    fn decode<P: Codec>(&self, names: &[&str], params: P) -> Result<P::Value, Invalid> {
        let named = match serde_json::from_str::<Vec<&RawValue>>(self.params) {
            Err(_) => Cow::Borrowed(self.params),
            Ok(values) if values.len() > names.len() => {
                let (most, given) = (names.len(), values.len());
                return Err(Invalid::new(format!(
                    "it takes {most} parameters at most, not {given}"
                )));
            }
            Ok(values) => {
                let member = |(name, value): (&&str, _)| format!("{}:{value}", Value::from(*name));
                let members: Vec<_> = names.iter().zip(values).map(member).collect();
                Cow::Owned(format!("{{{}}}", members.join(",")))
            }
        };
        codec::from_json(params, &named, Reader::Server)
    }

    /// Prepares a method.
    pub fn method<P, R, E, F>(
        self,
        names: &[&str],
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
        let (params, call) = (self.decode(names, params)?, self.call);
        Ok(Box::pin(async move {
            let value = handler(call, params).await.map_err(crate::Failure::into_fault)?;
            Json::encode(result, &value).map_err(|invalid| broken_contract(&invalid))
        }))
    }

    /// Prepares a notification from the client.
    pub fn notification<P, F>(
        self,
        names: &[&str],
        params: P,
        handler: impl FnOnce(Call, P::Value) -> F + Send + 'static,
    ) -> Result<Job, Invalid>
    where
        P: Codec<Value: Send + 'static>,
        F: Future<Output = ()> + Send,
    {
        let (params, call) = (self.decode(names, params)?, self.call);
        Ok(Box::pin(async move {
            handler(call, params).await;
            Ok(Json::default())
        }))
    }

    /// The server asks a service only for what its registry lists.
    pub fn unknown(self) -> Result<Job, Invalid> {
        Err(Invalid::new("the service has no handler for this"))
    }
}
