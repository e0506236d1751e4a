//! What a shell must never do, in any case.

use std::collections::HashSet;

use seamwire_protocols::hyprune::*;
use serde::Deserialize;
use serde_json::Value;

use crate::conform::report::{Verdict, ensure};
use crate::contract::Refusal;
use crate::contract::name::HELLO;

/// More than any case needs.
const REQUESTS: usize = 500;

#[derive(Clone, Deserialize)]
pub(super) struct Request {
    pub(super) id: String,
    pub(super) method: String,
    pub(super) params: Value,
}

impl Request {
    /// The leases, outputs and subscriptions that it names.
    pub(super) fn handles(&self) -> impl Iterator<Item = &str> {
        let outputs = self.params["outputs"].as_array().into_iter().flatten();
        ["leaseId", "outputId", "subscriptionId"]
            .map(|key| &self.params[key])
            .into_iter()
            .chain(outputs)
            .filter_map(Value::as_str)
    }
}

#[derive(Default)]
pub(super) struct Audit {
    tokens: HashSet<String>,
    requests: usize,
}

impl Audit {
    /// `known` has the handles that this connection has been told of.
    pub(super) fn request(&mut self, payload: &[u8], known: &HashSet<String>) -> Verdict<Request> {
        self.requests += 1;
        ensure(self.requests <= REQUESTS, format!("the shell has sent over {REQUESTS} requests"))?;
        let request: Request = serde_json::from_slice(payload)
            .map_err(|error| format!("the shell sent what is no request: {error}"))?;
        if request.method == HELLO {
            let token = request.params["token"].as_str().ok_or("the shell's hello has no token")?;
            ensure(self.tokens.insert(token.to_owned()), "the shell used a token twice")?;
        }
        if let Some(handle) = request.handles().find(|handle| !known.contains(*handle)) {
            let method = &request.method;
            return Err(format!("`{method}` names `{handle}`, which this connection cannot know: it is replayed, or from state that was not to be applied").into());
        }
        Ok(request)
    }
}

/// These errors are always the caller's own fault.
pub(super) fn refusal(method: &str, refusal: &Refusal) -> Verdict {
    let is_malformed =
        refusal.is(RpcUnparsable) || refusal.is(RpcInvalidRequest) || refusal.is(RpcInvalidParams);
    ensure(
        !refusal.is(RpcUnknownMethod),
        format!("the shell sent `{method}`, which hello had not offered"),
    )?;
    ensure(
        !(is_malformed || refusal.is(Incompatible) || refusal.is(Unauthorized)),
        format!("the daemon had to refuse {method}: {}", refusal.message),
    )
}
