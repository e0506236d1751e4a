//! Work that runs off the UI thread, and changes the app only when it commits.

#![cfg_attr(not(feature = "engine"), allow(dead_code))]

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use crate::lock;

/// Jobs that have not committed.
const PENDING: usize = 1024;
const WORKERS: usize = 8;

pub(crate) type Commit<A> = Box<dyn FnOnce(&mut A) -> Result<(), String> + Send>;
type Work<A> = Box<dyn FnOnce() -> Commit<A> + Send>;

/// Names one run of a command.
pub(crate) type Owner = u64;

/// Runs work in the background for the app `A`. Get it from [`Surface::jobs`](crate::Surface::jobs).
///
/// It works whether or not LDP is on. On virtual time, a frame waits for every pending job and commits
/// them in the order that they were spawned, which is what makes a run repeatable. So a job must end.
pub struct Jobs<A: ?Sized>(Arc<Mutex<Queue<A>>>);

struct Queue<A: ?Sized> {
    pending: BTreeMap<u64, Job<A>>,
    unstarted: VecDeque<(u64, Work<A>)>,
    last_number: u64,
    workers: usize,
    /// The command whose code the UI thread is running, and which so owns what that spawns.
    running: Option<(ThreadId, Owner)>,
    wake: Option<Arc<dyn Fn() + Send + Sync>>,
}

struct Job<A: ?Sized> {
    owner: Option<Owner>,
    /// Set once its work is done.
    commit: Option<Commit<A>>,
}

/// How many jobs have not committed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Census {
    pub(crate) working: usize,
    pub(crate) finished: usize,
    /// Those of either kind that belong to a command.
    pub(crate) owned: usize,
}

impl<A: ?Sized + 'static> Jobs<A> {
    /// Runs `work` on another thread, then `commit` on the UI thread at the start of a frame.
    ///
    /// `work` should only compute: every change belongs in `commit`. Up to 8 jobs work at once, and 1,024
    /// may be pending.
    pub fn spawn<T: Send + 'static, V: Verdict>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
        commit: impl FnOnce(&mut A, T) -> V + Send + 'static,
    ) -> Result<(), TooManyJobs> {
        let work: Work<A> = Box::new(move || match catch_unwind(AssertUnwindSafe(work)) {
            Ok(value) => Box::new(move |app| commit(app, value).into_result()),
            Err(_) => Box::new(|_| Err("its job panicked".to_owned())),
        });
        let mut queue = lock(&self.0);
        if queue.pending.len() >= PENDING {
            return Err(TooManyJobs);
        }
        if queue.workers < WORKERS {
            let (jobs, builder) = (self.clone(), thread::Builder::new().name("job".to_owned()));
            queue.workers += usize::from(builder.spawn(move || jobs.work()).is_ok());
        }
        if queue.workers == 0 {
            return Err(TooManyJobs);
        }
        queue.last_number += 1;
        let number = queue.last_number;
        let owner = queue.running.filter(|(thread, _)| *thread == thread::current().id());
        queue.pending.insert(number, Job { owner: owner.map(|(_, owner)| owner), commit: None });
        queue.unstarted.push_back((number, work));
        Ok(())
    }

    fn work(&self) {
        loop {
            let mut queue = lock(&self.0);
            let Some((number, work)) = queue.unstarted.pop_front() else {
                queue.workers -= 1;
                return;
            };
            drop(queue);
            let mut commit = Some(work());
            let mut queue = lock(&self.0);
            if let Some(job) = queue.pending.get_mut(&number) {
                job.commit = commit.take();
            }
            let wake = queue.wake.clone();
            drop(queue);
            wake.iter().for_each(|wake| wake());
        }
    }
}

impl<A: ?Sized> Jobs<A> {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Mutex::new(Queue {
            pending: BTreeMap::new(),
            unstarted: VecDeque::new(),
            last_number: 0,
            workers: 0,
            running: None,
            wake: None,
        })))
    }

    /// How many have not committed yet.
    pub fn pending(&self) -> usize {
        lock(&self.0).pending.len()
    }

    /// For a toolkit's adapter, while it has no engine: `wake` is called when a job is ready to commit.
    pub fn on_finished(&self, wake: impl Fn() + Send + Sync + 'static) {
        lock(&self.0).wake = Some(Arc::new(wake));
    }

    /// For a toolkit's adapter, while it has no engine: commits the jobs that are ready.
    pub fn commit_finished(&self, app: &mut A) {
        // Only a command has someone to tell of a failure.
        self.take_finished().into_iter().for_each(|(_, commit)| drop(commit(app)));
    }

    /// In the order that they were spawned.
    pub(crate) fn take_finished(&self) -> Vec<(Option<Owner>, Commit<A>)> {
        let mut queue = lock(&self.0);
        let finished = queue.pending.extract_if(.., |_, job| job.commit.is_some());
        finished.filter_map(|(_, job)| Some((job.owner, job.commit?))).collect()
    }

    /// Drops the jobs of every command but `live`, and counts the rest.
    pub(crate) fn census(&self, live: Option<Owner>) -> Census {
        let mut guard = lock(&self.0);
        let queue = &mut *guard;
        let is_orphan = |_: &u64, job: &mut Job<A>| job.owner.is_some() && job.owner != live;
        let orphans: Vec<_> = queue.pending.extract_if(.., is_orphan).collect();
        let (wanted, unwanted): (_, VecDeque<_>) = std::mem::take(&mut queue.unstarted)
            .into_iter()
            .partition(|(number, _)| queue.pending.contains_key(number));
        queue.unstarted = wanted;
        let count = |test: fn(&&Job<A>) -> bool| queue.pending.values().filter(test).count();
        let census = Census {
            working: count(|job| job.commit.is_none()),
            finished: count(|job| job.commit.is_some()),
            owned: count(|job| job.owner.is_some()),
        };
        // Their destructors are the app's code.
        drop(guard);
        drop((orphans, unwanted));
        census
    }

    /// What `run` spawns on this thread belongs to `owner`. It must not unwind.
    pub(crate) fn on_behalf_of<T>(&self, owner: Owner, run: impl FnOnce() -> T) -> T {
        lock(&self.0).running = Some((thread::current().id(), owner));
        let result = run();
        lock(&self.0).running = None;
        result
    }
}

impl<A: ?Sized> Clone for Jobs<A> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<A: ?Sized> fmt::Debug for Jobs<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Jobs").field("pending", &self.pending()).finish()
    }
}

/// A job was not started: 1,024 are pending, or the system has no thread to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TooManyJobs;

impl Display for TooManyJobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("too many jobs are pending; spawn this one when some have committed")
    }
}

impl std::error::Error for TooManyJobs {}

/// What a command or a job's commit returns: `()`, or a `Result` whose error can be displayed.
pub trait Verdict {
    /// The error as text, which the command's caller sees.
    fn into_result(self) -> Result<(), String>;
}

impl Verdict for () {
    fn into_result(self) -> Result<(), String> {
        Ok(())
    }
}

impl<E: Display> Verdict for Result<(), E> {
    fn into_result(self) -> Result<(), String> {
        self.map_err(|error| error.to_string())
    }
}
