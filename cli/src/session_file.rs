//! The file that keeps a session between commands: `{instance_id, session_id, resume_credential}`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use seamwire::session::Resume;

use crate::output::{Outcome, failed};

/// Many times what the three fields take.
const LARGEST: u64 = 4096;

/// `None` if there is no file yet.
pub(crate) fn load(path: &Path) -> Outcome<Option<Resume>> {
    let shown = path.display();
    let unreadable =
        |error: io::Error| failed(format!("cannot read the session file {shown}: {error}"));
    let found = match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        found => found.map_err(unreadable)?,
    };
    let not_one = || {
        failed(format!(
            "{shown} is not a session file; name one that does not exist yet, and it is made"
        ))
    };
    if !found.is_file() || found.len() > LARGEST {
        return Err(not_one());
    }
    let bytes = fs::read(path).map_err(unreadable)?;
    let credentials = serde_json::from_slice(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes))
        .map_err(|_| not_one())?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&found) & 0o077 != 0 {
        return Err(failed(format!(
            "others can read the session file {shown}; `chmod 600` it, or remove it"
        )));
    }
    Ok(Some(credentials))
}

/// The file appears whole and private, or not at all.
pub(crate) fn save(path: &Path, credentials: &Resume) -> Outcome {
    let write = || -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        writeln!(draft, "{}", serde_json::to_string(credentials)?)?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|error| {
        failed(format!("cannot write the session file {}: {error}", path.display()))
    })
}
