//! One frame of the shell: shortcuts, and then the bar, the overlay and the panel.

use eframe::egui::{Event, Key, Ui};

use super::config::{Config, Shortcut, Theme};
use super::controls::Controls;
use super::glide::Glide;
use super::surface::Surface;
use super::{status, theme};
use crate::client::{Action, Client, View};

pub(super) struct Shell<S> {
    client: Client,
    config: Config,
    surface: S,
    glide: Option<Glide>,
    had_overlay: bool,
}

impl<S> Shell<S> {
    pub(super) fn new(client: Client, config: Config, surface: S) -> Self {
        Self { client, config, surface, glide: None, had_overlay: false }
    }

    fn take_shortcuts(&mut self, ui: &Ui) {
        let pressed = |shortcut: Shortcut| {
            let is_it = |event: &Event| {
                matches!(event, Event::Key { key, modifiers, pressed: true, repeat: false, .. }
                    if *key == shortcut.0.logical_key && modifiers.matches_exact(shortcut.0.modifiers))
            };
            ui.input(|input| input.events.iter().any(is_it))
        };
        let shortcuts = &self.config.shortcuts;
        if pressed(shortcuts.desktop) {
            self.client.act(Action::Exit);
        } else if pressed(shortcuts.windows) {
            self.client.act(if self.had_overlay {
                Action::CloseOverlay
            } else {
                Action::OpenOverlay
            });
        } else if pressed(shortcuts.theme) {
            self.config.theme =
                if self.config.theme == Theme::Dark { Theme::Light } else { Theme::Dark };
        } else if ui.input(|input| input.key_pressed(Key::Escape)) {
            self.client.act(Action::CloseOverlay);
        }
    }

    fn position(&mut self, ui: &Ui, view: &View) -> Option<[f64; 3]> {
        let target = view
            .live
            .as_ref()
            .and_then(|live| live.state.as_ref())
            .map(|state| state.movement.position);
        self.glide.take_if(|_| target.is_none() || self.config.reduced_motion);
        let target = target?;
        let shown = self
            .glide
            .get_or_insert(Glide::resting_at(target))
            .towards(target, ui.input(|input| input.time));
        if shown != target {
            ui.ctx().request_repaint();
        }
        Some(shown)
    }
}

impl<S: Surface> eframe::App for Shell<S> {
    fn ui(&mut self, root: &mut Ui, _: &mut eframe::Frame) {
        self.take_shortcuts(root);
        theme::follow(root.ctx(), &self.config);
        if root.visuals().dark_mode != (self.config.theme == Theme::Dark) {
            root.set_style(root.ctx().global_style());
        }
        let view = self.client.view();
        let position = self.position(root, &view);
        let layer = view.live.as_ref().and_then(|live| live.layer.as_ref());
        let has_toggled =
            std::mem::replace(&mut self.had_overlay, layer.is_some()) != layer.is_some();
        let mut controls = Controls {
            client: &self.client,
            config: &mut self.config,
            view: &view,
            takes_focus: has_toggled,
        };
        self.surface.bar(root, |ui| {
            controls.bar(ui);
            theme::show_focus(ui);
        });
        if let Some(layer) = layer {
            self.surface.overlay(root, layer, |ui| {
                controls.switcher(ui);
                theme::show_focus(ui);
            });
        }
        self.surface.panel(root, |ui| {
            status::facts(ui, &view, controls.config, position);
            // The keyboard stays in the overlay and the bar.
            ui.add_enabled_ui(layer.is_none(), |ui| controls.panel(ui));
            theme::show_focus(ui);
        });
    }
}
