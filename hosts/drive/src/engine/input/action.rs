//! The parameters of `input.*`, checked.

use seamwire::session::Fault;
use seamwire_protocols::drive::Selector;
use seamwire_protocols::ldp::{self, Locator, Modifier, TargetUnavailable, TextEvent, TextKind};

use super::text::normalized;
use crate::engine::observe::selector;
use crate::engine::{Limits, Outcome, invalid};
use crate::host::{Atom, Button, Device, Modifiers, Point, Pointer};

#[derive(Clone)]
pub(in crate::engine) enum Action {
    Click(Place, Grip),
    Press(Place, Grip),
    /// Of a pointer that holds nothing.
    Hover(Place, Grip),
    /// Of the held gesture. A device that is named must be the gesture's.
    Carry(Place, Option<Device>),
    Release(Option<Place>, Option<Device>),
    Drag {
        from: Place,
        to: Place,
        moves: u32,
        /// One more move goes all the way before the release. LDP's own drag has none.
        arrives: bool,
        grip: Grip,
    },
    Scroll {
        at: Place,
        by: Point,
        is_precise: bool,
        modifiers: Modifiers,
    },
    /// Atoms of text, which need a focused widget that takes it.
    Type(Vec<Atom>),
    Focus {
        target: Box<Selector>,
        most_hops: u32,
        backwards: bool,
    },
    /// Atoms that need nothing.
    Send(Vec<Atom>),
    /// A frame with no input.
    Rest,
}

#[derive(Clone)]
pub(in crate::engine) enum Place {
    At(Point),
    On(Box<Selector>),
}

/// A [`Pointer`] whose device may be left to the moment.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Grip {
    device: Option<Device>,
    button: Button,
    modifiers: Modifiers,
    is_first: bool,
}

impl Grip {
    pub(in crate::engine) const MOUSE: Self = Self {
        device: Some(Device::Mouse),
        button: Button::Left,
        modifiers: modifiers(&[]),
        is_first: true,
    };

    pub(in crate::engine) fn new(
        button: Button,
        held: Option<Vec<Modifier>>,
        device: Option<Device>,
    ) -> Outcome<Self> {
        let grip = Self {
            device,
            button,
            modifiers: modifiers(&held.unwrap_or_default()),
            is_first: false,
        };
        grip.pointer(Device::Mouse).map(|_| grip)
    }

    /// For a press that must not count as the second of a double click.
    pub(in crate::engine) fn first(self) -> Self {
        Self { is_first: true, ..self }
    }

    pub(super) fn pointer(self, usual: Device) -> Outcome<Pointer> {
        let (Self { button, modifiers, is_first, .. }, device) =
            (self, self.device.unwrap_or(usual));
        if device == Device::Touch && (button != Button::Left || modifiers != Modifiers::default())
        {
            return Err(invalid(
                "a touch has only the left button and no modifiers; set `device` to `mouse`",
            ));
        }
        Ok(Pointer { device, button, modifiers, is_first })
    }
}

const fn modifiers(mut held: &[Modifier]) -> Modifiers {
    let mut all = Modifiers { shift: false, control: false, alt: false, logo: false };
    while let [first, rest @ ..] = held {
        match first {
            Modifier::Shift => all.shift = true,
            Modifier::Control => all.control = true,
            Modifier::Alt => all.alt = true,
            Modifier::Super => all.logo = true,
        }
        held = rest;
    }
    all
}

impl Action {
    /// The most frames that it can take, if the pointer that it leaves unnamed is `usual`.
    pub(in crate::engine) fn frames(&self, usual: Device) -> u32 {
        let approach = |grip: &Grip| u32::from(grip.device.unwrap_or(usual) == Device::Mouse);
        match self {
            Self::Click(_, grip) => approach(grip) + 2,
            Self::Press(_, grip) => approach(grip) + 1,
            Self::Drag { moves, arrives, grip, .. } => {
                approach(grip) + moves + u32::from(*arrives) + 2
            }
            Self::Type(atoms) | Self::Send(atoms) => atoms.len() as u32,
            Self::Focus { most_hops, .. } => 2 * most_hops,
            Self::Hover(..)
            | Self::Carry(..)
            | Self::Release(..)
            | Self::Scroll { .. }
            | Self::Rest => 1,
        }
    }
}

/// Makes actions of parameters, for a request and for a step of a plan alike.
pub(in crate::engine) struct Reader(pub(in crate::engine) Limits);

