//! Reads that take several calls.

use seamwire::session::{ResourceLimit, StateWrongKind};
use seamwire::{CallError, Connection, Json};
use seamwire_protocols::ldp::session::{Address, DerivedReading, Reading, StoreRead};
use seamwire_protocols::ldp::{Dump, LdpClient, Node, TreeDumpError};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Unlike a generated client's, its error is the same type for every method.
async fn call<T: DeserializeOwned>(
    connection: &Connection,
    method: &str,
    params: &impl Serialize,
) -> Result<T, CallError> {
    let params = Json::new(params).map_err(CallError::InvalidParams)?;
    connection.call_json(method, &params).await?.to().map_err(CallError::InvalidReply)
}

/// Reads an export of any kind. A collection comes as the array of one version's items.
pub async fn read_export(connection: &Connection, address: Address) -> Result<Json, CallError> {
    let Address { name, target, field } = address.clone();
    let (mut params, mut items) =
        (StoreRead { name, target, field, ..StoreRead::default() }, Vec::new());
    loop {
        match call(connection, "store.read", &params).await {
            Ok(Reading::Value { value, .. }) => return Ok(value),
            Ok(Reading::Page { value: page, snapshot, next, .. }) => {
                items.extend(page.items);
                let Some(offset) = next.filter(|&next| next > params.offset) else {
                    return Json::new(&items).map_err(CallError::InvalidReply);
                };
                params =
                    StoreRead { snapshot, offset, limit: params.limit, ..StoreRead::default() };
            }
            Err(CallError::Failed(fault)) if fault.is::<StateWrongKind>() => {
                return call(connection, "derived.read", &address)
                    .await
                    .map(|read: DerivedReading| read.value);
            }
            // Large items can make a full page too large. A smaller one may fit.
            Err(CallError::Failed(fault)) if fault.is::<ResourceLimit>() && params.limit > 1 => {
                params.limit /= 2
            }
            Err(error) => return Err(error),
        }
    }
}

/// Reads every page of one `tree.dump`.
pub async fn read_tree(
    ldp: &LdpClient,
    mut params: Dump,
) -> Result<Vec<Node>, CallError<TreeDumpError>> {
    let mut nodes = Vec::new();
    loop {
        let asked = params.offset;
        let page = ldp.tree_dump(params).await?;
        nodes.extend(page.nodes);
        let Some(offset) = page.next.filter(|&next| next > asked) else { return Ok(nodes) };
        params = Dump { snapshot: Some(page.snapshot), offset, ..Dump::default() };
    }
}
