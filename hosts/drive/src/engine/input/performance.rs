//! Actions under way: one beat to a frame.

use std::collections::{HashSet, VecDeque};

use seamwire::session::Fault;
use seamwire_protocols::drive::Selector;
use seamwire_protocols::ldp::{InputPreempted, TargetNotFocusable, TargetUnavailable};

use super::{Action, Place};
use crate::engine::observe::{Miss, Need, Tree};
use crate::engine::{Outcome, blame, invalid};
use crate::host::{Atom, Device, Key, Modifiers, Point, Pointer};

/// The one pointer that clients share.
pub(in crate::engine) struct Hand {
    /// What the app last saw.
    pub(in crate::engine) device: Device,
    /// Set from a press until its release.
    pub(in crate::engine) held: Option<Pointer>,
    position: Point,
}

impl Default for Hand {
    fn default() -> Self {
        Self { device: Device::Mouse, held: None, position: Point::default() }
    }
}

enum Beat {
    Move(Place, Need, Pointer),
    Press(Place, Pointer),
    /// The end of a click, which the widget that took the press must take as one.
    Lift(Place, Pointer),
    /// A move of a drag: this much of the way from its press to `to`.
    Pull {
        from: Place,
        to: Place,
        fraction: f32,
        pointer: Pointer,
    },
    /// The end of a drag.
    Land(Pointer),
    /// The end of a gesture, where it stands unless a place is given.
    Drop(Option<Place>, Pointer),
    Scroll {
        at: Place,
        by: Point,
        is_precise: bool,
        modifiers: Modifiers,
    },
    Type(Atom),
    Send(Atom),
    Rest,
}

/// Tab is being pressed until `target` has focus.
struct Tour {
    target: Box<Selector>,
    most_hops: u32,
    modifiers: Modifiers,
    visited: HashSet<Option<u64>>,
}

/// What a performance has done.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Report {
    pub(in crate::engine) atoms: u32,
    pub(in crate::engine) device: Device,
    pub(in crate::engine) hops: u32,
    pub(in crate::engine) focused: u64,
}

pub(in crate::engine) struct Performance {
    actions: VecDeque<Action>,
    beats: VecDeque<Beat>,
    tour: Option<Tour>,
    /// Where its last press was, and the widget that a click there is for.
    pressed: (Point, Option<u64>),
    /// Where its drag ends. It is fixed at the first move, once the press has been laid out, since a drag
    /// often shifts what it is dragged to.
    goal: Option<Point>,
    /// The widget that had to take a click in the last frame.
    owed_click: Option<u64>,
    pub(in crate::engine) report: Report,
}

impl Performance {
    pub(in crate::engine) fn new(actions: Vec<Action>, hand: &Hand) -> Self {
        Self {
            actions: actions.into(),
            beats: VecDeque::new(),
            tour: None,
            pressed: (hand.position, None),
            goal: None,
            owed_click: None,
            report: Report { atoms: 0, device: hand.device, hops: 0, focused: 0 },
        }
    }

    /// Takes in the last frame. True if there is more to do, and then `next_atom` will work on this tree.
    pub(in crate::engine) fn review(&mut self, tree: &Tree, hand: &Hand) -> Outcome<bool> {
        if self.owed_click.take().is_some_and(|owed| tree.clicked != Some(owed)) {
            let cause = "the app took the press for no click: the target moved or got a new ID under it, or it was held too long";
            return Err(Fault::of(TargetUnavailable, cause));
        }
        loop {
            if let Some(beat) = self.beats.front() {
                return self.atom_of(beat, tree, hand).map(|_| true);
            } else if let Some(tour) = self.tour.take() {
                self.hop(tour, tree)?;
            } else if let Some(action) = self.actions.pop_front() {
                self.start(action, tree, hand)?;
            } else {
                return Ok(false);
            }
        }
    }

    pub(in crate::engine) fn next_atom(&mut self, tree: &Tree, hand: &mut Hand) -> Option<Atom> {
        let beat = self.beats.pop_front()?;
        let atom = self.atom_of(&beat, tree, hand).ok()??;
        self.report.atoms += 1;
        if let Atom::Move(at, pointer) | Atom::Press(at, pointer) | Atom::Release(at, pointer) =
            atom
        {
            (hand.position, hand.device, self.report.device) = (at, pointer.device, pointer.device);
        }
        match beat {
            Beat::Press(place, pointer) => {
                let taker = tree.taker_at(hand.position).filter(|taker| taker.takes_clicks);
                let aimed_at =
                    taker.filter(|_| matches!(place, Place::On(_))).map(|taker| taker.id);
                (hand.held, self.pressed) = (Some(pointer), (hand.position, aimed_at));
            }
            Beat::Lift(..) => (hand.held, self.owed_click) = (None, self.pressed.1),
            Beat::Pull { to, .. } => self.goal = self.goal(&to, tree).ok(),
            Beat::Land(_) | Beat::Drop(..) => (hand.held, self.goal) = (None, None),
            _ => {}
        }
        Some(atom)
    }