fn check_window(window: Option<String>) -> Outcome {
    match window.as_deref() {
        None | Some("" | "primary") => Ok(()),
        Some(_) => Err(Fault::of(TargetUnavailable, "the only window is `primary`")),
    }
}

impl Reader {
    fn place(&self, x: Option<f32>, y: Option<f32>, target: Option<Locator>) -> Outcome<Place> {
        match (x.zip(y), target) {
            (Some((x, y)), _) => Ok(Place::At(Point { x, y })),
            (None, Some(target)) => Ok(Place::On(Box::new(selector(target, &self.0)?))),
            (None, None) => Err(invalid("give `x` and `y`, or `target`")),
        }
    }

    /// `action` is `Action::Click` or `Action::Press`.
    pub(in crate::engine) fn press(
        &self,
        params: ldp::Press,
        action: fn(Place, Grip) -> Action,
    ) -> Outcome<Action> {
        let ldp::Press { x, y, target, button, modifiers, device, window } = params;
        check_window(window)?;
        Ok(action(self.place(x, y, target)?, Grip::new(button, modifiers, device)?))
    }

    pub(in crate::engine) fn movement(&self, params: ldp::Move, is_held: bool) -> Outcome<Action> {
        let ldp::Move { x, y, target, button, modifiers, device, window, .. } = params;
        check_window(window)?;
        let (place, grip) = (self.place(x, y, target)?, Grip::new(button, modifiers, device)?);
        Ok(if is_held { Action::Carry(place, device) } else { Action::Hover(place, grip) })
    }

    pub(in crate::engine) fn release(&self, params: ldp::Release) -> Outcome<Action> {
        let ldp::Release { x, y, target, device, window, .. } = params;
        check_window(window)?;
        let place = (x.is_some() || target.is_some()).then(|| self.place(x, y, target));
        Ok(Action::Release(place.transpose()?, device))
    }

    pub(in crate::engine) fn drag(&self, params: ldp::Drag) -> Outcome<Action> {
        let ldp::Drag { from, to, move_count, button, modifiers, device, window } = params;
        check_window(window)?;
        let [from, to] = [from, to].map(|ldp::Point { x, y, target }| self.place(x, y, target));
        Ok(Action::Drag {
            from: from?,
            to: to?,
            moves: move_count,
            arrives: false,
            grip: Grip::new(button, modifiers, device)?,
        })
    }

    pub(in crate::engine) fn scroll(&self, params: ldp::Scroll) -> Outcome<Action> {
        let ldp::Scroll { x, y, target, delta_x, delta_y, precise, modifiers: held, window } =
            params;
        check_window(window)?;
        let by = Point { x: delta_x.unwrap_or(0.0), y: delta_y.unwrap_or(0.0) };
        if by == Point::default() {
            return Err(invalid("`delta_x` and `delta_y` are both zero"));
        }
        let modifiers = modifiers(&held.unwrap_or_default());
        Ok(Action::Scroll { at: self.place(x, y, target)?, by, is_precise: precise, modifiers })
    }

    pub(in crate::engine) fn typing(&self, params: ldp::Typing) -> Outcome<Action> {
        let (ldp::Typing { text, events, window }, most) = (params, self.0.typed_bytes);
        check_window(window)?;
        let events = events.unwrap_or_default();
        match text.iter().chain(events.iter().map(|event| &event.text)).map(String::len).sum() {
            0 => return Err(invalid("`text` is empty")),
            bytes if bytes > most => {
                return Err(invalid(format!(
                    "the text has {bytes} bytes, and `typed_bytes` is {most}"
                )));
            }
            _ => {}
        }
        let composed = events.into_iter().map(|TextEvent { kind, text, cursor_pos }| {
            let cursor = cursor_pos.map(|cursor| cursor as usize);
            match kind {
                _ if cursor > Some(text.chars().count()) => {
                    Err(invalid("a `cursor_pos` is past its text"))
                }
                TextKind::Commit => Ok(Atom::Commit(text)),
                TextKind::Compose => Ok(Atom::Compose(text, cursor)),
            }
        });
        text.map(|text| Ok(Atom::Text(normalized(&text))))
            .into_iter()
            .chain(composed)
            .collect::<Outcome<_>>()
            .map(Action::Type)
    }

    pub(in crate::engine) fn focus(&self, params: ldp::Focus) -> Outcome<Action> {
        check_window(params.window)?;
        let target = Box::new(selector(params.target, &self.0)?);
        Ok(Action::Focus { target, most_hops: params.max_hops, backwards: params.shift })
    }
}
