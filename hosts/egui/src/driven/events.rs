//! The engine's atoms, as the events that a window system would have sent.

use eframe::egui::accesskit::{Action, ActionRequest, NodeId, TreeId};
use eframe::egui::{
    self, Context, DragAndDrop, Event, ImeEvent, MouseWheelSource, MouseWheelUnit, OutputCommand,
    PlatformOutput, PointerButton, Pos2, RawInput, TouchDeviceId, TouchId, TouchPhase, Vec2,
    ViewportCommand, pos2, vec2,
};
use seamwire_drive::host::{Atom, Button, Cue, Device, Key, Modifiers, Point, Pointer};

/// One scroll, at most. A few of `f32::MAX` would add up to a NaN in egui.
const FARTHEST: Vec2 = Vec2::splat(1e7);

#[derive(Default)]
pub(super) struct Hands {
    /// What the app last copied. A client pastes this, and never the system's clipboard, which may hold
    /// another program's secrets.
    clipboard: String,
    /// What ends the last frame's input, at the start of the next.
    leftovers: Vec<Event>,
    /// Where a finger is down.
    finger: Option<Pos2>,
}

impl Hands {
    pub(super) fn hear(&mut self, output: &PlatformOutput) {
        for command in &output.commands {
            if let OutputCommand::CopyText(text) = command {
                text.clone_into(&mut self.clipboard);
            }
        }
    }

    pub(super) fn play(&mut self, cue: &Cue, context: &Context, input: &mut RawInput) {
        if let Some(step) = cue.step {
            input.predicted_dt = step.as_secs_f32();
        }
        if cue.is_driven {
            input.focused = true;
            input.events.retain(|event| matches!(event, Event::AccessKitActionRequest(_)));
        }
        let mut events = std::mem::take(&mut self.leftovers);
        if cue.lets_go {
            // No event says this to egui: a release would click, or drop what is dragged.
            context.input_mut(|state| (state.pointer, state.keys_down) = Default::default());
            DragAndDrop::clear_payload(context);
            events.extend(self.finger.take().map(|at| touch(at, TouchPhase::Cancel)));
            events.push(Event::ModifiersChanged(egui::Modifiers::NONE));
        }
        if let Some(atom) = &cue.atom {
            events.extend(self.translate(atom, context));
        }
        input.events.splice(0..0, events);
    }

    fn translate(&mut self, atom: &Atom, context: &Context) -> Vec<Event> {
        match *atom {
            Atom::Move(at, pointer) => {
                // egui holds tooltips back after a click, however long ago a client made it.
                if pointer.is_first && !context.input(|state| state.pointer.any_down()) {
                    context.input_mut(|state| state.pointer = Default::default());
                }
                self.point(at, pointer, TouchPhase::Move)
            }
            Atom::Press(at, pointer) => {
                if pointer.is_first {
                    context.input_mut(|state| state.pointer = Default::default());
                }
                self.point(at, pointer, TouchPhase::Start)
            }
            Atom::Release(at, pointer) => self.point(at, pointer, TouchPhase::End),
            Atom::Scroll { at, by, is_precise, modifiers } => {
                self.scroll(at, by, is_precise, held(modifiers))
            }
            Atom::Text(ref text) => typed(text),
            Atom::Compose(ref text, cursor) => {
                let active_range_chars = cursor.map(|cursor| cursor..cursor);
                vec![Event::Ime(ImeEvent::Preedit { text: text.clone(), active_range_chars })]
            }
            Atom::Commit(ref text) => vec![Event::Ime(ImeEvent::Commit(text.clone()))],
            Atom::KeyDown(key, modifiers) => self.key_down(key, held(modifiers)),
            Atom::KeyUp(key, modifiers) => {
                self.leftovers.push(Event::ModifiersChanged(egui::Modifiers::NONE));
                key_event(egui_key(key), false, held(modifiers)).into_iter().collect()
            }
            Atom::Reveal(id) => vec![Event::AccessKitActionRequest(ActionRequest {
                action: Action::ScrollIntoView,
                target_tree: TreeId::ROOT,
                target_node: NodeId(id),
                data: None,
            })],
            Atom::Resize(Point { x, y }) => {
                context.send_viewport_cmd(ViewportCommand::InnerSize(vec2(x, y)));
                Vec::new()
            }
            _ => Vec::new(),
        }
    }

