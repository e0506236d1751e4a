//! `session.*`

use std::ops::Bound;

use super::or_default;
use crate::server::call::{Call, Caller};
use crate::server::shared::Shared;
use crate::session::*;
use crate::{Answer, SchemaError, lock};

pub(super) fn state(caller: &Caller) -> SessionState {
    let shared = &caller.shared;
    let state = caller.session.state();
    let operations = state.ledger.running().filter(|(_, running)| running.signal.is_some());
    let mut active: Vec<_> =
        operations.map(|(id, _)| caller.operation_id(id).into_inner()).collect();
    active.sort_unstable();
    let left = state
        .recovery_ends(&shared.limits)
        .map(|end| end.saturating_duration_since(shared.platform.now()));
    SessionState {
        session_id: caller.session.id.clone(),
        instance_id: shared.instance.clone(),
        state: state.liveness(),
        generation: state.generation,
        next_id: state.ledger.next_id(),
        earliest_retained: state.ledger.earliest_retained(),
        active_operations: (!active.is_empty()).then_some(active),
        recovery_expires_in_ms: left.map(|left| left.as_millis() as u64),
    }
}

pub(super) fn list(shared: &Shared, params: &SessionListParams) -> SessionListResult {
    let mut all = lock(&shared.sessions);
    shared.sweep_sessions(&mut all, shared.platform.now());
    let mut after = all.range::<str, _>((Bound::Excluded(&*params.cursor), Bound::Unbounded));
    let page = after.by_ref().take(or_default(params.limit, SessionListParams::default().limit));
    let sessions: Vec<_> = page
        .map(|(_, session)| {
            let state = session.state();
            let grants = shared.routes.grant_names(session.viewer.grants);
            SessionSummary {
                session_id: session.id.clone(),
                state: state.liveness(),
                generation: state.generation,
                grants,
                uid: session.viewer.uid.filter(|_| shared.policy.is_some()),
            }
        })
        .collect();
    let next_cursor = after
        .next()
        .and(sessions.last())
        .map_or_else(String::new, |last| last.session_id.to_string());
    SessionListResult { sessions, next_cursor }
}

pub(super) async fn revoke(
    call: &Call,
    params: SessionRevokeParams,
) -> Answer<SessionRevokeResult, SessionRevokeError> {
    let shared = &call.caller.shared;
    let gone = || SessionExpired.with_detail("there is no such session");
    let session = lock(&shared.sessions).get(&params.session_id).cloned().ok_or_else(gone)?;
    session.state().expire(&shared.limits, shared.platform.now());
    let was_live = session.end(shared, "session.revoked", StreamReason::SessionRevoked);
    // "It is gone already" is as much a promise that nothing more will commit.
    session.gate.until_empty().await;
    if !was_live {
        return Err(gone());
    }
    tracing::info!(session = %session.id, reason = ?params.reason, "revoked a session");
    Ok(SessionRevokeResult {
        session: session.id.clone(),
        reason: params.reason,
        cut: super::pinned_cut(call),
    })
}

pub(super) async fn close(caller: &Caller) {
    caller.session.end(&caller.shared, "session.closed", StreamReason::Cancelled);
    caller.session.gate.until_empty().await;
}
