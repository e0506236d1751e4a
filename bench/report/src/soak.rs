//! Sixty clients against one server for ten minutes, while one of them is killed every quarter of a second.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, PipeReader, PipeWriter};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};

use crate::figures::{print_table, row, short};
use crate::programs::{Running, build, private_folder, program};

const CROWD: [(&str, usize); 5] =
    [("polite", 1), ("caller", 24), ("watcher", 15), ("staller", 10), ("flooder", 10)];
const KILL_EVERY: Duration = Duration::from_millis(250);
/// The run is told in this many parts. In the first, sessions are still piling up.
const PARTS: usize = 5;

const SEEN: [(&str, &str); 8] = [
    ("calls", "Calls checked to have run exactly once"),
    ("cuts", "Connections cut at a random byte"),
    ("unknown", "Calls told that their outcome is unknown"),
    ("events", "Events checked to have come in turn"),
    ("losses", "Losses of events, each announced"),
    ("stalls", "Connections that stalled"),
    ("flood", "Lines of flood"),
    ("strangers", "Connections that never said hello"),
];

/// What the clients printed: sums by name, and the polite one's latencies.
fn listen(output: PipeReader) -> Result<(BTreeMap<String, u64>, Vec<u64>)> {
    let (mut sums, mut latencies) = (BTreeMap::new(), Vec::new());
    for line in BufReader::new(output).lines() {
        match line?.split_once(' ').context("a client printed a broken line")? {
            ("micros", micros) => latencies.push(micros.parse()?),
            (name, count) => *sums.entry(name.to_owned()).or_default() += count.parse::<u64>()?,
        }
    }
    Ok((sums, latencies))
}

/// The kills, and the server's memory and descriptors at each.
fn harass(
    server: &Running,
    socket: &Path,
    output: PipeWriter,
    length: Duration,
) -> Result<Vec<[f64; 2]>> {
    let roles = Vec::from_iter(CROWD.iter().flat_map(|&(role, count)| vec![role; count]));
    let start =
        |role| Running::printing_to(output.try_clone()?, program("soak")?.arg(role).arg(socket));
    let mut clients = roles.iter().map(start).collect::<Result<Vec<_>>>()?;
    let (began, mut samples) = (Instant::now(), Vec::new());
    while began.elapsed() < length {
        thread::sleep(KILL_EVERY);
        for (client, role) in clients.iter_mut().zip(&roles) {
            ensure!(client.is_alive(), "a {role} saw a guarantee broken");
        }
        samples.push([server.resident_mib()?, server.descriptors()? as f64]);
        let victim = fastrand::usize(1..clients.len());
        clients[victim] = start(&roles[victim])?;
    }
    Ok(samples)
}

pub fn report() -> Result<()> {
    build(&["soak"])?;
    let length =
        Duration::from_secs(env::var("SOAK_SECONDS").map_or(Ok(600), |seconds| seconds.parse())?);
    let folder = private_folder()?;
    let socket = folder.path().join("socket");
    let server = Running::start(program("soak")?.arg("serve").arg(&socket))?;
    let (at_rest, (reading, writing)) = (server.descriptors()?, std::io::pipe()?);
    let listening = thread::spawn(|| listen(reading));
    let samples = harass(&server, &socket, writing, length)?;
    let (sums, mut latencies) = listening.join().ok().context("the listener panicked")??;

    let mut table = vec![
        row(&format!("In {} seconds", length.as_secs()), ["Count"]),
        row("Clients killed", [samples.len()]),
    ];
    table.extend(SEEN.map(|(name, label)| row(label, [sums.get(name).unwrap_or(&0)])));
    print_table(&table);
    let peaks = |of: usize| {
        let parts = samples.chunks(samples.len().div_ceil(PARTS));
        Vec::from_iter(parts.map(|part| part.iter().map(|sample| sample[of]).fold(0.0, f64::max)))
    };
    let memory = peaks(0);
    print_table(&[
        row("The server's peak, in each fifth", 1..=PARTS),
        row("Resident MiB", memory.iter().map(|&mib| short(mib))),
        row("Descriptors", peaks(1)),
    ]);
    latencies.sort_unstable();
    let at =
        |share: f64| short(latencies[((latencies.len() - 1) as f64 * share) as usize] as f64 / 1e3);
    print_table(&[
        row("The well-behaved client's calls", ["p50", "p99", "Slowest"]),
        row(&format!("{} calls, ms", latencies.len()), [0.5, 0.99, 1.0].map(at)),
    ]);

    thread::sleep(Duration::from_secs(1));
    ensure!(
        server.descriptors()? == at_rest,
        "with every client gone, the server keeps descriptors"
    );
    ensure!(memory[PARTS - 1] < 1.25 * memory[1].max(memory[2]), "the server's memory grows");
    Ok(())
}
