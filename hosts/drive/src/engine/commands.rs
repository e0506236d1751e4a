//! Running the app's commands and committing its jobs, on the UI thread and under no lock.

use std::panic::{AssertUnwindSafe, catch_unwind};

use seamwire::session::{Fault, InternalPanic};
use seamwire::{Operation, StartError};
use seamwire_protocols::ldp::{self, CommandFailed, CommandId, CommandUnavailable};

use super::Outcome;
use super::stage::{Duty, Progress};
use crate::jobs::Owner;
use crate::surface::Run;
use crate::{Command, Jobs};

pub(super) struct Dispatcher<A: ?Sized> {
    /// In order of ID.
    commands: Vec<(Command<A>, Run<A>)>,
    pub(super) jobs: Jobs<A>,
}

impl<A: ?Sized> Dispatcher<A> {
    pub(super) fn new(
        mut commands: Vec<(Command<A>, Run<A>)>,
        jobs: Jobs<A>,
    ) -> Result<Self, StartError> {
        commands.sort_by_key(|(command, _)| command.id);
        for (at, (Command { id, version, .. }, _)) in commands.iter().enumerate() {
            let problem = if id.parse::<CommandId>().is_err() {
                "has a character other than `a` to `z`, a digit or a dot; rename it"
            } else if *version == 0 {
                "has the version 0; start at 1"
            } else if commands.get(at + 1).is_some_and(|(next, _)| next.id == *id) {
                "is declared twice; remove one"
            } else {
                continue;
            };
            return Err(StartError::new(format!("the command `{id}` {problem}")));
        }
        Ok(Self { commands, jobs })
    }

    pub(super) fn list(&self, app: &A, earlier: &ldp::Commands) -> ldp::Commands {
        let shown = self
            .commands
            .iter()
            .map(|(command, _)| command)
            .filter(|command| !(command.is_hidden)(app));
        let listed = |command: &Command<A>| {
            Some(ldp::Command {
                id: command.id.parse().ok()?,
                version: command.version.into(),
                title: command.title.clone(),
                category: command.category.clone(),
                disabled: (!(command.is_enabled)(app)).then_some(true),
            })
        };
        let commands: Vec<_> = shown.filter_map(listed).collect();
        ldp::Commands {
            version: earlier.version + u64::from(commands != earlier.commands),
            commands,
        }
    }

    /// Returns how many jobs committed, and what came of the command under way.
    pub(super) fn discharge(&self, duty: &Duty, app: &mut A) -> (u32, Progress) {
        let (mut committed, mut progress) = (0, Progress::default());
        let finished = if duty.commits_jobs { self.jobs.take_finished() } else { Vec::new() };
        for (owner, commit) in finished {
            match (owner, &duty.execution) {
                (None, _) => drop(commit(app)),
                (Some(owner), Some(live)) if owner == live.0 && progress.failure.is_none() => {
                    progress.failure = self.fenced(live, || commit(app)).err();
                    progress.committed += 1;
                }
                (Some(_), _) => continue,
            }
            committed += 1;
        }
        if let (Some(id), Some(live)) = (&duty.command, &duty.execution) {
            progress.failure = match self.commands.iter().find(|(command, _)| *command.id == **id) {
                Some((command, run)) if command.is_runnable(app) => {
                    self.fenced(live, || run(app)).err()
                }
                _ => Some(Fault::of(CommandUnavailable, format!("`{id}` is disabled"))),
            };
        }
        (committed, progress)
    }

    fn fenced(
        &self,
        (owner, operation): &(Owner, Operation),
        change: impl FnOnce() -> Result<(), String>,
    ) -> Outcome {
        let guarded = || self.jobs.on_behalf_of(*owner, || catch_unwind(AssertUnwindSafe(change)));
        match operation.commit(guarded)? {
            Ok(verdict) => verdict.map_err(|cause| Fault::of(CommandFailed, cause)),
            // The panic's message stays with the app's panic hook: it could quote a secret.
            Err(_) => {
                Err(Fault::of(InternalPanic, "the command panicked, and its work may be half done"))
            }
        }
    }
}
