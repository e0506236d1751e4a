//! A sealed frame, and the questions that can be asked of it. Nothing here changes once it is made.

mod describe;
mod fields;
mod outline;
mod reach;
mod screenshot;
mod select;
mod tree;

use std::sync::Arc;

use seamwire_protocols::ldp::Commands;

pub(super) use self::describe::quoted;
pub(super) use self::fields::Fields;
pub(super) use self::reach::{Miss, Need};
pub(super) use self::select::selector;
pub(super) use self::tree::Tree;
use crate::host::Picture;

/// All that a read can see of one frame. The hub holds the same frame's named exports.
pub(super) struct Cut {
    pub(super) frame: u64,
    pub(super) tree: Arc<Tree>,
    /// The frame before, which tells whether a widget holds still.
    pub(super) earlier_tree: Arc<Tree>,
    pub(super) tree_digest: Arc<str>,
    pub(super) fields: Arc<Fields>,
    pub(super) exports: Vec<Exported>,
    pub(super) commands: Commands,
    pub(super) picture: Option<Arc<dyn Picture>>,
    pub(super) is_quiescent: bool,
    pub(super) pending_jobs: usize,
}

/// A named export, whole.
#[derive(Clone)]
pub(super) struct Exported {
    pub(super) name: &'static str,
    pub(super) max_bytes: u32,
    pub(super) json: Arc<str>,
}

impl Cut {
    /// What there is before the first frame.
    pub(super) fn blank(fields: Fields) -> Self {
        Self {
            frame: 0,
            tree: Arc::default(),
            earlier_tree: Arc::default(),
            tree_digest: Arc::default(),
            fields: Arc::new(fields),
            exports: Vec::new(),
            commands: Commands { commands: Vec::new(), version: 0 },
            picture: None,
            is_quiescent: false,
            pending_jobs: 0,
        }
    }

    pub(super) fn is_moving(&self, at: usize) -> bool {
        let node = &self.tree[at];
        let earlier = self.earlier_tree.position(node.id).map(|at| self.earlier_tree[at].bounds);
        !self.is_quiescent && earlier != Some(node.bounds)
    }
}
