//! The socket, the supervisor and the clock, round the machine.

use std::future::pending;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use tokio::net::UnixStream;
use tokio::sync::Notify;

use super::machine::{Machine, Output};
use super::{Action, View};
use crate::contract::{Framed, frame};
use crate::launch::{Inherited, connect};
use crate::lock;

/// It runs on a thread of its own until the process ends, so a window that is not being drawn still follows
/// the daemon.
pub(crate) struct Client(Arc<Shared>);

struct Shared {
    machine: Mutex<Machine>,
    has_acted: Notify,
}

impl Client {
    /// `changed` is called whenever the view may have changed.
    pub(crate) fn start(
        inherited: Inherited,
        changed: impl Fn() + Send + 'static,
    ) -> io::Result<Self> {
        let machine =
            Mutex::new(Machine::new(inherited.client.clone(), fastrand::u64(..), Instant::now()));
        let shared = Arc::new(Shared { machine, has_acted: Notify::new() });
        let mut driver = Driver { shared: Arc::clone(&shared), inherited, stream: None };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("hyprune".to_owned()).spawn(move || {
            runtime.block_on(async {
                loop {
                    driver.step().await;
                    changed();
                }
            })
        })?;
        Ok(Self(shared))
    }

    /// The view shows what this does at once, such as an overlay unmapped, whatever the daemon is doing.
    pub(crate) fn act(&self, action: Action) {
        lock(&self.0.machine).handle_action(action, Instant::now());
        self.0.has_acted.notify_one();
    }

    pub(crate) fn view(&self) -> View {
        lock(&self.0.machine).view()
    }
}

struct Driver {
    shared: Arc<Shared>,
    inherited: Inherited,
    stream: Option<Framed<UnixStream>>,
}

impl Driver {
    fn with<T>(&self, handle: impl FnOnce(&mut Machine, Instant) -> T) -> T {
        handle(&mut lock(&self.shared.machine), Instant::now())
    }

    async fn step(&mut self) {
        // Before each frame too, so that a daemon that never stops sending cannot hold off a deadline.
        self.with(Machine::handle_timeout);
        let stepped = match (self.with(Machine::poll_output), &mut self.stream) {
            (Some(Output::Connect), _) => self.connect().await,
            (Some(Output::Send(request)), Some(stream)) => stream.write(&frame(request)).await,
            (Some(Output::HangUp | Output::Send(_)), stream) => {
                *stream = None;
                Ok(())
            }
            (None, _) => self.wait().await,
        };
        stepped.unwrap_or_else(|error| {
            self.with(|machine, now| machine.handle_closed(error.to_string(), now))
        });
    }

    /// The token comes second, so that none is wasted on a daemon that is not there.
    async fn connect(&mut self) -> io::Result<()> {
        let stream = connect(&self.inherited.socket).await?;
        let token = match &self.inherited.tokens {
            Some(tokens) => tokens.next().await.map(Some),
            None => Ok(None),
        };
        match token {
            Ok(token) => {
                self.stream = Some(Framed::new(stream));
                self.with(|machine, now| machine.handle_connected(token, now));
            }
            Err(error) => self.with(|machine, _| machine.handle_out_of_tokens(&error.to_string())),
        }
        Ok(())
    }

    async fn wait(&mut self) -> io::Result<()> {
        let deadline = self.with(|machine, _| machine.poll_timeout());
        let next_frame = async {
            let Some(stream) = &mut self.stream else { return pending().await };
            stream.next().await?.ok_or_else(|| io::Error::other("the daemon closed the connection"))
        };
        let payload = tokio::select! {
            payload = next_frame => payload?,
            () = self.shared.has_acted.notified() => return Ok(()),
            () = tokio::time::sleep_until(deadline.unwrap_or_else(Instant::now).into()), if deadline.is_some() => return Ok(()),
        };
        self.with(|machine, now| machine.handle_frame(&payload, now));
        Ok(())
    }
}
