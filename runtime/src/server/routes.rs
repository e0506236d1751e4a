//! From a name on the wire to its handler and its grants. All of it comes from the registries.

use std::collections::HashMap;
use std::task::{Context, Poll, Waker};

use super::built_in::additions::complete;
use super::service::{Encoded, Job, Request};
use super::{Call, Service};
use crate::StartError;
use crate::encoding::{Body, View};
use crate::failure::broken_contract;
use crate::invalid::did_you_mean;
use crate::registry::{Entry, Kind};
use crate::session::{Fault, GrantDenied, ProtocolInvalidParams};
use crate::state::Grants;
use crate::{Encoding, Invalid, Json, Registry};

pub(super) struct Route {
    pub(super) entry: &'static Entry,
    pub(super) grants: Grants,
    /// It is the wire's own and never waits, so no bound on unfinished work holds it up.
    pub(super) is_control: bool,
    is_built_in: bool,
    service: usize,
    index: usize,
}

impl Route {
    pub(super) fn is_notification(&self) -> bool {
        self.entry.kind == Kind::ClientNotification
    }

    pub(super) fn waits_its_turn(&self) -> bool {
        !self.entry.concurrent && !self.is_control
    }
}

pub(crate) struct Routes {
    /// The built-ins, the protocol, then its extensions.
    services: Vec<Box<dyn Service>>,
    by_name: HashMap<&'static str, Route>,
    /// `read`, the declared ones, then `admin`.
    grant_names: Vec<&'static str>,
}

impl Routes {
    pub(super) fn new(services: Vec<Box<dyn Service>>) -> Result<Self, StartError> {
        let mut routes = Self { services, by_name: HashMap::new(), grant_names: Vec::new() };
        routes.check_layers()?;
        routes.grant_names = routes
            .entries()
            .filter(|entry| entry.kind == Kind::Grant)
            .map(|entry| entry.name)
            .collect();
        routes.grant_names.sort_by_key(|&name| name == "admin");
        if routes.grant_names.len() > u64::BITS as usize {
            return Err(StartError::new(
                "the protocol and its extensions have more than 64 grants; merge some",
            ));
        }
        let mut by_name = HashMap::new();
        for (service, registry) in routes.registries().enumerate() {
            let handled = |entry: &Entry| {
                matches!(entry.kind, Kind::Method | Kind::Operation | Kind::ClientNotification)
            };
            for (index, entry) in
                registry.0.entries.iter().enumerate().filter(|(_, entry)| handled(entry))
            {
                let is_control = registry.0.built_in
                    && (entry.concurrent || entry.kind == Kind::ClientNotification);
                let route = Route {
                    entry,
                    grants: routes.grants(entry.grants.iter().copied())?,
                    is_control,
                    is_built_in: registry.0.built_in,
                    service,
                    index,
                };
                if by_name.insert(entry.name, route).is_some() {
                    return Err(StartError::new(format!(
                        "two extensions declare `{}`; serve only one of them",
                        entry.name
                    )));
                }
            }
        }
        let protocol = &routes.protocol().0;
        for (index, name) in (protocol.entries.len()..).zip(protocol.additions.taken_over) {
            if let Some(route) = by_name.get_mut(name) {
                (route.service, route.index) = (1, index);
            }
        }
        Ok(Self { by_name, ..routes })
    }

    fn check_layers(&self) -> Result<(), StartError> {
        for (at, registry) in self.registries().enumerate().skip(1) {
            let (name, below) =
                (registry.name(), registry.0.below.filter(|below| !below.0.built_in));
            let is_served = |below: &Registry| {
                self.registries()
                    .take(at)
                    .any(|each| each.contract_digest() == below.contract_digest())
            };
            let problem = match below {
                Some(below) if !is_served(below) => {
                    format!("`{name}` extends `{}`; serve that first", below.name())
                }
                None if at > 1 => format!("`{name}` extends nothing; give it a server of its own"),
                _ => continue,
            };
            return Err(StartError::new(problem));
        }
        Ok(())
    }

    pub(super) fn registries(&self) -> impl Iterator<Item = &'static Registry> + Clone + '_ {
        self.services.iter().map(|service| service.registry())
    }

    /// The protocol that the extensions extend.
    pub(crate) fn protocol(&self) -> &'static Registry {
        self.services[1].registry()
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &'static Entry> + Clone + '_ {
        self.registries().flat_map(|registry| registry.0.entries)
    }

    pub(super) fn find(&self, name: &str) -> Option<&Route> {
        self.by_name.get(name)
    }

    /// Whether the built-ins can be spoken in `encoding`. They grow with the wire, which postcard cannot follow, and
    /// what a protocol adds to them is JSON.
    pub(super) fn has_built_ins_in(&self, encoding: Encoding) -> bool {
        encoding == Encoding::Json
            || (encoding != Encoding::Postcard && !self.protocol().0.additions.any)
    }

