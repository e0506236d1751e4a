//! Several changes that clients see at once.

use std::fmt;

use serde::Serialize;

use super::Hub;
use crate::codec::canonical;
use crate::export::{Change, Collection, Derived, Value};
use crate::state::log::Logged;
use crate::state::stamp::{self, Stamp};
use crate::{Event, Invalid, Json};

/// Events and changes of exports that become visible together, as one cut.
///
/// Nothing happens until it is committed. Its events share a record, in the order that they were added,
/// unless that would pass `stream_record_bytes`: then they fill several records of the same cut.
#[must_use = "a batch does nothing until it is committed"]
pub struct Batch<'a> {
    hub: &'a Hub,
    steps: Vec<Step>,
}

enum Step {
    Event(Logged),
    Export(&'static str, Change),
}

impl<'a> Batch<'a> {
    pub(super) fn new(hub: &'a Hub) -> Self {
        Self { hub, steps: Vec::new() }
    }

    /// As [`Hub::publish`].
    pub fn publish<E: Event>(&mut self, event: &E) -> Result<(), Invalid> {
        self.steps.extend(self.hub.checked(event, None)?.map(Step::Event));
        Ok(())
    }

    /// Publishes an event with the `name` of what it is about.
    pub fn publish_about<E: Event>(&mut self, name: &str, event: &E) -> Result<(), Invalid> {
        self.steps.extend(self.hub.checked(event, Some(name.to_owned()))?.map(Step::Event));
        Ok(())
    }

    /// As [`Value::set`].
    pub fn set<T>(&mut self, export: &Value<T>, value: &T) -> Result<(), Invalid> {
        self.steps.push(Step::Export(export.name, Change::value((export.encode)(value)?, false)));
        Ok(())
    }

    /// As [`Derived::set`], and then [`Derived::mark_dirty`] if `dirty`.
    pub fn set_derived<T>(
        &mut self,
        export: &Derived<T>,
        value: &T,
        dirty: bool,
    ) -> Result<(), Invalid> {
        self.steps.push(Step::Export(export.name, Change::value((export.encode)(value)?, dirty)));
        Ok(())
    }

    /// As [`Collection::set`].
    pub fn set_items<'i, T: 'i>(
        &mut self,
        export: &Collection<T>,
        items: impl IntoIterator<Item = &'i T>,
    ) -> Result<(), Invalid> {
        self.steps.push(Step::Export(export.name, Change::Items(export.encode_all(items)?)));
        Ok(())
    }

    /// Makes the changes. If any is one, the cut rises by one.
    pub fn commit(self) {
        self.apply(None);
    }

    /// Makes the changes, and sets the stamp of a protocol that extends `session.Stamp`.
    ///
    /// `stamp` is that protocol's `session::Stamp`. Set the first before the server starts. From then on
    /// only this moves the cut, and it may not go back.
    pub fn commit_stamped(self, stamp: &impl Serialize) -> Result<(), Invalid> {
        let (cut, added): (Vec<_>, Vec<_>) = stamp::members(Json::new(stamp)?.as_str(), |_| true)
            .into_iter()
            .partition(|(name, _)| name == "cut");
        let cut = cut.first().and_then(|(_, cut)| canonical(&cut.to::<String>().ok()?));
        let cut = cut.ok_or_else(|| Invalid::new("the stamp is not a `session::Stamp`"))?;
        if cut < self.hub.cut() {
            return Err(Invalid::new(format!("the cut {cut} is before {}", self.hub.cut())));
        }
        self.apply(Some(Stamp { cut, added: Some(added.into()) }));
        Ok(())
    }

    fn apply(self, stamp: Option<Stamp>) {
        let mut published = self.hub.published();
        let events = self.steps.into_iter().filter_map(|step| match step {
            Step::Event(event) => Some(event),
            Step::Export(name, change) => {
                let slot = published.exports.get_mut(name)?;
                change.apply(slot).then_some(())?;
                self.hub.tell_of_export_change();
                super::new_version(slot)
            }
        });
        let events = events.collect();
        match stamp {
            Some(stamp) => {
                self.hub.set_stamp(&mut published, stamp);
                self.hub.log(&mut published, events);
            }
            None => self.hub.log_change(&mut published, events),
        }
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("steps", &self.steps.len()).finish()
    }
}
