//! Selectors as people write them.

use std::fmt;

use seamwire_protocols::drive::Selector;
use seamwire_protocols::ldp::Exact;

/// With the envelope round it, a deeper one would pass what the wire allows.
const SCOPES: usize = 16;
const LABELS: &str = "`testid`, `role`, `name`, `contains`, `key`, `kind`, `value`, `id` or `nth`";

/// Reads a selector in the form that an outline prints.
///
/// | Written | Finds |
/// |---|---|
/// | `save` | the test ID `save` |
/// | `"Save"` | what is named so |
/// | `button "Save"` | the same, with that role |
/// | `role=checkbox nth=2` | what fits every term: `testid`, `role`, `name`, `contains`, `key`, `kind`, `value`, `id`, `nth` |
/// | `120,48` | what lies at that point |
/// | `key=7 >> done` | the second part, within the first |
pub fn selector(text: &str) -> Result<Selector, BadSelector> {
    let bad = |cause: String| BadSelector(format!("the selector `{text:.200}` {cause}"));
    let terms = split(text.trim_start_matches('\u{feff}')).map_err(bad)?;
    let scopes: Vec<_> =
        terms.split(|term| matches!(term, Term::Word(word) if word == ">>")).collect();
    if scopes.len() > SCOPES {
        return Err(bad(format!(
            "has more than {SCOPES} parts; give a widget on the way a test ID"
        )));
    }
    let mut found = None;
    for terms in scopes {
        found = Some(Selector { within: found.map(Box::new), ..scope(terms).map_err(bad)? });
    }
    Ok(found.unwrap_or_default())
}

enum Term {
    Word(String),
    Name(String),
    Labelled(String, String),
}

fn split(mut rest: &str) -> Result<Vec<Term>, String> {
    let mut terms = Vec::new();
    loop {
        rest = rest.trim_start();
        // An outline has the states in brackets at the end of a line.
        if rest.is_empty() || (rest.starts_with('[') && !terms.is_empty()) {
            return Ok(terms);
        }
        let (word, after) =
            rest.split_at(rest.find(|c: char| c.is_whitespace() || c == '"').unwrap_or(rest.len()));
        if word.contains(['“', '”', '‘', '’']) || word.starts_with('\'') || word.contains("='")
        {
            return Err("has the wrong quotes; put a name in plain double ones".to_owned());
        }
        let is_quoted = after.starts_with('"') && (word.is_empty() || word.ends_with('='));
        let (quoted, after) = if is_quoted {
            string(after).map(|(text, after)| (Some(text), after))?
        } else {
            (None, after)
        };
        terms.push(match (word.split_once('='), quoted) {
            (Some((label, value)), quoted) => {
                Term::Labelled(label.to_owned(), quoted.unwrap_or_else(|| value.to_owned()))
            }
            (None, Some(name)) => Term::Name(name),
            (None, None) => Term::Word(word.to_owned()),
        });
        rest = after;
    }
}

/// Takes a JSON string off the front.
fn string(text: &str) -> Result<(String, &str), String> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let first = strings.next().and_then(Result::ok);
    let first =
        first.ok_or("has a quote that is not closed, or a `\\` that JSON would not take")?;
    Ok((first, &text[strings.byte_offset()..]))
}

fn point(word: &str) -> Option<[f32; 2]> {
    let (x, y) = word.split_once(',')?;
    Some([x.parse().ok()?, y.parse().ok()?])
        .filter(|point: &[f32; 2]| point.iter().all(|at| at.is_finite()))
}

fn scope(terms: &[Term]) -> Result<Selector, String> {
    let is_nth = |term: &&Term| matches!(term, Term::Labelled(label, _) if label == "nth");
    let others = terms.iter().filter(|term| !is_nth(term)).count();
    if others == 0 {
        return Err("has a part that names no widget; write a test ID, or a name in double quotes"
            .to_owned());
    }
    let mut selector = Selector::default();
    for (at, term) in terms.iter().enumerate() {
        let (label, value) = match term {
            Term::Word(word) if point(word).is_some() => {
                selector.coords = point(word);
                continue;
            }
            Term::Word(word) if others == 1 => ("testid", word),
            Term::Word(word) if at == 0 => ("role", word),
            Term::Word(word) => {
                return Err(format!(
                    "has a stray `{word:.64}`; put a name in double quotes, and no space in a point"
                ));
            }
            Term::Name(name) => ("name", name),
            Term::Labelled(label, value) => (label.as_str(), value),
        };
        let not_a_number = |_| format!("needs a whole number after `{label}=`");
        let text = match label {
            "testid" => &mut selector.testid,
            "role" => &mut selector.role,
            "name" | "text" => &mut selector.name,
            "contains" => &mut selector.contains,
            "key" => &mut selector.key,
            "kind" => &mut selector.kind,
            "value" => &mut selector.value,
            "id" => {
                selector.facet_id = Some(value.parse().map_err(not_a_number)?);
                continue;
            }
            "nth" => {
                selector.nth = Some(value.parse().map_err(not_a_number)?);
                continue;
            }
            _ => return Err(format!("has an unknown `{label:.64}=`; write {LABELS}")),
        };
        let exact: Exact = value
            .parse()
            .map_err(|_| format!("has a `{label}` of more than 256 bytes; use `contains=`"))?;
        if text.replace(exact).is_some() {
            return Err(format!(
                "gives `{label}` twice; put `>>` between a widget and one within it"
            ));
        }
    }
    Ok(selector)
}

/// Text is no selector. The message names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadSelector(String);

impl fmt::Display for BadSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadSelector {}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::selector;

    #[test]
    fn each_form_is_read() {
        for (written, meant) in [
            (" save ", json!({"testid": "save"})),
            (r#""Buy \"oat\" >> milk""#, json!({"name": "Buy \"oat\" >> milk"})),
            (r#"button"Save" testid=é"#, json!({"role": "button", "name": "Save", "testid": "é"})),
            (r#"slider value="3" [focused, hidden]"#, json!({"role": "slider", "value": "3"})),
            ("row nth=2", json!({"testid": "row", "nth": 2})),
            ("120,48.5", json!({"coords": [120.0, 48.5]})),
            (r#"key="a b" >> id=7"#, json!({"facet_id": "7", "within": {"key": "a b"}})),
        ] {
            assert_eq!(json!(selector(written).unwrap()), meant, "{written}");
        }
    }

    #[test]
    fn a_slip_is_named() {
        for (written, advice) in [
            ("", "names no widget"),
            ("a >>", "names no widget"),
            ("button “Save”", "wrong quotes"),
            ("name='Save'", "wrong quotes"),
            ("text=Buy milk", "stray `milk`"),
            ("button \"Save", "not closed"),
            ("label=x", "unknown `label=`"),
            ("a nth=-1", "whole number"),
            (r#""a" "b""#, "twice"),
            (&"a >> ".repeat(40), "more than 16 parts"),
            (&"x".repeat(300), "256 bytes"),
        ] {
            let error = selector(written).unwrap_err().to_string();
            assert!(error.contains(advice), "{written}: {error}");
        }
    }
}
