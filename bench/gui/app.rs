//! The UI of both GUI programs, which are built on different versions of egui.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use eframe::egui::{self, ViewportBuilder};
use rustix::time::{ClockId, clock_gettime};

const COLUMNS: usize = 50;
const WARM_FRAMES: usize = 10;
const FRAMES: usize = 50;
/// A point of the first button.
pub const TARGET: [f32; 2] = [8.0, 8.0];

/// `VERB BUTTONS ADDRESS`. The verbs are `show`, `animate`, and what a client measures.
pub fn arguments() -> Result<(String, usize, String)> {
    let mut arguments = std::env::args().skip(1);
    let mut next = || arguments.next().context("run `bench/run`, which gives this its arguments");
    Ok((next()?, next()?.parse()?, next()?))
}

pub fn options() -> eframe::NativeOptions {
    eframe::NativeOptions {
        viewport: ViewportBuilder::default().with_inner_size([800.0, 600.0]),
        ..Default::default()
    }
}

/// Rows of buttons. The first says how often it has been clicked.
pub struct Buttons {
    names: Vec<String>,
    clicks: u32,
    is_animated: bool,
    /// The UI thread's CPU time at each frame.
    frames: Vec<Duration>,
}

impl Buttons {
    pub fn new(count: usize, is_animated: bool) -> Self {
        Self {
            names: (1..count).map(|nth| nth.to_string()).collect(),
            clicks: 0,
            is_animated,
            frames: Vec::new(),
        }
    }

    /// Animated, it prints the median frame's milliseconds, and exits.
    fn count_frame(&mut self) {
        self.frames.extend(Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)));
        if self.frames.len() == WARM_FRAMES + FRAMES {
            println!(
                "{}",
                median_ms(
                    self.frames[WARM_FRAMES..].windows(2).map(|pair| pair[1] - pair[0]).collect()
                )
            );
            std::process::exit(0);
        }
    }
}

impl eframe::App for Buttons {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.clicks += u32::from(ui.button(format!("Clicked {}", self.clicks)).clicked());
        for row in self.names.chunks(COLUMNS) {
            ui.horizontal(|ui| row.iter().for_each(|name| drop(ui.button(name))));
        }
        if self.is_animated {
            self.count_frame();
            ui.ctx().request_repaint();
        } else if ui.ctx().cumulative_pass_nr() == 0 {
            println!("ready");
            std::thread::spawn(|| {
                std::process::exit(std::io::read_to_string(std::io::stdin()).is_err().into())
            });
        }
    }
}

pub fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// Prints the median time of `step`, in milliseconds.
pub fn measure(mut step: impl FnMut() -> Result<()>) -> Result<()> {
    let timed = |_| {
        let start = Instant::now();
        step().map(|()| start.elapsed())
    };
    let times = (0..25).map(timed).collect::<Result<Vec<_>>>()?;
    println!("{}", median_ms(times[4..].to_vec()));
    Ok(())
}
