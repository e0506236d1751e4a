//! `sub.*`

use super::or_default;
use crate::registry::Kind;
use crate::server::call::{Call, Caller};
use crate::session::*;
use crate::state::Grants;
use crate::state::streams::Sieve;
use crate::{Answer, Failure, SchemaError};

const NO_SUCH_STREAM: &str = "this session has no such stream";

pub(super) fn watch(call: &Call, params: SubWatchParams) -> Answer<SubWatchResult, SubWatchError> {
    let Caller { shared, session, link, .. } = &*call.caller;
    let (limits, viewer) = (&shared.limits, session.viewer);
    let default = SubWatchParams::default().credit;
    let credit = match or_default(params.credit, default) {
        credit if credit <= limits.stream_credit_max || credit == default as usize => {
            credit.min(limits.stream_credit_max) as u32
        }
        _ => {
            return Err(Failure::invalid_params(format!(
                "`credit`: must be at most {}",
                limits.stream_credit_max
            )));
        }
    };
    let filter = params.filter.unwrap_or_default();
    filter.classes.iter().flatten().try_for_each(|class| check_class(&call.caller, class))?;
    let sieve = Sieve::new(filter, viewer);

    let mut published = shared.hub.published();
    published.expire(limits, shared.platform.now());
    let (evicted, floor, head) =
        (published.log.evicted(), published.log.floor(), published.log.head());
    let position = params.after.unwrap_or(head);
    let has_lost = published.streams.skips_to(&sieve, position) < evicted;
    if position > head || (position > 0 && has_lost) {
        return Err(
            StreamInvalidCursor.with_detail(format!("`after` must be from {evicted} to {head}"))
        );
    }
    let visible = published.exports.iter().filter(|(_, slot)| viewer.grants.covers(slot.grants));
    let stores = visible.map(|(name, slot)| ((*name).to_owned(), slot.version));
    let snapshot =
        params.snapshot.then(|| Snapshot { cut: shared.hub.cut(), stores: stores.collect() });

    link.hold_streams(call.id);
    let stream = (published.streams.open(sieve, link.clone(), credit, position, limits.streams))
        .ok_or_else(|| {
            Failure::invalid_params(format!(
                "all {} streams are in use; cancel one",
                limits.streams
            ))
        })?;
    let stream_id = stream.status().stream_id;
    if has_lost {
        stream.end(StreamReason::RetentionExhausted);
    }
    // This request may have waited its turn while its connection was lost or replaced.
    if !link.is_current() {
        published.streams.handle_outlet_lost(link, StreamReason::ConnectionLost, link.is_closed());
    }
    let stamp = published.stamp.clone();
    drop(published);
    call.pin_stamp(stamp);
    Ok(SubWatchResult {
        stream_id,
        position,
        credit,
        bounds: Retained { retained_floor: floor, retained_head: head },
        snapshot,
    })
}

fn check_class(caller: &Caller, class: &str) -> Answer<(), SubWatchError> {
    let routes = &caller.shared.routes;
    let needed = caller.shared.hub.event_grants(class).ok_or_else(|| {
        let advice = routes.suggest(class, &[Kind::Event]);
        Failure::invalid_params(format!(
            "`filter.classes`: there is no event `{class:.128}`; {advice}"
        ))
    })?;
    require(caller, needed)
}

/// Refuses with the name of the first grant that the caller lacks.
pub(super) fn require<E: From<GrantDenied>>(caller: &Caller, needed: Grants) -> Answer<(), E> {
    let lacking = Grants(needed.0 & !caller.session.viewer.grants.0);
    let first = caller.shared.routes.grant_names(lacking).into_iter().next();
    first.map_or(Ok(()), |grant| Err(GrantDenied.with_detail(grant)))
}

pub(super) fn state(caller: &Caller, id: &str) -> Answer<SubStateResult, SubStateError> {
    let mut published = caller.shared.hub.published();
    published.expire(&caller.shared.limits, caller.shared.platform.now());
    let (retained_floor, retained_head) = (published.log.floor(), published.log.head());
    let stream = published.streams.owned(caller.session.viewer.session, id);
    let stream = stream.ok_or_else(|| StreamInvalidCursor.with_detail(NO_SUCH_STREAM))?;
    let StreamStatus { stream_id, state, reason } = stream.status();
    let (sent, acked, credit, filter) =
        (stream.sent, stream.acked, stream.credit, stream.sieve.filter.clone());
    Ok(SubStateResult {
        stream_id,
        state,
        reason,
        sent,
        acked,
        credit,
        retained_floor,
        retained_head,
        filter,
    })
}

pub(super) fn cancel(caller: &Caller, id: &str) -> Answer<StreamStatus, SubCancelError> {
    let mut published = caller.shared.hub.published();
    let stream = published.streams.owned(caller.session.viewer.session, id);
    let stream = stream.ok_or_else(|| StreamInvalidCursor.with_detail(NO_SUCH_STREAM))?;
    stream.end(StreamReason::Cancelled);
    Ok(stream.status())
}
