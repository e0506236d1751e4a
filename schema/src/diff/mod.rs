//! What changed between two versions of a schema, and whom that breaks.
//!
//! The question is always whether a client of the old version works with a server of the new one. Types are
//! compared by shape, starting from what uses them, so each is judged in the directions that it travels.

mod bounds;
mod choices;
mod entries;
mod protocol;
mod records;
mod report;
mod types;

use std::collections::{BTreeSet, HashMap};

pub use self::report::{Breaks, Change, Diff};
use crate::model::{Constraints, Decl, Schema, TypeId, WireKind};

/// Lists the changes from `old` to `new`.
///
/// ```
/// use seamwire_schema::{compile_text, diff};
///
/// let version = |params: &str| {
///     compile_text("lamp.seam", &format!("protocol lamp 1 {{ wire session }} method dim({params}) public"))
/// };
/// let released = version("level: u8")?;
/// assert!(diff(&released, &version("level: u8, slowly: bool = false")?).is_allowed());
/// assert!(!diff(&released, &version("level: u8 @range(0, 99)")?).is_allowed());
/// # Ok::<(), seamwire_schema::Diagnostics>(())
/// ```
pub fn diff(old: &Schema, new: &Schema) -> Diff {
    let mut comparer = Comparer {
        old,
        new,
        changes: Vec::new(),
        known: HashMap::new(),
        seen: BTreeSet::new(),
        waiting: Vec::new(),
        expanding: Vec::new(),
    };
    comparer.protocol();
    comparer.entries();
    comparer.named_types();
    let digest = |schema: &Schema| schema.contract_digest(schema.own_layer());
    Diff {
        changes: comparer.changes,
        is_version_raised: protocol::is_version_raised(old, new),
        moves_digest: digest(old) != digest(new),
        wire: new.wire.kind(),
        version: new[new.own_layer()].version.clone(),
    }
}

struct Comparer<'a> {
    old: &'a Schema,
    new: &'a Schema,
    changes: Vec<Change>,
    /// Where each change is in the list, by its place and its words. A type may be reached in several ways.
    known: HashMap<(String, String), usize>,
    seen: BTreeSet<(TypeId, TypeId, Route)>,
    /// Named types still to compare. A list, and not recursion, so that no schema can exhaust the stack.
    waiting: Vec<(TypeId, TypeId, Route)>,
    /// The uses of types that are being compared, outermost first. An alias may hold itself.
    expanding: Vec<([(String, Constraints); 2], Route)>,
}

/// How a value travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Route {
    /// `None` for a type that nothing uses.
    towards: Option<Towards>,
    /// It is JSON text even for a binary client, as an event is.
    is_always_json: bool,
    /// It is a JSON-RPC call's parameters, which may come as an array.
    is_positional: bool,
    /// It is inside an untagged union whose variants look alike.
    is_ambiguous: bool,
    /// It is inside an item of a `@unique` list.
    is_unique: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Towards {
    Server,
    Client,
}

impl Route {
    /// The one of these two that applies.
    fn pick(self, to_server: bool, to_client: bool) -> bool {
        self.towards
            .is_some_and(|towards| if towards == Towards::Server { to_server } else { to_client })
    }

    /// Orders an old thing and a new one as the writer's and the reader's.
    fn writer_first<T>(self, old: T, new: T) -> (T, T) {
        if self.towards == Some(Towards::Client) { (new, old) } else { (old, new) }
    }
}

/// What a change does to one value's encodings, and to code that uses its generated type.
#[derive(Clone, Copy, Default)]
struct Harm {
    json: bool,
    binary: bool,
    source: bool,
}

impl Harm {
    const NONE: Self = Self { json: false, binary: false, source: false };
    const SOURCE: Self = Self { source: true, ..Self::NONE };
    const ALL: Self = Self { json: true, binary: true, source: true };

    fn wire(is_broken: bool) -> Self {
        Self { json: is_broken, binary: is_broken, source: false }
    }

    fn and_source(self) -> Self {
        Self { source: true, ..self }
    }
}

