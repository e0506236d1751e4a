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

    /// Writes the files that are stale. None is replaced until all have been drafted, so a full disk leaves the
    /// old ones as they were.
    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        let drafts = self.stale(folder).map(|(path, text)| Draft::write(path, text));
        drafts.collect::<io::Result<Vec<_>>>()?.iter().try_for_each(Draft::put_in_place)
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

/// A file beside the one that it is to replace. Dropping it removes it. tempfile would add to every user's build.
struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    fn write(target: PathBuf, text: &str) -> io::Result<Self> {
        let draft =
            Self { path: target.with_added_extension(format!("{}.tmp", process::id())), target };
        let folder = draft.path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.and_then(|()| fs::write(&draft.path, text)).map_err(|error| draft.failed(error))?;
        Ok(draft)
    }

    fn put_in_place(&self) -> io::Result<()> {
        fs::rename(&self.path, &self.target).map_err(|error| self.failed(error))
    }

    fn failed(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", self.target.display()))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.path));
    }
}
