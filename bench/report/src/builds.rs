//! What a small project costs to build from cold.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;

use crate::figures::{interleave, print_table, rounds, row};
use crate::programs::{cargo, output, private_folder};

const PROJECTS: [&str; 2] = ["cold-ours", "cold-tonic"];

/// Those that its build script needs count too, and it does not.
fn crates(project: &str) -> Result<usize> {
    let tree = output(cargo().args([
        "tree",
        "--locked",
        "--prefix=none",
        "--edges=normal,build",
        "--package",
        project,
    ]))?;
    Ok(BTreeSet::from_iter(tree.lines().map(|line| Vec::from_iter(line.split(' ').take(2)))).len()
        - 1)
}

pub fn report() -> Result<()> {
    output(cargo().args(["fetch", "--locked"]))?;
    let times = interleave(&PROJECTS, rounds(3), |project| {
        let (folder, start) = (private_folder()?, Instant::now());
        output(
            cargo()
                .args(["build", "--locked", "--package", project, "--target-dir"])
                .arg(folder.path()),
        )?;
        Ok(start.elapsed().as_secs_f64())
    })?;
    print_table(&[
        row("A small project", ["Seamwire, JSON only", "tonic"]),
        row("Crates", [crates(PROJECTS[0])?, crates(PROJECTS[1])?]),
        row("A cold `cargo build`, seconds", times),
    ]);
    Ok(())
}
