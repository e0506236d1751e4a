//! Serving `wire session`.
//!
//! `connection` turns bytes into requests, `admission` holds them against the session's ledger, and
//! `runner` runs their handlers. None of them does I/O: `shell` puts tokio round them.

mod admission;
mod built_in;
mod call;
mod connection;
mod gate;
mod hello;
mod link;
mod listening;
mod presence;
mod routes;
mod runner;
mod screen;
pub(crate) mod service;
mod session;
mod shared;
mod shell;
#[cfg(test)]
mod simulation;
mod streams;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use self::call::{Call, Items, Operation};
pub(crate) use self::link::Link;
pub use self::listening::Listening;
pub(crate) use self::routes::Routes;
pub use self::screen::Incoming;
use self::screen::Screen;
pub use self::service::Service;
pub use self::shared::Counters;
pub(crate) use self::shared::Platform;
use self::shared::Shared;
pub use self::streams::StreamServer;
use crate::access::Policy;
use crate::codec::Alias;
use crate::registry::Kind;
use crate::session::{Fault, InstanceId, SessionService};
use crate::state::limits::Limits;
use crate::transport::{self, Listener};
use crate::{Applicant, Endpoint, Hub, Permit, Registry, StartError, hex, hosting};

/// The largest number that JSON carries exactly, which hello must be able to report.
const LARGEST_LIMIT: u64 = (1 << 53) - 1;

/// A server that is not running yet.
///
/// By default the protocol's environment variable decides whether and where it runs. While that is
/// unset, there is no thread, file or listener.
///
/// | The program | Call |
/// |---|---|
/// | is nothing but the server | [`run_from_env`](Self::run_from_env) |
/// | has a main loop of its own | [`spawn_from_env`](Self::spawn_from_env) |
/// | has a tokio runtime | [`listen_from_env`](Self::listen_from_env), then [`Listening::serve`] |
/// | is a daemon that chooses its own socket | [`run`](Self::run), or [`listen`](Self::listen) |
/// | is started by its client, on pipes | [`run_on_stdio`](Self::run_on_stdio) |
/// | brings streams of its own | [`for_streams`](Self::for_streams) |
pub struct Server {
    services: Vec<Box<dyn Service>>,
    hub: Hub,
    limits: Vec<(String, u64)>,
    screen: Option<Box<Screen>>,
    policy: Option<Policy>,
    takes_one_liners: bool,
}

impl Server {
    /// A server for one protocol.
    pub fn new(service: impl Service) -> Self {
        let services: Vec<Box<dyn Service>> =
            vec![Box::new(SessionService::new(built_in::BuiltIns)), Box::new(service)];
        Self {
            services,
            hub: Hub::new(),
            limits: Vec::new(),
            screen: None,
            policy: None,
            takes_one_liners: false,
        }
    }

    /// Also serves a protocol that `extends` this one.
    #[must_use]
    pub fn extension(mut self, service: impl Service) -> Self {
        self.services.push(Box::new(service));
        self
    }

    /// Serves the events and exports of `hub`.
    #[must_use]
    pub fn hub(mut self, hub: &Hub) -> Self {
        self.hub = hub.clone();
        self
    }

    /// Overrides a `limit` of the schema or of the wire.
    #[must_use]
    pub fn limit(mut self, name: &str, value: u64) -> Self {
        self.limits.push((name.to_owned(), value));
        self
    }

