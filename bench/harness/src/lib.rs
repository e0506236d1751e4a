//! What every contender is put through. Each program is a server or a client, by its arguments:
//!
//! `NAME SCHEDULER ADDRESS serve` says `ready`, and serves until its stdin closes.
//! `NAME SCHEDULER ADDRESS WORKLOAD MILLISECONDS` prints one figure.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tokio::io::AsyncReadExt;
use tokio::runtime::Builder;

pub const IN_FLIGHT: usize = 64;
pub const NODES: u32 = 1000;
pub const BLOB_BYTES: usize = 1 << 20;
pub const CROWD: usize = 1000;
/// What part of its time a workload runs for before it is measured.
const WARMING: u32 = 4;
pub const LABEL: &str = "toolbar.save";

/// The small call's parameters, as any struct that has their fields.
#[macro_export]
macro_rules! mark {
    ($($mark:ident)::+, $id:expr) => {
        $($mark)::+ { id: $id, label: $crate::LABEL.to_owned(), x: 120.5, y: 48.25 }
    };
}

/// The tree, of any struct that has a node's fields.
#[macro_export]
macro_rules! nodes {
    ($node:ident) => {
        Vec::from_iter((0..$crate::NODES).map(|id| $node {
            id,
            parent: id.checked_sub(1).map(|before| before / 8),
            role: ["button", "label", "textbox", "group"][id as usize % 4].to_owned(),
            name: format!("Item number {id}"),
            x: (id % 40) as f32 * 24.5,
            y: (id / 40) as f32 * 18.25,
            width: 96.0,
            height: 17.5,
            enabled: id % 7 > 0,
        }))
    };
}

pub fn blob() -> Vec<u8> {
    (0..BLOB_BYTES as u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8).collect()
}

/// One connection. Each call gives what shows that its reply was read.
pub trait Client: Sized + Send + 'static {
    /// The reply's ID.
    fn flip(&mut self, id: u64) -> impl Future<Output = Result<u64>> + Send;
    /// The number of nodes.
    fn tree(&mut self) -> impl Future<Output = Result<usize>> + Send;
    /// The number of bytes.
    fn blob(&mut self) -> impl Future<Output = Result<usize>> + Send;
    /// Keeps [`IN_FLIGHT`] small calls under way, and counts those that end.
    fn pipeline(&mut self, until: Instant) -> impl Future<Output = Result<u64>>;
}

/// [`Client::pipeline`] for a client whose clones share a connection: a task for each call in flight.
pub async fn in_tasks(client: impl Client + Clone, until: Instant) -> Result<u64> {
    let spawn = |mut client: _| {
        tokio::spawn(async move {
            let mut calls = 0;
            while calls % 16 > 0 || Instant::now() < until {
                ensure!(Client::flip(&mut client, calls).await? == calls);
                calls += 1;
            }
            Ok(calls)
        })
    };
    let mut calls = 0;
    for task in Vec::from_iter(std::iter::repeat_n(client, IN_FLIGHT).map(spawn)) {
        calls += task.await??;
    }
    Ok(calls)
}

#[derive(Clone)]
pub struct Role {
    pub name: String,
    /// A socket's path. One that needs TCP keeps its port in that file.
    pub address: String,
    pub workload: String,
    pub time: Duration,
    is_threaded: bool,
}

impl Role {
    pub fn from_arguments() -> Result<Self> {
        let mut arguments = std::env::args().skip(1);
        let mut next =
            || arguments.next().context("run `bench/run`, which gives this its arguments");
        let (name, is_threaded, address, workload) =
            (next()?, next()? == "threaded", next()?, next()?);
        let time = Duration::from_millis(next().map_or(Ok(0), |time| time.parse())?);
        Ok(Self { name, address, workload, time, is_threaded })
    }

    /// On this thread, for what cannot be sent to another.
    pub fn block_on(&self, work: impl Future<Output = Result<()>>) -> Result<()> {
        let mut builder = if self.is_threaded {
            Builder::new_multi_thread()
        } else {
            Builder::new_current_thread()
        };
        let runtime = builder.enable_all().build()?;
        let outcome = runtime.block_on(work);
        runtime.shutdown_background();
        outcome
    }

    /// `listen` gives the server's loop, once clients can connect.
    pub fn play<C: Client, S, F>(
        self,
        listen: impl AsyncFnOnce(String) -> Result<S>,
        connect: impl Fn(String) -> F,
    ) -> Result<()>
    where
        S: Future<Output = Result<()>>,
        F: Future<Output = Result<C>>,
    {
        self.clone().block_on(async move {
            match &*self.workload {
                "serve" => {
                    let serving = listen(self.address).await?;
                    tokio::spawn(async {
                        std::process::exit(until_dismissed().await.is_err().into())
                    });
                    return serving.await;
                }
                "idle" => return hold_crowd(|| connect(self.address.clone())).await,
                "W2" => println!("{}", pipelined(connect(self.address).await?, self.time).await?),
                _ => {
                    // As a task, since the thread that blocks on a threaded runtime is slow to wake.
                    let client = connect(self.address).await?;
                    println!(
                        "{}",
                        tokio::spawn(one_by_one(client, self.workload, self.time)).await??
                    );
                }
            }
            Ok(())
        })
    }
}

async fn hold_crowd<C: Client, F: Future<Output = Result<C>>>(
    connect: impl Fn() -> F,
) -> Result<()> {
    let mut crowd = Vec::new();
    for id in 0..CROWD as u64 {
        let mut client = connect().await?;
        ensure!(client.flip(id).await? == id);
        crowd.push(client);
    }
    until_dismissed().await?;
    std::process::exit(0)
}

async fn pipelined(mut client: impl Client, time: Duration) -> Result<f64> {
    client.pipeline(Instant::now() + time / WARMING).await?;
    let start = Instant::now();
    Ok(client.pipeline(start + time).await? as f64 / start.elapsed().as_secs_f64() / 1e3)
}

async fn one_by_one(mut client: impl Client, workload: String, time: Duration) -> Result<f64> {
    measure(&mut client, &workload, time / WARMING).await?;
    measure(&mut client, &workload, time).await
}

async fn until_dismissed() -> Result<()> {
    println!("ready");
    tokio::io::stdin().read_to_end(&mut Vec::new()).await?;
    Ok(())
}

async fn measure(client: &mut impl Client, workload: &str, time: Duration) -> Result<f64> {
    let (start, mut times) = (Instant::now(), Vec::new());
    let mut last = start;
    while last < start + time {
        let id = times.len() as u64;
        ensure!(match workload {
            "W1" => client.flip(id).await? == id,
            "W3" => client.tree().await? == NODES as usize,
            "W4" => client.blob().await? == BLOB_BYTES,
            _ => bail!("there is no workload {workload}"),
        });
        let now = Instant::now();
        times.push(now - std::mem::replace(&mut last, now));
    }
    let rate = times.len() as f64 / (last - start).as_secs_f64();
    times.sort();
    Ok(match workload {
        "W1" => times[times.len() / 2].as_secs_f64() * 1e6,
        "W3" => rate,
        _ => rate * BLOB_BYTES as f64 / 1e6,
    })
}
