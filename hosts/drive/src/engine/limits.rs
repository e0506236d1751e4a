//! The limits that the engine enforces. `ldp.seam` and `drive.seam` say what each one means.

use std::time::Duration;

use seamwire::Call;

macro_rules! limits {
    ($($name:ident),*) => {
        pub(super) struct Limits { $(pub(super) $name: usize),* }

        impl Limits {
            /// Those in force, which the app may have overridden.
            pub(super) fn of(call: &Call) -> Self {
                let get = |name| call.limit(name).and_then(|limit| limit.try_into().ok());
                Self { $($name: get(stringify!($name)).unwrap_or(usize::MAX)),* }
            }
        }
    };
}

limits! {
    queued_requests, pending_commands, pending_frame_requests, pending_waits, typed_bytes, plan_gestures,
    locator_depth, tree_handles, tree_snapshot_bytes, tree_nodes, tree_bytes, tree_page_bytes,
    screenshot_pixels
}

/// A limit that is a time. The cap is longer than any program runs, and fits in any `Instant`.
pub(super) fn seconds(limit: Option<u64>) -> Duration {
    Duration::from_secs(limit.unwrap_or(u64::MAX).min(1 << 32))
}
