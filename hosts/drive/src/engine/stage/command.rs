//! One run of a command, from its request until its last job has committed.

use seamwire::session::Fault;
use seamwire_protocols::ldp::{Command, CommandId, CommandUnavailable, Commands, Execute};

use crate::engine::Outcome;
use crate::jobs::Owner;

#[derive(Clone)]
pub(in crate::engine) struct Execution {
    pub(in crate::engine) id: CommandId,
    pub(in crate::engine) version: u64,
    /// Its jobs are known by this.
    pub(in crate::engine) owner: Owner,
    /// The frame that ran it.
    pub(in crate::engine) applied_frame: Option<u64>,
    pub(in crate::engine) jobs_completed: u64,
    /// `None` until a frame has reported on it.
    jobs_pending: Option<usize>,
    failure: Option<Box<Fault>>,
}

/// What one frame did for the command under way.
#[derive(Default)]
pub(in crate::engine) struct Progress {
    pub(in crate::engine) committed: u64,
    pub(in crate::engine) jobs_pending: usize,
    pub(in crate::engine) failure: Option<Box<Fault>>,
}

impl Execution {
    /// Whether the command is enabled is seen to when it runs, since what runs before may change that.
    pub(in crate::engine) fn new(
        wanted: &Execute,
        offered: &Commands,
        owner: Owner,
    ) -> Outcome<Self> {
        let Execute { name, version } = wanted;
        let cause = match offered.commands.iter().find(|command| *command.id == **name) {
            None => {
                let known: Vec<_> =
                    offered.commands.iter().map(|command| command.id.as_str()).collect();
                format!("there is no command `{name:.128}` among [{:.400}]", known.join(", "))
            }
            Some(command) if command.version != *version => {
                format!("`{name}` is at version {}, not {version}", command.version)
            }
            Some(Command { id, .. }) => {
                return Ok(Self {
                    id: id.clone(),
                    version: *version,
                    owner,
                    applied_frame: None,
                    jobs_completed: 0,
                    jobs_pending: None,
                    failure: None,
                });
            }
        };
        Err(Fault::of(CommandUnavailable, cause))
    }

    pub(super) fn is_disabled(&self, offered: &Commands) -> bool {
        offered
            .commands
            .iter()
            .any(|command| command.id == self.id && command.disabled == Some(true))
    }

    pub(super) fn record(&mut self, progress: Progress) {
        self.jobs_completed += progress.committed;
        self.jobs_pending = Some(progress.jobs_pending);
        self.failure = progress.failure;
    }

    /// True if there is more to do.
    pub(super) fn review(&mut self) -> Outcome<bool> {
        self.failure.take().map_or(Ok(self.jobs_pending != Some(0)), Err)
    }
}
