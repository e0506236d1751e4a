//! From the environment and an app's surface to a running engine.

use std::collections::HashSet;
use std::env;
use std::sync::Arc;

use seamwire::{Endpoint, Hub, Listening, StartError};
use seamwire_protocols::ldp::{self, session::Stamp};

use super::commands::Dispatcher;
use super::exports::Published;
use super::observe::{Cut, Fields};
use super::serve::ServerThread;
use super::shared::{Shared, now};
use super::stage::Stage;
use super::{Engine, handlers};
use crate::Surface;

const CLOCK_VARIABLE: &str = "SEAMWIRE_CLOCK";

/// How an [`Engine`] starts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// Where it listens. With `None` it still keeps the clock and commits jobs.
    pub endpoint: Option<Endpoint>,
    /// The clock starts virtual, and stays so if a client takes the lease in time.
    pub starts_virtual: bool,
    /// What draws the frames, for `ready_backend`.
    pub backend: String,
}

impl Settings {
    /// For an engine that does not listen, and starts on the wall clock.
    pub fn new(backend: impl Into<String>) -> Self {
        Self { endpoint: None, starts_virtual: false, backend: backend.into() }
    }

    /// Takes the endpoint from `LURPIC_DRIVE`, and the clock from `SEAMWIRE_CLOCK`: `wall` or `virtual`.
    pub fn from_env(backend: impl Into<String>) -> Result<Self, StartError> {
        let endpoint = Endpoint::from_env(&ldp::REGISTRY)?;
        let starts_virtual = match env::var_os(CLOCK_VARIABLE).unwrap_or_default().to_str() {
            Some("" | "wall") => false,
            Some("virtual") => endpoint.is_some(),
            _ => {
                return Err(StartError::new(format!(
                    "{CLOCK_VARIABLE}: write `wall` or `virtual`"
                )));
            }
        };
        Ok(Self { endpoint, starts_virtual, ..Self::new(backend) })
    }
}

impl<A: ?Sized> Engine<A> {
    /// Makes the socket and says so on stderr. Clients are answered once the first frames have settled.
    ///
    /// `wake` is called from any thread when the toolkit should ask for the [`pace`](Self::pace). While
    /// the engine listens, SIGTERM and Ctrl-C make that `Quit`.
    pub fn start(
        surface: Surface<A>,
        settings: Settings,
        wake: impl Fn() + Clone + Send + Sync + 'static,
    ) -> Result<Self, StartError> {
        let (mut engine, listening) = Self::listen(surface, settings, wake)?;
        if let Some(listening) = listening {
            let announcement = format!("drive: {listening}");
            let thread = ServerThread::spawn(Arc::clone(&engine.shared), listening);
            let failed =
                |error| StartError::new(format!("cannot start the server's thread: {error}"));
            engine._server = Some(thread.map_err(failed)?);
            eprintln!("{announcement}");
        }
        Ok(engine)
    }

    pub(super) fn listen(
        surface: Surface<A>,
        settings: Settings,
        wake: impl Fn() + Clone + Send + Sync + 'static,
    ) -> Result<(Self, Option<Listening>), StartError> {
        let (Surface { exports, fields, commands, jobs, configure }, hub) = (surface, Hub::new());
        let mut names = HashSet::new();
        let declared = exports
            .iter()
            .map(|(declared, _)| declared)
            .chain(fields.iter().map(|(declared, _)| declared));
        // A field and a named export share `state.changed` and a snapshot's versions.
        if let Some(again) =
            declared.map(|declared| declared.name).find(|name| !names.insert(*name))
        {
            return Err(StartError::new(format!("`{again}` is exported twice; rename one")));
        }
        let exports =
            exports.into_iter().map(|(declared, source)| Published::new(&hub, &declared, source));
        let exports = exports.collect::<Result<_, _>>()?;
        let fields = Fields::new(fields);
        fields.declared().for_each(|(field, info)| hub.declare_scoped("facet:*", field, &info));
        let stamped = hub.batch().commit_stamped(&Stamp { cut: 0, frame: 0 });
        stamped.map_err(|invalid| StartError::new(invalid.to_string()))?;
        jobs.on_finished(wake.clone());
        let dispatcher = Dispatcher::new(commands, jobs)?;
        let stage =
            Stage::new(Cut::blank(fields), settings.backend, settings.starts_virtual, now());
        let shared = Arc::new(Shared::new(stage, hub, Box::new(wake)));
        let listening = settings.endpoint.map(|endpoint| {
            let server = handlers::server(&shared);
            configure
                .into_iter()
                .fold(server, |server, configure| configure(server, &shared.hub))
                .listen(&endpoint)
        });
        let engine = Self {
            shared,
            dispatcher,
            exports,
            frame: None,
            undeclared: HashSet::new(),
            _server: None,
        };
        Ok((engine, listening.transpose()?))
    }
}
