//! Two high-contrast themes, and the ring that shows where the keyboard's focus is.

use eframe::egui::style::ScrollAnimation;
use eframe::egui::{Color32, Context, Stroke, StrokeKind, Style, TextStyle, Theme, Ui, vec2};

use super::config::{self, Config};

pub(super) struct Palette {
    pub(super) page: Color32,
    pub(super) raised: Color32,
    pub(super) ink: Color32,
    pub(super) muted: Color32,
    pub(super) accent: Color32,
    pub(super) good: Color32,
    pub(super) warning: Color32,
    pub(super) bad: Color32,
}

const DARK: Palette = Palette {
    page: Color32::from_rgb(9, 11, 16),
    raised: Color32::from_rgb(24, 28, 38),
    ink: Color32::WHITE,
    muted: Color32::from_rgb(184, 192, 208),
    accent: Color32::from_rgb(125, 211, 252),
    good: Color32::from_rgb(134, 239, 172),
    warning: Color32::from_rgb(253, 224, 71),
    bad: Color32::from_rgb(255, 160, 160),
};

const LIGHT: Palette = Palette {
    page: Color32::WHITE,
    raised: Color32::from_rgb(240, 243, 248),
    ink: Color32::BLACK,
    muted: Color32::from_rgb(66, 74, 90),
    accent: Color32::from_rgb(20, 60, 170),
    good: Color32::from_rgb(8, 88, 42),
    warning: Color32::from_rgb(112, 62, 0),
    bad: Color32::from_rgb(155, 18, 18),
};

impl Palette {
    pub(super) fn of(ui: &Ui) -> &'static Self {
        if ui.visuals().dark_mode { &DARK } else { &LIGHT }
    }

    fn paint(&self, style: &mut Style) {
        for (text, size) in [
            (TextStyle::Body, 16.0),
            (TextStyle::Button, 16.0),
            (TextStyle::Heading, 24.0),
            (TextStyle::Small, 13.0),
        ] {
            style.text_styles.entry(text).and_modify(|font| font.size = size);
        }
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        (spacing.item_spacing, spacing.button_padding) = (vec2(12.0, 8.0), vec2(14.0, 6.0));
        (spacing.icon_width, spacing.icon_spacing) = (20.0, 8.0);
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.weak_text_color) =
            (self.page, self.raised, Some(self.muted));
        (visuals.selection.bg_fill, visuals.selection.stroke) =
            (self.accent, Stroke::new(1.0, self.page));
        let widgets = &mut visuals.widgets;
        for (look, edge) in [
            (&mut widgets.noninteractive, self.muted),
            (&mut widgets.inactive, self.muted),
            (&mut widgets.hovered, self.ink),
            (&mut widgets.active, self.ink),
        ] {
            (look.weak_bg_fill, look.bg_fill, look.bg_stroke) =
                (self.raised, self.raised, Stroke::new(1.0, edge));
            (look.corner_radius, look.fg_stroke.color, look.expansion) = (6.into(), self.ink, 0.0);
        }
    }
}

pub(super) fn install(context: &Context) {
    context.style_mut_of(Theme::Dark, |style| DARK.paint(style));
    context.style_mut_of(Theme::Light, |style| LIGHT.paint(style));
}

pub(super) fn follow(context: &Context, config: &Config) {
    context.set_theme(if config.theme == config::Theme::Dark { Theme::Dark } else { Theme::Light });
    context.all_styles_mut(|style| {
        (style.animation_time, style.scroll_animation) = match config.reduced_motion {
            true => (0.0, ScrollAnimation::none()),
            false => (0.1, ScrollAnimation::default()),
        };
    });
}

/// Call it after all else in `ui`. It rings the focused widget if that lies there, and keeps it in view.
pub(super) fn show_focus(ui: &Ui) {
    let focused = ui.memory(|memory| memory.focused()).and_then(|id| ui.ctx().read_response(id));
    let Some(focused) = focused.filter(|focused| ui.min_rect().contains_rect(focused.rect)) else {
        return;
    };
    ui.painter().rect_stroke(
        focused.rect.expand(2.0),
        8,
        Stroke::new(3.0, Palette::of(ui).warning),
        StrokeKind::Outside,
    );
    if focused.gained_focus() {
        ui.scroll_to_rect(focused.rect.expand(8.0), None);
    }
}

#[cfg(test)]
mod tests {
    use eframe::egui::Rgba;

    use super::*;

    #[test]
    fn all_text_has_the_contrast_of_wcag_level_aaa() {
        let luminance = |color| {
            let linear = Rgba::from(color);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        };
        for palette in [DARK, LIGHT] {
            for text in [
                palette.ink,
                palette.muted,
                palette.accent,
                palette.good,
                palette.warning,
                palette.bad,
            ] {
                for ground in [palette.page, palette.raised] {
                    let ratio = luminance(text) / luminance(ground);
                    assert!(ratio.max(1.0 / ratio) >= 7.0, "{text:?} on {ground:?}");
                }
            }
        }
    }
}
