//! The handlers of `session.seam`. They are dispatched like any user's.

pub(super) mod additions;
mod operations;
mod sessions;
mod store;
mod subscriptions;
mod values;

use super::{Call, Items, Operation};
use crate::Answer;
use crate::hub::Published;
use crate::session::*;

pub(super) struct BuiltIns;

impl SessionHandler for BuiltIns {
    async fn sys_ping(&self, call: Call) -> Answer<SysPingResult> {
        Ok(SysPingResult { cut: pinned_cut(&call) })
    }

    /// Any line keeps a connection open, so there is nothing more to do.
    async fn sys_keepalive(&self, _: Call, _: SysKeepaliveNotification) {}

    async fn sys_describe(&self, call: Call) -> Answer<SysDescribeResult> {
        let routes = &call.caller.shared.routes;
        let protocols = routes.registries().skip(1).map(|registry| DescribedProtocol {
            name: registry.name().to_owned(),
            version: registry.version().to_owned(),
            contract_digest: registry.contract_digest().to_owned(),
            source: registry.0.source.to_owned(),
        });
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let extensions = routes.registries().skip(2).flat_map(|registry| registry.0.entries);
        let entries = routes.protocol().entries().chain(extensions).map(|entry| DescribedEntry {
            kind: entry.kind.keyword().to_owned(),
            name: entry.name.to_owned(),
            grants: owned(entry.grants),
            errors: owned(entry.errors),
            docs: entry.docs.to_owned(),
        });
        Ok(SysDescribeResult { protocols: protocols.collect(), entries: entries.collect() })
    }

    async fn session_state(&self, call: Call) -> Answer<SessionState> {
        Ok(sessions::state(&call.caller))
    }

    async fn session_list(
        &self,
        call: Call,
        params: SessionListParams,
    ) -> Answer<SessionListResult> {
        Ok(sessions::list(&call.caller.shared, &params))
    }

    async fn session_revoke(
        &self,
        call: Call,
        params: SessionRevokeParams,
    ) -> Answer<SessionRevokeResult, SessionRevokeError> {
        sessions::revoke(&call, params).await
    }

    async fn session_close(&self, call: Call) -> Answer {
        sessions::close(&call.caller).await;
        Ok(())
    }

    async fn op_status(&self, call: Call, params: OpStatusParams) -> Answer<Status, OpStatusError> {
        operations::status(&call.caller, params.operation_id)
    }

    async fn op_cancel(
        &self,
        call: Call,
        params: OpCancelParams,
    ) -> Answer<Cancellation, OpCancelError> {
        operations::cancel(&call, params.operation_id)
    }

    async fn op_ack(&self, call: Call, params: OpAckNotification) {
        operations::acknowledge(&call.caller, &params);
    }

    async fn sub_watch(
        &self,
        call: Call,
        params: SubWatchParams,
    ) -> Answer<SubWatchResult, SubWatchError> {
        subscriptions::watch(&call, params)
    }

    async fn sub_state(
        &self,
        call: Call,
        params: SubStateParams,
    ) -> Answer<SubStateResult, SubStateError> {
        subscriptions::state(&call.caller, &params.stream_id)
    }

    async fn sub_cancel(
        &self,
        call: Call,
        params: SubCancelParams,
    ) -> Answer<StreamStatus, SubCancelError> {
        subscriptions::cancel(&call.caller, &params.stream_id)
    }

    async fn sub_ack(&self, call: Call, params: SubAckNotification) {
        let session = call.caller.session.viewer.session;
        call.caller.shared.hub.published().streams.handle_ack(
            session,
            &params.stream_id,
            params.position,
        );
    }

    async fn store_list(&self, call: Call, params: StoreList) -> Answer<StoreListResult> {
        Ok(store::list(&call, &params))
    }

    async fn store_read(&self, call: Call, params: StoreRead) -> Answer<Reading, StoreReadError> {
        store::read(&call, params)
    }

    async fn store_watch(
        &self,
        operation: Operation,
        params: StoreWatchParams,
        items: Items<ExportValue>,
    ) -> Answer<(), StoreWatchError> {
        values::watch(operation, params.names, items).await
    }

    async fn derived_read(
        &self,
        call: Call,
        params: Address,
    ) -> Answer<DerivedReading, DerivedReadError> {
        store::derived(&call, params)
    }
}

/// The cut, for a result that shows it. Its envelope then has the same one.
fn pinned_cut(call: &Call) -> u64 {
    call.pin_stamp(call.caller.shared.hub.stamp())
}

/// Reads under the hub's lock, and stamps the answer with the cut that was read.
fn at_one_cut<T>(call: &Call, read: impl FnOnce(&mut Published) -> T) -> T {
    let mut published = call.caller.shared.hub.published();
    let (result, stamp) = (read(&mut published), published.stamp.clone());
    drop(published);
    call.pin_stamp(stamp);
    result
}

/// Clients that cannot leave a number out send 0 for it.
fn or_default(given: u32, default: u32) -> usize {
    (if given == 0 { default } else { given }) as usize
}
