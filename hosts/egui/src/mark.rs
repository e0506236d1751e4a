//! What an app says of single widgets.

use std::collections::HashMap;
use std::fmt::Display;

use eframe::egui::{Context, Id, Plugin, RawInput, Response, Ui};
use serde::Serialize;

/// Marks a widget through its `Response`, or all that a `Ui` holds, in each frame that shows it.
///
/// Until LDP has a client, none of these formats or encodes anything.
pub trait Mark: Sized + sealed::Marked {
    /// Gives it the ID by which clients find it, however its text or its place changes.
    fn test_id(self, id: impl Display) -> Self {
        note(&self, |note| note.test_id = id.to_string());
        self
    }

    /// Tells it from its like, as for the rows of a list.
    fn key(self, key: impl Display) -> Self {
        note(&self, |note| note.key = key.to_string());
        self
    }

    /// Exports a value of its own. The app's [`Surface`](crate::Surface) must declare the field.
    fn export(self, field: &'static str, value: &(impl Serialize + ?Sized)) -> Self {
        note(&self, |note| {
            note.exports.extend(serde_json::to_string(value).map(|json| (field, json)))
        });
        self
    }
}

impl Mark for Response {}
impl Mark for &Response {}
impl Mark for &Ui {}

mod sealed {
    use super::{Context, Id, Response, Ui};

    pub trait Marked {
        fn place(&self) -> (&Context, Id);
    }

    impl Marked for Response {
        fn place(&self) -> (&Context, Id) {
            (&self.ctx, self.id)
        }
    }

    impl Marked for &Response {
        fn place(&self) -> (&Context, Id) {
            (&self.ctx, self.id)
        }
    }

    impl Marked for &Ui {
        fn place(&self) -> (&Context, Id) {
            (self.ctx(), self.unique_id())
        }
    }
}

fn note(marked: &impl sealed::Marked, write: impl FnOnce(&mut Note)) {
    let (context, id) = marked.place();
    let key = id.accesskit_id().0;
    // `write` runs the app's `Display` or `Serialize`, so it runs under no lock.
    let Some(mut note) =
        context.with_plugin(|notes: &mut Notes| notes.0.remove(&key).unwrap_or_default())
    else {
        return;
    };
    write(&mut note);
    context.with_plugin(|notes: &mut Notes| notes.0.insert(key, note));
    // A widget that tells screen readers nothing has no node until it is asked for.
    context.accesskit_node_builder(id, |_| ());
}

#[derive(Default)]
pub(crate) struct Note {
    pub(crate) test_id: String,
    pub(crate) key: String,
    pub(crate) exports: Vec<(&'static str, String)>,
}

/// The notes of one pass, by node. The context has this plugin only once a client has come.
#[derive(Default)]
pub(crate) struct Notes(pub(crate) HashMap<u64, Note>);

impl Plugin for Notes {
    fn debug_name(&self) -> &'static str {
        "seamwire"
    }

    fn input_hook(&mut self, _: &Context, _: &mut RawInput) {
        self.0.clear();
    }
}
