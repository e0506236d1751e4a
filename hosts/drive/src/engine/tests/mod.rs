//! What depends on the clock, on the order of threads or on a limit. The demo's tests cover the rest.

mod audience;
mod jobs;
mod leases;
mod limits;
mod toolkit;

use serde_json::{Value, json};

fn virtual_mode() -> Value {
    json!({ "mode": "virtual" })
}

fn millisecond() -> Value {
    json!({ "duration_ns": "1000000" })
}

fn button() -> Value {
    json!({ "target": { "testid": "b2" } })
}
