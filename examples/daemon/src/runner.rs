//! The handlers, and the table of jobs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use seamwire::export::Value;
use seamwire::{Answer, Call, Hub, Invalid, Items, Operation, SchemaError};
use tokio::task::spawn_blocking;

use crate::jobs::*;
use crate::process::{Process, Record};

/// It keeps a list of jobs small enough to send.
const COMMAND_BYTES: usize = 4096;

#[derive(Clone)]
pub(crate) struct Runner {
    /// Each user has `jobs_per_user` at most.
    jobs: Arc<Mutex<BTreeMap<u32, Arc<Record>>>>,
    running: Value<u32>,
    hub: Hub,
}

fn may_see(call: &Call, job: &Job) -> bool {
    call.identity().uid() == Some(job.uid) || call.has_grant("admin")
}

impl Runner {
    pub(crate) fn new(hub: &Hub) -> Result<Self, Box<dyn std::error::Error>> {
        let running = hub.export(exports::JOBS_RUNNING)?;
        running.set(&0)?;
        Ok(Self { jobs: Arc::default(), running, hub: hub.clone() })
    }

    fn jobs(&self) -> MutexGuard<'_, BTreeMap<u32, Arc<Record>>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Another user's job is as good as not there.
    fn find(&self, call: &Call, id: u32) -> Result<Arc<Record>, JobUnknown> {
        self.jobs()
            .get(&id)
            .filter(|record| may_see(call, &record.job()))
            .cloned()
            .ok_or(JobUnknown)
    }

    /// Forgets the user's oldest ended job, if they have too many.
    fn make_room(&self, uid: u32, most: u64) {
        let mut jobs = self.jobs();
        let own: Vec<_> =
            jobs.values().map(|record| record.job()).filter(|job| job.uid == uid).collect();
        let oldest = own.iter().find(|job| own.len() as u64 > most && job.state != State::Running);
        if let Some(record) = oldest.and_then(|job| jobs.remove(&job.id)) {
            record.discard_output();
        }
    }

    fn announce(&self, job: Job) -> Result<(), Invalid> {
        // Held to the end, so that the last count to be taken is the last to be set.
        let jobs = self.jobs();
        self.running.set(
            &(jobs.values().filter(|record| record.job().state == State::Running).count() as u32),
        )?;
        self.hub.publish_for(job.uid, &JobChangedEvent { job })
    }

    async fn see_through(
        self,
        process: Process,
        record: Arc<Record>,
        output_bytes: u64,
    ) -> Result<(), Invalid> {
        let state = process.run(&record, output_bytes).await;
        record.progress.send_modify(|(job, _)| job.state = state);
        self.announce(record.job())
    }
}

impl JobsHandler for Runner {
    async fn job_start(
        &self,
        call: Call,
        JobStartParams { command }: JobStartParams,
    ) -> Answer<Job, JobStartError> {
        let unstartable = |cause: &dyn std::fmt::Display| {
            JobUnstartable.with_detail::<JobStartError>(format!("{}: {cause}", command[0]))
        };
        let user =
            call.identity().credentials.ok_or_else(|| unstartable(&"the caller is no user"))?;
        if command.iter().map(String::len).sum::<usize>() > COMMAND_BYTES {
            let advice = "put a longer one in a script";
            return Err(unstartable(&format!(
                "a command may have {COMMAND_BYTES} bytes; {advice}"
            )));
        }
        let limit = |name| call.limit(name).unwrap_or_default();
        let record = {
            let mut jobs = self.jobs();
            let own = jobs.values().map(|record| record.job()).filter(|job| job.uid == user.uid);
            if own.filter(|job| job.state == State::Running).count() as u64
                >= limit("jobs_per_user")
            {
                return Err(JobTooMany.into());
            }
            let id = jobs.last_key_value().map_or(1, |(last, _)| last + 1);
            let record = Record::new(Job::new(id, user.uid, command.clone(), State::Running));
            Arc::clone(
                jobs.entry(id).or_insert(Arc::new(record.map_err(|error| unstartable(&error))?)),
            )
        };
        let job = record.job();
        // A program on a disk that hangs must not hold up the other users.
        let starting = spawn_blocking({
            let command = command.clone();
            move || Process::start(&command, user)
        });
        let process =
            starting.await.unwrap_or_else(|error| Err(error.into())).map_err(|error| {
                self.jobs().remove(&job.id);
                record.progress.send_modify(|(job, _)| job.state = State::Exited(-1));
                unstartable(&error)
            })?;
        self.make_room(user.uid, limit("jobs_per_user"));
        let announced = self.announce(job.clone());
        tokio::spawn(self.clone().see_through(process, record, limit("output_bytes")));
        Ok(announced.map(|()| job)?)
    }

    async fn job_list(&self, call: Call) -> Answer<Vec<Job>> {
        Ok(self
            .jobs()
            .values()
            .map(|record| record.job())
            .filter(|job| may_see(&call, job))
            .collect())
    }

    async fn job_tail(
        &self,
        operation: Operation,
        params: JobTailParams,
        mut items: Items<Output>,
    ) -> Answer<Job, JobTailError> {
        let record = self.find(&operation, params.id)?;
        let (mut progress, mut sent) = (record.progress.subscribe(), 0);
        loop {
            let kept = async {
                progress
                    .wait_for(|(job, kept)| *kept > sent || job.state != State::Running)
                    .await
                    .map_or(sent, |now| now.1)
            };
            let kept = operation.unless_cancelled(kept).await?;
            if kept == sent {
                return Ok(record.job());
            }
            let (piece, length) = record
                .piece(sent, kept)
                .map_err(|error| JobUnreadable.with_detail::<JobTailError>(error.to_string()))?;
            // This waits while the caller is behind, and holds up nothing else.
            items.send(&piece).await?;
            sent += length;
        }
    }

    async fn job_stop(&self, call: Call, params: JobStopParams) -> Answer<(), JobStopError> {
        // Asking twice is no mistake.
        let _ = self.find(&call, params.id)?.stop.set(());
        Ok(())
    }
}
