//! What the server says about a request: its answer, a refusal, a receipt, an item or its completion.

use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::requests::{Key, QUEUED, Style};
use super::{Machine, decode, own};
use crate::encoding::{Body, View};
use crate::session::*;
use crate::state::stamp::members;
use crate::{CallError, ConnectionError, Json, wire};

const BUSY_PAUSE: Duration = Duration::from_millis(50);
/// Some servers answer the retry of a refused request with "busy" for good.
const BUSY_RETRIES: u32 = 20;

impl Machine {
    pub(super) fn handle_response(
        &mut self,
        id: u64,
        outcome: Result<View<'_>, Box<Fault>>,
        input: &Arc<Vec<u8>>,
        now: Instant,
    ) -> Result<(), ConnectionError> {
        let Some((key, request)) =
            self.sent.get(id).and_then(|key| Some((key, self.requests.get(&key)?)))
        else {
            return Ok(());
        };
        let refusal = match outcome {
            Ok(View::Json(result))
                if request.style != Style::Method && self.is_receipt(id, result) =>
            {
                self.handle_receipt(id);
                return Ok(());
            }
            Ok(result) => {
                self.settle(id, Ok(result.to_body_within(input)));
                return Ok(());
            }
            Err(fault)
                if fault.non_admitted
                    || fault.is::<RequestExpired>()
                    || fault.is::<RequestConflict>() =>
            {
                fault
            }
            Err(fault)
                if fault.retryable
                    && fault.is::<CapacityBusy>()
                    && request.was_admitted
                    && !self.server_is_seamwire() =>
            {
                fault
            }
            Err(fault) => {
                self.settle(id, Err(CallError::Failed(fault)));
                return Ok(());
            }
        };
        self.handle_refusal(id, key, refusal, now)
    }

    /// The server has said nothing of what the request did, only that this sending of it did nothing.
    fn handle_refusal(
        &mut self,
        id: u64,
        key: Key,
        fault: Box<Fault>,
        now: Instant,
    ) -> Result<(), ConnectionError> {
        let Some(request) = self.requests.get_mut(&key) else { return Ok(()) };
        let may_pass = fault.is::<CapacityBusy>() || fault.is::<RequestGap>();
        request.busy_answers += u32::from(request.was_admitted);
        if may_pass && request.busy_answers <= BUSY_RETRIES {
            request.turned_away = true;
            self.retry_at.get_or_insert(now + BUSY_PAUSE);
            return Ok(());
        }
        let (was_admitted, is_expired) = (request.was_admitted, fault.is::<RequestExpired>());
        let cause = ConnectionError::Refused(fault);
        let error = if was_admitted || is_expired {
            self.unknown(id, &cause)
        } else {
            CallError::NotSent(cause.clone())
        };
        self.settle(id, Err(error));
        if may_pass || is_expired { Ok(()) } else { Err(cause) }
    }

    /// An accepted operation may take as long as it needs.
    pub(super) fn handle_receipt(&mut self, id: u64) {
        self.sent.get(id).and_then(|key| self.deadlines.remove(key));
    }

    fn is_receipt(&self, id: u64, result: &str) -> bool {
        result.contains("\"accepted\"")
            && decode::<Receipt>(result)
                .is_ok_and(|receipt| receipt.operation_id == self.operation_id(id))
    }

    pub(super) fn operation_id(&self, id: u64) -> OperationId {
        let ids = self
            .welcome
            .as_ref()
            .map(|welcome| wire::operation_id(&welcome.instance_id, &welcome.session_id, id));
        ids.unwrap_or_default().into()
    }

    pub(super) fn unknown(&self, id: u64, cause: &ConnectionError) -> CallError {
        CallError::OutcomeUnknown { operation_id: self.operation_id(id), cause: cause.clone() }
    }

    pub(super) fn id_of(operation_id: &OperationId) -> Option<u64> {
        operation_id.rsplit('/').next()?.parse().ok()
    }

    pub(super) fn handle_completed(&mut self, completed: OpCompletedNotification, params: &str) {
        let crate::session::Outcome { result, error, .. } = completed.outcome;
        let outcome = error.map_or_else(
            || Ok(Body::json(result.as_str())),
            |fault| Err(CallError::Failed(Box::new(fault))),
        );
        let Some(id) = Self::id_of(&completed.operation_id) else { return };
        let request = self.sent.get(id).and_then(|key| self.requests.get_mut(&key));
        if let Some(request) = request.filter(|request| request.style == Style::Stream) {
            request.completion =
                members(params, |name| name == "outcome").pop().map(|(_, json)| json);
        }
        self.settle(id, outcome);
    }

    pub(crate) fn completion(&self, key: Key) -> Option<Json> {
        self.requests.get(&key)?.completion.clone()
    }

    pub(super) fn handle_item(&mut self, id: u64, item: Body) -> Result<(), ConnectionError> {
        let Some(key) = self.sent.get(id) else { return Ok(()) };
        let Some(request) = self.requests.get_mut(&key) else { return Ok(()) };
        if request.items.len() >= QUEUED {
            return Err(ConnectionError::Protocol(
                "it sends items without waiting for credit".to_owned(),
            ));
        }
        request.items.push_back(item);
        request.waker.take().into_iter().for_each(Waker::wake);
        if request.style != Style::Stream {
            self.take_item(key);
        }
        Ok(())
    }

    pub(super) fn take_item(&mut self, key: Key) -> Option<Body> {
        let request = self.requests.get_mut(&key)?;
        let item = request.items.pop_front()?;
        request.items_taken += 1;
        let (id, count) = (request.id?, request.items_taken);
        self.notify(
            "op.ack",
            &own(&OpAckNotification { operation_id: self.operation_id(id), count }),
        );
        Some(item)
    }
}
