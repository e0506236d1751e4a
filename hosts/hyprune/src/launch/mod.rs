//! How a supervisor starts a client and hands it tokens.

mod supervisor;
mod supply;

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

pub(crate) use self::supervisor::{Launch, Supervised, stop_signal};
pub(crate) use self::supply::{Inherited, connect};
use crate::Outcome;

const SOCKET: &str = "HYPRUNE_SOCKET";
const CLIENT_ID: &str = "HYPRUNE_CLIENT_ID";
const PROTOCOL: &str = "HYPRUNE_PROTOCOL";
const TOKEN_FD: &str = "HYPRUNE_TOKEN_FD";
const TOKEN_REFRESH: &str = "HYPRUNE_TOKEN_REFRESH";
const RENEW: &str = "renew\n";
/// The fake daemon's control socket. It is no part of the contract.
pub(crate) const FAKE_SOCKET: &str = "HYPRUNE_FAKE_SOCKET";

pub(crate) const SHELL_ID: &str = "com.hyprune.shell";

/// Where the contract puts the socket. There is no fallback.
pub(crate) fn standard_socket() -> Outcome<PathBuf> {
    socket_from(env::var_os("XDG_RUNTIME_DIR"), env::var_os("HYPRLAND_INSTANCE_SIGNATURE"))
        .map_err(|cause| format!("{cause}; set that, or give `--socket PATH`").into())
}

fn socket_from(
    runtime: Option<OsString>,
    signature: Option<OsString>,
) -> Result<PathBuf, &'static str> {
    let runtime = runtime.map(PathBuf::from).filter(|folder| folder.is_absolute());
    let is_name = |name: &String| {
        !["", ".", ".."].contains(&name.as_str())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    let signature = signature.and_then(|name| name.into_string().ok()).filter(is_name);
    let runtime = runtime.ok_or("XDG_RUNTIME_DIR is not an absolute path")?;
    let signature = signature
        .ok_or("HYPRLAND_INSTANCE_SIGNATURE is not a name of letters, digits, `_`, `.` and `-`")?;
    Ok(runtime.join("hyprune").join(signature).join("control.sock"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_standard_socket_stays_inside_the_runtime_folder() {
        let socket = |runtime: &str, signature: &str| {
            socket_from(Some(runtime.into()), Some(signature.into()))
        };
        assert_eq!(socket("/run/u", "a_1.b-2"), Ok("/run/u/hyprune/a_1.b-2/control.sock".into()));
        for (runtime, signature) in [
            ("run", "a"),
            ("", "a"),
            ("/run", ""),
            ("/run", "."),
            ("/run", ".."),
            ("/run", "a/b"),
            ("/run", "é"),
        ] {
            assert!(socket(runtime, signature).is_err(), "{runtime} {signature}");
        }
    }
}
