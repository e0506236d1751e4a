//! Colours and spacing.

use eframe::egui::{Button, Color32, Context, RichText, Stroke, TextStyle, Theme, vec2};

pub(crate) const ACCENT: Color32 = Color32::from_rgb(79, 70, 229);
pub(crate) const PAGE: Color32 = Color32::from_rgb(244, 245, 250);
pub(crate) const LINE: Color32 = Color32::from_rgb(221, 224, 235);
pub(crate) const MUTED: Color32 = Color32::from_rgb(107, 114, 128);
const INK: Color32 = Color32::from_rgb(24, 28, 42);
const TINT: Color32 = Color32::from_rgb(226, 228, 253);

pub(crate) fn apply(context: &Context) {
    context.set_theme(Theme::Light);
    context.style_mut_of(Theme::Light, |style| {
        for (text, size) in
            [(TextStyle::Body, 15.0), (TextStyle::Button, 15.0), (TextStyle::Heading, 28.0)]
        {
            style.text_styles.entry(text).and_modify(|font| font.size = size);
        }
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        (spacing.item_spacing, spacing.button_padding) = (vec2(8.0, 6.0), vec2(12.0, 6.0));
        (spacing.icon_width, spacing.icon_spacing) = (18.0, 8.0);
        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill) = (PAGE, Color32::WHITE);
        (visuals.selection.bg_fill, visuals.selection.stroke) = (TINT, Stroke::new(1.0, ACCENT));
        let widgets = &mut visuals.widgets;
        (widgets.inactive.weak_bg_fill, widgets.inactive.bg_fill) = (LINE, LINE);
        for look in [
            &mut widgets.noninteractive,
            &mut widgets.inactive,
            &mut widgets.hovered,
            &mut widgets.active,
        ] {
            (look.corner_radius, look.fg_stroke.color) = (6.into(), INK);
        }
    });
}

pub(crate) fn primary(text: &str) -> Button<'_> {
    Button::new(RichText::new(text).color(Color32::WHITE)).fill(ACCENT)
}
