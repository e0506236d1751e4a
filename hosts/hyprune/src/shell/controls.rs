//! What the user can press. A control that cannot work now is disabled, with the reason beside it.

use eframe::egui::{Align, Button, Frame, Label, Layout, Response, RichText, Stroke, Ui};
use seamwire_egui::Mark;
use seamwire_protocols::hyprune::{
    Intent, Level, State, Surface, SurfaceFocusParams, WorldLoadParams,
};

use super::config::{Config, Theme};
use super::status::{self, MODES};
use super::theme::Palette;
use crate::client::{Action, Client, Notice, View};
use crate::contract::name::{FOCUS, LOAD, MOVE, OVERLAY};
use crate::contract::own;

pub(super) struct Controls<'a> {
    pub(super) client: &'a Client,
    pub(super) config: &'a mut Config,
    pub(super) view: &'a View,
    /// The overlay has just opened or closed, so the focus must follow.
    pub(super) takes_focus: bool,
}

fn heading(ui: &mut Ui, name: &str, obstacle: Option<&str>) {
    let palette = Palette::of(ui);
    ui.add_space(8.0);
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(name).color(palette.muted));
        if let Some(obstacle) = obstacle {
            let id = format!("{}-unavailable", name.to_lowercase().replace(' ', "-"));
            ui.label(RichText::new(format!("Unavailable: {obstacle}")).color(palette.warning))
                .test_id(id);
        }
    });
}

