//! What holds of every state, and how one becomes the next.

use std::collections::HashSet;
use std::hash::Hash;

use seamwire::jsonrpc::revisions::Diff;
use seamwire_protocols::hyprune::{Changes, Lease, Overlay, State};

const ORIENTATION_TOLERANCE: f64 = 0.001;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tracked(pub(crate) State);

impl Diff for Tracked {
    type Changes = Changes;

    fn changes_since(&self, earlier: &Self) -> Changes {
        fn changed<T: Clone + PartialEq>(now: &T, before: &T) -> Option<T> {
            (now != before).then(|| now.clone())
        }
        let (Self(now), Self(before)) = (self, earlier);
        Changes {
            // A delta has at least one key, even if its change has been undone.
            runtime: (now.runtime != before.runtime || now == before).then(|| now.runtime.clone()),
            world: changed(&now.world, &before.world),
            surfaces: changed(&now.surfaces, &before.surfaces),
            movement: changed(&now.movement, &before.movement),
            shell: changed(&now.shell, &before.shell),
        }
    }

    fn apply(&mut self, Changes { runtime, world, surfaces, movement, shell }: Changes) {
        fn replace<T>(part: &mut T, given: Option<T>) {
            given.into_iter().for_each(|given| *part = given);
        }
        replace(&mut self.0.runtime, runtime);
        replace(&mut self.0.world, world);
        replace(&mut self.0.surfaces, surfaces);
        replace(&mut self.0.movement, movement);
        replace(&mut self.0.shell, shell);
    }
}

pub(crate) fn overlays(state: &State) -> impl Iterator<Item = (&Lease, &Overlay)> {
    state
        .shell
        .leases
        .iter()
        .flat_map(|lease| lease.overlays.iter().map(move |overlay| (lease, overlay)))
}

pub(crate) fn check_invariants(state: &State) -> Result<(), &'static str> {
    fn are_distinct<T: Eq + Hash>(mut items: impl Iterator<Item = T>) -> bool {
        let mut seen = HashSet::new();
        items.all(|item| seen.insert(item))
    }
    let length = state.movement.orientation.iter().map(|part| part * part).sum::<f64>().sqrt();
    let leased = || state.shell.leases.iter().flat_map(|lease| &lease.outputs);
    let outputs: HashSet<_> = state.runtime.outputs.iter().collect();
    let invariants = [
        ((length - 1.0).abs() <= ORIENTATION_TOLERANCE, "the orientation is not of length 1"),
        (
            are_distinct(state.surfaces.iter().map(|surface| &surface.id)),
            "two surfaces have one ID",
        ),
        (are_distinct(state.shell.leases.iter().map(|lease| &lease.id)), "two leases have one ID"),
        (are_distinct(leased()), "an output is in two leases"),
        (
            leased().all(|output| outputs.contains(output)),
            "a leased output is not in `runtime.outputs`",
        ),
        (
            are_distinct(overlays(state).map(|(_, overlay)| &overlay.output_id)),
            "an output has two overlays",
        ),
        (
            overlays(state).all(|(lease, overlay)| lease.outputs.contains(&overlay.output_id)),
            "an overlay is outside its lease",
        ),
        (
            overlays(state).all(|(_, overlay)| overlay.visible || !overlay.exclusive_input),
            "a hidden overlay has exclusive input",
        ),
    ];
    invariants.into_iter().try_for_each(|(holds, breach)| holds.then_some(()).ok_or(breach))
}
