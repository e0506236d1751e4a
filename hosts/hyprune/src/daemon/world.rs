//! The simulated world, and the rules of each change. It does no I/O.
//!
//! A change that fails may leave it half made. The daemon works on a copy, and keeps that only on success.

use std::collections::{BTreeMap, BTreeSet};

use seamwire::session::{Fault, ProtocolInvalidParams};
use seamwire_protocols::hyprune::*;

use crate::contract::{FLY, WALK, overlays, own};
use crate::hyprune_fake::Receiver;

pub(crate) type Change = Result<(), Box<Fault>>;

const WORLDS: usize = 256;
const HELD_KEYS: usize = 256;
const EYE_HEIGHT: f64 = 2.0;
const UPRIGHT: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// The worlds that are there from the start: ID, spawns, and whether one can walk. The first is loaded.
pub(crate) const SAMPLE_WORLDS: [(&str, &[&str], bool); 2] =
    [("net.demo.loft", &["door", "balcony"], true), ("net.demo.nebula", &["centre"], false)];

#[derive(Clone)]
pub(super) struct Installed {
    /// The first is the default.
    pub(super) spawns: Vec<Slug>,
    pub(super) has_collision: bool,
}

#[derive(Clone)]
pub(crate) struct Simulation {
    pub(crate) state: State,
    worlds: BTreeMap<Id, Installed>,
    /// The surfaces on hidden workspaces.
    hidden: BTreeSet<Opaque>,
    /// The connection that holds each lease.
    owners: BTreeMap<Opaque, u64>,
    pub(super) pointer: Option<Opaque>,
    pub(super) held_keys: BTreeSet<String>,
    pub(super) is_locked: bool,
}

fn not_found(what: &str, id: &str) -> Box<Fault> {
    Fault::of(NotFound, format!("there is no {what} `{id}`"))
}

fn window(id: Opaque, title: String) -> Surface {
    Surface { id, kind: SurfaceKind::Window, title, logical_size: [1280.0, 720.0], focused: false }
}

impl Simulation {
    pub(crate) fn new(outputs: Vec<Opaque>) -> Self {
        let worlds = SAMPLE_WORLDS.map(|(id, spawns, has_collision)| {
            (
                own(id),
                Installed { spawns: spawns.iter().copied().map(own).collect(), has_collision },
            )
        });
        let [(first, spawns, _), ..] = SAMPLE_WORLDS;
        let surfaces = [("terminal", "Terminal"), ("editor", "Editor"), ("mail", "Mail")];
        Self {
            state: State {
                runtime: Runtime { active: true, outputs },
                world: Some(World { id: own(first), spawn_id: own(spawns[0]) }),
                surfaces: surfaces.map(|(id, title)| window(own(id), title.to_owned())).into(),
                movement: Movement {
                    mode_id: own(FLY),
                    position: [0.0, EYE_HEIGHT, 0.0],
                    orientation: UPRIGHT,
                },
                shell: Shell { leases: Vec::new() },
            },
            worlds: worlds.into(),
            hidden: [own("mail")].into(),
            owners: BTreeMap::new(),
            pointer: None,
            held_keys: BTreeSet::new(),
            is_locked: false,
        }
    }

    // What a client asks for.

    pub(crate) fn load(
        &mut self,
        WorldLoadParams { world_id, spawn_id }: WorldLoadParams,
    ) -> Change {
        let world =
            self.worlds.get(&world_id).ok_or_else(|| not_found("installed world", &world_id))?;
        let is_asked = |spawn: &&Slug| spawn_id.as_ref().is_none_or(|asked| asked == *spawn);
        let missing = || not_found("spawn", spawn_id.as_deref().map_or("", String::as_str));
        let spawn_id = world.spawns.iter().find(is_asked).ok_or_else(missing)?.clone();
        let mode_id =
            if world.has_collision { self.state.movement.mode_id.clone() } else { own(FLY) };
        self.state.movement =
            Movement { mode_id, position: [0.0, EYE_HEIGHT, 0.0], orientation: UPRIGHT };
        self.state.world = Some(World { id: world_id, spawn_id });
        self.state.runtime.active = true;
        Ok(())
    }

