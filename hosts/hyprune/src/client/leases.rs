//! The outputs that one connection holds, and the ones that it should ask for.

use seamwire_protocols::hyprune::{Opaque, State};

/// The most that the original's daemon takes in one claim.
const OUTPUTS_A_CLAIM: usize = 16;

#[derive(Default)]
pub(super) struct Leases {
    /// No more than there are outputs.
    held: Vec<Held>,
    /// The free outputs as they were when a claim failed or a lease was taken away. Until they change, asking
    /// again would only be a loop.
    given_up: Option<Vec<Opaque>>,
    was_active: bool,
}

struct Held {
    id: Opaque,
    outputs: Vec<Opaque>,
    /// The revision of its reply. Older state knows nothing of it.
    since: u64,
}

impl Leases {
    pub(super) fn outputs(&self) -> impl Iterator<Item = (&Opaque, &Opaque)> {
        self.held.iter().flat_map(|lease| lease.outputs.iter().map(|output| (&lease.id, output)))
    }

    pub(super) fn free(&self, state: &State) -> Vec<Opaque> {
        let leased = state.shell.leases.iter().flat_map(|lease| &lease.outputs);
        let taken: std::collections::HashSet<_> =
            leased.chain(self.outputs().map(|(_, output)| output)).collect();
        state.runtime.outputs.iter().filter(|output| !taken.contains(output)).cloned().collect()
    }

    /// What to claim next, if anything.
    pub(super) fn wanted(&self, state: &State) -> Option<Vec<Opaque>> {
        let mut free = self.free(state);
        free.truncate(OUTPUTS_A_CLAIM);
        (self.given_up.is_none() && !free.is_empty()).then_some(free)
    }

    pub(super) fn add(&mut self, id: Opaque, outputs: Vec<Opaque>, since: u64) {
        self.held.push(Held { id, outputs, since });
    }

    pub(super) fn give_up(&mut self, state: &State) {
        self.given_up = Some(self.free(state));
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.given_up.as_ref().is_some_and(|free| !free.is_empty())
    }

    pub(super) fn try_again(&mut self) {
        self.given_up = None;
    }

    /// The state is the only word that an output or a lease has gone.
    pub(super) fn follow(&mut self, state: &State, revision: u64) {
        let mut was_evicted = false;
        self.held.retain_mut(|held| {
            match state.shell.leases.iter().find(|lease| lease.id == held.id) {
                _ if revision < held.since => true,
                Some(lease) => {
                    held.outputs.clone_from(&lease.outputs);
                    true
                }
                None => {
                    was_evicted |=
                        held.outputs.iter().any(|output| state.runtime.outputs.contains(output));
                    false
                }
            }
        });
        let has_entered_a_world =
            !std::mem::replace(&mut self.was_active, state.runtime.active) && state.runtime.active;
        if was_evicted {
            self.give_up(state);
        } else if has_entered_a_world || self.given_up.as_ref() != Some(&self.free(state)) {
            self.try_again();
        }
    }
}
