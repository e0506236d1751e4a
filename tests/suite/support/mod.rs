//! Servers, clients and programs for the tests to use.

pub(crate) mod calls;
pub(crate) mod probe;
pub(crate) mod process;
pub(crate) mod proxy;
pub(crate) mod random;
pub(crate) mod raw;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

/// How long anything may take before its test fails instead of hanging. No test waits this out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn private_folder() -> tempfile::TempDir {
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().unwrap()
}

/// Asks until the answer is yes, for a change that the wire does not announce.
#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + PATIENCE;
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "it never came to hold");
        std::thread::yield_now();
    }
}
