//! Apps and clients for the tests to use.

mod app;
mod strict;

use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub(crate) use self::app::{ALL_GRANTS, App, DEMO};
pub(crate) use self::strict::Client;

/// How long anything may take before its test fails instead of hanging. No test waits this out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
pub(crate) const FRAME_NS: &str = "16666667";

/// The parameters that aim at a test ID.
pub(crate) fn at(test_id: &str) -> Value {
    json!({ "target": { "testid": test_id } })
}

/// One object with the members of both.
pub(crate) fn with(mut params: Value, more: Value) -> Value {
    params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    params
}

pub(crate) fn step(method: &str, params: Value) -> Value {
    json!({ "method": method, "params": params })
}

pub(crate) fn command(name: &str) -> Value {
    json!({ "name": name, "version": 1 })
}

/// An object's keys, sorted and joined by spaces.
pub(crate) fn keys(object: &Value) -> String {
    let mut keys: Vec<_> = object.as_object().unwrap().keys().cloned().collect();
    keys.sort();
    keys.join(" ")
}

pub(crate) fn number(decimal: &Value) -> u64 {
    decimal.as_str().unwrap_or_else(|| panic!("{decimal} is no decimal string")).parse().unwrap()
}

/// Asks until the answer is yes, for a change that the wire does not announce.
#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::yield_now();
    }
}
