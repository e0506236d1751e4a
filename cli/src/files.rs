//! Rewriting a user's file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::output::{Outcome, failed};

/// Whole or not at all. A link stays a link, and the mode stays as it was.
pub(crate) fn replace(path: &Path, text: &str) -> Outcome {
    let written = if path.exists() { swap(path, text) } else { create(path, text) };
    written.map_err(|error| failed(format!("cannot write {}: {error}", path.display())))
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::File::create_new(path)?;
    swap(path, text).inspect_err(|_| drop(fs::remove_file(path)))
}

fn swap(path: &Path, text: &str) -> io::Result<()> {
    let path = fs::canonicalize(path)?;
    let permissions = fs::metadata(&path)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
