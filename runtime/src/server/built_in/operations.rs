//! `op.*`

use crate::codec::canonical;
use crate::server::call::{Call, Caller};
use crate::server::runner::{operation_state, result_and_error};
use crate::server::session::{Running, State};
use crate::session::*;
use crate::state::ledger::{Entry, Progress};
use crate::{Answer, Json, SchemaError};

fn find<'a, E>(
    caller: &Caller,
    state: &'a mut State,
    id: &OperationId,
) -> Answer<&'a mut Entry<Running>, E>
where
    E: From<SessionFenced> + From<OperationExpired>,
{
    let prefix = format!("{}/{}/", caller.shared.instance, caller.session.id);
    let number = id
        .strip_prefix(&prefix)
        .ok_or_else(|| SessionFenced.with_detail("the operation is not this session's"))?;
    let entry = canonical(number).and_then(|number| state.ledger.get(number));
    entry.ok_or_else(|| OperationExpired.with_detail("no outcome is kept under this ID"))
}

fn status_of(entry: &Entry<Running>, operation_id: OperationId) -> Status {
    let (state, (result, error)) = match &entry.progress {
        Progress::Running(_) => (OperationState::Running, (Json::default(), None)),
        Progress::Finished(outcome) => {
            (operation_state(&outcome.result), result_and_error(&outcome.result))
        }
    };
    Status { operation_id, state, result, error, accepted_cut: entry.accepted.cut }
}

pub(super) fn status(caller: &Caller, id: OperationId) -> Answer<Status, OpStatusError> {
    let mut state = caller.session.state();
    let entry = find(caller, &mut state, &id)?;
    Ok(status_of(entry, id))
}

pub(super) fn cancel(
    call: &Call,
    operation_id: OperationId,
) -> Answer<Cancellation, OpCancelError> {
    let caller = &call.caller;
    let mut state = caller.session.state();
    let entry = find(caller, &mut state, &operation_id)?;
    match &entry.progress {
        Progress::Finished(_) => return Ok(Cancellation::Finished(status_of(entry, operation_id))),
        Progress::Running(Running { signal: None, .. }) => {
            return Ok(Cancellation::CancelRequested { operation_id });
        }
        Progress::Running(Running { signal: Some(signal), .. }) => {
            signal.cancel("the caller cancelled it")
        }
    }
    // One that is still waiting for its turn need not wait to be told no.
    let id = entry.id;
    let queued =
        state.queue.iter().position(|work| work.id() == id).and_then(|at| state.queue.remove(at));
    drop(state);
    if let Some(work) = queued {
        work.withdraw();
    }
    Ok(Cancellation::Cancelling { operation_id, cut: super::pinned_cut(call) })
}

pub(super) fn acknowledge(caller: &Caller, ack: &OpAckNotification) {
    let mut state = caller.session.state();
    if let Ok(entry) = find::<OpStatusError>(caller, &mut state, &ack.operation_id)
        && let Progress::Running(Running { signal: Some(signal), .. }) = &entry.progress
    {
        signal.acknowledge(ack.count);
    }
}
