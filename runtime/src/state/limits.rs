//! The limits that the wire enforces. `session.seam` says what each one means.

use std::collections::BTreeMap;
use std::time::Duration;

/// Longer than any program runs, and short enough to add to any `Instant`.
const LONGEST_SECONDS: u64 = 1 << 32;

macro_rules! limits {
    (counts: $($count:ident),*; times: $($time:ident = $name:literal * $seconds:literal),*) => {
        #[derive(Clone, Debug)]
        pub(crate) struct Limits {
            $(pub(crate) $count: usize,)*
            $(pub(crate) $time: Duration,)*
        }

        impl Limits {
            /// `values` has every built-in limit, since it starts from the registry.
            pub(crate) fn new(values: &BTreeMap<&str, u64>) -> Self {
                let get = |name| values.get(name).copied().unwrap_or(u64::MAX);
                Self {
                    $($count: get(stringify!($count)).try_into().unwrap_or(usize::MAX),)*
                    $($time: Duration::from_secs(get($name).saturating_mul($seconds).min(LONGEST_SECONDS)),)*
                }
            }
        }
    };
}

limits! {
    counts:
        peers, sessions, connections, pending_connections, hello_bytes, requests_in_flight,
        duplicate_waiters, ledger_entries, ledger_bytes, line_bytes, queued_lines, queued_bytes,
        item_window, streams, stream_records, stream_bytes, stream_record_bytes, stream_credit_max,
        store_handles, store_snapshot_bytes, store_page_bytes, collection_items;
    times:
        idle_line = "idle_line_seconds" * 1,
        write = "write_seconds" * 1,
        store_handle = "store_handle_seconds" * 1,
        session_recovery = "session_recovery_minutes" * 60,
        stream_retention = "stream_retention_minutes" * 60
}
