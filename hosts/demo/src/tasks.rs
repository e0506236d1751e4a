//! The app's state, and all that changes it.

use seamwire_egui::{Jobs, TooManyJobs};
use serde::Serialize;

use crate::dialogs::Dialog;

/// As many as a client can read.
const MOST_TASKS: usize = 16_384;

pub(crate) struct Tasks {
    pub(crate) tasks: Vec<Task>,
    pub(crate) draft: String,
    pub(crate) filter: Filter,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) is_signed_in: bool,
    pub(crate) jobs: Jobs<Self>,
    last_id: u32,
}

#[derive(Serialize)]
pub(crate) struct Task {
    pub(crate) id: u32,
    pub(crate) title: String,
    pub(crate) done: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Filter {
    All,
    Open,
    Done,
}

impl Filter {
    pub(crate) fn passes(self, task: &Task) -> bool {
        self == Self::All || task.done == (self == Self::Done)
    }
}

impl Tasks {
    pub(crate) fn new(jobs: Jobs<Self>) -> Self {
        Self {
            tasks: Vec::new(),
            draft: String::new(),
            filter: Filter::All,
            dialog: None,
            is_signed_in: false,
            jobs,
            last_id: 0,
        }
    }

    pub(crate) fn remaining(&self) -> usize {
        self.tasks.iter().filter(|task| !task.done).count()
    }

    pub(crate) fn has_done(&self) -> bool {
        self.remaining() < self.tasks.len()
    }

    pub(crate) fn add_draft(&mut self) {
        if !self.draft.trim().is_empty() && self.tasks.len() < MOST_TASKS {
            let title = std::mem::take(&mut self.draft);
            self.add(title);
        }
    }

    fn add(&mut self, title: String) {
        self.last_id += 1;
        self.tasks.push(Task { id: self.last_id, title, done: false });
    }

    pub(crate) fn sweep(&mut self) {
        self.tasks.retain(|task| !task.done);
    }

    /// Gives the task `id` the place of the task `target`.
    pub(crate) fn reorder(&mut self, id: u32, target: u32) {
        if let [Some(from), Some(to)] =
            [id, target].map(|id| self.tasks.iter().position(|task| task.id == id))
        {
            let task = self.tasks.remove(from);
            self.tasks.insert(to, task);
        }
    }

    /// The samples are made on another thread, as a real import would read its file.
    pub(crate) fn import(&mut self) -> Result<(), TooManyJobs> {
        self.jobs.spawn(samples, |app: &mut Self, titles| {
            if app.tasks.len() + titles.len() > MOST_TASKS {
                return Err(format!("a list holds {MOST_TASKS} tasks at most; remove some"));
            }
            titles.into_iter().for_each(|title| app.add(title));
            Ok(())
        })
    }
}

fn samples() -> Vec<String> {
    let steps = ["Sketch", "Build", "Test", "Document", "Review", "Ship"];
    let parts = [
        "parser",
        "scheduler",
        "exporter",
        "installer",
        "search box",
        "dark theme",
        "undo stack",
        "sync",
        "tutorial",
        "changelog",
    ];
    parts.iter().flat_map(|part| steps.map(|step| format!("{step} the {part}"))).collect()
}