    pub(super) fn focus(
        &mut self,
        SurfaceFocusParams { surface_id, intent }: SurfaceFocusParams,
    ) -> Change {
        if !self.state.surfaces.iter().any(|surface| surface.id == surface_id) {
            return Err(not_found("surface", &surface_id));
        }
        match intent {
            Intent::Pointer => self.pointer = Some(surface_id),
            Intent::Keyboard if self.hidden.contains(&surface_id) => {
                return Err(Fault::of(Unsupported, "that window is on a hidden workspace"));
            }
            Intent::Keyboard => {
                self.state
                    .surfaces
                    .iter_mut()
                    .for_each(|surface| surface.focused = surface.id == surface_id);
                self.held_keys.clear();
            }
        }
        Ok(())
    }

    pub(super) fn set_mode(&mut self, mode: Id) -> Change {
        let world = self.state.world.as_ref().and_then(|world| self.worlds.get(&world.id));
        match mode.as_str() {
            FLY => {}
            WALK if world.is_some_and(|world| world.has_collision) => {}
            WALK => {
                return Err(Fault::of(Unsupported, "this world has no collision data to walk on"));
            }
            _ => return Err(Fault::of(Unsupported, format!("there is no movement mode `{mode}`"))),
        }
        self.state.movement.mode_id = mode;
        Ok(())
    }

    pub(crate) fn claim(&mut self, owner: u64, id: Opaque, outputs: Vec<Opaque>) -> Change {
        if let Some(unknown) =
            outputs.iter().find(|output| !self.state.runtime.outputs.contains(output))
        {
            return Err(not_found("output", unknown));
        }
        if let Some(taken) = self
            .state
            .shell
            .leases
            .iter()
            .flat_map(|lease| &lease.outputs)
            .find(|output| outputs.contains(output))
        {
            return Err(Fault::of(Conflict, format!("the output `{taken}` is leased already")));
        }
        self.owners.insert(id.clone(), owner);
        self.state.shell.leases.push(Lease { id, outputs, overlays: Vec::new() });
        Ok(())
    }

    fn lease(&mut self, owner: u64, id: &Opaque) -> Result<&mut Lease, Box<Fault>> {
        let is_owned = self.owners.get(id) == Some(&owner);
        let lease = self.state.shell.leases.iter_mut().find(|lease| is_owned && lease.id == *id);
        lease.ok_or_else(|| Fault::of(Conflict, format!("this connection holds no lease `{id}`")))
    }

    pub(super) fn release(&mut self, owner: u64, id: &Opaque) -> Change {
        self.lease(owner, id)?;
        self.end_leases(|lease, _| lease.id == *id);
        Ok(())
    }

    pub(super) fn set_overlay(&mut self, owner: u64, params: ShellOverlayParams) -> Change {
        let ShellOverlayParams { lease_id, output_id, visible, exclusive_input } = params;
        if exclusive_input && !visible {
            return Err(Fault::of(
                ProtocolInvalidParams,
                "a hidden overlay cannot have `exclusiveInput`",
            ));
        }
        let lease = self.lease(owner, &lease_id)?;
        if !lease.outputs.contains(&output_id) {
            return Err(Fault::of(
                NotFound,
                format!("the output `{output_id}` is not in this lease"),
            ));
        }
        let overlay = Overlay { output_id, visible, exclusive_input };
        let had_input =
            match lease.overlays.iter_mut().find(|old| old.output_id == overlay.output_id) {
                Some(old) => std::mem::replace(old, overlay).exclusive_input,
                None => {
                    lease.overlays.push(overlay);
                    false
                }
            };
        if had_input != exclusive_input {
            self.held_keys.clear();
        }
        Ok(())
    }

