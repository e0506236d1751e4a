//! `control+shift+z`, as `drive.Chord` describes it.

use crate::engine::{Outcome, invalid};
use crate::host::{Atom, Key, Modifiers};

/// A down and an up for each chord. An error does not quote one, since it may be part of a password.
pub(in crate::engine) fn keystrokes<'a>(
    chords: impl Iterator<Item = &'a str>,
) -> Outcome<Vec<Atom>> {
    let mut atoms = Vec::new();
    for (at, chord) in chords.enumerate() {
        let (key, modifiers) = parse(chord).ok_or_else(|| {
            invalid(format!(
                "`chords[{at}]`: write one character or a key such as `enter`, `left` or `f5`, after any of \
                 `shift+`, `control+`, `alt+`, `super+` and `primary+`"
            ))
        })?;
        atoms.extend([Atom::KeyDown(key, modifiers), Atom::KeyUp(key, modifiers)]);
    }
    Ok(atoms)
}

fn parse(mut chord: &str) -> Option<(Key, Modifiers)> {
    let mut modifiers = Modifiers::default();
    while let Some((name, rest)) = chord.split_once('+').filter(|_| chord != "+") {
        *match &*name.to_ascii_lowercase() {
            "shift" => &mut modifiers.shift,
            "primary" if cfg!(target_os = "macos") => &mut modifiers.logo,
            "control" | "ctrl" | "primary" => &mut modifiers.control,
            "alt" | "option" => &mut modifiers.alt,
            "super" | "cmd" | "command" | "meta" => &mut modifiers.logo,
            _ => return None,
        } = true;
        chord = rest;
    }
    Some((key(chord)?, modifiers))
}

fn key(name: &str) -> Option<Key> {
    if let Ok(only) = name.parse::<char>() {
        return (!only.is_control()).then_some(Key::Char(only));
    }
    let name = name.to_ascii_lowercase().replace(['_', '-'], "");
    Some(match &*name {
        "enter" | "return" => Key::Enter,
        "tab" => Key::Tab,
        "space" => Key::Char(' '),
        "escape" | "esc" => Key::Escape,
        "backspace" => Key::Backspace,
        "delete" => Key::Delete,
        "insert" => Key::Insert,
        "home" => Key::Home,
        "end" => Key::End,
        "pageup" => Key::PageUp,
        "pagedown" => Key::PageDown,
        "left" | "arrowleft" => Key::Left,
        "right" | "arrowright" => Key::Right,
        "up" | "arrowup" => Key::Up,
        "down" | "arrowdown" => Key::Down,
        _ => Key::Function(name.strip_prefix('f')?.parse().ok().filter(|n| (1..=24).contains(n))?),
    })
}

#[test]
fn chords_follow_their_grammar() {
    let (none, control) =
        (Modifiers::default(), Modifiers { control: true, ..Modifiers::default() });
    assert_eq!(parse("Ctrl+Shift+Z"), Some((Key::Char('Z'), Modifiers { shift: true, ..control })));
    assert_eq!(parse("control++"), Some((Key::Char('+'), control)));
    assert_eq!(parse("+"), Some((Key::Char('+'), none)));
    assert_eq!(parse("é"), Some((Key::Char('é'), none)));
    assert_eq!(parse("Page_Down"), Some((Key::PageDown, none)));
    assert_eq!(parse("F24"), Some((Key::Function(24), none)));
    for bad in ["", "control+", "control", "hyper+a", "f0", "f25", "ab", "\n", "++"] {
        assert_eq!(parse(bad), None, "{bad}");
    }
}
