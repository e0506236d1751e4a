//! The reference shell: a [`Client`], drawn with egui on a [`Surface`](surface::Surface).

mod app;
mod config;
mod controls;
mod glide;
mod status;
mod surface;
mod theme;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use eframe::NativeOptions;
use eframe::egui::ViewportBuilder;
use seamwire_egui::Runner;

use self::app::Shell;
use self::config::Config;
use self::surface::Window;
use crate::Outcome;
use crate::client::Client;
use crate::launch::Inherited;

#[derive(Args)]
#[command(
    after_help = "Its socket and tokens come from the supervisor that starts it, such as `seamwire-hyprune daemon`."
)]
pub(crate) struct Options {
    /// A TOML file with the theme, the shortcuts and the worlds to offer
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The daemon's socket [default: $HYPRUNE_SOCKET, or else the standard path]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,

    /// Run with no window, GPU or display
    #[arg(long)]
    headless: bool,
}

impl Options {
    pub(crate) fn run(self) -> Outcome<ExitCode> {
        let inherited = Inherited::take(self.socket)?;
        let config = self.config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
        let viewport = ViewportBuilder::default()
            .with_inner_size([600.0, 680.0])
            .with_min_inner_size([440.0, 360.0]);
        let options = NativeOptions { viewport, ..NativeOptions::default() };
        let ran = Runner::new("Hyprune", options, seamwire_egui::Surface::new())
            .headless(self.headless)
            .run(|creation| {
                let context = creation.egui_ctx.clone();
                theme::install(&context);
                let client = Client::start(inherited, move || context.request_repaint())?;
                Ok(Box::new(Shell::new(client, config, Window)))
            });
        match ran {
            Ok(()) => Ok(ExitCode::SUCCESS),
            Err(eframe::Error::AppCreation(cause)) => Err(cause),
            Err(error) => {
                // Before its last part, winit's message has only a place in its own source.
                let error = error.to_string();
                let cause = error.rsplit(": ").next().unwrap_or_default().trim_end_matches('.');
                Err(format!("cannot open a window: {cause}; `--headless` runs without one").into())
            }
        }
    }
}
