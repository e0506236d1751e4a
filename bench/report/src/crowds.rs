//! Many clients at once: idle ones, and subscribers.

use std::time::Duration;

use anyhow::Result;

use crate::calls::{NAMES, ROUND_MS, Served, Setup};
use crate::figures::{interleave, print_table, rounds, row, short};
use crate::programs::{Running, build};

/// Five keepalives from each session.
const WATCHED: Duration = Duration::from_secs(10);

/// A server, and the program that holds 1,000 connections to it. Each has made one call.
fn crowded(name: &'static str) -> Result<(Running, Served)> {
    let served = Setup::plain(name).serve()?;
    Ok((Running::start(&mut served.client("idle")?)?, served))
}

pub fn report_idle() -> Result<()> {
    build(&["ours", "peers"])?;
    let memory =
        interleave(&NAMES, rounds(3).min(3), |name| crowded(name)?.1.server.resident_mib())?;
    print_table(&[row("", NAMES), row("Server memory with 1,000 connections, MiB", memory)]);

    let mut table = vec![row("With 1,000 idle sessions", ["Measured"])];
    for (workload, what) in [("W1", "latency"), ("W2", "rate")] {
        let both = interleave(&[true, false], rounds(9), |&is_crowded| {
            let (_crowd, served) = match is_crowded {
                true => crowded("JSON").map(|(crowd, served)| (Some(crowd), served))?,
                false => (None, Setup::plain("JSON").serve()?),
            };
            // Long enough for every keepalive to fall within it.
            served.measure(workload, 5 * ROUND_MS)
        })?;
        table.push(row(&format!("{workload}'s {what}, against none"), [both[0].over(&both[1])]));
    }
    let (_crowd, served) = crowded("JSON")?;
    let before = served.server.cpu_seconds()?;
    std::thread::sleep(WATCHED);
    let share = (served.server.cpu_seconds()? - before) / WATCHED.as_secs_f64();
    table.push(row(
        "The server's CPU at 500 keepalives a second, % of a core",
        [short(100.0 * share)],
    ));
    print_table(&table);
    Ok(())
}

pub fn report_events() -> Result<()> {
    build(&["ours", "peers"])?;
    let counts = [1, 10, 60];
    let figures = interleave(&counts, rounds(5), |count| {
        Setup::plain("JSON").serve()?.measure(&format!("fan-out-{count}"), ROUND_MS)
    })?;
    print_table(&[
        row("Subscribers", counts),
        row("Thousand events delivered a second, in all", figures),
    ]);
    Ok(())
}
