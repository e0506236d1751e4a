//! What a schema's options and limits make of JSON-RPC.

use std::time::Duration;

use super::RpcError;
use super::framing::Framing;
use crate::Registry;
use crate::hosting::Limits;
use crate::registry::{Additions, Contents, Kind};

pub(super) const LIMITS: &[(&str, u64)] = &[
    ("frame_bytes", 4 << 20),
    ("json_depth", 64),
    ("frame_seconds", 10),
    ("hello_seconds", 5),
    ("requests_in_flight", 64),
    ("unique_ids", 100_000),
    ("unsent_bytes", 16 << 20),
    ("connections", 64),
    ("peers", 256),
    ("shutdown_seconds", 2),
];

#[derive(Clone, Copy)]
pub(super) struct Profile {
    pub(super) protocol: &'static Registry,
    pub(super) framing: Framing,
    pub(super) has_unique_ids: bool,
    pub(super) has_object_params: bool,
    pub(super) has_exact_members: bool,
    pub(super) has_batches: bool,
    pub(super) closes_on_unparsable: bool,
    pub(super) closes_on_malformed: bool,
    pub(super) out_of_ids: i64,
    pub(super) data_is_retryable: bool,
    pub(super) opens_with: Option<&'static str>,
    pub(super) frame_bytes: usize,
    pub(super) json_depth: usize,
    pub(super) frame_time: Duration,
    pub(super) hello_time: Duration,
    pub(super) requests_in_flight: usize,
    pub(super) unique_ids: usize,
    pub(super) unsent_bytes: usize,
}

/// What a client knows of a protocol that it has no generated code for.
static UNKNOWN: Registry = Registry::new(Contents {
    name: "unknown",
    version: "",
    wire: "jsonrpc",
    options: &[],
    contract_digest: "",
    schema_digest: "",
    source: "",
    openrpc: "",
    below: None,
    built_in: false,
    additions: Additions::NONE,
    entries: &[],
});

impl Profile {
    /// Its limits are above those of any likely server, so that the server's own are the ones that bind.
    pub(super) fn unknown(framing: Framing) -> Self {
        let defaults = Self::new(&UNKNOWN, &Limits::new(LIMITS, &UNKNOWN));
        Self { framing, frame_bytes: 256 << 20, json_depth: 128, ..defaults }
    }

    pub(super) fn new(protocol: &'static Registry, limits: &Limits) -> Self {
        let is = |option, value| protocol.option(option) == Some(value);
        let out_of_ids =
            protocol.option("out_of_ids").and_then(|name| protocol.find(Kind::Error, name));
        Self {
            protocol,
            framing: Framing::from_option(protocol.option("framing")),
            has_unique_ids: is("ids", "unique_strings"),
            has_object_params: is("params", "object"),
            has_exact_members: is("members", "exact"),
            has_batches: !is("batches", "false"),
            closes_on_unparsable: is("unparsable", "close"),
            closes_on_malformed: is("malformed", "close"),
            out_of_ids: out_of_ids.map_or(RpcError::INVALID_REQUEST, |error| {
                error.number.unwrap_or(RpcError::UNNUMBERED)
            }),
            data_is_retryable: is("error_data", "retryable"),
            opens_with: protocol.option("opens_with"),
            frame_bytes: limits.count("frame_bytes"),
            json_depth: limits.count("json_depth"),
            frame_time: limits.seconds("frame_seconds"),
            hello_time: limits.seconds("hello_seconds"),
            // A semaphore holds no more on a 32-bit system.
            requests_in_flight: limits.count("requests_in_flight").min(1 << 28),
            unique_ids: limits.count("unique_ids"),
            unsent_bytes: limits.count("unsent_bytes"),
        }
    }
}
