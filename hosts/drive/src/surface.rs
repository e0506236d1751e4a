//! What an app lets clients read and do, beyond its widgets.

// Without the engine, what is declared here is never looked at.
#![cfg_attr(not(feature = "engine"), allow(dead_code))]

use std::any::type_name;
use std::fmt;

use serde::Serialize;

use crate::{Jobs, Verdict};

const VALUE_BYTES: u32 = 64 << 10;
const COLLECTION_BYTES: u32 = 4 << 20;
const MOST_BYTES: u32 = 16 << 20;

pub(crate) type Encode<A> = Box<dyn Fn(&A) -> serde_json::Result<String>>;
pub(crate) type Test<A> = Box<dyn Fn(&A) -> bool>;
pub(crate) type Run<A> = Box<dyn Fn(&mut A) -> Result<(), String>>;
#[cfg(feature = "engine")]
type Configure = Box<dyn FnOnce(seamwire::Server, &seamwire::Hub) -> seamwire::Server>;

/// The exports and commands of the app `A`.
///
/// ```
/// # use seamwire_drive::{Command, Surface};
/// struct Notes { draft: String, saved: Vec<String> }
///
/// let surface = Surface::<Notes>::new()
///     .value("draft", |app| &app.draft)
///     .collection("notes", |app| &app.saved)
///     .command(Command::new("notes.clear", 1, "Clear all"), |app| app.saved.clear());
/// ```
///
/// While LDP is on, every export is encoded at the end of each frame. While it is off, none ever is.
#[must_use]
pub struct Surface<A: ?Sized> {
    pub(crate) exports: Vec<(Declared, Source<A>)>,
    pub(crate) fields: Vec<(Declared, FieldKind)>,
    pub(crate) commands: Vec<(Command<A>, Run<A>)>,
    pub(crate) jobs: Jobs<A>,
    #[cfg(feature = "engine")]
    pub(crate) configure: Vec<Configure>,
}

pub(crate) enum Source<A: ?Sized> {
    Value(Encode<A>),
    /// It encodes an array.
    Items(Encode<A>),
    Derived(Encode<A>, Test<A>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldKind {
    Value,
    Detail,
}

/// An [`Export`] with its defaults filled in.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) name: &'static str,
    pub(crate) schema: String,
    pub(crate) is_view: bool,
    pub(crate) max_bytes: u32,
}

impl<A: ?Sized> Surface<A> {
    /// No exports and no commands. The app's widgets can be read and driven all the same.
    pub fn new() -> Self {
        Self {
            exports: Vec::new(),
            fields: Vec::new(),
            commands: Vec::new(),
            jobs: Jobs::new(),
            #[cfg(feature = "engine")]
            configure: Vec::new(),
        }
    }

    /// Exports a value, which `store.read` reads whole.
    pub fn value<T: Serialize + ?Sized>(
        mut self,
        export: impl Into<Export>,
        get: impl Fn(&A) -> &T + 'static,
    ) -> Self {
        let source = Source::Value(Box::new(move |app| serde_json::to_string(get(app))));
        self.exports.push((export.into().declare(label::<T>(), VALUE_BYTES), source));
        self
    }

    /// Exports items, which `store.read` reads in pages.
    pub fn collection<T: Serialize>(
        mut self,
        export: impl Into<Export>,
        get: impl Fn(&A) -> &[T] + 'static,
    ) -> Self {
        let declared = export.into().declare(format!("array<{}>", label::<T>()), COLLECTION_BYTES);
        let source = Source::Items(Box::new(move |app| serde_json::to_string(get(app))));
        self.exports.push((declared, source));
        self
    }

    /// Exports a value that is computed at the end of each frame, for `derived.read`.
    pub fn derived<T: Serialize>(
        self,
        export: impl Into<Export>,
        compute: impl Fn(&A) -> T + 'static,
    ) -> Self {
        self.cached(export, compute, |_| false)
    }

    /// Like [`derived`](Self::derived), for a value that the app computes when it sees fit. Readers get the
    /// last one, and are told whether it `is_dirty`.
    pub fn cached<T: Serialize>(
        mut self,
        export: impl Into<Export>,
        last: impl Fn(&A) -> T + 'static,
        is_dirty: impl Fn(&A) -> bool + 'static,
    ) -> Self {
        let encode = Box::new(move |app: &A| serde_json::to_string(&last(app)));
        let source = Source::Derived(encode, Box::new(is_dirty));
        self.exports.push((export.into().declare(label::<T>(), VALUE_BYTES), source));
        self
    }

    /// Declares a value that any widget may export, for `store.read` with a `target` and this `field`.
    pub fn widget_value<T: ?Sized>(self, field: impl Into<Export>) -> Self {
        self.field(field.into().declare(label::<T>(), VALUE_BYTES), FieldKind::Value)
    }

    /// Declares a value that any widget may export as one of the `details` of `facet.query`.
    pub fn widget_detail<T: ?Sized>(self, field: impl Into<Export>) -> Self {
        self.field(field.into().view().declare(label::<T>(), VALUE_BYTES), FieldKind::Detail)
    }

