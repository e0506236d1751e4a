//! Where the shell draws. Layer-shell surfaces would be another implementation of this one trait.

use eframe::egui::{CentralPanel, Frame, Margin, Panel, ScrollArea, Stroke, Ui};

use super::theme::Palette;
use crate::client::Layer;

/// Each frame has one call of `bar`, at most one of `overlay`, and one of `panel`, in that order.
pub(super) trait Surface {
    /// It is always in view, and nothing covers it. It holds the way back to the desktop.
    fn bar(&mut self, root: &mut Ui, contents: impl FnOnce(&mut Ui));

    /// It is called only while the daemon has granted `layer`. A frame without it unmaps the overlay.
    fn overlay(&mut self, root: &mut Ui, layer: &Layer, contents: impl FnOnce(&mut Ui));

    fn panel(&mut self, root: &mut Ui, contents: impl FnOnce(&mut Ui));
}

/// All three in one ordinary window.
pub(super) struct Window;

const MARGIN: Margin = Margin::symmetric(20, 14);

impl Surface for Window {
    fn bar(&mut self, root: &mut Ui, contents: impl FnOnce(&mut Ui)) {
        let frame = Frame::new().fill(Palette::of(root).raised).inner_margin(MARGIN);
        Panel::top("bar").frame(frame).show(root, contents);
    }

    fn overlay(&mut self, root: &mut Ui, _: &Layer, contents: impl FnOnce(&mut Ui)) {
        let (palette, most) = (Palette::of(root), root.available_height() / 2.0);
        let sheet = Frame::new()
            .fill(palette.raised)
            .stroke(Stroke::new(2.0, palette.accent))
            .corner_radius(10);
        let page = Frame::new().fill(palette.page).inner_margin(12);
        Panel::bottom("overlay").frame(page).show_separator_line(false).show(root, |ui| {
            sheet.show(ui, |ui| {
                ScrollArea::vertical()
                    .auto_shrink([false, true])
                    .max_height(most)
                    .min_scrolled_height(most)
                    .show(ui, |ui| Frame::new().inner_margin(MARGIN).show(ui, contents))
            });
        });
    }

    fn panel(&mut self, root: &mut Ui, contents: impl FnOnce(&mut Ui)) {
        CentralPanel::default().frame(Frame::new().fill(Palette::of(root).page)).show(root, |ui| {
            ScrollArea::vertical()
                .auto_shrink(false)
                .show(ui, |ui| Frame::new().inner_margin(MARGIN).show(ui, contents));
        });
    }
}
