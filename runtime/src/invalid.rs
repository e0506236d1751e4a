//! Why a value does not fit its type.

use std::fmt::{self, Display};

/// The longest cause or step of a path. Both can quote what a peer sent.
const QUOTED_CHARS: usize = 300;
/// The most steps that a path shows.
const SHOWN_STEPS: usize = 16;

/// A value does not fit its schema type.
///
/// It displays as the path to the part at fault, then the cause:
/// `` `steps[2].by`: must be from 1 to 1000 ``.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    /// Innermost first, as it is gathered on the way out.
    path: Vec<String>,
    cause: String,
}

/// A step of a path into a list.
pub(crate) struct Item(pub(crate) usize);

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}]", self.0)
    }
}

impl Invalid {
    #[cold]
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(Box::new(Details { path: Vec::new(), cause: shorten(cause.into()) }))
    }

    /// serde quotes the value that it found. That is dropped, since a secret given in the wrong place
    /// is still a secret. So are the line and column, since a path says more.
    pub(crate) fn from_serde(error: &dyn Display) -> Self {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        let Some((found, expected)) = cause.rsplit_once(", expected ") else {
            return Self::new(cause);
        };
        Self::new(
            match found.strip_prefix("invalid type: ").and_then(|found| found.split(' ').next()) {
                Some("string") => format!("expected {expected}, found a string"),
                Some("integer" | "floating") => format!("expected {expected}, found a number"),
                Some("sequence") => format!("expected {expected}, found an array"),
                Some("map") => format!("expected {expected}, found an object"),
                Some("boolean") => format!("expected {expected}, found a boolean"),
                Some("null") => format!("expected {expected}, found null"),
                _ => format!("expected {expected}, and this value is not one"),
            },
        )
    }

    #[cold]
    pub(crate) fn within(mut self, step: impl Display) -> Self {
        self.0.path.push(shorten(step.to_string()));
        self
    }

    pub(crate) fn noting(mut self, note: &str) -> Self {
        self.0.cause += &format!(" ({note})");
        self
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.path.len()
    }

    /// The way to the part at fault, outermost first: `steps`, `[2]`, `by`.
    pub fn path(&self) -> impl Iterator<Item = &str> {
        self.0.path.iter().rev().map(String::as_str)
    }
}

/// Cuts out the middle, since the advice is at the end.
fn shorten(text: String) -> String {
    let surplus = text.chars().count().saturating_sub(QUOTED_CHARS);
    if surplus == 0 {
        return text;
    }
    let tail = text.chars().skip(QUOTED_CHARS / 2 + surplus);
    text.chars().take(QUOTED_CHARS / 2).chain(['…']).chain(tail).collect()
}

impl Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { path, cause } = &*self.0;
        for (at, step) in path.iter().rev().take(SHOWN_STEPS).enumerate() {
            let joint = if at == 0 {
                "`"
            } else if step.starts_with('[') {
                ""
            } else {
                "."
            };
            write!(f, "{joint}{step}")?;
        }
        match path.len() {
            0 => f.write_str(cause),
            1..=SHOWN_STEPS => write!(f, "`: {cause}"),
            _ => write!(f, "…`: {cause}"),
        }
    }
}

impl std::error::Error for Invalid {}

/// For the handlers of `wire messages`. The kind is `InvalidInput`.
impl From<Invalid> for std::io::Error {
    fn from(invalid: Invalid) -> Self {
        Self::new(std::io::ErrorKind::InvalidInput, invalid)
    }
}

/// Advice for a name that is not known: the nearest that is, or else the first few.
pub(crate) fn did_you_mean<'a>(
    written: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> String {
    const LISTED: usize = 8;
    let reach = written.len().div_ceil(3).min(3);
    let close = known.clone().filter(|name| name.len().abs_diff(written.len()) <= reach);
    let distances = close
        .map(|name| (strsim::osa_distance(&written.to_lowercase(), &name.to_lowercase()), name));
    let nearest = distances.filter(|&(distance, _)| distance <= reach).min().map(|(_, name)| name);
    let without_prefix =
        || known.clone().find(|name| name.rsplit(['.', '/']).next() == Some(written));
    if let Some(name) = nearest.or_else(without_prefix) {
        return format!("did you mean `{name}`?");
    }
    let names: Vec<_> = known.clone().take(LISTED).map(|name| format!("`{name}`")).collect();
    match known.count() {
        0 => "there are none".to_owned(),
        1 => format!("there is only {}", names[0]),
        2..=LISTED => format!("there are {}", names.join(", ")),
        _ => format!("there are {} and more", names.join(", ")),
    }
}