    fn field(mut self, declared: Declared, kind: FieldKind) -> Self {
        self.fields.push((declared, kind));
        self
    }

    /// Adds a command, which runs on the UI thread at the start of a frame.
    ///
    /// The [jobs](Self::jobs) that it spawns are its own. It ends once they have committed, and if it is
    /// cancelled they never do. An `Err` from it or from one of them is `command.failed`.
    pub fn command<V: Verdict>(
        mut self,
        command: Command<A>,
        run: impl Fn(&mut A) -> V + 'static,
    ) -> Self {
        self.commands.push((command, Box::new(move |app| run(app).into_result())));
        self
    }

    /// The handle through which the app runs work in the background.
    pub fn jobs(&self) -> Jobs<A> {
        self.jobs.clone()
    }

    /// Lets `configure` at the server before it starts, to override a limit or to serve an extension of
    /// the app's own. It is not called while LDP is off.
    #[cfg(feature = "engine")]
    pub fn server(
        mut self,
        configure: impl FnOnce(seamwire::Server, &seamwire::Hub) -> seamwire::Server + 'static,
    ) -> Self {
        self.configure.push(Box::new(configure));
        self
    }
}

impl<A: ?Sized> Default for Surface<A> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A: ?Sized> fmt::Debug for Surface<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exports: Vec<_> = self.exports.iter().map(|(declared, _)| declared.name).collect();
        let commands: Vec<_> = self.commands.iter().map(|(command, _)| command).collect();
        f.debug_struct("Surface").field("exports", &exports).field("commands", &commands).finish()
    }
}

/// A type's name without its paths, so that moving it to another module leaves the digest alone.
fn label<T: ?Sized>() -> String {
    let parts =
        type_name::<T>().split_inclusive(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
    parts.filter_map(|part| part.rsplit("::").next()).collect()
}

/// The name and settings of an export. A bare `&str` is one with the defaults.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Export {
    name: &'static str,
    schema: Option<&'static str>,
    is_view: bool,
    max_bytes: Option<u32>,
}

impl Export {
    /// An export of this name.
    pub fn new(name: &'static str) -> Self {
        Self { name, schema: None, is_view: false, max_bytes: None }
    }

    /// What the catalogue and its digest call the type. Without it, its name in Rust.
    pub fn label(self, label: &'static str) -> Self {
        Self { schema: Some(label), ..self }
    }

    /// Marks it as a fact about how the app is shown, not as the app's data.
    pub fn view(self) -> Self {
        Self { is_view: true, ..self }
    }

    /// The most that it may take as JSON, up to 16 MiB. Without it, 64 KiB, or 4 MiB for a collection.
    pub fn budget(self, bytes: u32) -> Self {
        Self { max_bytes: Some(bytes.min(MOST_BYTES)), ..self }
    }

    fn declare(self, schema: String, max_bytes: u32) -> Declared {
        Declared {
            name: self.name,
            schema: self.schema.map_or(schema, str::to_owned),
            is_view: self.is_view,
            max_bytes: self.max_bytes.unwrap_or(max_bytes),
        }
    }
}

impl From<&'static str> for Export {
    fn from(name: &'static str) -> Self {
        Self::new(name)
    }
}

/// How a command of the app `A` is listed.
#[must_use]
pub struct Command<A: ?Sized> {
    pub(crate) id: &'static str,
    pub(crate) version: u32,
    pub(crate) title: String,
    pub(crate) category: Option<String>,
    pub(crate) is_enabled: Test<A>,
    pub(crate) is_hidden: Test<A>,
}

impl<A: ?Sized> Command<A> {
    /// `id` is lower-case letters, digits and dots. `version` starts at 1: raise it when the meaning
    /// changes, and callers that were written for the old one are refused.
    pub fn new(id: &'static str, version: u32, title: impl Into<String>) -> Self {
        Self {
            id,
            version,
            title: title.into(),
            category: None,
            is_enabled: Box::new(|_| true),
            is_hidden: Box::new(|_| false),
        }
    }

    /// The group that it is listed under.
    pub fn category(self, category: impl Into<String>) -> Self {
        Self { category: Some(category.into()), ..self }
    }

    /// At other times it is listed as disabled, and refused.
    pub fn enabled_if(self, test: impl Fn(&A) -> bool + 'static) -> Self {
        Self { is_enabled: Box::new(test), ..self }
    }

    /// At those times it is not listed, and refused.
    pub fn hidden_if(self, test: impl Fn(&A) -> bool + 'static) -> Self {
        Self { is_hidden: Box::new(test), ..self }
    }

    pub(crate) fn is_runnable(&self, app: &A) -> bool {
        (self.is_enabled)(app) && !(self.is_hidden)(app)
    }
}

impl<A: ?Sized> fmt::Debug for Command<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Command").field(&self.id).field(&self.version).finish()
    }
}

#[test]
fn a_label_has_no_paths() {
    type Nested = std::collections::BTreeMap<String, Vec<(u8, Option<Export>)>>;
    assert_eq!(label::<Nested>(), "BTreeMap<String, Vec<(u8, Option<Export>)>>");
}
