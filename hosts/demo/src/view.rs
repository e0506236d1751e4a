//! The window.

use eframe::egui::{
    Align, Button, CentralPanel, Checkbox, Color32, CursorIcon, Frame, Id, Key, Layout, Margin,
    Panel, ProgressBar, RichText, ScrollArea, Sense, Stroke, TextEdit, Ui, UiBuilder, WidgetInfo,
    accesskit::Role, vec2,
};
use seamwire_egui::Mark;

use crate::dialogs::Dialog;
use crate::tasks::{Filter, Task, Tasks};
use crate::theme::{ACCENT, LINE, MUTED, PAGE, primary};

/// What is being dragged: a task, by its ID.
struct Dragged(u32);

/// What a row asks for, which waits until the list has been drawn.
enum Edit {
    Remove(u32),
    Reorder { id: u32, target: u32 },
}

impl eframe::App for Tasks {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let page = |top, bottom| {
            Frame::new().fill(PAGE).inner_margin(Margin { left: 20, right: 20, top, bottom })
        };
        Panel::top("header").frame(page(16, 8)).show_separator_line(false).show(ui, |ui| {
            self.heading(ui);
            self.entry(ui);
        });
        Panel::bottom("footer").frame(page(10, 12)).show(ui, |ui| self.footer(ui));
        // The list keeps its own margin on the right, for its scroll bar to lie in.
        let list =
            Frame::new().fill(PAGE).inner_margin(Margin { left: 20, right: 4, top: 4, bottom: 0 });
        CentralPanel::default().frame(list).show(ui, |ui| self.list(ui));
        self.show_dialog(ui.ctx());
    }
}

impl Tasks {
    fn heading(&mut self, ui: &mut Ui) {
        let (remaining, total) = (self.remaining(), self.tasks.len());
        ui.horizontal(|ui| {
            ui.heading("Tasks");
            ui.label(RichText::new(format!("{remaining} of {total} left")).color(MUTED))
                .test_id("summary");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let label = if self.is_signed_in { "Sign out" } else { "Sign in" };
                if ui.button(label).test_id("account").clicked() {
                    self.dialog = (!std::mem::take(&mut self.is_signed_in))
                        .then(|| Dialog::SignIn(String::new()));
                }
            });
        });
        let share = (total - remaining) as f32 / total.max(1) as f32;
        let shown = ui.ctx().animate_value_with_time(Id::unique("progress"), share, 0.4);
        ui.scope(|ui| {
            ui.visuals_mut().extreme_bg_color = LINE;
            let fill = if shown > 0.0 { ACCENT } else { LINE };
            ui.add(ProgressBar::new(shown).desired_height(6.0).fill(fill)).test_id("progress");
        });
        ui.add_space(8.0);
    }

    fn entry(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let field = TextEdit::singleline(&mut self.draft)
                .hint_text("What needs doing?")
                .margin(vec2(10.0, 6.0));
            let field = ui
                .add(field.desired_width((ui.available_width() - 72.0).max(0.0)))
                .test_id("draft");
            let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if ui.add(primary("Add").min_size(vec2(64.0, 0.0))).test_id("add").clicked()
                || is_entered
            {
                self.add_draft();
                field.request_focus();
            }
        });
    }

    fn list(&mut self, ui: &mut Ui) {
        ui.test_id("list");
        let (filter, mut edit) = (self.filter, None);
        let mut shown =
            self.tasks.iter_mut().enumerate().filter(|(_, task)| filter.passes(task)).peekable();
        if shown.peek().is_none() {
            ui.centered_and_justified(|ui| ui.label(RichText::new("Nothing here").color(MUTED)));
            return;
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.set_max_width((ui.available_width() - 16.0).max(0.0));
            for (position, task) in shown {
                let card = UiBuilder::new().scope_id(Id::unique(("task", task.id)));
                edit = ui.scope_builder(card, |ui| row(ui, task, position)).inner.or(edit.take());
            }
        });
        match edit {
            Some(Edit::Remove(id)) => self.tasks.retain(|task| task.id != id),
            Some(Edit::Reorder { id, target }) => self.reorder(id, target),
            None => {}
        }
    }

    fn footer(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            for (filter, label) in
                [(Filter::All, "All"), (Filter::Open, "Open"), (Filter::Done, "Done")]
            {
                ui.selectable_value(&mut self.filter, filter, label);
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui
                    .add_enabled(!self.tasks.is_empty(), Button::new("Clear…"))
                    .test_id("clear")
                    .clicked()
                {
                    self.dialog = Some(Dialog::Clear);
                }
                let is_importing = self.jobs.pending() > 0;
                if ui.add_enabled(!is_importing, Button::new("Import")).test_id("import").clicked()
                {
                    // With no job pending there is room for one.
                    let _ = self.import();
                }
            });
        });
    }
}

fn row(ui: &mut Ui, task: &mut Task, position: usize) -> Option<Edit> {
    ui.key(task.id).export("done", &task.done).export("position", &position);
    let card = Frame::new()
        .fill(Color32::WHITE)
        .stroke(Stroke::new(1.0, LINE))
        .corner_radius(8)
        .inner_margin(vec2(10.0, 4.0));
    let card = card.show(ui, |ui| {
        ui.horizontal(|ui| {
            handle(ui, task.id);
            let title = RichText::new(&task.title);
            let title = if task.done { title.strikethrough().color(MUTED) } else { title };
            ui.add(Checkbox::new(&mut task.done, title)).test_id("done");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let remove = Button::new(RichText::new("Remove").size(13.0).color(MUTED))
                    .frame_when_inactive(false);
                ui.add(remove).test_id("remove").clicked()
            })
        })
    });
    if card.response.dnd_hover_payload::<Dragged>().is_some_and(|dragged| dragged.0 != task.id) {
        ui.painter().rect_stroke(
            card.response.rect,
            8,
            Stroke::new(2.0, ACCENT),
            eframe::egui::StrokeKind::Inside,
        );
    }
    let dropped = card.response.dnd_release_payload::<Dragged>();
    let reorder = dropped.map(|dragged| Edit::Reorder { id: dragged.0, target: task.id });
    reorder.or(card.inner.inner.inner.then_some(Edit::Remove(task.id)))
}

/// Six dots, by which a row is dragged.
fn handle(ui: &mut Ui, id: u32) {
    let (area, response) = ui.allocate_exact_size(vec2(14.0, 28.0), Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, "Reorder"));
    let color = if response.dragged() { ACCENT } else { MUTED.gamma_multiply(0.6) };
    for offset in [-2.5, 2.5].into_iter().flat_map(|x| [-5.0, 0.0, 5.0].map(|y| vec2(x, y))) {
        ui.painter().circle_filled(area.center() + offset, 1.4, color);
    }
    response.on_hover_cursor(CursorIcon::Grab).test_id("handle").dnd_set_drag_payload(Dragged(id));
}
