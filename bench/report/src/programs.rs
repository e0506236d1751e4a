//! Building and running the benchmarks' programs.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity};
use tempfile::TempDir;

pub fn cargo() -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    cargo
}

pub fn build(packages: &[&str]) -> Result<()> {
    let packages = packages.iter().flat_map(|package| ["--package", package]);
    output(cargo().args(["build", "--release", "--locked"]).args(packages)).map(drop)
}

/// One that [`build`] has put beside this one.
pub fn program(name: &str) -> Result<Command> {
    Ok(Command::new(std::env::current_exe()?.with_file_name(name)))
}

/// The same program, held to the first core that this one may use.
pub fn on_one_core(program: &Command) -> Result<Command> {
    let allowed = sched_getaffinity(None)?;
    let core = (0..CpuSet::MAX_CPU).find(|&core| allowed.is_set(core)).context("no core")?;
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", &core.to_string()]).arg(program.get_program());
    Ok(command)
}

/// Otherwise glibc gives each large buffer back to the kernel, and faults it in again.
pub fn keep_heap(command: &mut Command) {
    command.env("MALLOC_TRIM_THRESHOLD_", "1073741824").env("MALLOC_MMAP_THRESHOLD_", "33554432");
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// What a program prints.
pub fn figure(command: &mut Command) -> Result<f64> {
    Ok(output(command)?.trim().parse()?)
}

pub fn private_folder() -> Result<TempDir> {
    Ok(tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir()?)
}

/// A program that has said its first line. It is stopped when this is dropped.
pub struct Running {
    child: Child,
    pub said: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Result<Self> {
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {command:?}"))?;
        let mut running = Self { child, said: String::new() };
        BufReader::new(running.child.stdout.as_mut().context("it has no stdout")?)
            .read_line(&mut running.said)?;
        ensure!(!running.said.is_empty(), "{command:?} ended before it was ready");
        Ok(running)
    }

    /// One that need not say anything first.
    pub fn printing_to(output: impl Into<Stdio>, command: &mut Command) -> Result<Self> {
        Ok(Self {
            child: command.stdin(Stdio::piped()).stdout(output).spawn()?,
            said: String::new(),
        })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    pub fn descriptors(&self) -> Result<usize> {
        Ok(fs::read_dir(format!("/proc/{}/fd", self.child.id()))?.count())
    }

    pub fn resident_mib(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let resident =
            status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next());
        Ok(resident.context("the system does not tell")?.parse::<f64>()? / 1024.0)
    }

    pub fn cpu_seconds(&self) -> Result<f64> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let user_and_system =
            stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
        Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()?
            / rustix::param::clock_ticks_per_second() as f64)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}
