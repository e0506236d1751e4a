//! Widgets in words.

use std::fmt::Write;

use seamwire_protocols::drive::{State, UiOutlineResult, Widget};
use seamwire_protocols::ldp::Identity;

use super::{Need, Tree};

/// The most of a name or a value that a line shows.
const SHOWN_CHARS: usize = 60;

/// As a JSON string, so that no text of an app's can pass for structure.
pub(in crate::engine) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Quoted only if it has to be.
fn word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c));
    if is_plain { text.to_owned() } else { quoted(text) }
}

/// The start of `text`, if that is not all of it.
fn start_of(text: &str) -> Option<&str> {
    text.char_indices().nth(SHOWN_CHARS).map(|(end, _)| &text[..end])
}

impl Tree {
    /// As a selector that fits it.
    pub(in crate::engine) fn describe(&self, at: usize) -> String {
        let node = &self[at];
        let mut terms = vec![word(&node.role)];
        match start_of(&node.name) {
            Some(start) => terms.push(format!("contains={}", quoted(start))),
            None => terms.extend((!node.name.is_empty()).then(|| quoted(&node.name))),
        }
        for (label, text) in [("testid", &node.test_id), ("key", &node.key)] {
            terms.extend((!text.is_empty()).then(|| format!("{label}={}", word(text))));
        }
        // Alone, a word would be read as a test ID.
        if terms.len() == 1 { format!("role={}", terms[0]) } else { terms.join(" ") }
    }

    /// What holds others often has its centre out of view, and yet is seen.
    fn is_visible(&self, at: usize) -> bool {
        self.reach(at, Need::Sight).is_ok()
            || (self.subtree(at).len() > 1 && self.in_view(at).is_some())
    }

    pub(in crate::engine) fn states(&self, at: usize) -> Vec<State> {
        let node = &self[at];
        let either = |is: bool, yes, no| Some(if is { yes } else { no });
        let states = [
            either(self.is_visible(at), State::Visible, State::Hidden),
            either(node.is_disabled, State::Disabled, State::Enabled),
            either(self.focused == Some(node.id), State::Focused, State::Unfocused),
            node.checked.and_then(|checked| {
                checked
                    .map_or(Some(State::Mixed), |is| either(is, State::Checked, State::Unchecked))
            }),
            node.expanded.and_then(|is| either(is, State::Expanded, State::Collapsed)),
            node.is_editable.then_some(State::Editable),
            node.is_secret.then_some(State::Secret),
        ];
        states.into_iter().flatten().collect()
    }

    pub(in crate::engine) fn widget(&self, at: usize) -> Widget {
        let (Identity { path, testid, facet_id }, node) = (self.identity(at), &self[at]);
        let (role, name, value) = (node.role.clone(), node.name.clone(), node.value.clone());
        let (states, bounds) = (self.states(at), node.bounds.map(Into::into));
        Widget { path, testid, facet_id, role, name, value, states, bounds }
    }

    /// A selector, then the value, then the states that are not the usual ones.
    pub(in crate::engine) fn line(&self, at: usize) -> String {
        let mut line = self.describe(at);
        if let Some(value) = &self[at].value {
            let shown = start_of(value).map_or_else(|| quoted(value), |start| quoted(start) + "…");
            let _ = write!(line, " = {shown}");
        }
        let is_usual = |state: &State| {
            matches!(state, State::Visible | State::Enabled | State::Unfocused | State::Editable)
        };
        let unusual = self.states(at).into_iter().filter(|state| !is_usual(state));
        let unusual: Vec<_> = unusual.map(|state| format!("{state:?}").to_lowercase()).collect();
        if !unusual.is_empty() {
            let _ = write!(line, " [{}]", unusual.join(", "));
        }
        line
    }

    fn deserves_a_line(&self, at: usize) -> bool {
        let node = &self[at];
        node.role != "group"
            || [&node.name, &node.test_id, &node.key].iter().any(|text| !text.is_empty())
    }

    pub(in crate::engine) fn outline(
        &self,
        root: usize,
        visible_only: bool,
        most_bytes: usize,
    ) -> UiOutlineResult {
        let mut text = String::new();
        // The depths of the ancestors that have a line.
        let mut above: Vec<usize> = Vec::new();
        for at in self.subtree(root) {
            above.retain(|&depth| depth < self[at].depth);
            let is_left_out = visible_only && self.in_view(at).is_none();
            if at != root && (is_left_out || !self.deserves_a_line(at)) {
                continue;
            }
            let line = format!("{}{}\n", "  ".repeat(above.len()), self.line(at));
            if text.len() + line.len() > most_bytes {
                return UiOutlineResult { text, truncated: true };
            }
            text += &line;
            above.push(self[at].depth);
        }
        UiOutlineResult { text, truncated: false }
    }
}
