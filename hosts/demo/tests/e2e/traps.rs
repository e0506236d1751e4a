//! An app of all that a click can miss, which records the input that it gets.

use std::process::ExitCode;

use eframe::egui::{self, Button, Event, Id, Rect, Sense, TextEdit, Ui, UiBuilder, pos2, vec2};
use seamwire_egui::{Command, Mark, Runner, Surface};

pub(crate) const VARIABLE: &str = "RUN_TRAPS";

#[derive(Default)]
struct Traps {
    clicks: Vec<String>,
    /// Buttons, touches, keys and compositions, but no text.
    events: Vec<String>,
    passes: u64,
    time: f64,
    text: String,
    password: String,
    password_length: usize,
    level: u8,
    is_modal: bool,
    is_spinning: bool,
}

pub(crate) fn main() -> ExitCode {
    tracing_subscriber::fmt().with_max_level(tracing_subscriber::filter::LevelFilter::TRACE).init();
    let surface = Surface::<Traps>::new()
        .collection("clicks", |app| &app.clicks)
        .collection("events", |app| &app.events)
        .value("passes", |app| &app.passes)
        .value("time", |app| &app.time)
        .value("text", |app| &app.text)
        .value("password_length", |app| &app.password_length)
        .command(Command::new("modal", 1, "Show the modal"), |app| app.is_modal = true)
        .command(Command::new("spin", 2, "Never rest").category("Motion"), |app| {
            app.is_spinning = true
        })
        .command(
            Command::new("stop", 1, "Rest").hidden_if(|app: &Traps| !app.is_spinning),
            |app| app.is_spinning = false,
        );
    Runner::new("Traps", Default::default(), surface).run(|_| Ok(Box::default())).unwrap();
    ExitCode::SUCCESS
}

impl eframe::App for Traps {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        (self.passes, self.time) = (self.passes + 1, context.time());
        let described = |event: &Event| match event {
            Event::PointerButton { button, pressed, modifiers, .. } => {
                Some(format!("{button:?} {pressed}{}", if modifiers.shift { " shift" } else { "" }))
            }
            Event::Touch { phase, .. } => Some(format!("touch {phase:?}")),
            Event::Key { key: egui::Key::F5, pressed, modifiers, .. } => {
                Some(format!("F5 {pressed} {}", modifiers.alt))
            }
            _ => None,
        };
        context.input(|input| self.events.extend(input.events.iter().filter_map(described)));
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.button(ui, "plain", 10.0, 10.0);
        self.button(ui, "outside", 900.0, 10.0);
        ui.add_enabled_ui(false, |ui| self.button(ui, "disabled", 10.0, 50.0));
        ui.scope(|ui| {
            ui.set_clip_rect(Rect::from_min_size(pos2(10.0, 90.0), vec2(20.0, 30.0)));
            self.button(ui, "clipped", 10.0, 90.0);
        });
        self.button(ui, "under_sibling", 10.0, 130.0);
        self.button(ui, "sibling", 12.0, 132.0);
        self.button(ui, "under_area", 10.0, 170.0);
        egui::Area::new(Id::unique("area"))
            .fixed_pos([0.0, 165.0])
            .show(ui, |ui| ui.add_sized([140.0, 40.0], egui::Label::new("Cover")));
        let is_down = ui.input(|input| input.pointer.any_down());
        self.button(ui, "shy", if is_down { 60.0 } else { 10.0 }, 210.0);
        if !is_down {
            self.button(ui, "fleeting", 10.0, 250.0);
        }
        ui.scope_builder(
            UiBuilder::new()
                .scope_id(Id::unique("form"))
                .max_rect(Rect::from_min_size(pos2(200.0, 10.0), vec2(300.0, 580.0))),
            |ui| self.form(ui),
        );

        let layer = egui::LayerId::new(egui::Order::Middle, Id::unique("zoomed"));
        ui.set_transform_layer(layer, egui::emath::TSTransform::new(vec2(550.0, 300.0), 2.0));
        ui.scope_builder(UiBuilder::new().scope_id(layer.id).layer_id(layer), |ui| {
            self.button(ui, "zoomed", 0.0, 0.0)
        });
        let second = egui::ViewportBuilder::default()
            .with_title("Second")
            .with_position([550.0, 20.0])
            .with_inner_size([150.0, 80.0]);
        if self.level == 9 {
            ui.show_viewport_immediate(
                egui::ViewportId::from_hash_of("second"),
                second,
                |ui, _| {
                    self.clicks
                        .extend(ui.button("Elsewhere").clicked().then(|| "elsewhere".to_owned()));
                },
            );
        }
        if self.is_modal {
            self.is_modal = !egui::Modal::new(Id::unique("modal"))
                .show(ui, |ui| ui.button("Close").clicked())
                .inner;
        }
    }
}

impl Traps {
    fn button(&mut self, ui: &mut Ui, name: &str, x: f32, y: f32) {
        let place = UiBuilder::new()
            .scope_id(Id::unique(name))
            .max_rect(Rect::from_min_size(pos2(x, y), vec2(100.0, 30.0)));
        let response =
            ui.new_child(place).add(Button::new(name).min_size(vec2(100.0, 30.0))).test_id(name);
        let kinds = [
            (response.clicked(), ""),
            (response.secondary_clicked(), " right"),
            (response.double_clicked(), " twice"),
        ];
        self.clicks.extend(
            kinds.into_iter().filter(|(is, _)| *is).map(|(_, kind)| format!("{name}{kind}")),
        );
    }

    fn form(&mut self, ui: &mut Ui) {
        ui.add(TextEdit::multiline(&mut self.text)).test_id("text").export("undeclared", &1);
        ui.add(TextEdit::singleline(&mut self.password).password(true)).test_id("password");
        self.password_length = self.password.chars().count();
        ui.add(egui::DragValue::new(&mut self.level)).test_id("level");
        ui.label("Hint \"one\"\n\u{1b}[31m").test_id("hint").on_hover_text("A tooltip");
        ui.allocate_response(vec2(20.0, 20.0), Sense::hover()).test_id("custom");
        ui.allocate_response(vec2(0.0, 0.0), Sense::click()).test_id("empty");
        egui::ScrollArea::vertical().max_height(100.0).auto_shrink(false).show(ui, |ui| {
            ui.test_id("scroller");
            for row in 0..50 {
                self.clicks.extend(
                    ui.button(format!("Row {row}")).clicked().then(|| format!("row {row}")),
                );
            }
        });
        if self.is_spinning {
            ui.spinner();
        }
    }
}