    fn start(&mut self, action: Action, tree: &Tree, hand: &Hand) -> Outcome {
        let held = |device: Option<Device>| {
            let held = hand.held.filter(|held| device.is_none_or(|device| device == held.device));
            held.ok_or_else(|| Fault::of(InputPreempted, "no gesture of that device is held"))
        };
        match action {
            Action::Click(place, grip) => {
                let pointer = self.press(&place, grip.pointer(hand.device)?, tree)?;
                self.beats.push_back(Beat::Lift(place, pointer));
            }
            Action::Press(place, grip) => {
                self.press(&place, grip.pointer(hand.device)?, tree)?;
            }
            Action::Hover(place, grip) => match grip.pointer(hand.device)? {
                Pointer { device: Device::Touch, .. } => {
                    return Err(invalid("a touch moves only while it is held"));
                }
                pointer => {
                    self.aim(Beat::Move(place.clone(), Need::Hover, pointer), &place, tree)?
                }
            },
            Action::Carry(place, device) => {
                self.aim(Beat::Move(place.clone(), Need::Sight, held(device)?), &place, tree)?
            }
            Action::Release(None, device) => self.beats.push_back(Beat::Drop(None, held(device)?)),
            Action::Release(Some(place), device) => {
                self.aim(Beat::Drop(Some(place.clone()), held(device)?), &place, tree)?
            }
            Action::Drag { from, to, moves, arrives, grip } => {
                locate(&from, Need::Press, tree)?;
                locate(&to, Need::Hover, tree).map_err(|fault| blame("`to`", fault))?;
                let pointer = self.press(&from, grip.pointer(hand.device)?, tree)?;
                let fractions =
                    (1..=moves + u32::from(arrives)).map(|each| each as f32 / (moves + 1) as f32);
                let pull =
                    |fraction| Beat::Pull { from: from.clone(), to: to.clone(), fraction, pointer };
                self.beats.extend(fractions.map(pull).chain([Beat::Land(pointer)]));
            }
            Action::Scroll { at, by, is_precise, modifiers } => {
                self.aim(Beat::Scroll { at: at.clone(), by, is_precise, modifiers }, &at, tree)?
            }
            Action::Type(_) if tree.focused.is_none() && self.report.atoms == 0 => {
                return Err(invalid("no widget has focus; click a text field first"));
            }
            Action::Type(atoms) => self.beats.extend(atoms.into_iter().map(Beat::Type)),
            Action::Focus { target, most_hops, backwards } => {
                tree.resolve(&target)?;
                let modifiers = Modifiers { shift: backwards, ..Modifiers::default() };
                self.tour = Some(Tour { target, most_hops, modifiers, visited: HashSet::new() });
            }
            Action::Send(atoms) => self.beats.extend(atoms.into_iter().map(Beat::Send)),
            Action::Rest => self.beats.push_back(Beat::Rest),
        }
        Ok(())
    }

    /// Queues a beat whose target must exist now. That it goes later is another error.
    fn aim(&mut self, beat: Beat, place: &Place, tree: &Tree) -> Outcome {
        if let Place::On(target) = place {
            let at = tree.resolve(target)?;
            if tree[at].bounds.is_none() {
                return Err(invalid(tree.explain(at, Miss::NoBounds)));
            }
        }
        self.beats.push_back(beat);
        Ok(())
    }

    fn press(&mut self, place: &Place, pointer: Pointer, tree: &Tree) -> Outcome<Pointer> {
        if pointer.device == Device::Mouse {
            self.aim(Beat::Move(place.clone(), Need::Press, pointer), place, tree)?;
        }
        self.aim(Beat::Press(place.clone(), pointer), place, tree).map(|()| pointer)
    }