impl Controls<'_> {
    fn state(&self) -> Option<&State> {
        self.view.live.as_ref()?.state.as_ref()
    }

    fn obstacle(&self, method: &str) -> Option<&'static str> {
        match &self.view.live {
            Some(live) => (!live.offers(method)).then_some("the daemon does not offer it"),
            None => Some("not connected"),
        }
    }

    fn act_on(&self, response: &Response, action: impl FnOnce() -> Action) {
        if response.clicked() {
            self.client.act(action());
            response.ctx.request_repaint();
        }
    }

    pub(super) fn bar(&self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.heading("Hyprune");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                // It is never disabled, and is first in the order of Tab.
                let desktop = Button::new("Back to desktop")
                    .shortcut_text(self.config.shortcuts.desktop.label());
                self.act_on(&ui.add(desktop).test_id("desktop"), || Action::Exit);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    status::connection(ui, self.view)
                });
            });
        });
    }

    pub(super) fn panel(&mut self, ui: &mut Ui) {
        self.view.notices.iter().for_each(|notice| self.notice(ui, notice));
        self.worlds(ui);
        self.modes(ui);
        self.windows(ui);
        heading(ui, "Appearance", None);
        ui.horizontal_wrapped(|ui| {
            let mut is_light = self.config.theme == Theme::Light;
            ui.checkbox(
                &mut is_light,
                format!("Light theme ({})", self.config.shortcuts.theme.label()),
            )
            .test_id("light");
            self.config.theme = if is_light { Theme::Light } else { Theme::Dark };
            ui.checkbox(&mut self.config.reduced_motion, "Reduce motion").test_id("reduce-motion");
        });
    }

    fn notice(&self, ui: &mut Ui, notice: &Notice) {
        let palette = Palette::of(ui);
        let (word, color) = match notice.level {
            Level::Info => ("Note", palette.accent),
            Level::Warning => ("Warning", palette.warning),
            Level::Error => ("Error", palette.bad),
        };
        ui.add_space(4.0);
        ui.push_id(notice.id, |ui| {
            Frame::new().stroke(Stroke::new(1.5, color)).corner_radius(8).inner_margin(10).show(
                ui,
                |ui| {
                    ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
                        self.act_on(&ui.button("Dismiss").test_id("dismiss"), || Action::Dismiss {
                            notice: notice.id,
                        });
                        ui.with_layout(Layout::top_down(Align::Min), |ui| {
                            ui.add_space(ui.spacing().button_padding.y);
                            ui.label(
                                RichText::new(format!("{word}: {}", notice.text)).color(color),
                            )
                            .test_id("notice");
                        });
                    });
                },
            );
        });
    }

    fn worlds(&self, ui: &mut Ui) {
        let obstacle = self.obstacle(LOAD).or(self
            .config
            .worlds
            .is_empty()
            .then_some("none is in the configuration"));
        let showing = self
            .state()
            .filter(|state| state.runtime.active)
            .and_then(|state| state.world.as_ref());
        heading(ui, "Go to", obstacle);
        ui.horizontal_wrapped(|ui| {
            for world in &self.config.worlds {
                let button = Button::new(world.name())
                    .selected(showing.is_some_and(|showing| showing.id == world.id));
                let load = || {
                    Action::LoadWorld(WorldLoadParams {
                        world_id: world.id.clone(),
                        spawn_id: world.spawn.clone(),
                    })
                };
                self.act_on(
                    &ui.add_enabled(obstacle.is_none(), button).test_id("load").key(&world.id),
                    load,
                );
            }
        });
    }

    fn modes(&self, ui: &mut Ui) {
        let obstacle = self.obstacle(MOVE);
        heading(ui, "Move by", obstacle);
        ui.horizontal_wrapped(|ui| {
            for (id, name) in MODES {
                let button = Button::new(name)
                    .selected(self.state().is_some_and(|state| *state.movement.mode_id == id));
                let response =
                    ui.add_enabled(obstacle.is_none(), button).test_id(name.to_lowercase());
                self.act_on(&response, || Action::SetMode(own(id)));
            }
        });
    }

    fn windows(&self, ui: &mut Ui) {
        let live = self.view.live.as_ref();
        let has_no_output = live.is_some_and(|live| live.outputs.is_empty());
        let obstacle =
            self.obstacle(OVERLAY).or(has_no_output.then_some("this shell holds no output"));
        heading(ui, "Windows", obstacle);
        ui.horizontal_wrapped(|ui| {
            let button =
                Button::new("Switch window").shortcut_text(self.config.shortcuts.windows.label());
            let open = ui.add_enabled(obstacle.is_none(), button).test_id("switch");
            self.act_on(&open, || Action::OpenOverlay);
            if self.takes_focus && open.enabled() {
                open.request_focus();
            }
            if live.is_some_and(|live| live.can_claim) {
                self.act_on(&ui.button("Claim outputs").test_id("claim"), || Action::Claim);
            }
        });
    }

    /// The overlay's contents.
    pub(super) fn switcher(&self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.heading("Switch window").test_id("overlay");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let close = ui.add(Button::new("Close").shortcut_text("Esc")).test_id("close");
                self.act_on(&close, || Action::CloseOverlay);
                if self.takes_focus {
                    close.request_focus();
                }
            });
        });
        let (obstacle, surfaces) =
            (self.obstacle(FOCUS), self.state().map_or(&[][..], |state| &state.surfaces));
        if let Some(obstacle) = obstacle.or(surfaces.is_empty().then_some("no window is open")) {
            heading(ui, "Focus", Some(obstacle));
        }
        for surface in surfaces {
            ui.push_id(&surface.id, |ui| {
                ui.add_enabled_ui(obstacle.is_none(), |ui| self.window(ui, surface))
            });
        }
    }

    fn window(&self, ui: &mut Ui, surface: &Surface) {
        let focus =
            |intent| Action::Focus(SurfaceFocusParams { surface_id: surface.id.clone(), intent });
        ui.horizontal(|ui| {
            let keyboard = ui
                .add(Button::new("Keyboard").selected(surface.focused))
                .test_id("give-keyboard")
                .key(&surface.id);
            self.act_on(&keyboard, || focus(Intent::Keyboard));
            self.act_on(&keyboard, || Action::CloseOverlay);
            self.act_on(&ui.button("Pointer").test_id("give-pointer").key(&surface.id), || {
                focus(Intent::Pointer)
            });
            ui.add(Label::new(status::title(surface)).truncate());
        });
    }
}
