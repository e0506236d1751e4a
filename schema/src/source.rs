//! Source files, and places in them.

use std::ops::Range;
use std::path::PathBuf;

/// An index into the files of one compilation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId(pub(crate) u32);

/// Two byte offsets into a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) file: FileId,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    /// Offsets fit `u32` because sources are far smaller: see `bounds::SOURCE_BYTES`.
    pub(crate) fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub(crate) fn to(self, last: Self) -> Self {
        Self { end: last.end.max(self.start), ..self }
    }

    /// The empty span just past this one.
    pub(crate) fn after(self) -> Self {
        Self { start: self.end, ..self }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Debug)]
pub(crate) struct SourceFile {
    /// The path as diagnostics show it.
    pub(crate) name: String,
    /// Where it was read from, unless it is embedded.
    pub(crate) path: Option<PathBuf>,
    /// Without its byte order mark, so that columns do not depend on one.
    pub(crate) text: String,
}
