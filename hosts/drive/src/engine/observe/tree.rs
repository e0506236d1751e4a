//! A frame's widgets, indexed. A widget goes by its place in the tree's order.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::{Index, Range};
use std::sync::OnceLock;

use seamwire_protocols::ldp;
use sha2::{Digest, Sha256};

use super::describe;
use crate::host::{Layer, Node, Point, Rect, Region, Scene};

/// What a node is charged beside its text.
const NODE_BYTES: usize = 256;
/// Room for a usual path.
const PATH_BYTES: usize = 96;

#[derive(Default)]
pub(in crate::engine) struct Tree {
    nodes: Vec<Node>,
    links: Vec<Link>,
    positions: HashMap<u64, usize>,
    /// Made when a widget is first described.
    pub(super) index: OnceLock<describe::Index>,
    pub(in crate::engine) regions: Vec<Region>,
    pub(in crate::engine) window: Rect,
    pub(in crate::engine) focused: Option<u64>,
    pub(in crate::engine) captured: Option<u64>,
    pub(in crate::engine) clicked: Option<u64>,
    pub(in crate::engine) bytes: usize,
}

struct Link {
    parent: Option<usize>,
    /// Its place among its siblings.
    rank: usize,
    /// The place after its last descendant.
    end: usize,
}

impl Tree {
    pub(in crate::engine) fn new(scene: Scene) -> Self {
        let Scene { mut nodes, regions, size, focused, captured, clicked, .. } = scene;
        let mut links: Vec<Link> = Vec::with_capacity(nodes.len());
        // The ancestors of the next node, each with the number of its children so far.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let (count, mut bytes) = (nodes.len(), 0);
        for (at, node) in nodes.iter_mut().enumerate() {
            node.depth = node.depth.clamp(at.min(1), open.len());
            open.drain(node.depth..).for_each(|(closed, _)| links[closed].end = at);
            let (parent, rank) = open.last_mut().map_or((None, 0), |(parent, children)| {
                (Some(*parent), std::mem::replace(children, *children + 1))
            });
            links.push(Link { parent, rank, end: count });
            open.push((at, 0));
            node.bounds = node.bounds.and_then(Rect::solid);
            node.value.take_if(|_| node.is_secret);
            let texts = [&node.kind, &node.role, &node.name, &node.test_id, &node.key];
            bytes +=
                NODE_BYTES + texts.into_iter().chain(&node.value).map(String::len).sum::<usize>();
        }
        let positions = nodes.iter().enumerate().map(|(at, node)| (node.id, at)).collect();
        let window = Rect { min: Point::default(), max: size };
        Self {
            nodes,
            links,
            positions,
            index: OnceLock::new(),
            regions,
            window,
            focused,
            captured,
            clicked,
            bytes,
        }
    }

    pub(in crate::engine) fn all(&self) -> Range<usize> {
        0..self.nodes.len()
    }

    /// A widget and its descendants.
    pub(in crate::engine) fn subtree(&self, at: usize) -> Range<usize> {
        at..self.links[at].end
    }

    pub(in crate::engine) fn position(&self, id: u64) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub(in crate::engine) fn has_shape_of(&self, other: &Self) -> bool {
        self.shape().eq(other.shape())
    }

    pub(in crate::engine) fn digest(&self) -> String {
        let hash = self.shape().fold(Sha256::new(), |hash, (id, depth)| {
            hash.chain_update(id.to_le_bytes()).chain_update(depth.to_le_bytes())
        });
        hash.finalize().iter().fold("sha256:".to_owned(), |mut text, byte| {
            let _ = write!(text, "{byte:02x}");
            text
        })
    }

    fn shape(&self) -> impl Iterator<Item = (u64, u64)> {
        self.nodes.iter().map(|node| (node.id, node.depth as u64))
    }

    pub(in crate::engine) fn path(&self, at: usize) -> String {
        let ancestors =
            Vec::from_iter(std::iter::successors(Some(at), |&at| self.links[at].parent));
        let mut path = String::with_capacity(PATH_BYTES);
        for &ancestor in ancestors.iter().rev() {
            self.write_segment(ancestor, &mut path);
            path.extend((ancestor != at).then_some('/'));
        }
        path
    }

    fn write_segment(&self, at: usize, path: &mut String) {
        let (node, link) = (&self[at], &self.links[at]);
        let kind = if node.kind.is_empty() { "facet" } else { &node.kind };
        // Writing to a string cannot fail.
        let _ = if !node.test_id.is_empty() {
            path.write_str(&node.test_id)
        } else if !node.key.is_empty() {
            write!(path, "{kind}[key={}]", percent_escaped(&node.key))
        } else if link.parent.is_some() {
            write!(path, "{kind}[{}]", link.rank)
        } else {
            path.write_str(kind)
        };
    }

    pub(in crate::engine) fn identity(&self, at: usize) -> ldp::Identity {
        let node = &self[at];
        ldp::Identity { path: self.path(at), testid: given(&node.test_id), facet_id: node.id }
    }

    pub(in crate::engine) fn wire_node(&self, at: usize) -> ldp::Node {
        let (ldp::Identity { path, testid, facet_id }, node) = (self.identity(at), &self[at]);
        let [kind, role, name] = [&node.kind, &node.role, &node.name].map(|text| given(text));
        let (bounds, layer) = (node.bounds.map(Into::into), node.layer.map(Into::into));
        ldp::Node { path, testid, facet_id, kind, role, name, bounds, layer }
    }
}

impl Index<usize> for Tree {
    type Output = Node;

    fn index(&self, at: usize) -> &Node {
        &self.nodes[at]
    }
}

fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn percent_escaped(text: &str) -> String {
    let escaped = |byte: u8| match byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    text.bytes().map(escaped).collect()
}

impl From<Rect> for ldp::Rect {
    fn from(Rect { min, max }: Rect) -> Self {
        let [min, max] = [min, max].map(|Point { x, y }| ldp::Position { x, y });
        Self { min, max }
    }
}

impl From<Layer> for ldp::Layer {
    fn from(Layer { band, order }: Layer) -> Self {
        Self { band, order, mount: None }
    }
}
