//! Runs the benchmarks, and prints their tables as Markdown.

mod builds;
mod calls;
mod chart;
mod compiler;
mod crowds;
mod figures;
mod gui;
mod programs;
mod soak;

use anyhow::{Result, bail};

type Part = (&'static str, fn() -> Result<()>);

const PARTS: [Part; 6] = [
    ("calls", || calls::report(&calls::WORKLOADS)),
    ("idle", crowds::report_idle),
    ("events", crowds::report_events),
    ("compiler", compiler::report),
    ("build", builds::report),
    ("gui", gui::report),
];

fn main() -> Result<()> {
    let mut wanted: Vec<_> = std::env::args().skip(1).collect();
    if wanted.is_empty() {
        wanted.extend(PARTS.map(|(name, _)| name.to_owned()));
    }
    for name in wanted {
        if let Some((_, report)) = PARTS.iter().find(|(known, _)| *known == name) {
            report()?;
        } else if name == "soak" {
            soak::report()?;
        } else if let Some(workload) =
            calls::WORKLOADS.iter().find(|workload| workload.name == name)
        {
            calls::report(std::slice::from_ref(workload))?;
        } else {
            bail!(
                "there is no part `{name}`; give soak, W1 to W4, or any of {}",
                PARTS.map(|(name, _)| name).join(", ")
            );
        }
    }
    Ok(())
}
