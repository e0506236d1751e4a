//! Text with line breaks. A line break is the Enter key, after which a field of one line takes no more.

use super::Action;
use crate::host::Atom;

/// The lines of `text`, whichever way they are broken.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split("\r\n").flat_map(|part| part.split(['\r', '\n']))
}

/// Types each line in a frame of its own, and gives the app a frame after each Enter to move the focus.
pub(in crate::engine) fn typing(text: &str) -> Vec<Action> {
    let mut actions = Vec::new();
    for (at, line) in lines(text).enumerate() {
        if at > 0 {
            actions.extend([Action::Type(vec![Atom::Text("\n".to_owned())]), Action::Rest]);
        }
        actions.extend((!line.is_empty()).then(|| Action::Type(vec![Atom::Text(line.to_owned())])));
    }
    actions
}

/// The same text with `\n` for every line break.
pub(super) fn normalized(text: &str) -> String {
    lines(text).collect::<Vec<_>>().join("\n")
}
