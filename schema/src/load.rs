//! Finding, reading and parsing the files of a schema.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use crate::bounds;
use crate::diagnostic::{Diagnostic, Report, one_of};
use crate::source::{FileId, SourceFile, Span};
use crate::syntax::ast::{Body, Declaration, Keyword};
use crate::syntax::{self, Parsed};

const SESSION: &str = "seamwire:session";

const EMBEDDED: [(&str, &str); 5] = [
    (SESSION, include_str!("../session.seam")),
    ("seamwire:ldp", include_str!("../ldp.seam")),
    ("seamwire:drive", include_str!("../drive.seam")),
    ("seamwire:waos", include_str!("../waos.seam")),
    ("seamwire:hyprune", include_str!("../hyprune.seam")),
];

#[derive(Default)]
pub(crate) struct Loaded {
    pub(crate) files: Vec<SourceFile>,
    pub(crate) parsed: Vec<Parsed>,
    /// The files of each protocol, the base first. A layer's first file has its `protocol` block.
    pub(crate) layers: Vec<Vec<FileId>>,
    /// The file of built-ins, which the checker uses if the wire is `session`.
    pub(crate) session: Option<FileId>,
    /// A file is missing, so unknown names are no surprise.
    pub(crate) incomplete: bool,
    pub(crate) report: Report,
}

impl Loaded {
    pub(crate) fn protocol(&self, file: FileId) -> Option<&Declaration> {
        let declarations = &self.parsed[file.0 as usize].file.declarations;
        declarations.iter().find(|declaration| declaration.keyword == Keyword::Protocol)
    }
}

/// What stands in for the file system.
type Reader<'a> = &'a dyn Fn(&Path) -> io::Result<Vec<u8>>;

pub(crate) fn load(root: &Path, text: Option<&str>, reader: Option<Reader>) -> Loaded {
    let mut loader = Loader { reader, ..Loader::default() };
    if let Some(root) = loader.open(root, text, None) {
        loader.follow_imports();
        loader.arrange(root);
    }
    loader.finish()
}

/// Takes one text for each layer, the base first. They come from a peer, so no import is followed.
pub(crate) fn load_layers<'a>(texts: impl Iterator<Item = &'a str>) -> Loaded {
    let mut loader = Loader::default();
    for (index, text) in texts.enumerate() {
        let file = loader.add(format!("the server's schema {}", index + 1), None, text.to_owned());
        loader.loaded.layers.push(vec![file]);
    }
    loader.finish()
}

/// The name of the protocol that `text` extends.
pub(crate) fn base_name(text: &str) -> Option<String> {
    let parsed = syntax::parse(FileId(0), text, &mut Report::default());
    parsed.file.declarations.into_iter().find_map(|declaration| match declaration.body? {
        Body::Protocol(protocol) => Some(protocol.extends?.text),
        _ => None,
    })
}

#[derive(Default)]
struct Loader<'a> {
    reader: Option<Reader<'a>>,
    loaded: Loaded,
    known: HashMap<PathBuf, FileId>,
    /// What each file imports, and where it says so.
    imports: Vec<Vec<(FileId, Span)>>,
    bytes: usize,
}

