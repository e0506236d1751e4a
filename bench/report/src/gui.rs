//! Reading and driving a window, beside egui_inspection. It has an X server of its own.

use std::process::{Command, Stdio};

use anyhow::Result;
use tempfile::TempDir;

use crate::figures::{interleave, print_table, rounds, row};
use crate::programs::{Running, build, figure, keep_heap, on_one_core, private_folder, program};

const PROGRAMS: [&str; 2] = ["gui-ours", "gui-inspection"];
const BUTTONS: [usize; 2] = [400, 4000];

struct Stage<'a> {
    display: &'a str,
    buttons: usize,
    folder: TempDir,
}

impl Stage<'_> {
    fn command(&self, name: &str, verb: &str) -> Result<Command> {
        let (mut command, address) = (program(name)?, self.folder.path().join("address"));
        if verb == "animate" {
            // Steadier, and the software renderer's work stays off the UI thread.
            command = on_one_core(&command)?;
            command.env("LP_NUM_THREADS", "1");
        }
        command
            .args([verb, &self.buttons.to_string()])
            .arg(&address)
            .env("DISPLAY", self.display)
            .env_remove("WAYLAND_DISPLAY");
        command.env("LURPIC_DRIVE", format!("unix:{}:read,input", address.display()));
        keep_heap(&mut command);
        Ok(command)
    }

    fn measure(&self, name: &str, verb: &str) -> Result<f64> {
        let _app = Running::start(self.command(name, "show")?.stderr(Stdio::null()))?;
        figure(&mut self.command(name, verb)?)
    }
}

pub fn report() -> Result<()> {
    build(&PROGRAMS)?;
    let server = Running::start(Command::new("Xvfb").args([
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1024x768x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]))?;
    let display = format!(":{}", server.said.trim());
    let labels = [
        "Reading the whole tree over LDP, ms",
        "The same with egui_inspection, ms",
        "How many times faster LDP is",
        "A click over LDP, ms",
        "The same with egui_inspection, ms",
        "A frame with LDP off, ms of the UI thread",
        "With LDP on and no client, against off",
        "With a client, what LDP adds to a frame, ms",
    ];
    let mut table = vec![row("Buttons in the window", BUTTONS)];
    table.extend(labels.map(|label| vec![label.to_owned()]));
    for buttons in BUTTONS {
        let stage = || private_folder().map(|folder| Stage { display: &display, buttons, folder });
        let reads = interleave(&PROGRAMS, rounds(3), |name| stage()?.measure(name, "read"))?;
        let clicks = interleave(&PROGRAMS, rounds(3), |name| stage()?.measure(name, "click"))?;
        let frames = interleave(&[false, true], rounds(15), |&is_on| {
            let stage = stage()?;
            let mut app = stage.command(PROGRAMS[0], "animate")?;
            figure(if is_on { &mut app } else { app.env_remove("LURPIC_DRIVE") })
        })?;
        let costs = interleave(&[()], rounds(3), |()| stage()?.measure(PROGRAMS[0], "cost"))?;
        let column = [
            &reads[0],
            &reads[1],
            &reads[1].over(&reads[0]),
            &clicks[0],
            &clicks[1],
            &frames[0],
            &frames[1].over(&frames[0]),
            &costs[0],
        ];
        table[1..].iter_mut().zip(column).for_each(|(row, figures)| row.push(figures.to_string()));
    }
    print_table(&table);
    Ok(())
}