impl Comparer<'_> {
    /// A change to what a value is on the wire. `advice` is shown only if that breaks a client.
    fn change(
        &mut self,
        (place, route): (&str, Route),
        what: impl Into<String>,
        harm: Harm,
        advice: &str,
    ) {
        let (json, binary, advice) = match self.old.wire.kind() {
            _ if route.towards.is_none() => (false, false, advice),
            WireKind::Messages => (
                false,
                true,
                "raise the protocol's number; nothing of a message may change under one",
            ),
            _ if route.is_ambiguous && !harm.json => (
                true,
                harm.binary,
                "it is inside an untagged union, where a value may now fit another variant; add a new field or method instead",
            ),
            _ => (harm.json, harm.binary, advice),
        };
        let binary = match self.old.wire.kind() {
            WireKind::JsonRpc => false,
            _ if route.is_always_json => json,
            _ => binary,
        };
        self.record(place, what.into(), Breaks { json, binary, source: harm.source }, advice);
    }

    /// A change to what a protocol offers, which is the same in every encoding.
    fn offer(&mut self, place: &str, what: impl Into<String>, harm: Harm, advice: &str) {
        let wire = self.old.wire.kind();
        let (json, binary) =
            (harm.json && wire != WireKind::Messages, harm.binary && wire != WireKind::JsonRpc);
        self.record(place, what.into(), Breaks { json, binary, source: harm.source }, advice);
    }

    fn record(&mut self, place: &str, what: String, breaks: Breaks, advice: &str) {
        let at = *self.known.entry((place.to_owned(), what.clone())).or_insert(self.changes.len());
        if at == self.changes.len() {
            self.changes.push(Change {
                place: place.to_owned(),
                what,
                breaks: Breaks::default(),
                advice: None,
            });
        }
        let change = &mut self.changes[at];
        change.breaks.json |= breaks.json;
        change.breaks.binary |= breaks.binary;
        change.breaks.source |= breaks.source;
        if breaks.is_on_the_wire() && change.advice.is_none() {
            change.advice = Some(advice.to_owned());
        }
    }

    /// What peers do not see of a declaration, a field or a variant.
    fn decl(&mut self, place: &str, old: &Decl, new: &Decl) {
        if old.name != new.name && old.wire_name == new.wire_name {
            self.offer(
                place,
                format!("is called `{}` in code, and no longer `{}`", new.name, old.name),
                Harm::SOURCE,
                "",
            );
        }
        if let (None, Some(advice)) = (&old.deprecated, &new.deprecated) {
            self.offer(place, format!("is deprecated: {advice}"), Harm::NONE, "");
        }
    }
}

/// Pairs things up by a key: the old ones in order, and then those that are only new.
fn pairs<'a, T, K: Eq + std::hash::Hash>(
    old: &'a [T],
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<Pair<&'a T>> {
    let mut unpaired: HashMap<K, &T> = new.iter().map(|each| (key(each), each)).collect();
    let pair =
        |old| unpaired.remove(&key(old)).map_or(Pair::Removed(old), |new| Pair::Kept(old, new));
    let mut all: Vec<_> = old.iter().map(pair).collect();
    all.extend(new.iter().filter(|each| unpaired.contains_key(&key(each))).map(Pair::Added));
    all
}

#[derive(Clone, Copy)]
enum Pair<T> {
    Kept(T, T),
    Removed(T),
    Added(T),
}

impl<T: Copy> Pair<T> {
    /// The old one, if there is one.
    fn either(self) -> T {
        let (Self::Kept(one, _) | Self::Removed(one) | Self::Added(one)) = self;
        one
    }
}

/// Makes one pair of a removed thing and an added thing that have the same position.
fn with_renames<'a, T>(all: Vec<Pair<&'a T>>, position: impl Fn(&T) -> usize) -> Vec<Pair<&'a T>> {
    let positions = |is_added: bool| -> HashMap<usize, &'a T> {
        let chosen = all.iter().filter(|pair| {
            if is_added { matches!(pair, Pair::Added(_)) } else { matches!(pair, Pair::Removed(_)) }
        });
        chosen.map(|pair| (position(pair.either()), pair.either())).collect()
    };
    let (added, removed) = (positions(true), positions(false));
    let join = |pair| match pair {
        Pair::Removed(old) => {
            Some(added.get(&position(old)).map_or(pair, |new| Pair::Kept(old, *new)))
        }
        Pair::Added(new) if removed.contains_key(&position(new)) => None,
        _ => Some(pair),
    };
    all.iter().copied().filter_map(join).collect()
}
