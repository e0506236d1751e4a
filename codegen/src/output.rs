//! Generated files, in memory and on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io, process};

/// Generated files, by their path below an output folder.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, String>);

impl Files {
    pub(crate) fn add(&mut self, path: String, text: String) {
        self.0.insert(path, text);
    }

    /// Adds a file that this crate embeds, whose checkout may have had CRLF.
    #[cfg(feature = "packages")]
    pub(crate) fn embed(&mut self, path: String, source: &str) {
        self.add(path, source.replace("\r\n", "\n"));
    }

    /// Each file's path and text, in order of path.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// The files in `folder` that are missing or differ. A checkout's CRLF is no difference.
    pub fn stale_in(&self, folder: &Path) -> Vec<PathBuf> {
        self.stale(folder).map(|(path, _)| path).collect()
    }

    /// Writes the files that are stale. A failure leaves the old file whole.
    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        self.stale(folder).try_for_each(|(path, text)| {
            replace(&path, text).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
            })
        })
    }

    fn stale(&self, folder: &Path) -> impl Iterator<Item = (PathBuf, &str)> {
        let is_fresh = |path: &Path, text: &str| {
            fs::read_to_string(path).is_ok_and(|found| found.replace("\r\n", "\n") == text)
        };
        self.iter()
            .map(|(path, text)| (folder.join(path), text))
            .filter(move |(path, text)| !is_fresh(path, text))
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let draft = path.with_extension(format!("{}.tmp", process::id()));
    fs::write(&draft, text)
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
}
