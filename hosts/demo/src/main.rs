//! A task list that tests, scripts and agents can drive over LDP.

mod dialogs;
mod tasks;
mod theme;
mod view;

use std::process::ExitCode;

use eframe::NativeOptions;
use eframe::egui::ViewportBuilder;
use seamwire_egui::{Command, Export, Runner, Surface};

use crate::tasks::Tasks;

const USAGE: &str = "\
A task list that tests, scripts and agents can drive over LDP.

Usage: seamwire-demo [--headless]

  --headless  Run with no window, GPU or display

LDP is off unless the environment turns it on:
  LURPIC_DRIVE=on:read,input,command,time seamwire-demo
  seamwire drive tree --protocol ldp";

/// All that clients get beyond the widgets.
fn surface() -> Surface<Tasks> {
    Surface::<Tasks>::new()
        .value("draft", |app| &app.draft)
        .value(Export::new("filter").view(), |app| &app.filter)
        .value("signed_in", |app| &app.is_signed_in)
        .collection("tasks", |app| &app.tasks)
        .derived("remaining", Tasks::remaining)
        .widget_value::<bool>("done")
        .widget_detail::<usize>("position")
        .command(Command::new("tasks.clear", 1, "Remove every task"), |app| app.tasks.clear())
        .command(Command::new("tasks.import", 1, "Import sample tasks"), Tasks::import)
        .command(
            Command::new("tasks.sweep", 1, "Remove what is done").enabled_if(Tasks::has_done),
            Tasks::sweep,
        )
}

fn main() -> ExitCode {
    let mut is_headless = false;
    for argument in std::env::args_os().skip(1) {
        match argument.to_str() {
            Some("--headless") => is_headless = true,
            Some("--help" | "-h") => {
                println!("{USAGE}");
                return ExitCode::SUCCESS;
            }
            _ => {
                eprintln!("error: unknown argument {argument:?}\n\n{USAGE}");
                return ExitCode::from(2);
            }
        }
    }
    let viewport = ViewportBuilder::default()
        .with_inner_size([560.0, 520.0])
        .with_min_inner_size([360.0, 280.0]);
    let (options, surface) = (NativeOptions { viewport, ..NativeOptions::default() }, surface());
    let jobs = surface.jobs();
    let ran = Runner::new("Tasks", options, surface).headless(is_headless).run(|creation| {
        theme::apply(&creation.egui_ctx);
        Ok(Box::new(Tasks::new(jobs)))
    });
    match ran {
        Ok(()) => ExitCode::SUCCESS,
        Err(eframe::Error::AppCreation(cause)) => report(&cause),
        Err(error) => report(&error),
    }
}

fn report(error: &dyn std::fmt::Display) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