    /// Asks `screen` about each request before its grants and parameters are held against it.
    ///
    /// An error is the request's outcome, except that `capacity.busy` leaves its ID unused, so that the
    /// client sends it again. It is also asked about retries, and then not heeded. It must not block.
    #[must_use]
    pub fn screen(
        mut self,
        screen: impl Fn(&Incoming<'_>) -> Result<(), Box<Fault>> + Send + Sync + 'static,
    ) -> Self {
        self.screen = Some(Box::new(screen));
        self
    }

    /// Asks `policy` about each hello, in place of the rule that only the server's own user gets in, with the
    /// launcher's token and grants. `None` refuses the peer. It must not block.
    ///
    /// A resume is asked about too. It needs the same peer, with at least the grants that the session has.
    #[must_use]
    pub fn policy(
        self,
        policy: impl Fn(&Applicant<'_>) -> Option<Permit> + Send + Sync + 'static,
    ) -> Self {
        Self { policy: Some(Policy(Box::new(policy))), ..self }
    }

    /// Takes requests with no hello, as from `echo … | socat`. They come with no token, and cannot be retried.
    ///
    /// The policy decides on them. With none, whoever can connect as the server's own user gets the launcher's grants.
    #[must_use]
    pub fn one_liners(self) -> Self {
        Self { takes_one_liners: true, ..self }
    }

    /// Makes the socket and the token file. Nothing is answered until the result is served.
    pub fn listen(self, endpoint: &Endpoint) -> Result<Listening, StartError> {
        let platform: Arc<dyn Platform> = Arc::new(shell::Tokio);
        let token = endpoint.is_own().then(|| random_hex::<32>(&*platform)).transpose()?;
        let plan = self.plan(endpoint.grant_names())?;
        let listener = Listener::open(
            endpoint,
            token.as_deref(),
            plan.routes.protocol(),
            plan.policy.is_some(),
        )?;
        Ok(Listening::new(plan.start(token, platform)?, listener))
    }

    hosting::ways_to_run!();

    fn protocol(&self) -> &'static Registry {
        self.services[1].registry()
    }

    /// Starts with no socket and no token. Unless there is a policy, every stream that it is given gets `grants`.
    pub fn for_streams(self, grants: &[&str]) -> Result<StreamServer, StartError> {
        self.plan(grants.iter().copied())?
            .start(None, Arc::new(shell::Tokio))
            .map(StreamServer::new)
    }

    /// Serves one connection on standard input and output, until that ends or a signal comes. Nothing else may
    /// write to stdout.
    pub fn run_on_stdio(self, grants: &[&str]) -> Result<(), StartError> {
        let server = self.for_streams(grants)?;
        hosting::run(async |stop| {
            let served = hosting::unless(stop, server.serve(transport::stdio(), None)).await;
            server.stop().await;
            served
                .unwrap_or(Ok(()))
                .map_err(|error| StartError::new(format!("stdio failed: {error}")))
        })
    }

    /// Checks all that can be checked before a file is made.
    pub(crate) fn plan<'a>(
        self,
        grants: impl Iterator<Item = &'a str>,
    ) -> Result<Plan, StartError> {
        let routes = Routes::new(self.services)?;
        let declared = routes.entries().filter(|entry| entry.kind == Kind::Limit);
        let mut limits: BTreeMap<_, _> =
            declared.map(|entry| (entry.name, entry.number.unwrap_or_default() as u64)).collect();
        for (name, value) in self.limits {
            let unknown = || {
                StartError::new(format!(
                    "there is no limit `{name}`; {}",
                    routes.suggest(&name, &[Kind::Limit])
                ))
            };
            *limits.get_mut(&*name).ok_or_else(unknown)? = value;
            if !(1..=LARGEST_LIMIT).contains(&value) {
                return Err(StartError::new(format!(
                    "the limit `{name}` must be from 1 to 2^53-1, not {value}"
                )));
            }
        }
        Ok(Plan {
            grants: routes.grants(grants)?,
            routes,
            limits,
            hub: self.hub,
            screen: self.screen,
            policy: self.policy,
            takes_one_liners: self.takes_one_liners,
        })
    }
}

pub(crate) struct Plan {
    routes: Routes,
    grants: crate::state::Grants,
    limits: BTreeMap<&'static str, u64>,
    hub: Hub,
    screen: Option<Box<Screen>>,
    policy: Option<Policy>,
    takes_one_liners: bool,
}

impl Plan {
    pub(crate) fn start(
        self,
        token: Option<String>,
        platform: Arc<dyn Platform>,
    ) -> Result<Arc<Shared>, StartError> {
        let Self { routes, grants, limits: limit_values, hub, screen, policy, takes_one_liners } =
            self;
        let limits = Limits::new(&limit_values);
        Ok(Arc::new(Shared {
            version: routes.protocol().version().parse().unwrap_or_default(),
            instance: InstanceId::wrap(random_hex::<16>(&*platform)?),
            export_digest: hub.attach(&routes, &limits, &platform)?,
            routes,
            token,
            grants,
            limits,
            limit_values,
            hub,
            screen,
            policy,
            takes_one_liners,
            platform,
            sessions: Default::default(),
            pool: Default::default(),
            tally: Default::default(),
        }))
    }
}

fn random_hex<const BYTES: usize>(platform: &dyn Platform) -> Result<String, StartError> {
    let mut bytes = [0; BYTES];
    platform.random(&mut bytes).map_err(|error| {
        StartError::new(format!("the system has no randomness to give: {error}"))
    })?;
    Ok(hex(&bytes))
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("protocol", &self.protocol().name()).finish_non_exhaustive()
    }
}
