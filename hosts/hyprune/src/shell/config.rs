//! The shell's configuration file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use eframe::egui::{Key, KeyboardShortcut, ModifierNames, Modifiers};
use seamwire_protocols::hyprune::{Id, Slug};
use serde::Deserialize;

use crate::contract::own;
use crate::daemon::SAMPLE_WORLDS;

const FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Config {
    pub(super) theme: Theme,
    pub(super) reduced_motion: bool,
    pub(super) shortcuts: Shortcuts,
    /// Version 0.1 cannot list the installed ones.
    pub(super) worlds: Vec<World>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Theme {
    Dark,
    Light,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct World {
    pub(super) id: Id,
    name: Option<String>,
    pub(super) spawn: Option<Slug>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Shortcuts {
    pub(super) desktop: Shortcut,
    pub(super) windows: Shortcut,
    pub(super) theme: Shortcut,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub(super) struct Shortcut(pub(super) KeyboardShortcut);

impl Default for Config {
    fn default() -> Self {
        let worlds =
            SAMPLE_WORLDS.map(|(id, ..)| World { id: own(id), name: None, spawn: None }).into();
        Self { theme: Theme::Dark, reduced_motion: false, shortcuts: Shortcuts::default(), worlds }
    }
}

impl Default for Shortcuts {
    fn default() -> Self {
        let [desktop, windows, theme] = [Key::D, Key::W, Key::T]
            .map(|key| Shortcut(KeyboardShortcut::new(Modifiers::CTRL, key)));
        Self { desktop, windows, theme }
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let text = File::open(path).and_then(|file| io::read_to_string(file.take(FILE_BYTES + 1)));
        let parsed = text.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidData => "it is not UTF-8; save it as that".to_owned(),
            _ => error.to_string(),
        });
        parsed
            .and_then(|text| Self::parse(&text))
            .map_err(|cause| format!("cannot use {}: {}", path.display(), cause.trim_end()))
    }

    fn parse(text: &str) -> Result<Self, String> {
        if text.len() as u64 > FILE_BYTES {
            return Err("it is over 1 MiB".to_owned());
        }
        let config: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        let Shortcuts { desktop, windows, theme } = config.shortcuts;
        match [(desktop, windows), (desktop, theme), (windows, theme)]
            .into_iter()
            .find(|(one, other)| one == other)
        {
            Some((twice, _)) => {
                Err(format!("two shortcuts are {}; give each its own", twice.label()))
            }
            None => Ok(config),
        }
    }

    /// The name that the user knows a world by.
    pub(super) fn name_of(&self, id: &Id) -> String {
        self.worlds.iter().find(|world| world.id == *id).map_or_else(|| id.to_string(), World::name)
    }
}

impl World {
    pub(super) fn name(&self) -> String {
        self.name.clone().unwrap_or_else(|| {
            let mut last = self.id.rsplit('.').next().unwrap_or_default().to_owned();
            last.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
            last
        })
    }
}

impl Shortcut {
    pub(super) fn label(self) -> String {
        self.0.format(&ModifierNames::NAMES, false)
    }
}

impl TryFrom<String> for Shortcut {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut parts = text.split('+').map(str::trim);
        let name = parts.next_back().unwrap_or_default();
        let key = Key::from_name(name)
            .or_else(|| Key::ALL.iter().copied().find(|key| key.name().eq_ignore_ascii_case(name)));
        let key = key.ok_or_else(|| {
            format!("`{name}` is no key; write one such as `ctrl+d`, `alt+space` or `f10`")
        })?;
        let modifiers =
            parts.try_fold(Modifiers::NONE, |held, part| match part.to_lowercase().as_str() {
                "ctrl" | "control" => Ok(held | Modifiers::CTRL),
                "alt" => Ok(held | Modifiers::ALT),
                "shift" => Ok(held | Modifiers::SHIFT),
                _ => Err(format!("`{part}` is no modifier; write `ctrl`, `alt` or `shift`")),
            })?;
        if !(modifiers.ctrl || modifiers.alt) && [Key::Tab, Key::Enter, Key::Space].contains(&key) {
            return Err(format!(
                "`{text}` is needed to use the shell from the keyboard; add `ctrl+` or `alt+`"
            ));
        }
        Ok(Self(KeyboardShortcut::new(modifiers, key)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_people_write_it() {
        let text = "\u{feff}theme = 'light'\r\n[shortcuts]\r\ndesktop = 'Control + Shift + escape'\r\n[[worlds]]\r\nid = 'a.den'\r\n";
        let config = Config::parse(text).unwrap();
        assert_eq!((config.theme, config.worlds[0].name()), (Theme::Light, "Den".to_owned()));
        assert_eq!(
            [config.shortcuts.desktop.label(), config.shortcuts.theme.label()],
            ["Ctrl+Shift+Escape", "Ctrl+T"]
        );
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, named) in [
            ("them = 'dark'", "expected one of `theme`"),
            ("theme = 'blue'", "`dark` or `light`"),
            ("shortcuts.desktop = 'ctrl+'", "is no key"),
            ("shortcuts.desktop = 'super+q'", "`super` is no modifier"),
            ("shortcuts.desktop = 'shift+tab'", "from the keyboard"),
            ("shortcuts.desktop = 'ctrl+t'", "two shortcuts are Ctrl+T"),
            ("[[worlds]]\nid = 'Loft'", "line 2"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.contains(named), "{error}");
        }
    }
}