    fn hop(&mut self, mut tour: Tour, tree: &Tree) -> Outcome {
        let at = find_again(&tour.target, tree)?;
        let node = &tree[at];
        let cause = if tree.focused == Some(node.id) {
            self.report.focused = node.id;
            return Ok(());
        } else if node.is_disabled {
            "is disabled".to_owned()
        } else if node.is_blocked {
            "is behind a modal".to_owned()
        } else if !node.takes_focus {
            "takes no focus".to_owned()
        } else if self.report.hops == tour.most_hops {
            format!("was not reached in {} hops", tour.most_hops)
        } else if !tour.visited.insert(tree.focused) {
            "is not among the widgets that Tab goes round".to_owned()
        } else {
            self.report.hops += 1;
            let atoms = [Atom::KeyDown, Atom::KeyUp].map(|atom| atom(Key::Tab, tour.modifiers));
            self.beats.extend(atoms.map(Beat::Send));
            self.tour = Some(tour);
            return Ok(());
        };
        Err(Fault::of(TargetNotFocusable, format!("{} {cause}", tree.describe(at))))
    }

    fn goal(&self, to: &Place, tree: &Tree) -> Outcome<Point> {
        match (self.goal, to) {
            (Some(goal), _) | (None, &Place::At(goal)) => Ok(goal),
            (None, Place::On(target)) => reach(find_again(target, tree)?, Need::Sight, tree),
        }
    }

    fn atom_of(&self, beat: &Beat, tree: &Tree, hand: &Hand) -> Outcome<Option<Atom>> {
        let follow = |place: &Place, need| match place {
            Place::On(target) => reach(find_again(target, tree)?, need, tree),
            Place::At(_) => locate(place, need, tree),
        };
        Ok(Some(match beat {
            // A held pointer may leave the window, as a real one can.
            Beat::Move(Place::At(at), Need::Sight, pointer) => Atom::Move(*at, *pointer),
            Beat::Drop(Some(Place::At(at)), pointer) => Atom::Release(*at, *pointer),
            Beat::Move(place, need, pointer) => Atom::Move(follow(place, *need)?, *pointer),
            Beat::Press(place, pointer) => Atom::Press(follow(place, Need::Press)?, *pointer),
            Beat::Lift(place, pointer) | Beat::Drop(Some(place), pointer) => {
                Atom::Release(follow(place, Need::Sight)?, *pointer)
            }
            Beat::Drop(None, pointer) => Atom::Release(hand.position, *pointer),
            Beat::Pull { from, to, fraction, pointer } => {
                if let Place::On(dragged) = from {
                    let found = tree.select(dragged).unwrap_or_default();
                    found.iter().find_map(|&at| tree[at].bounds).ok_or_else(gone)?;
                }
                Atom::Move(self.pressed.0.toward(self.goal(to, tree)?, *fraction), *pointer)
            }
            Beat::Land(pointer) => Atom::Release(self.goal.unwrap_or(hand.position), *pointer),
            &Beat::Scroll { ref at, by, is_precise, modifiers } => {
                Atom::Scroll { at: follow(at, Need::Wheel)?, by, is_precise, modifiers }
            }
            Beat::Type(atom) => check_typing(atom, tree).map(|()| atom.clone())?,
            Beat::Send(atom) => atom.clone(),
            Beat::Rest => return Ok(None),
        }))
    }
}

fn check_typing(atom: &Atom, tree: &Tree) -> Outcome {
    let focused = tree.focused.and_then(|id| tree.position(id));
    let at = focused.ok_or_else(|| Fault::of(TargetUnavailable, "no widget has focus"))?;
    let goes_on =
        matches!(atom, Atom::Text(text) if text.strip_suffix('\n').unwrap_or(text).contains('\n'));
    let cause = if !tree[at].takes_text() || tree[at].is_disabled {
        "takes no text"
    } else if goes_on && !tree[at].is_multiline {
        "would drop what follows a line break; type one line at a time"
    } else {
        return Ok(());
    };
    Err(Fault::of(TargetUnavailable, format!("{} has focus, and {cause}", tree.describe(at))))
}

fn gone() -> Box<Fault> {
    Fault::of(TargetUnavailable, "the target has gone, or is no longer the only match")
}

fn find_again(target: &Selector, tree: &Tree) -> Outcome<usize> {
    tree.resolve(target).map_err(|_| gone())
}

fn reach(at: usize, need: Need, tree: &Tree) -> Outcome<Point> {
    tree.reach(at, need).map_err(|miss| tree.missed(at, miss))
}

fn locate(place: &Place, need: Need, tree: &Tree) -> Outcome<Point> {
    match place {
        Place::On(target) => reach(tree.resolve(target)?, need, tree),
        &Place::At(point) if tree.window.contains(point) => Ok(point),
        Place::At(Point { x, y }) => {
            let Point { x: width, y: height } = tree.window.max;
            Err(Fault::of(
                TargetUnavailable,
                format!("{x},{y} is outside the window of {width}x{height}"),
            ))
        }
    }
}
