//! A server with no sockets, no runtime and a clock that moves only when it is told to.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use super::app::App;
use crate::server::connection::Connection;
use crate::server::{Platform, Server, Shared};
use crate::wire::lines::Lines;
use crate::{Hub, lock};

pub(super) const TOKEN: &str = "token";

type Task = Pin<Box<dyn Future<Output = ()> + Send>>;

pub(super) struct Simulated {
    now: Mutex<Instant>,
    pub(super) tasks: Mutex<Vec<Task>>,
    random: Mutex<fastrand::Rng>,
}

impl Platform for Simulated {
    fn now(&self) -> Instant {
        *lock(&self.now)
    }

    fn spawn(&self, task: Task) {
        lock(&self.tasks).push(task);
    }

    fn random(&self, bytes: &mut [u8]) -> std::io::Result<()> {
        lock(&self.random).fill(bytes);
        Ok(())
    }
}

pub(super) fn start(app: &App, limits: &[(&str, u64)], platform: Arc<dyn Platform>) -> Arc<Shared> {
    let server = Server::new(app.clone()).hub(&app.hub);
    let server = limits.iter().fold(server, |server, (name, value)| server.limit(name, *value));
    server
        .plan(["read", "admin"].into_iter())
        .unwrap()
        .start(Some(TOKEN.to_owned()), platform)
        .unwrap()
}

pub(super) fn app(hub: Hub) -> App {
    App { record: Arc::default(), hub, ignores_fence: false }
}

pub(super) struct World {
    pub(super) app: App,
    pub(super) shared: Arc<Shared>,
    pub(super) platform: Arc<Simulated>,
}

impl World {
    pub(super) fn new(app: App, limits: &[(&str, u64)]) -> Self {
        let random = Mutex::new(fastrand::Rng::with_seed(0));
        let platform = Arc::new(Simulated {
            now: Mutex::new(Instant::now()),
            tasks: Mutex::default(),
            random,
        });
        Self { shared: start(&app, limits, platform.clone()), app, platform }
    }

    pub(super) fn now(&self) -> Instant {
        self.platform.now()
    }

    pub(super) fn pass(&self, time: Duration) {
        *lock(&self.platform.now) += time;
    }

    pub(super) fn accept(&self) -> Connection {
        Connection::new(Arc::clone(&self.shared), None, self.now())
    }

    /// Polls one task, which `pick` chooses by number.
    pub(super) fn poll_task(&self, pick: impl FnOnce(usize) -> usize) {
        let mut tasks = lock(&self.platform.tasks);
        if !tasks.is_empty() {
            let at = pick(tasks.len());
            let mut task = tasks.remove(at);
            drop(tasks);
            if task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
                self.platform.spawn(task);
            }
        }
    }

    /// Gives a connection up to `count` bytes of `input`, as it wants them, and returns its output.
    pub(super) fn exchange(
        &self,
        connection: &mut Connection,
        input: &mut Vec<u8>,
        mut count: usize,
    ) -> Vec<u8> {
        let mut output = Vec::new();
        loop {
            let wants_input =
                connection.advance(self.now(), &mut Context::from_waker(Waker::noop()));
            let mut chunk =
                crate::wire::output::Output::taken_from(|empty| connection.take_output(empty));
            let fed = if wants_input { feed(connection.input(), input, count) } else { 0 };
            if fed == 0 && chunk.is_empty() {
                return output;
            }
            count -= fed;
            output.append(&mut chunk);
        }
    }
}

/// Handlers and queued work point back at the server.
impl Drop for World {
    fn drop(&mut self) {
        let tasks = std::mem::take(&mut *lock(&self.platform.tasks));
        drop(tasks);
        self.shared.abandon_work();
    }
}

/// One read of up to `count` bytes.
pub(super) fn feed(lines: &mut Lines, input: &mut Vec<u8>, count: usize) -> usize {
    let spare = lines.spare();
    let count = count.min(input.len()).min(spare.len());
    spare[..count].copy_from_slice(&input[..count]);
    input.drain(..count);
    lines.filled(count);
    count
}
