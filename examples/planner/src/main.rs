//! An eframe app made of egui_extras' table and date picker. The call in `main` is all that it has of
//! Seamwire: there is no test ID, export or command.

use eframe::egui::{CentralPanel, Ui};
use egui_extras::{Column, DatePickerButton, TableBuilder};
use jiff::civil::{Date, date};

const CITIES: [&str; 5] = ["Accra", "Bergen", "Cusco", "Daegu", "Évora"];

struct Planner {
    day: Date,
    booked: Vec<(&'static str, Date)>,
}

impl eframe::App for Planner {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        CentralPanel::default().show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.label("Leave on");
                ui.add(DatePickerButton::new(&mut self.day).show_icon(false));
            });
            self.table(ui);
        });
    }
}

impl Planner {
    fn table(&mut self, ui: &mut Ui) {
        let table =
            TableBuilder::new(ui).striped(true).columns(Column::initial(160.0).resizable(true), 3);
        let table = table.header(24.0, |mut header| {
            for title in ["City", "Trip", "Booking"] {
                header.col(|ui| drop(ui.strong(title)));
            }
        });
        table.body(|body| {
            body.rows(24.0, CITIES.len(), |mut row| {
                let city = CITIES[row.index()];
                let day =
                    self.booked.iter().rfind(|(booked, _)| *booked == city).map(|(_, day)| *day);
                row.col(|ui| drop(ui.label(city)));
                row.col(|ui| {
                    drop(ui.label(
                        day.map_or_else(|| "None yet".to_owned(), |day| format!("{city} on {day}")),
                    ))
                });
                row.col(|ui| {
                    if ui.button("Book").clicked() {
                        self.booked.push((city, self.day));
                    }
                });
            });
        });
    }
}

fn main() -> eframe::Result {
    let planner = Planner { day: date(2027, 3, 1), booked: Vec::new() };
    seamwire_egui::run_native(
        "Planner",
        eframe::NativeOptions::default(),
        Box::new(|_| Ok(Box::new(planner))),
    )
}
