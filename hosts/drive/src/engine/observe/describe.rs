//! Selectors in words, as `client::selector` reads them.

use std::collections::HashMap;

use seamwire_protocols::drive::Selector;
use seamwire_protocols::ldp::Exact;

use super::Tree;
use super::select::fits;
use crate::host::Node;

/// The most of a name or a value that is shown.
const SHOWN_CHARS: usize = 60;
/// How many widgets an error suggests.
const SUGGESTIONS: usize = 5;

/// The widgets that have each text as their key, test ID, name or role.
pub(super) type Index = HashMap<String, Vec<usize>>;

/// As a JSON string, so that no text of an app's can pass for structure.
pub(in crate::engine) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Quoted only if it has to be.
fn word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c));
    if is_plain { text.to_owned() } else { quoted(text) }
}

/// The start of `text`, if that is not all of it.
pub(super) fn start_of(text: &str) -> Option<&str> {
    text.char_indices().nth(SHOWN_CHARS).map(|(end, _)| &text[..end])
}

pub(super) fn shown(selector: &Selector) -> String {
    let Selector { role, name, text, contains, testid, key, kind, value, .. } = selector;
    let mut terms: Vec<_> = [name, text].into_iter().flatten().map(|name| quoted(name)).collect();
    terms.extend(contains.iter().map(|part| format!("contains={}", quoted(part))));
    for (label, text) in [("testid", testid), ("key", key), ("kind", kind)] {
        terms.extend(text.iter().map(|text| format!("{label}={}", word(text))));
    }
    terms.extend(value.iter().map(|value| format!("value={}", quoted(value))));
    terms.extend(selector.facet_id.map(|id| format!("id={id}")));
    terms.extend(selector.coords.map(|[x, y]| format!("{x},{y}")));
    // Alone, a word would be read as a test ID.
    let label = if terms.is_empty() { "role=" } else { "" };
    terms.splice(0..0, role.iter().map(|role| format!("{label}{}", word(role))));
    terms.extend(selector.nth.map(|nth| format!("nth={nth}")));
    let scope = selector.within.as_deref().map(|within| format!("{} >> ", shown(within)));
    scope.unwrap_or_default() + &terms.join(" ")
}

/// The most telling first.
fn handles(node: &Node) -> [&String; 4] {
    [&node.key, &node.test_id, &node.name, &node.role]
}

impl Tree {
    /// A selector that finds just this widget.
    pub(in crate::engine) fn describe(&self, at: usize) -> String {
        let node = &self[at];
        let given = |text: &str| text.parse::<Exact>().ok().filter(|_| !text.is_empty());
        let mut selector = Selector {
            role: given(&node.role),
            name: given(&node.name).filter(|name| start_of(name).is_none()),
            contains: start_of(&node.name).and_then(given),
            testid: given(&node.test_id),
            key: given(&node.key),
            value: node
                .value
                .as_deref()
                .filter(|value| start_of(value).is_none())
                .and_then(|value| value.parse().ok()),
            ..Selector::default()
        };
        // Looking only among those that share a term keeps an outline from being quadratic.
        let term = [&selector.key, &selector.testid, &selector.name, &selector.role]
            .into_iter()
            .flatten()
            .next();
        let alike = term.and_then(|term| self.index().get(term.as_str())).into_iter().flatten();
        let mut matches = alike.filter(|&&other| fits(&selector, &self[other]));
        let rank = matches
            .position(|&other| other == at)
            .filter(|&rank| rank > 0 || matches.next().is_some());
        selector.nth = rank.map(|rank| rank as u32);
        selector.facet_id = term.is_none().then_some(node.id);
        shown(&selector)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::new();
            for (at, text) in self.all().flat_map(|at| handles(&self[at]).map(|text| (at, text))) {
                let sharing = index.entry(text.clone()).or_default();
                sharing.extend((sharing.last() != Some(&at)).then_some(at));
            }
            index
        })
    }

    pub(super) fn explain_absence(&self, selector: &Selector) -> String {
        let absent = format!("nothing matches {}", shown(selector));
        let count = selector
            .nth
            .and_then(|_| self.select(&Selector { nth: None, ..selector.clone() }).ok());
        if let Some(count @ 1..) = count.map(|matches| matches.len()) {
            return format!("{absent}; the matches number {count}, and `nth` counts from 0");
        }
        let scope = selector.within.as_deref().and_then(|within| self.resolve(within).ok());
        let scope = scope.map_or(self.all(), |at| at + 1..self.subtree(at).end);
        let words = [&selector.testid, &selector.name, &selector.text, &selector.contains];
        let word =
            words.into_iter().flatten().next().map(|word| word.to_lowercase()).unwrap_or_default();
        let resembles = |text: &str| {
            let text = text.to_lowercase();
            text.len() > 1 && word.len() > 1 && (text.contains(&word) || word.contains(&text))
        };
        let has_role = |node: &Node| selector.role.as_deref() == Some(&node.role);
        let has_word = |node: &Node| {
            [&node.name, &node.test_id].into_iter().chain(&node.value).any(|text| resembles(text))
        };
        if selector.testid.is_some() && scope.clone().any(|at| self[at].role == word) {
            return format!(
                "{absent}; a bare word is a test ID, so for the role write role={word}"
            );
        }
        let likenesses: [&dyn Fn(&Node) -> bool; 6] = [
            &|node| has_role(node) && has_word(node),
            // Such as a field that is not `labelled_by` the label beside it.
            &|node| has_role(node) && node.name.is_empty(),
            &|node| has_word(node) || node.role == word,
            &has_role,
            &|node| selector.testid.is_some() && !node.test_id.is_empty(),
            &|node| selector.key.is_some() && !node.key.is_empty(),
        ];
        for is_like in likenesses {
            let near = scope.clone().filter(|&at| is_like(&self[at])).take(SUGGESTIONS);
            let near: Vec<_> = near.map(|at| self.describe(at)).collect();
            if !near.is_empty() {
                return format!("{absent}; there is {}", near.join(", "));
            }
        }
        let roles: std::collections::BTreeSet<_> = scope.map(|at| self[at].role.as_str()).collect();
        match selector.role.is_some() && !roles.is_empty() {
            true => {
                format!("{absent}; the roles here are {:.400}", Vec::from_iter(roles).join(", "))
            }
            false => absent,
        }
    }
}
