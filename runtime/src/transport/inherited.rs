//! A listener that a service manager has passed down, as systemd does.

use std::env;
use std::os::fd::{BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixListener;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{AddressFamily, SocketType, getpeername, getsockname, sockopt};

const FIRST: RawFd = 3;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// `None` if none was passed to this very process.
pub(super) fn take() -> Result<Option<UnixListener>, String> {
    if env::var("LISTEN_PID").ok().and_then(|pid| pid.parse().ok()) != Some(std::process::id()) {
        return Ok(None);
    }
    match env::var("LISTEN_FDS").as_deref() {
        Err(_) | Ok("0") => return Ok(None),
        Ok("1") => {}
        Ok(count) => {
            return Err(format!(
                "LISTEN_FDS is `{count}`; give the socket unit one `ListenStream=`"
            ));
        }
    }
    if IS_TAKEN.swap(true, Ordering::SeqCst) {
        return Err("the inherited socket has been taken already".to_owned());
    }
    // SAFETY: the system hands down a descriptor only as a number. The two variables say that this one is open
    // and meant for this process.
    #[allow(unsafe_code)]
    let passed = unsafe { BorrowedFd::borrow_raw(FIRST) };
    let is_unix =
        getsockname(passed).is_ok_and(|address| address.address_family() == AddressFamily::UNIX);
    if !is_unix
        || sockopt::socket_type(passed) != Ok(SocketType::STREAM)
        || getpeername(passed).is_ok()
    {
        return Err("what was inherited is no listening Unix socket; give the socket unit `ListenStream=<path>` and `Accept=no`".to_owned());
    }
    // The commands that a daemon starts must not be able to accept its clients.
    fcntl_setfd(passed, FdFlags::CLOEXEC)
        .map_err(|error| format!("cannot use the inherited socket: {error}"))?;
    // SAFETY: as above, and `IS_TAKEN` lets only one call come this far.
    #[allow(unsafe_code)]
    Ok(Some(unsafe { UnixListener::from_raw_fd(FIRST) }))
}
