//! Creating and resuming sessions.

use std::sync::Arc;
use std::time::Instant;

use subtle::ConstantTimeEq;

use super::call::Caller;
use super::link::Link;
use super::session::{Attachment, Session};
use super::shared::Shared;
use crate::codec::{self, Alias, Reader, named};
use crate::registry::Kind;
use crate::session::{self, Fault, Hello, Resume, SessionId, StreamReason, Welcome};
use crate::state::Viewer;
use crate::{hex, lock, wire};

/// Why a hello failed. Either way the connection is closed.
pub(super) enum Refusal {
    Fault(Box<Fault>),
    /// The server has all the connections that it may.
    Silence,
}

impl From<Box<Fault>> for Refusal {
    fn from(fault: Box<Fault>) -> Self {
        Self::Fault(fault)
    }
}

fn is_same_secret(given: &str, known: &str) -> bool {
    given.as_bytes().ct_eq(known.as_bytes()).into()
}

pub(super) fn greet(
    shared: &Arc<Shared>,
    link: &Link,
    params: Option<&str>,
    now: Instant,
) -> Result<(Caller, Welcome), Refusal> {
    let hello: Hello = codec::from_json(named(), params.unwrap_or("{}"), Reader::Server)
        .map_err(|invalid| Fault::of(session::ProtocolInvalidParams, invalid.to_string()))?;
    if !is_same_secret(&hello.token, &shared.token) {
        tracing::warn!("refused a hello with a wrong token");
        return Err(Fault::of(
            session::AuthDenied,
            "the token is wrong; read the token file again",
        )
        .into());
    }
    promote(shared, link)?;
    let (session, generation, next_id) = match &hello.resume {
        Some(resume) => self::resume(shared, link, resume, now)?,
        None => (create(shared, link, now)?, 1, 1),
    };
    tracing::debug!(session = %session.id, generation, client = ?hello.client_name, "hello");
    let welcome = welcome(shared, &session, generation, next_id);
    Ok((Caller { shared: Arc::clone(shared), session, link: link.clone(), generation }, welcome))
}

/// Moves a connection out of the pool of those that have not said hello.
fn promote(shared: &Shared, link: &Link) -> Result<(), Refusal> {
    let mut pool = lock(&shared.pool);
    let at = pool.pending.iter().rposition(|pending| pending == link).ok_or(Refusal::Silence)?;
    if pool.greeted.len() >= shared.limits.connections {
        tracing::warn!("refused a connection over the limit");
        return Err(Refusal::Silence);
    }
    let promoted = pool.pending.remove(at);
    pool.greeted.extend(promoted);
    Ok(())
}

fn create(shared: &Shared, link: &Link, now: Instant) -> Result<Arc<Session>, Box<Fault>> {
    let (mut number, mut credential) = ([0; 8], [0; 32]);
    (shared.platform.random(&mut number).and_then(|()| shared.platform.random(&mut credential)))
        .map_err(|error| {
            Fault::of(
                session::CapacityBusy,
                format!("the system has no randomness to give: {error}"),
            )
        })?;
    let mut sessions = lock(&shared.sessions);
    if sessions.len() >= shared.limits.sessions {
        shared.sweep_sessions(&mut sessions, now);
    }
    if sessions.len() >= shared.limits.sessions {
        let detail =
            format!("all {} sessions are in use; close or revoke one", shared.limits.sessions);
        return Err(Fault::of(session::CapacityBusy, detail));
    }
    let viewer = Viewer { session: u64::from_be_bytes(number), grants: shared.grants };
    let session = Arc::new(Session::new(
        SessionId::wrap(hex(&number)),
        viewer,
        hex(&credential),
        link.clone(),
    ));
    sessions.insert(session.id.to_string(), Arc::clone(&session));
    Ok(session)
}

fn resume(
    shared: &Shared,
    link: &Link,
    resume: &Resume,
    now: Instant,
) -> Result<(Arc<Session>, u64, u64), Box<Fault>> {
    if resume.instance_id != *shared.instance {
        return Err(Fault::of(
            session::InstanceChanged,
            "the server has restarted; start a new session",
        ));
    }
    let expired =
        || Fault::of(session::SessionExpired, "there is no such session any more; start a new one");
    let session = lock(&shared.sessions).get(&resume.session_id).cloned();
    let session = session
        .filter(|session| is_same_secret(&resume.resume_credential, &session.credential))
        .ok_or_else(expired)?;
    let mut state = session.state();
    state.expire(&shared.limits, now);
    if state.has_ended() {
        return Err(expired());
    }
    state.generation += 1;
    let replaced = state.fence(Attachment::Attached(link.clone()), "connection.lost");
    let (generation, next_id) = (state.generation, state.ledger.next_id());
    drop(state);
    if let Some(replaced) = replaced {
        shared.hub.published().streams.handle_outlet_lost(
            &replaced,
            StreamReason::ConnectionLost,
            false,
        );
    }
    Ok((session, generation, next_id))
}

fn welcome(shared: &Shared, session: &Session, generation: u64, next_id: u64) -> Welcome {
    let routes = &shared.routes;
    let reported = routes.entries().filter(|entry| entry.kind == Kind::Limit && entry.reported);
    let extensions =
        routes.registries().skip(2).map(|each| format!("{}/{}", each.name(), each.version()));
    Welcome {
        instance_id: shared.instance.clone(),
        session_id: session.id.clone(),
        resume_credential: (generation == 1).then(|| session.credential.clone()),
        connection_generation: generation,
        next_id,
        grants: routes.grant_names(session.viewer.grants),
        schema_digest: routes.protocol().schema_digest().to_owned(),
        export_schema_digest: shared.export_digest.clone(),
        limits: reported
            .filter_map(|entry| {
                Some((entry.name.to_owned(), *shared.limit_values.get(entry.name)?))
            })
            .collect(),
        contract_digest: Some(routes.protocol().contract_digest().to_owned()),
        extensions: Some([wire::OWN_EXTENSION.to_owned()].into_iter().chain(extensions).collect()),
        requests_in_flight: Some(shared.limits.requests_in_flight as u64),
    }
}
