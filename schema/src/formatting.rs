//! Formatting one file, once it is known to have no error.

use std::path::Path;

use crate::source::FileId;
use crate::{Diagnostics, check, load};

/// A file in the one style.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Formatted {
    /// With the same comments, the same digest and the same sort of line ending as before.
    pub text: String,
    /// The file was not in that style.
    pub is_changed: bool,
}

/// Formats the file at `path`, and writes nothing.
///
/// A file with no `protocol` block cannot be checked by itself, so only its syntax must be right.
pub fn format(path: impl AsRef<Path>) -> Result<Formatted, Diagnostics> {
    formatted(load::load(path.as_ref(), None, None))
}

/// Formats `text` as if it were the contents of `path`.
pub fn format_text(path: impl AsRef<Path>, text: &str) -> Result<Formatted, Diagnostics> {
    formatted(load::load(path.as_ref(), Some(text), None))
}

fn formatted(loaded: load::Loaded) -> Result<Formatted, Diagnostics> {
    let is_whole = loaded.protocol(FileId(0)).is_some();
    if !loaded.report.is_empty() {
        return Err(loaded.report.against(loaded.files));
    }
    let (before, mut text) = (&loaded.files[0].text, loaded.parsed[0].formatted());
    if before.split_once('\n').is_some_and(|(first_line, _)| first_line.ends_with('\r')) {
        text = text.replace('\n', "\r\n");
    }
    let is_changed = text != *before;
    if is_whole {
        check::check(loaded)?;
    }
    Ok(Formatted { text, is_changed })
}
