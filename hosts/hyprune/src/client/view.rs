//! What a shell may show. All of it has been confirmed by the daemon.

use seamwire_protocols::hyprune::{Label, Opaque, State, Surface};

use super::Notice;
use crate::contract::overlays;

#[derive(Debug)]
pub(crate) struct View {
    /// Why it is not connected, until it is again. Before the first attempt has ended there is no reason.
    pub(crate) trouble: Option<String>,
    /// `None` while it is not connected, so that nothing stale is shown as if it were live.
    pub(crate) live: Option<Live>,
    pub(crate) notices: Vec<Notice>,
}

#[derive(Debug)]
pub(crate) struct Live {
    pub(super) methods: Vec<Label>,
    /// `None` before the snapshot, or without the grant.
    pub(crate) state: Option<State>,
    /// A delta was missed, and a snapshot is on its way.
    pub(crate) is_behind: bool,
    /// Those that this shell holds.
    pub(crate) outputs: Vec<Opaque>,
    /// Outputs are free, and it has stopped asking for them.
    pub(crate) can_claim: bool,
    pub(crate) layer: Option<Layer>,
    pub(super) pointer: Option<Opaque>,
}

/// An overlay that may be mapped.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub(crate) output: Opaque,
    pub(crate) is_exclusive: bool,
}

/// Who gets input.
#[derive(Debug, PartialEq)]
pub(crate) enum Holder<'a> {
    ThisShell,
    AnotherShell,
    Desktop,
    Surface(&'a Surface),
    World,
}

impl Live {
    pub(crate) fn offers(&self, method: &str) -> bool {
        self.methods.iter().any(|offered| **offered == method)
    }

    pub(crate) fn keyboard(&self) -> Option<Holder<'_>> {
        self.holder(|surface| surface.focused)
    }

    /// The state does not say where the pointer is directed. This is where this shell last directed it.
    pub(crate) fn pointer(&self) -> Option<Holder<'_>> {
        self.holder(|surface| self.pointer.as_ref() == Some(&surface.id))
    }

    fn holder(&self, is_target: impl Fn(&&Surface) -> bool) -> Option<Holder<'_>> {
        let state = self.state.as_ref()?;
        let grab = overlays(state).find(|(_, overlay)| overlay.exclusive_input);
        Some(match grab.map(|(_, overlay)| self.outputs.contains(&overlay.output_id)) {
            _ if self.layer.as_ref().is_some_and(|layer| layer.is_exclusive) => Holder::ThisShell,
            Some(true) => Holder::ThisShell,
            Some(false) => Holder::AnotherShell,
            None if !state.runtime.active => Holder::Desktop,
            None => state.surfaces.iter().find(is_target).map_or(Holder::World, Holder::Surface),
        })
    }
}
