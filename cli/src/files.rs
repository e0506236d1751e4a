//! Reading and rewriting a user's file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::output::{Outcome, failed};

/// The error says what to do.
pub(crate) fn text(bytes: Vec<u8>) -> Result<String, &'static str> {
    if matches!(
        bytes[..],
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, 1..=255, 0, ..] | [1..=255, 0, _, 0, ..]
    ) {
        return Err("it is UTF-16; save it as UTF-8");
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as that")
}

/// As [`replace`], and makes the folders that it lacks.
pub(crate) fn replace_within(path: &Path, bytes: &[u8]) -> Outcome {
    let made = path.parent().map_or(Ok(()), fs::create_dir_all);
    made.map_err(|error| failed(format!("cannot write {}: {error}", path.display())))?;
    replace(path, bytes)
}

/// Whole or not at all. A link stays a link, and the mode stays as it was.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Outcome {
    let written = match fs::metadata(path) {
        Ok(found) if found.is_file() => swap(path, bytes),
        // A pipe or a device, which must not be replaced.
        Ok(_) => fs::write(path, bytes),
        Err(_) => create(path, bytes),
    };
    written.map_err(|error| failed(format!("cannot write {}: {error}", path.display())))
}

fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::File::create_new(path)?;
    swap(path, bytes).inspect_err(|_| drop(fs::remove_file(path)))
}

fn swap(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Under `ulimit -f`, the system would kill the process with a draft half written. Now the write fails.
pub(crate) fn outlive_size_limit() {
    #[cfg(unix)]
    drop(signal_hook::flag::register(
        signal_hook::consts::SIGXFSZ,
        std::sync::Arc::<std::sync::atomic::AtomicBool>::default(),
    ));
}