    /// For each service, whether a client of this contract may call it in `encoding`. `None` if it is no contract of this server's.
    pub(super) fn agree(&self, encoding: Encoding, digest: Option<&str>) -> Option<Box<[bool]>> {
        let is_lenient = encoding != Encoding::Postcard;
        let top = match digest.filter(|_| !is_lenient) {
            Some(digest) => Some(self.registries().find(|each| each.contract_digest() == digest)?),
            None => None,
        };
        let is_known = |served: &Registry| {
            top.iter()
                .flat_map(|top| top.layers())
                .any(|layer| layer.contract_digest() == served.contract_digest())
        };
        Some(self.registries().map(|served| is_lenient || is_known(served)).collect())
    }

    pub(super) fn prepare(
        &self,
        route: &Route,
        params: Option<View<'_>>,
        call: Call,
    ) -> Result<Job, Invalid> {
        let encoding = call.encoding;
        if route.is_built_in && !self.has_built_ins_in(encoding) {
            return Err(Invalid::new("this built-in takes JSON; set `is_json`"));
        }
        if encoding != Encoding::Json && call.caller.speech.agreed.get(route.service) != Some(&true)
        {
            return Err(Invalid::new(
                "the preface did not have this protocol's digest; give that, or send JSON",
            ));
        }
        self.job(route.service, route.index, params.unwrap_or(View::Json("{}")), call)
    }

    fn job(
        &self,
        service: usize,
        index: usize,
        params: View<'_>,
        call: Call,
    ) -> Result<Job, Invalid> {
        let lacks_fields = service == 0 && !self.protocol().0.additions.stamp.is_empty();
        let caller = lacks_fields.then(|| call.clone());
        let job = self.services[service].prepare(Request { index, params, call })?;
        let Some(call) = caller else { return Ok(job) };
        let Job { future, signal } = job;
        let completed = async move {
            future.await.map(|result| Body::json(complete(&call, result.bytes.into_vec())))
        };
        Ok(Job { future: Box::pin(completed), signal })
    }

    /// Runs the wire's own handler of a method, which must be one that never waits.
    pub(super) fn run_built_in(&self, method: &str, params: &Json, call: &Call) -> Encoded {
        let unfit = || broken_contract(&Invalid::new(format!("`{method}` is no built-in read")));
        let mut entries = self.services[0].registry().0.entries.iter().enumerate();
        let (index, entry) = entries
            .find(|(_, entry)| entry.kind == Kind::Method && entry.name == method)
            .ok_or_else(unfit)?;
        if let Some(grant) = self.missing(call.caller.session.viewer.grants, entry.grants) {
            return Err(Fault::of(GrantDenied, grant));
        }
        let job = self.job(
            0,
            index,
            View::Json(params.as_str()),
            Call { encoding: Encoding::Json, ..call.clone() },
        );
        let mut job =
            job.map_err(|invalid| Fault::of(ProtocolInvalidParams, invalid.to_string()))?;
        match job.future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => Err(unfit()),
        }
    }

    /// Advice for a name that is not one of these kinds. The protocol's own names come first.
    pub(super) fn suggest(&self, written: &str, kinds: &[Kind]) -> String {
        let own_first = self
            .registries()
            .skip(1)
            .chain(self.registries().take(1))
            .flat_map(|registry| registry.0.entries);
        did_you_mean(
            written,
            own_first.filter(|entry| kinds.contains(&entry.kind)).map(|entry| entry.name),
        )
    }

    fn bit(&self, name: &str) -> Option<Grants> {
        self.grant_names.iter().position(|&known| known == name).map(|at| Grants(1 << at))
    }

    pub(crate) fn grants<'a>(
        &self,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Result<Grants, StartError> {
        names.try_fold(Grants::default(), |all, name| {
            let unknown = || {
                StartError::new(format!(
                    "there is no grant `{name}`; {}",
                    self.suggest(name, &[Kind::Grant])
                ))
            };
            Ok(Grants(all.0 | self.bit(name).ok_or_else(unknown)?.0))
        })
    }

    pub(super) fn grant_names(&self, grants: Grants) -> Vec<String> {
        let held =
            self.grant_names.iter().enumerate().filter(|(at, _)| grants.covers(Grants(1 << at)));
        held.map(|(_, name)| (*name).to_owned()).collect()
    }

    /// The first of `needed` that is not among `held`.
    pub(super) fn missing<'a>(&self, held: Grants, needed: &[&'a str]) -> Option<&'a str> {
        needed.iter().copied().find(|name| !self.bit(name).is_some_and(|bit| held.covers(bit)))
    }
}
