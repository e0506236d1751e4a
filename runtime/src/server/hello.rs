//! Letting a peer in, and creating or resuming its session.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use super::call::{Caller, Speech};
use super::link::Link;
use super::session::{Attachment, Session};
use super::shared::Shared;
use crate::access::{has_room, is_same_secret};
use crate::codec::{Alias, Reader, named};
use crate::encoding::View;
use crate::registry::Kind;
use crate::session::{self, Fault, Hello, Resume, SessionId, StreamReason, Welcome};
use crate::state::{Grants, Viewer};
use crate::{Applicant, Credentials, Encoding, Identity, hex, lock, wire};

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

fn authorise(
    shared: &Shared,
    credentials: Option<Credentials>,
    token: Option<&str>,
) -> Result<(Identity, Grants), Box<Fault>> {
    let denied = |detail: &str| Fault::of(session::AuthDenied, detail);
    let has_launcher_token = token
        .zip(shared.token.as_deref())
        .is_some_and(|(given, known)| is_same_secret(given, known));
    let Some(policy) = &shared.policy else {
        if token.is_none() || shared.token.is_none() || has_launcher_token {
            return Ok((Identity { credentials, name: None }, shared.grants));
        }
        tracing::warn!("refused a hello with a wrong token");
        return Err(denied(match token {
            Some("") => {
                "there is no token; it is in `<socket>.token`, which the client must be able to read"
            }
            _ => "the token is wrong; read the token file again",
        }));
    };
    let applicant = Applicant { credentials, has_launcher_token, token: token.unwrap_or_default() };
    let permit = policy
        .decide(&applicant)
        .ok_or_else(|| denied("the server's policy refuses this user or token"))?;
    let grants =
        shared.routes.grants(permit.grants.iter().map(String::as_str)).map_err(|error| {
            tracing::error!(%error, "the policy gave a grant that the schema lacks");
            denied(&format!("the server's policy is faulty: {error}"))
        })?;
    Ok((permit.identity(credentials), grants))
}

pub(super) fn greet(
    shared: &Arc<Shared>,
    (link, speech): (&Link, Speech),
    credentials: Option<Credentials>,
    params: View<'_>,
    now: Instant,
) -> Result<(Caller, Welcome), Refusal> {
    let hello: Hello = params
        .decode(named(), Reader::Server)
        .map_err(|invalid| Fault::of(session::ProtocolInvalidParams, invalid.to_string()))?;
    let (identity, grants) = authorise(shared, credentials, Some(&hello.token))?;
    promote(shared, link, &identity)?;
    let outlet = (link, speech.format.envelope);
    let (session, generation, next_id) = match &hello.resume {
        Some(resume) => self::resume(shared, outlet, resume, (&identity, grants), now)?,
        None => (create(shared, outlet, (&identity, grants), true, now)?, 1, 1),
    };
    tracing::debug!(session = %session.id, generation, client = ?hello.client_name, "hello");
    let welcome = welcome(shared, &session, generation, next_id);
    Ok((
        Caller {
            shared: Arc::clone(shared),
            session,
            link: link.clone(),
            generation,
            identity,
            speech,
        },
        welcome,
    ))
}

/// For a connection whose first request is no hello.
pub(super) fn admit_one_liner(
    shared: &Arc<Shared>,
    (link, speech): (&Link, Speech),
    credentials: Option<Credentials>,
    now: Instant,
) -> Result<Caller, Refusal> {
    if !shared.takes_one_liners {
        return Err(Fault::of(session::AuthDenied, "the first request must be `sys.hello`").into());
    }
    let (identity, grants) = authorise(shared, credentials, None)?;
    promote(shared, link, &identity)?;
    let session = create(shared, (link, speech.format.envelope), (&identity, grants), false, now)?;
    Ok(Caller {
        shared: Arc::clone(shared),
        session,
        link: link.clone(),
        generation: 1,
        identity,
        speech,
    })
}

/// Moves a connection out of the pool of those that have not said hello.
fn promote(shared: &Shared, link: &Link, identity: &Identity) -> Result<(), Refusal> {
    let (mut pool, account, limits) = (lock(&shared.pool), identity.account(), &shared.limits);
    let at =
        pool.pending.iter().rposition(|(pending, _)| pending == link).ok_or(Refusal::Silence)?;
    if !has_room(
        pool.greeted.iter().map(|(_, holder)| *holder),
        account,
        limits.connections,
        limits.peers,
    ) {
        tracing::warn!("refused a connection over the limit");
        return Err(Refusal::Silence);
    }
    pool.pending.remove(at);
    pool.greeted.push((link.clone(), account));
    Ok(())
}

fn create(
    shared: &Shared,
    (link, encoding): (&Link, Encoding),
    (identity, grants): (&Identity, Grants),
    is_resumable: bool,
    now: Instant,
) -> Result<Arc<Session>, Box<Fault>> {
    let (mut number, mut credential) = ([0; 8], [0; 32]);
    (shared.platform.random(&mut number).and_then(|()| shared.platform.random(&mut credential)))
        .map_err(|error| {
            Fault::of(
                session::CapacityBusy,
                format!("the system has no randomness to give: {error}"),
            )
        })?;
    let (mut sessions, account, limits) =
        (lock(&shared.sessions), identity.account(), &shared.limits);
    let is_full = |sessions: &BTreeMap<_, Arc<Session>>| {
        !has_room(
            sessions.values().map(|session| session.viewer.account),
            account,
            limits.sessions,
            limits.peers,
        )
    };
    if is_full(&sessions) {
        shared.sweep_sessions(&mut sessions, now);
    }
    if is_full(&sessions) {
        let detail = match sessions.values().any(|session| session.viewer.account == account) {
            true => format!("all {} sessions are in use; close or revoke one", limits.sessions),
            false => format!("the server has all its {} `peers`; try again later", limits.peers),
        };
        return Err(Fault::of(session::CapacityBusy, detail));
    }
    let viewer =
        Viewer { session: u64::from_be_bytes(number), grants, account, uid: identity.uid() };
    let (id, credential) = (SessionId::wrap(hex(&number)), is_resumable.then(|| hex(&credential)));
    let session =
        Arc::new(Session::new(id, viewer, identity.clone(), credential, (link.clone(), encoding)));
    sessions.insert(session.id.to_string(), Arc::clone(&session));
    Ok(session)
}

fn resume(
    shared: &Shared,
    (link, encoding): (&Link, Encoding),
    resume: &Resume,
    (identity, grants): (&Identity, Grants),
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
        .filter(|session| {
            session
                .credential
                .as_ref()
                .is_some_and(|known| is_same_secret(&resume.resume_credential, known))
        })
        .filter(|session| {
            session.identity.is_same_peer(identity) && grants.covers(session.viewer.grants)
        })
        .ok_or_else(expired)?;
    if session.encoding != encoding {
        let cause =
            format!("the session was created with {}; resume it with that", session.encoding);
        return Err(Fault::of(session::ProtocolInvalidParams, cause));
    }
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
        resume_credential: session.credential.clone().filter(|_| generation == 1),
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
