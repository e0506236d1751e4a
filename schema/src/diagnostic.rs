//! Errors as data, and their rendering against the source.

use std::fmt;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::bounds;
use crate::source::{SourceFile, Span};

#[derive(Debug)]
pub(crate) struct Diagnostic {
    message: String,
    span: Option<Span>,
    label: Option<String>,
    other: Option<(Span, String)>,
    help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        Self { message: message.into(), span: span.into(), label: None, other: None, help: None }
    }

    pub(crate) fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Points at a second place that takes part in the error.
    pub(crate) fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.other = Some((span, label.into()));
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Helps with the candidate nearest to `written`, or with `otherwise` if none is near.
    pub(crate) fn suggest<'a>(
        self,
        written: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> Self {
        match nearest(written, candidates) {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self.help(otherwise),
        }
    }
}

pub(crate) fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Each error compares with each name, and a hint is not worth seconds.
    const COMPARED: usize = 4096;
    let written = written.to_lowercase();
    let reach = written.len().div_ceil(3);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= reach)
        .take(COMPARED)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|&(distance, _)| distance <= reach && distance < written.len())
        .min()
        .map(|(_, name)| name)
}

/// Writes names as "`a`, `b` or `c`".
pub(crate) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 12;
    let mut names: Vec<_> =
        names.into_iter().take(SHOWN + 1).map(|name| format!("`{name}`")).collect();
    if let Some(surplus) = names.get_mut(SHOWN) {
        *surplus = "another".to_owned();
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// Collects errors, so that one run reports many.
#[derive(Debug, Default)]
pub(crate) struct Report {
    errors: Vec<Diagnostic>,
}

impl Report {
    pub(crate) fn push(&mut self, error: Diagnostic) {
        if !self.is_full() {
            self.errors.push(error);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.errors.is_empty()
    }

    /// Once this is true, further errors are dropped and work on them can stop.
    pub(crate) fn is_full(&self) -> bool {
        self.errors.len() >= bounds::ERRORS
    }

    pub(crate) fn against(mut self, files: Vec<SourceFile>) -> Diagnostics {
        let cut_short = self.is_full();
        self.errors.sort_by_key(|error| error.span);
        // A field that is spread into many structs would repeat its error for each.
        self.errors.dedup_by(|a, b| a.span == b.span && a.message == b.message);
        Diagnostics { errors: self.errors, files, cut_short }
    }
}

/// All that is wrong with a schema. `Display` writes each error with its source line and its fix.
pub struct Diagnostics {
    errors: Vec<Diagnostic>,
    files: Vec<SourceFile>,
    cut_short: bool,
}

impl Diagnostics {
    /// The same text as `Display`, coloured for a terminal.
    pub fn colored(&self) -> String {
        self.render(&Renderer::styled())
    }

    /// The files that were read from disk.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter_map(|file| file.path.as_deref())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let mut blocks: Vec<_> =
            self.errors.iter().map(|error| renderer.render(&[self.group(error)])).collect();
        if self.cut_short {
            blocks.push(format!("stopped after {} errors", bounds::ERRORS));
        }
        blocks.join("\n\n")
    }

    fn group<'a>(&'a self, error: &'a Diagnostic) -> Group<'a> {
        let primary =
            error.span.map(|span| (AnnotationKind::Primary, span, error.label.as_deref()));
        let other = error
            .other
            .as_ref()
            .map(|(span, label)| (AnnotationKind::Context, *span, Some(&**label)));
        let marks: Vec<_> = primary.into_iter().chain(other).collect();
        let snippets = marks.chunk_by(|a, b| a.1.file == b.1.file).map(|marks| {
            let file = &self.files[marks[0].1.file.0 as usize];
            // Handing over only the lines in question keeps errors in a huge file quick.
            let start = marks.iter().map(|mark| mark.1.range().start).min().unwrap_or(0);
            let end = marks.iter().map(|mark| mark.1.range().end).max().unwrap_or(0);
            let start = file.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
            let end =
                file.text[end..].find('\n').map_or(file.text.len(), |newline| end + newline + 1);
            Snippet::source(&file.text[start..end])
                .path(&file.name)
                .line_start(1 + file.text[..start].matches('\n').count())
                .annotations(marks.iter().map(|&(kind, span, label)| {
                    kind.span(span.range().start - start..span.range().end - start).label(label)
                }))
        });
        let help = error.help.iter().map(|help| Level::HELP.message(printable(help)));
        Level::ERROR.primary_title(&error.message).elements(snippets).elements(help)
    }
}

/// The renderer neutralises control characters in titles and source lines, but not in help.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// The same as `Display`, so that `unwrap` and `?` in `main` show readable errors.
impl fmt::Debug for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Diagnostics {}
