//! The modals.

use eframe::egui::{Button, Context, Frame, Id, Modal, RichText, TextEdit, Ui, vec2};
use seamwire_egui::Mark;

use crate::tasks::Tasks;
use crate::theme::{MUTED, PAGE, primary};

pub(crate) enum Dialog {
    Clear,
    /// With the password so far.
    SignIn(String),
}

impl Tasks {
    pub(crate) fn show_dialog(&mut self, context: &Context) {
        let Some(dialog) = &mut self.dialog else { return };
        let frame = Frame::popup(&context.global_style()).inner_margin(20).corner_radius(12);
        let modal = Modal::new(Id::unique("dialog")).frame(frame).show(context, |ui| {
            ui.test_id("dialog");
            ui.set_width(280.0);
            match dialog {
                Dialog::Clear => {
                    ui.label(RichText::new("Remove every task?").size(20.0));
                    buttons(ui, primary("Remove all"), true)
                }
                Dialog::SignIn(password) => {
                    ui.label(RichText::new("Sign in").size(20.0));
                    let label = ui.label(RichText::new("Password").color(MUTED));
                    let field = TextEdit::singleline(password)
                        .password(true)
                        .background_color(PAGE)
                        .margin(vec2(10.0, 6.0));
                    ui.add(field.desired_width(f32::INFINITY))
                        .labelled_by(label.id)
                        .test_id("password");
                    ui.label(
                        RichText::new("Any will do. It goes nowhere.").size(13.0).color(MUTED),
                    );
                    buttons(ui, primary("Continue"), !password.is_empty())
                }
            }
        });
        match (modal.inner, &dialog) {
            (true, Dialog::Clear) => self.tasks.clear(),
            (true, Dialog::SignIn(_)) => self.is_signed_in = true,
            (false, _) => {}
        }
        if modal.inner || modal.should_close() {
            self.dialog = None;
        }
    }
}

/// True once it is confirmed.
fn buttons(ui: &mut Ui, confirm: Button<'_>, is_enabled: bool) -> bool {
    ui.add_space(10.0);
    let row = ui.horizontal(|ui| {
        let is_confirmed = ui.add_enabled(is_enabled, confirm).test_id("confirm").clicked();
        if ui.button("Cancel").test_id("cancel").clicked() {
            ui.close();
        }
        is_confirmed
    });
    row.inner
}
