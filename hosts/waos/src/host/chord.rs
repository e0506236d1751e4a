//! `cmd+shift+s`, as the keys that go down and come up on a US keyboard.

const MODIFIERS: [&str; 4] = ["cmd", "ctrl", "alt", "shift"];
const NAMED: [&str; 14] = [
    "enter",
    "escape",
    "tab",
    "space",
    "backspace",
    "delete",
    "up",
    "down",
    "left",
    "right",
    "home",
    "end",
    "pageup",
    "pagedown",
];
const UNSHIFTED: &str = r"abcdefghijklmnopqrstuvwxyz1234567890-=[]\;'`,./";
const SHIFTED: &str = r#"ABCDEFGHIJKLMNOPQRSTUVWXYZ!@#$%^&*()_+{}|:"~<>?"#;
/// The grammar lets a modifier come any number of times, and a queue of events does not.
const PARTS: usize = 64;

#[derive(Debug, PartialEq)]
pub(super) struct Stroke {
    pub(super) name: String,
    pub(super) character: Option<char>,
    pub(super) pressed: bool,
}

/// `None` if it names no key.
pub(super) fn strokes(chord: &str) -> Option<Vec<Stroke>> {
    let names = chord.split('+').take(PARTS + 1).map(canonical).collect::<Option<Vec<_>>>()?;
    let (key, held) = names.split_last()?;
    if names.len() > PARTS || !held.iter().all(|name| MODIFIERS.contains(&name.as_str())) {
        return None;
    }
    let holds = |modifier| held.iter().any(|name| name == modifier);
    let character = match (key.as_str(), UNSHIFTED.find(key.as_str()).filter(|_| key.len() == 1)) {
        _ if holds("ctrl") || holds("alt") => None,
        ("space", _) => Some(' '),
        (_, at) => {
            at.and_then(|at| if holds("shift") { SHIFTED } else { UNSHIFTED }.chars().nth(at))
        }
    };
    let stroke = |name: &String, pressed| Stroke {
        name: name.clone(),
        character: character.filter(|_| pressed && name == key),
        pressed,
    };
    Some(
        names
            .iter()
            .map(|name| stroke(name, true))
            .chain(names.iter().rev().map(|name| stroke(name, false)))
            .collect(),
    )
}

fn canonical(part: &str) -> Option<String> {
    let lower = (part.len() <= "backspace".len()).then(|| part.to_ascii_lowercase())?;
    let name = match lower.as_str() {
        "command" | "meta" => "cmd",
        "control" => "ctrl",
        "option" => "alt",
        "return" => "enter",
        "esc" => "escape",
        name => name,
    };
    let is_function = (1..=12).any(|number| name == format!("f{number}"));
    let is_character = name.len() == 1 && UNSHIFTED.contains(name);
    (is_character || is_function || MODIFIERS.contains(&name) || NAMED.contains(&name))
        .then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::strokes;

    /// `+` is a press and `-` a release. What is typed follows in brackets.
    fn spelled(chord: &str) -> Option<String> {
        let spell = |stroke: &super::Stroke| {
            let typed =
                stroke.character.map(|character| format!("({character})")).unwrap_or_default();
            format!("{}{}{typed}", if stroke.pressed { '+' } else { '-' }, stroke.name)
        };
        Some(strokes(chord)?.iter().map(spell).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn keys_go_down_in_order_and_come_up_in_reverse() {
        for (chord, strokes) in [
            ("A", "+a(a) -a"),
            ("Command+SHIFT+s", "+cmd +shift +s(S) -s -shift -cmd"),
            ("shift+\\", "+shift +\\(|) -\\ -shift"),
            ("shift+0", "+shift +0()) -0 -shift"),
            ("control+c", "+ctrl +c -c -ctrl"),
            ("option+space", "+alt +space -space -alt"),
            ("space", "+space( ) -space"),
            ("Return", "+enter -enter"),
            ("meta+esc", "+cmd +escape -escape -cmd"),
            ("F12", "+f12 -f12"),
            ("f", "+f(f) -f"),
            ("ctrl+shift", "+ctrl +shift -shift -ctrl"),
        ] {
            assert_eq!(spelled(chord).as_deref(), Some(strokes), "{chord}");
        }
    }

    #[test]
    fn anything_else_is_unknown() {
        for chord in [
            "",
            "cmd+",
            "+",
            "a+b",
            "!",
            "f13",
            "f0",
            "f01",
            "é",
            " a",
            "cmd +s",
            "ab",
            "\u{212a}",
            &("alt+".repeat(64) + "a"),
        ] {
            assert_eq!(spelled(chord), None, "{chord}");
        }
    }
}
