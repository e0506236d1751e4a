//! How a case ends, and how that is told.

use std::fmt::Display;
use std::io::{self, Write};
use std::pin::Pin;
use std::process::ExitCode;

use super::transcript::Transcript;
use crate::{Outcome, printable};

/// Why a case has not passed.
#[derive(Debug)]
pub(super) enum Stop {
    Failed(String),
    /// It could not be brought about.
    Skipped(&'static str),
}

impl<E: Display> From<E> for Stop {
    fn from(cause: E) -> Self {
        Self::Failed(cause.to_string())
    }
}

pub(super) type Verdict<T = ()> = Result<T, Stop>;
pub(super) type Running<'a> = Pin<Box<dyn Future<Output = Verdict> + 'a>>;

/// A case's name, and its script over an `S`.
pub(super) type Case<S> = (&'static str, for<'a> fn(&'a mut S) -> Running<'a>);

/// Lists async functions as cases of their own names.
macro_rules! cases {
    ($($script:ident),* $(,)?) => {
        &[$((stringify!($script), |subject| Box::pin($script(subject)))),*]
    };
}
pub(super) use cases;

pub(super) fn ensure(holds: bool, breach: impl Display) -> Verdict {
    holds.then_some(()).ok_or_else(|| breach.into())
}

pub(super) struct Report {
    /// If it is empty, all are.
    chosen: Vec<String>,
    is_verbose: bool,
    passed: usize,
    failed: usize,
    skipped: usize,
}

fn spelt(name: &str) -> String {
    name.replace('_', "-")
}

fn print(text: &str) {
    // The exit status still tells, if nobody is reading.
    let _ = writeln!(io::stdout(), "{}", printable(text));
}

impl Report {
    pub(super) fn new(chosen: Vec<String>, is_verbose: bool) -> Self {
        Self { chosen, is_verbose, passed: 0, failed: 0, skipped: 0 }
    }

    pub(super) fn choose<S>(&self, cases: &[&[Case<S>]]) -> Outcome<Vec<Case<S>>> {
        let all: Vec<_> = cases.concat();
        let names: Vec<_> = all.iter().map(|(name, _)| spelt(name)).collect();
        if let Some(unknown) = self.chosen.iter().find(|name| !names.contains(name)) {
            return Err(format!(
                "there is no case `{unknown}`; there are:\n  {}",
                names.join("\n  ")
            )
            .into());
        }
        Ok(all
            .into_iter()
            .filter(|(name, _)| self.chosen.is_empty() || self.chosen.contains(&spelt(name)))
            .collect())
    }

    pub(super) fn add(
        &mut self,
        name: &str,
        verdict: &Verdict,
        caveat: Option<&str>,
        transcript: &Transcript,
    ) {
        let name = spelt(name);
        let (count, line) = match verdict {
            Ok(()) => (
                &mut self.passed,
                format!(
                    "pass  {name}{}",
                    caveat.map(|caveat| format!(" (but {caveat})")).unwrap_or_default()
                ),
            ),
            Err(Stop::Failed(cause)) => {
                (&mut self.failed, format!("FAIL  {name}: {}", cause.replace('\n', " ")))
            }
            Err(Stop::Skipped(cause)) => (&mut self.skipped, format!("skip  {name}: {cause}")),
        };
        *count += 1;
        print(&line);
        if self.is_verbose || matches!(verdict, Err(Stop::Failed(_))) {
            transcript.lines().iter().for_each(|line| print(&format!("      {line}")));
        }
    }

    pub(super) fn remark(&self, text: &str) {
        print(&format!("\n{text}"));
    }

    pub(super) fn finish(self) -> ExitCode {
        self.remark(&format!(
            "{} passed, {} failed, {} skipped",
            self.passed, self.failed, self.skipped
        ));
        if self.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}