    /// egui expects a finger to come as a touch and as a pointer too.
    fn point(&mut self, Point { x, y }: Point, pointer: Pointer, phase: TouchPhase) -> Vec<Event> {
        let (pos, modifiers, pressed) =
            (pos2(x, y), held(pointer.modifiers), phase == TouchPhase::Start);
        let button = match pointer.button {
            Button::Left => PointerButton::Primary,
            Button::Middle => PointerButton::Middle,
            Button::Right => PointerButton::Secondary,
        };
        let mut events = vec![Event::ModifiersChanged(modifiers), Event::PointerMoved(pos)];
        if phase != TouchPhase::Move {
            events.push(Event::PointerButton { pos, button, pressed, modifiers });
        }
        if pointer.device == Device::Touch {
            self.finger = (phase != TouchPhase::End).then_some(pos);
            events.insert(0, touch(pos, phase));
            events.extend((phase == TouchPhase::End).then_some(Event::PointerGone));
        }
        if modifiers.any() {
            // The next atom of a gesture sets them again.
            self.leftovers.push(Event::ModifiersChanged(egui::Modifiers::NONE));
        }
        events
    }

    fn scroll(
        &mut self,
        at: Point,
        by: Point,
        is_precise: bool,
        modifiers: egui::Modifiers,
    ) -> Vec<Event> {
        // A touchpad would make the view overshoot its end and bounce back.
        let source = MouseWheelSource::Wheel;
        let wheel = |delta, phase| Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta,
            phase,
            source,
            modifiers,
        };
        let mut events = vec![Event::PointerMoved(pos2(at.x, at.y))];
        if is_precise {
            // Between a start and an end, egui scrolls at once. An end in the same frame would undo that.
            events.push(wheel(Vec2::ZERO, TouchPhase::Start));
            self.leftovers.push(wheel(Vec2::ZERO, TouchPhase::End));
        }
        // egui moves the content, which goes the other way.
        events.push(wheel(-vec2(by.x, by.y).clamp(-FARTHEST, FARTHEST), TouchPhase::Move));
        events
    }

    fn key_down(&self, key: Key, modifiers: egui::Modifiers) -> Vec<Event> {
        let event = match egui_key(key) {
            Some(egui::Key::C) if modifiers.command => Some(Event::Copy),
            Some(egui::Key::X) if modifiers.command => Some(Event::Cut),
            Some(egui::Key::V) if modifiers.command => Some(Event::Paste(self.clipboard.clone())),
            key => key_event(key, true, modifiers),
        };
        let text = match key {
            Key::Char(_) if modifiers.ctrl || modifiers.command || modifiers.alt => None,
            Key::Char(typed) if modifiers.shift => Some(typed.to_uppercase().to_string()),
            Key::Char(typed) => Some(typed.to_string()),
            _ => None,
        };
        [Some(Event::ModifiersChanged(modifiers)), event, text.map(Event::Text)]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// A line break is the Enter key, as it is on a keyboard.
fn typed(text: &str) -> Vec<Event> {
    let mut events = Vec::new();
    for (at, line) in text.split('\n').enumerate() {
        let enter = [true, false]
            .map(|pressed| key_event(Some(egui::Key::Enter), pressed, egui::Modifiers::NONE));
        events.extend(enter.into_iter().flatten().filter(|_| at > 0));
        events.extend((!line.is_empty()).then(|| Event::Text(line.to_owned())));
    }
    events
}

fn touch(pos: Pos2, phase: TouchPhase) -> Event {
    Event::Touch { device_id: TouchDeviceId(0), id: TouchId(0), phase, pos, force: None }
}

fn key_event(key: Option<egui::Key>, pressed: bool, modifiers: egui::Modifiers) -> Option<Event> {
    Some(Event::Key { key: key?, physical_key: key, pressed, repeat: false, modifiers })
}

fn held(Modifiers { shift, control, alt, logo }: Modifiers) -> egui::Modifiers {
    let mac_cmd = logo && cfg!(target_os = "macos");
    let command = if cfg!(target_os = "macos") { logo } else { control };
    egui::Modifiers { alt, ctrl: control, shift, mac_cmd, command }
}

/// egui has no key for most characters. They are only typed.
fn egui_key(key: Key) -> Option<egui::Key> {
    match key {
        Key::Char(typed) => egui::Key::from_name(&typed.to_string()),
        Key::Function(number) => egui::Key::from_name(&format!("F{number}")),
        // The engine's names for the rest are egui's too.
        named => egui::Key::from_name(&format!("{named:?}")),
    }
}

#[test]
fn egui_knows_every_named_key() {
    use Key::*;
    let named = [
        Enter, Tab, Escape, Backspace, Delete, Insert, Home, End, PageUp, PageDown, Left, Right,
        Up, Down,
    ];
    let all: std::collections::HashSet<_> = named
        .into_iter()
        .chain([Char(' '), Char('z'), Function(24)])
        .filter_map(egui_key)
        .collect();
    assert_eq!(all.len(), named.len() + 3);
}
