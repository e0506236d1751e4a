//! The four workloads, for Seamwire in each encoding and for each peer.

use std::fmt;
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

use crate::chart;
use crate::figures::{Figures, interleave, print_table, rounds, row};
use crate::programs::{Running, build, figure, keep_heap, on_one_core, private_folder, program};

pub const OURS: usize = 3;
pub const NAMES: [&str; 8] =
    ["JSON", "postcard", "protobuf", "tarpc", "tonic", "zlink", "jsonrpsee", "bare"];
/// For each encoding, the peers whose best it is held against.
const RIVALS: [&[&str]; OURS] = [&["zlink", "jsonrpsee"], &["tarpc"], &["tonic"]];
const SCHEDULERS: [&str; 2] = ["single", "threaded"];
const TRIAL_MS: u32 = 150;
pub const ROUND_MS: u32 = 400;

pub struct Workload {
    pub name: &'static str,
    pub title: &'static str,
    pub is_latency: bool,
    is_large: bool,
}

pub const WORKLOADS: [Workload; 4] = [
    Workload {
        name: "W1",
        title: "One small call at a time, p50 µs",
        is_latency: true,
        is_large: false,
    },
    Workload {
        name: "W2",
        title: "64 in flight, thousand calls/s",
        is_latency: false,
        is_large: false,
    },
    Workload { name: "W3", title: "1,000 tree nodes, calls/s", is_latency: false, is_large: true },
    Workload { name: "W4", title: "1 MiB of bytes, MB/s", is_latency: false, is_large: true },
];

/// A contender, with the schedulers of its server and its client.
#[derive(Clone, Copy)]
pub struct Setup {
    name: &'static str,
    schedulers: [&'static str; 2],
    /// Both run on one core, so that neither waits for another core to wake.
    is_pinned: bool,
    keeps_heap: bool,
}

pub struct Served {
    pub server: Running,
    setup: Setup,
    folder: TempDir,
}

impl Setup {
    pub fn plain(name: &'static str) -> Self {
        Self { name, schedulers: [SCHEDULERS[0]; 2], is_pinned: false, keeps_heap: false }
    }

    pub fn pinned(name: &'static str) -> Self {
        Self { is_pinned: true, ..Self::plain(name) }
    }

    fn command(self, side: usize, folder: &TempDir) -> Result<Command> {
        let mut command =
            program(if NAMES[..OURS].contains(&self.name) { "ours" } else { "peers" })?;
        if self.is_pinned {
            command = on_one_core(&command)?;
        }
        command.args([self.name, self.schedulers[side]]).arg(folder.path().join("socket"));
        if self.keeps_heap {
            keep_heap(&mut command);
        }
        Ok(command)
    }

    pub fn serve(self) -> Result<Served> {
        let folder = private_folder()?;
        Ok(Served {
            server: Running::start(self.command(0, &folder)?.arg("serve"))?,
            setup: self,
            folder,
        })
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.is_pinned {
            "one core".to_owned()
        } else {
            self.schedulers.join(", ")
        })
    }
}

impl Served {
    pub fn client(&self, workload: &str) -> Result<Command> {
        let mut command = self.setup.command(1, &self.folder)?;
        command.arg(workload);
        Ok(command)
    }

    pub fn measure(&self, workload: &str, milliseconds: u32) -> Result<f64> {
        figure(self.client(workload)?.arg(milliseconds.to_string()))
    }
}

impl Workload {
    /// The place of the best of some figures.
    fn best<'a>(&self, figures: impl Iterator<Item = (usize, &'a Figures)>) -> usize {
        let merit =
            |figures: &Figures| if self.is_latency { -figures.median() } else { figures.median() };
        figures.max_by(|a, b| merit(a.1).total_cmp(&merit(b.1))).map_or(0, |(at, _)| at)
    }

    fn best_setup(&self, name: &'static str) -> Result<Setup> {
        let free = [[0, 0], [0, 1], [1, 0], [1, 1]]
            .map(|pair| Setup { schedulers: pair.map(|at| SCHEDULERS[at]), ..Setup::plain(name) });
        let setups = free.into_iter().chain([Setup::pinned(name)]);
        let setups =
            Vec::from_iter(setups.map(|setup| Setup { keeps_heap: self.is_large, ..setup }));
        let trials = interleave(&setups, rounds(3).min(3), |setup| {
            setup.serve()?.measure(self.name, TRIAL_MS)
        })?;
        Ok(setups[self.best(trials.iter().enumerate())])
    }
}

pub fn report(workloads: &[Workload]) -> Result<()> {
    build(&["ours", "peers"])?;
    let against =
        ["JSON, against the best JSON peer", "postcard, against tarpc", "protobuf, against tonic"];
    let (mut table, mut ratios, mut all) =
        (vec![row("", NAMES)], vec![row("", against)], Vec::new());
    let mut chosen = vec![row("Best setup", NAMES)];
    for workload in workloads {
        let setups =
            NAMES.map(|name| workload.best_setup(name)).into_iter().collect::<Result<Vec<_>>>()?;
        chosen.push(row(workload.name, &setups));
        let figures = interleave(&setups, rounds(9), |setup| {
            setup.serve()?.measure(workload.name, ROUND_MS)
        })?;
        let ratio = |ours: usize| {
            let rivals =
                figures.iter().enumerate().filter(|(at, _)| RIVALS[ours].contains(&NAMES[*at]));
            figures[ours].over(&figures[workload.best(rivals)])
        };
        table.push(row(&format!("{}: {}", workload.name, workload.title), &figures));
        ratios.push(row(workload.name, (0..OURS).map(ratio)));
        all.push((workload, figures));
    }
    print_table(&table);
    print_table(&ratios);
    print_table(&chosen);
    if let Some(path) = std::env::var_os("CHART") {
        std::fs::write(path, chart::draw(&all))?;
    }
    Ok(())
}
