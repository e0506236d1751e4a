//! What the shell says of the connection and the world.

use eframe::egui::{Grid, Label, RichText, Ui};
use seamwire_egui::Mark;
use seamwire_protocols::hyprune::{State, Surface};

use super::config::Config;
use super::theme::Palette;
use crate::client::{Holder, Live, View};
use crate::contract::{FLY, WALK};

pub(super) const MODES: [(&str, &str); 2] = [(FLY, "Fly"), (WALK, "Walk")];

pub(super) fn connection(ui: &mut Ui, view: &View) {
    let palette = Palette::of(ui);
    let (text, color) = match (&view.live, &view.trouble) {
        (Some(live), _) if live.is_behind => ("Catching up", palette.warning),
        (Some(_), _) => ("Connected", palette.good),
        (None, Some(_)) => ("Disconnected", palette.bad),
        (None, None) => ("Connecting", palette.muted),
    };
    ui.label(RichText::new(text).color(color)).test_id("connection");
}

pub(super) fn title(surface: &Surface) -> String {
    if surface.title.trim().is_empty() {
        "Untitled".to_owned()
    } else {
        surface.title.replace(char::is_control, " ")
    }
}

fn holder(holder: Holder<'_>) -> String {
    match holder {
        Holder::ThisShell => "This shell".to_owned(),
        Holder::AnotherShell => "Another shell".to_owned(),
        Holder::Desktop => "The desktop".to_owned(),
        Holder::World => "The world".to_owned(),
        Holder::Surface(surface) => format!("Window: {}", title(surface)),
    }
}

fn world(state: &State, config: &Config) -> String {
    match &state.world {
        Some(world) if state.runtime.active => config.name_of(&world.id),
        Some(world) => format!("{} (not showing)", config.name_of(&world.id)),
        None => "None".to_owned(),
    }
}

fn mode(state: &State) -> String {
    let id = state.movement.mode_id.as_str();
    MODES.iter().find(|(known, _)| *known == id).map_or(id, |(_, name)| name).to_owned()
}

fn outputs(live: &Live) -> String {
    let names: Vec<_> = live.outputs.iter().map(|output| output.as_str()).collect();
    if names.is_empty() { "None".to_owned() } else { names.join(", ") }
}

pub(super) fn facts(ui: &mut Ui, view: &View, config: &Config, position: Option<[f64; 3]>) {
    let (palette, live) = (Palette::of(ui), view.live.as_ref());
    if let Some(trouble) = &view.trouble {
        ui.label(RichText::new(format!("Not connected: {trouble}")).color(palette.bad))
            .test_id("trouble");
    }
    let state = live.and_then(|live| live.state.as_ref());
    let rows = [
        ("World", state.map(|state| world(state, config))),
        ("Movement", state.map(mode)),
        ("Position", position.map(|[x, y, z]| format!("{x:.1}, {y:.1}, {z:.1}"))),
        ("Keyboard", live.and_then(Live::keyboard).map(holder)),
        ("Pointer", live.and_then(Live::pointer).map(holder)),
        ("Outputs", live.map(outputs)),
    ];
    Grid::new("facts").num_columns(2).min_col_width(96.0).show(ui, |ui| {
        for (name, value) in rows {
            ui.label(RichText::new(name).color(palette.muted));
            let value = value.map_or(RichText::new("Unknown").color(palette.muted), RichText::new);
            ui.add(Label::new(value).truncate()).test_id(name.to_lowercase());
            ui.end_row();
        }
    });
}
