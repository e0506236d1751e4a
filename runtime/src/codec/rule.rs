//! The constraints that attributes and rules stand for. No message quotes the value.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Bound, RangeBounds};
use std::sync::OnceLock;

use regex_lite::Regex;

use crate::Invalid;

fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::new(cause())) }
}

fn spell<T: Debug>(bounds: &impl RangeBounds<T>) -> String {
    match (bounds.start_bound(), bounds.end_bound()) {
        (Bound::Included(least), Bound::Included(most)) => format!("from {least:?} to {most:?}"),
        (Bound::Included(least), _) => format!("at least {least:?}"),
        (_, Bound::Included(most)) => format!("at most {most:?}"),
        _ => String::new(),
    }
}

/// `@range`
pub fn range<T: PartialOrd + Debug>(value: &T, bounds: impl RangeBounds<T>) -> Result<(), Invalid> {
    require(bounds.contains(value), || format!("must be {}", spell(&bounds)))
}

/// `@above`
pub fn above<T: PartialOrd + Debug>(value: &T, bound: T) -> Result<(), Invalid> {
    require(*value > bound, || format!("must be above {bound:?}"))
}

/// `@below`
pub fn below<T: PartialOrd + Debug>(value: &T, bound: T) -> Result<(), Invalid> {
    require(*value < bound, || format!("must be below {bound:?}"))
}

/// `@len` and `@max_bytes`
pub fn count(count: usize, bounds: impl RangeBounds<usize>, unit: &str) -> Result<(), Invalid> {
    require(bounds.contains(&count), || {
        format!("must have {} {unit}, and has {count}", spell(&bounds))
    })
}

/// `@len` on a string
pub fn chars(text: &str, bounds: impl RangeBounds<usize>) -> Result<(), Invalid> {
    count(text.chars().count(), bounds, "characters")
}

/// `@unique`
pub fn unique<'a, T: Eq + Hash + 'a>(
    items: impl IntoIterator<Item = &'a T>,
) -> Result<(), Invalid> {
    let mut seen = HashSet::new();
    let repeat = items.into_iter().position(|item| !seen.insert(item));
    repeat.map_or(Ok(()), |at| {
        Err(Invalid::new(format!("must not repeat an item, and item {at} does")))
    })
}

/// `@pattern`, compiled on first use.
pub struct Pattern(&'static str, OnceLock<Option<Regex>>);

impl Pattern {
    /// The schema's checker has made sure that `source` compiles.
    pub const fn new(source: &'static str) -> Self {
        Self(source, OnceLock::new())
    }

    /// Checks `text`.
    pub fn check(&self, text: &str) -> Result<(), Invalid> {
        let regex = self.1.get_or_init(|| Regex::new(self.0).ok());
        require(regex.as_ref().is_some_and(|regex| regex.is_match(text)), || {
            format!("must match `{}`", self.0)
        })
    }
}

/// `exactly one of` and its like. Each group says which of its fields are there.
pub fn presence(
    groups: &[&[bool]],
    allowed: impl RangeBounds<usize>,
    rule: &str,
) -> Result<(), Invalid> {
    let started = groups.iter().filter(|group| group.contains(&true));
    let holds = allowed.contains(&started.clone().count())
        && started.clone().all(|group| !group.contains(&false));
    require(holds, || format!("must have {rule}"))
}
