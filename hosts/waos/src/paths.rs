//! Where the socket and the host's own files are.

use std::env;
use std::path::PathBuf;

use crate::Outcome;

const IS_APPLE: bool = cfg!(target_vendor = "apple");

fn folder_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn application_data() -> Outcome<PathBuf> {
    let home = env::home_dir().ok_or("this user has no home folder; set HOME")?;
    Ok(home.join(if IS_APPLE { "Library/Application Support" } else { ".local/share" }))
}

/// The protocol fixes it, so that every tool finds the same host.
pub(crate) fn socket() -> Outcome<PathBuf> {
    if IS_APPLE {
        return Ok(application_data()?.join("WaOS/dev.sock"));
    }
    Ok(folder_in("XDG_RUNTIME_DIR").map_or_else(application_data, Ok)?.join("waos/dev.sock"))
}

pub(crate) fn host_home() -> Outcome<PathBuf> {
    Ok(folder_in("XDG_DATA_HOME").map_or_else(application_data, Ok)?.join("seamwire-waos"))
}
