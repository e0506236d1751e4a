//! The server's side: LDP's handlers and its extension's.

mod base;
mod extension;
mod patience;
mod plan;
mod snapshots;
mod store;
mod structure;
mod wait;

use std::sync::Arc;

use seamwire::session::{Fault, ProtocolUnknownMethod, ResourceLimit};
use seamwire::{Call, Incoming, Server};
use seamwire_protocols::drive::DriveService;
use seamwire_protocols::ldp::LdpService;

pub(super) use self::snapshots::Snapshots;
use super::observe::Cut;
use super::shared::Shared;
use super::{Limits, Outcome};

pub(super) fn server(shared: &Arc<Shared>) -> Server {
    let screening = Arc::clone(shared);
    Server::new(LdpService::from_arc(Arc::clone(shared)))
        .extension(DriveService::from_arc(Arc::clone(shared)))
        .hub(&shared.hub)
        .screen(move |incoming| screening.screen(incoming))
}

impl Shared {
    fn screen(&self, &Incoming { call, entry, invalid, .. }: &Incoming<'_>) -> Outcome {
        self.stage().screen(call, entry)?;
        // To the schema, a step that is no action is a bad parameter like any other.
        match invalid.filter(|_| entry.name == "frame.run" && call.has_grant("time")) {
            Some(invalid)
                if matches!(invalid.path().collect::<Vec<_>>()[..], ["steps", _, "method"]) =>
            {
                Err(Fault::of(ProtocolUnknownMethod, invalid.to_string()))
            }
            _ => Ok(()),
        }
    }

    /// The last sealed frame, which the answer is stamped with.
    fn cut(&self, call: &Call) -> Arc<Cut> {
        let stage = self.stage();
        call.stamp_now();
        Arc::clone(&stage.cut)
    }

    /// The same, for a read that could copy much of the tree.
    fn readable_cut(&self, call: &Call) -> Outcome<(Arc<Cut>, Limits)> {
        let (cut, limits) = (self.cut(call), Limits::of(call));
        within(cut.tree.all().len(), limits.tree_nodes, "the tree has", "nodes", "tree_nodes")?;
        within(cut.tree.bytes, limits.tree_bytes, "the tree takes", "bytes", "tree_bytes")?;
        Ok((cut, limits))
    }
}

fn within(count: usize, limit: usize, subject: &str, unit: &str, name: &str) -> Outcome {
    if count <= limit {
        return Ok(());
    }
    Err(Fault::of(ResourceLimit, format!("{subject} {count} {unit}, and `{name}` is {limit}")))
}

/// How many bytes a value takes as JSON.
fn size(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// Which items a page holds. Clients that cannot leave a limit out send 0 for it.
fn page(offset: u64, limit: u32, default: u32) -> std::ops::Range<usize> {
    let start = usize::try_from(offset).unwrap_or(usize::MAX);
    start..start.saturating_add(if limit == 0 { default } else { limit } as usize)
}
