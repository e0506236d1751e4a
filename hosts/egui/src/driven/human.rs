//! Telling a person's input from the rest of what a window system sends.

use std::time::{Duration, Instant};

use seamwire_drive::host::Device;
use winit::dpi::PhysicalPosition;
use winit::event::{Ime, WindowEvent};

/// A window that appears, moves or grows under a still mouse hears of a move within this long.
const SETTLING: Duration = Duration::from_millis(250);

pub(super) struct Lookout {
    /// Where the mouse was last seen, since the window last moved.
    mouse: Option<PhysicalPosition<f64>>,
    window_moved: Instant,
}

impl Lookout {
    pub(super) fn new(now: Instant) -> Self {
        Self { mouse: None, window_moved: now }
    }

    /// `Some` if a person did this, with the device if they pointed.
    pub(super) fn sees(&mut self, event: &WindowEvent, now: Instant) -> Option<Option<Device>> {
        match event {
            WindowEvent::Moved(_)
            | WindowEvent::Resized(_)
            | WindowEvent::ScaleFactorChanged { .. } => {
                *self = Self::new(now);
                None
            }
            WindowEvent::CursorMoved { position, .. } => {
                let has_moved = match self.mouse.replace(*position) {
                    Some(before) => before != *position,
                    None => now >= self.window_moved + SETTLING,
                };
                has_moved.then_some(Some(Device::Mouse))
            }
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } => {
                Some(Some(Device::Mouse))
            }
            WindowEvent::Touch(_) => Some(Some(Device::Touch)),
            WindowEvent::Ime(Ime::Commit(text) | Ime::Preedit(text, _)) => {
                (!text.is_empty()).then_some(None)
            }
            WindowEvent::KeyboardInput { is_synthetic: false, .. }
            | WindowEvent::PinchGesture { .. }
            | WindowEvent::PanGesture { .. }
            | WindowEvent::RotationGesture { .. }
            | WindowEvent::DroppedFile(_)
            | WindowEvent::CloseRequested => Some(None),
            _ => None,
        }
    }
}

#[test]
fn a_still_mouse_is_no_person() {
    let at = |x| WindowEvent::CursorMoved {
        device_id: winit::event::DeviceId::dummy(),
        position: (x, 0.0).into(),
    };
    let (start, moved) = (Instant::now(), Some(Some(Device::Mouse)));
    let (mut lookout, later) = (Lookout::new(start), start + SETTLING);
    assert_eq!([1.0, 1.0, 2.0].map(|x| lookout.sees(&at(x), start)), [None, None, moved]);
    assert_eq!(lookout.sees(&WindowEvent::Moved((5, 5).into()), later), None);
    assert_eq!(lookout.sees(&at(7.0), later), None);
    assert_eq!(lookout.sees(&WindowEvent::Focused(true), later), None);
    assert_eq!(Lookout::new(start).sees(&at(1.0), later), moved);
}