impl Loader<'_> {
    fn finish(mut self) -> Loaded {
        self.loaded.session = self.open(Path::new(SESSION), None, None);
        self.loaded
    }

    fn open(&mut self, path: &Path, text: Option<&str>, import: Option<Span>) -> Option<FileId> {
        let identity = match self.reader {
            None => fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()),
            Some(_) => without_detours(path),
        };
        if let Some(&file) = self.known.get(&identity) {
            return Some(file);
        }
        let name = path.display().to_string();
        let embedded = name.starts_with("seamwire:");
        let read = match text {
            _ if import.is_some() && self.known.len() >= bounds::FILES => Err(Unreadable::TooMany),
            Some(text) if text.len() > bounds::SOURCE_BYTES => Err(Unreadable::TooLarge),
            Some(text) => Ok(text.to_owned()),
            None if embedded => embedded_text(&name),
            None => read(path, self.reader, bounds::SOURCE_BYTES.saturating_sub(self.bytes)),
        };
        let text = match read {
            Ok(text) => text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned(),
            Err(cause) => {
                self.loaded.report.push(cause.diagnostic(&name, import));
                self.loaded.incomplete = true;
                // Listed all the same, so that a build notices when the file appears or is mended.
                self.add(name, (!embedded).then(|| path.to_owned()), String::new());
                return None;
            }
        };
        let file = self.add(name, (!embedded).then(|| path.to_owned()), text);
        self.known.insert(identity, file);
        Some(file)
    }

    fn add(&mut self, name: String, path: Option<PathBuf>, text: String) -> FileId {
        let file = FileId(self.loaded.files.len() as u32);
        self.bytes += text.len();
        self.loaded.parsed.push(syntax::parse(file, &text, &mut self.loaded.report));
        self.loaded.files.push(SourceFile { name, path, text });
        file
    }

    fn follow_imports(&mut self) {
        while self.imports.len() < self.loaded.files.len() {
            let index = self.imports.len();
            let importer = self.loaded.files[index].path.as_deref();
            let folder = importer.and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
            let mut imports = Vec::new();
            for import in self.loaded.parsed[index].file.imports.clone() {
                if self.loaded.report.is_full() {
                    break;
                }
                let embedded = import.text.starts_with("seamwire:");
                let path = if embedded { import.text.into() } else { folder.join(import.text) };
                imports.extend(
                    self.open(&path, None, Some(import.span)).map(|file| (file, import.span)),
                );
            }
            self.imports.push(imports);
        }
    }

    /// Sorts the files into layers: a protocol, and the plain files that it is first to import.
    fn arrange(&mut self, root: FileId) {
        let mut next = Some(root);
        while let Some(top) = next.take() {
            let mut files = vec![top];
            let mut visited = 0;
            while let Some(&file) = files.get(visited) {
                visited += 1;
                for &(imported, span) in &self.imports[file.0 as usize] {
                    if files.contains(&imported) || next == Some(imported) {
                        continue;
                    }
                    let Some(protocol) = self.loaded.protocol(imported) else {
                        files.push(imported);
                        continue;
                    };
                    let name = &protocol.head.name.text;
                    let error = if self.loaded.layers.iter().any(|layer| layer[0] == imported) {
                        Diagnostic::new(span, format!("`{name}` and its base import each other"))
                            .help("remove this import: only an extension imports its base")
                    } else if next.is_some() {
                        Diagnostic::new(span, format!("this imports a second protocol, `{name}`"))
                            .help("move the shared types to a file with no `protocol` block")
                    } else {
                        next = Some(imported);
                        continue;
                    };
                    self.loaded.report.push(error);
                    self.loaded.incomplete = true;
                }
            }
            for extension in &mut self.loaded.layers {
                extension.retain(|file| !files.contains(file));
            }
            self.loaded.layers.insert(0, files);
        }
    }
}

enum Unreadable {
    Io(io::Error),
    NotEmbedded,
    NotUtf8 { line: usize },
    Utf16,
    TooLarge,
    TooMany,
}

impl Unreadable {
    fn diagnostic(self, name: &str, import: Option<Span>) -> Diagnostic {
        let (cause, help) = match self {
            Self::Io(error) if import.is_some() => (
                error.to_string(),
                "a path starts from the folder of the importing file".to_owned(),
            ),
            Self::Io(error) => (error.to_string(), "give the path of a `.seam` file".to_owned()),
            Self::NotEmbedded => (
                "no such schema comes with Seamwire".to_owned(),
                format!("write {}", one_of(EMBEDDED.map(|(name, _)| name))),
            ),
            Self::NotUtf8 { line } => {
                (format!("line {line} is not UTF-8"), "save it as UTF-8".to_owned())
            }
            Self::Utf16 => ("it is UTF-16".to_owned(), "save it as UTF-8".to_owned()),
            Self::TooLarge => (
                format!(
                    "a schema and its imports may hold {} MiB at most",
                    bounds::SOURCE_BYTES >> 20
                ),
                "split it into several protocols".to_owned(),
            ),
            Self::TooMany => (
                format!("a schema may have {} files at most", bounds::FILES),
                "merge some of them".to_owned(),
            ),
        };
        Diagnostic::new(import, format!("cannot read `{name}`: {cause}")).help(help)
    }
}

fn embedded_text(name: &str) -> Result<String, Unreadable> {
    let found = EMBEDDED.iter().find(|(known, _)| *known == name);
    found.map(|(_, text)| (*text).to_owned()).ok_or(Unreadable::NotEmbedded)
}

/// `a/../b` becomes `b`, by the text alone.
fn without_detours(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(part),
        }
    }
    plain
}

fn read(path: &Path, reader: Option<Reader>, room: usize) -> Result<String, Unreadable> {
    let from_disk = || {
        let mut bytes = Vec::new();
        fs::File::open(path)?.take(room as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = reader
        .map_or_else(from_disk, |read| read(&without_detours(path)))
        .map_err(Unreadable::Io)?;
    if bytes.len() > room {
        return Err(Unreadable::TooLarge);
    }
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, 0, ..] | [_, 0, _, 0, ..]) {
        return Err(Unreadable::Utf16);
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Unreadable::NotUtf8 { line: 1 + valid.iter().filter(|&&byte| byte == b'\n').count() }
    })
}
