//! Widgets in words.

use std::fmt::Write;

use seamwire_protocols::drive::{State, UiOutlineResult, Widget};
use seamwire_protocols::ldp::Identity;

use super::describe::start_of;
use super::{Need, Tree, quoted};

impl Tree {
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

    /// A selector, and in brackets the states that are not the usual ones.
    pub(in crate::engine) fn line(&self, at: usize) -> String {
        let mut line = self.describe(at);
        let is_usual = |state: &State| {
            matches!(state, State::Visible | State::Enabled | State::Unfocused | State::Editable)
        };
        let unusual = self.states(at).into_iter().filter(|state| !is_usual(state));
        let mut unusual: Vec<_> =
            unusual.map(|state| format!("{state:?}").to_lowercase()).collect();
        unusual.extend(
            self[at]
                .value
                .as_deref()
                .and_then(start_of)
                .map(|start| format!("starts with {}", quoted(start))),
        );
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
