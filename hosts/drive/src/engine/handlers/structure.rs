//! `locate.resolve`, `tree.dump` and `facet.query`

use seamwire::Call;
use seamwire_protocols::ldp::session::ExportKind;
use seamwire_protocols::ldp::{
    Cursor, Dump, Facet, HitRegion, Identity, Node, Query, Resolve, Size, TreePage,
};

use super::snapshots::Dumped;
use super::{page, size, within};
use crate::engine::observe::selector;
use crate::engine::shared::{Shared, now};
use crate::engine::{Limits, Outcome, invalid};
use crate::lock;

/// What `ldp.seam` says that a missing `depth` stands for.
const DEPTH: u32 = 64;
/// What a page takes beside its nodes, at most.
const PAGE_FRAMING: usize = 160;
/// What a node takes beside its texts, at most.
const NODE_FRAMING: usize = 320;

/// No less than [`size`], and far cheaper.
fn most_bytes(node: &Node) -> usize {
    let optional = [&node.testid, &node.kind, &node.role, &node.name].into_iter().flatten();
    let escaped = |text: &String| {
        let escapes = text.bytes().filter(|byte| matches!(byte, ..b' ' | b'"' | b'\\')).count();
        text.len() + escapes * r"u0000".len()
    };
    NODE_FRAMING + optional.chain([&node.path]).map(escaped).sum::<usize>()
}

impl Shared {
    pub(super) fn resolve(&self, call: &Call, params: Resolve) -> Outcome<Identity> {
        let (cut, limits) = self.readable_cut(call)?;
        Ok(cut.tree.identity(cut.tree.resolve(&selector(params.locator, &limits)?)?))
    }

    pub(super) fn dump(&self, call: &Call, params: Dump) -> Outcome<TreePage> {
        let wanted = page(params.offset, params.limit, Dump::default().limit);
        let dumped = match &params.snapshot {
            Some(handle) => lock(&self.snapshots).get(call, handle, now())?,
            None if wanted.start > 0 => {
                return Err(invalid("`offset`: needs the `snapshot` of the first page"));
            }
            None => self.first_page(call, &params)?,
        };
        // A page of large nodes is cut short, and `next` says where.
        let (most, mut bytes, mut nodes) =
            (Limits::of(call).tree_page_bytes, PAGE_FRAMING, Vec::new());
        for &at in dumped.nodes.iter().skip(wanted.start).take(wanted.len()) {
            let node = dumped.tree.wire_node(at);
            if nodes.is_empty() {
                bytes += size(&node);
                within(bytes, most, "a page of one node takes", "bytes", "tree_page_bytes")?;
            } else {
                bytes += most_bytes(&node);
                if bytes > most {
                    break;
                }
            }
            nodes.push(node);
        }
        let (end, frame) = (wanted.start.saturating_add(nodes.len()), dumped.frame);
        let next = (end < dumped.nodes.len()).then_some(end as u64);
        let mut snapshots = lock(&self.snapshots);
        let snapshot = params.snapshot.map_or_else(|| snapshots.hold(call, dumped, now()), Ok)?;
        if next.is_none() {
            snapshots.mark_read_through(&snapshot);
        }
        Ok(TreePage { snapshot, cut: frame, frame, nodes, next })
    }

    fn first_page(&self, call: &Call, params: &Dump) -> Outcome<Dumped> {
        let (cut, limits) = self.readable_cut(call)?;
        let tree = cut.tree.clone();
        let scope = match params.from.clone() {
            Some(from) => tree.subtree(tree.resolve(&selector(from, &limits)?)?),
            None => tree.all(),
        };
        let (root, depth) = (scope.start, params.depth.unwrap_or(DEPTH) as usize);
        let nodes = scope.filter(|&at| tree[at].depth - tree[root].depth <= depth).collect();
        Ok(Dumped { frame: cut.frame, tree, nodes })
    }

    pub(super) fn query(&self, call: &Call, params: Query) -> Outcome<Facet> {
        let (cut, limits) = self.readable_cut(call)?;
        let tree = &cut.tree;
        let at = tree.resolve(&selector(params.target, &limits)?)?;
        let (Identity { path, testid, facet_id }, node) = (tree.identity(at), &tree[at]);
        let detail = |name: String| {
            cut.fields.read(tree, at, &name, ExportKind::Detail).map(|(json, _)| (name, json))
        };
        let details = params.details.filter(|names| !names.is_empty());
        let details = details.map(|names| names.into_iter().map(detail).collect()).transpose()?;
        let own = tree.regions.iter().zip(0..).filter(|(region, _)| region.id == node.id);
        let own = own.filter(|(region, _)| region.takes_clicks || region.takes_drags);
        let regions = own.filter_map(|(region, z_order)| {
            Some(HitRegion {
                bounds: region.bounds.solid()?.into(),
                mark_id: region.id,
                layer_id: region.order.unsigned_abs(),
                cursor: match (node.is_editable, region.takes_clicks) {
                    (true, _) => Cursor::Text,
                    (_, true) => Cursor::Default,
                    (_, false) => Cursor::Grab,
                },
                pass_through: false,
                z_order,
                shape: None,
            })
        });
        let regions: Vec<_> = regions.collect();
        let facet = Facet {
            path,
            testid,
            facet_id,
            kind: node.kind.clone(),
            role: node.role.clone(),
            name: node.name.clone(),
            bounds: node.bounds.map(Into::into),
            measured: node
                .bounds
                .map(|bounds| Size { width: bounds.size().x, height: bounds.size().y }),
            focused: tree.focused == Some(node.id),
            captured: tree.captured == Some(node.id),
            hit_declared: node.takes_pointer || !regions.is_empty(),
            hit_regions: (!regions.is_empty()).then_some(regions),
            window: "primary".to_owned(),
            layer: node.layer.map(Into::into),
            details,
        };
        within(
            size(&facet),
            limits.tree_page_bytes,
            "the answer takes",
            "bytes",
            "tree_page_bytes",
        )?;
        Ok(facet)
    }
}

#[cfg(test)]
mod tests {
    use seamwire_protocols::ldp::{Band, Layer, Mount, Position, Rect};

    use super::*;

    #[test]
    fn no_node_is_larger_than_its_estimate() {
        let corner = || Position { x: -1.234_567_9e-5, y: -1.234_568e12 };
        for text in ["", "plain é", "\0\u{1f}\"\\\n\u{7f}"].map(|text| text.repeat(100)) {
            let node = Node {
                path: text.clone(),
                testid: Some(text.clone()),
                facet_id: u64::MAX,
                kind: Some(text.clone()),
                role: Some(text.clone()),
                name: Some(text),
                bounds: Some(Rect { min: corner(), max: corner() }),
                layer: Some(Layer {
                    band: Band::Popover,
                    order: i64::MIN,
                    mount: Some(Mount::Unmounted),
                }),
            };
            assert!(size(&node) < most_bytes(&node));
        }
    }
}