    pub(crate) fn exit(&mut self) {
        self.state.runtime.active = false;
        self.end_leases(|_, _| true);
        self.held_keys.clear();
        self.pointer = None;
    }

    pub(crate) fn disconnect(&mut self, owner: u64) {
        self.end_leases(|_, holder| holder == owner);
    }

    fn end_leases(&mut self, ends: impl Fn(&Lease, u64) -> bool) {
        let has_ended =
            |lease: &mut Lease| self.owners.get(&lease.id).is_none_or(|&owner| ends(lease, owner));
        for lease in self.state.shell.leases.extract_if(.., has_ended).collect::<Vec<_>>() {
            self.owners.remove(&lease.id);
            self.held_keys.clear();
        }
    }

    // What happens to it.

    pub(crate) fn set_locked(&mut self, is_locked: bool) {
        self.is_locked = is_locked;
        if is_locked {
            let overlays = self.state.shell.leases.iter_mut().flat_map(|lease| &mut lease.overlays);
            overlays.for_each(|overlay| overlay.exclusive_input = false);
            self.held_keys.clear();
        }
    }

    pub(crate) fn plug(&mut self, output: Opaque) -> Change {
        if self.state.runtime.outputs.contains(&output) {
            return Err(Fault::of(Conflict, format!("the output `{output}` is there already")));
        }
        self.state.runtime.outputs.push(output);
        Ok(())
    }

    pub(crate) fn unplug(&mut self, output: &Opaque) -> Change {
        let outputs = &mut self.state.runtime.outputs;
        outputs.remove(
            outputs
                .iter()
                .position(|each| each == output)
                .ok_or_else(|| not_found("output", output))?,
        );
        if overlays(&self.state)
            .any(|(_, overlay)| overlay.exclusive_input && overlay.output_id == *output)
        {
            self.held_keys.clear();
        }
        for lease in &mut self.state.shell.leases {
            lease.outputs.retain(|each| each != output);
            lease.overlays.retain(|overlay| overlay.output_id != *output);
        }
        self.end_leases(|lease, _| lease.outputs.is_empty());
        Ok(())
    }

    pub(super) fn open_surface(&mut self, id: Opaque, title: String, is_hidden: bool) {
        drop(self.close_surface(&id));
        self.hidden.extend(is_hidden.then(|| id.clone()));
        self.state.surfaces.push(window(id, title));
    }

    pub(super) fn close_surface(&mut self, id: &Opaque) -> Change {
        let surfaces = &mut self.state.surfaces;
        surfaces.remove(
            surfaces
                .iter()
                .position(|each| each.id == *id)
                .ok_or_else(|| not_found("surface", id))?,
        );
        self.hidden.remove(id);
        self.pointer.take_if(|pointer| pointer == id);
        Ok(())
    }

    pub(super) fn install(&mut self, id: Id, world: Installed) -> Change {
        self.worlds.insert(id, world);
        (self.worlds.len() <= WORLDS)
            .then_some(())
            .ok_or_else(|| Fault::of(Exhausted, format!("{WORLDS} worlds are installed")))
    }

    /// Who would get a key now.
    pub(super) fn receiver(&self) -> Receiver {
        if self.is_locked {
            Receiver::Lock
        } else if overlays(&self.state).any(|(_, overlay)| overlay.exclusive_input) {
            Receiver::Overlay
        } else if !self.state.runtime.active {
            Receiver::Desktop
        } else if self.state.surfaces.iter().any(|surface| surface.focused) {
            Receiver::Surface
        } else {
            Receiver::World
        }
    }

    /// A key that goes to the lock screen or the desktop is not the daemon's to hold.
    pub(super) fn press(&mut self, key: String) -> Change {
        self.held_keys.extend(
            (!matches!(self.receiver(), Receiver::Lock | Receiver::Desktop)).then_some(key),
        );
        (self.held_keys.len() <= HELD_KEYS)
            .then_some(())
            .ok_or_else(|| Fault::of(Exhausted, format!("{HELD_KEYS} keys are held")))
    }
}
