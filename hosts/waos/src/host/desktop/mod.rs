//! One program's windows, and the input on its way to them. No screen shows them: clients look at their
//! pictures.

use std::sync::Arc;
use std::time::Duration;

use seamwire_protocols::waos::{Input, Unreached, WindowPicture};
use tokio::sync::watch;
use tokio::time::timeout;

use super::chord::{Stroke, strokes};
use super::events::{Queue, Queued};
use super::sandbox::{Event, events};
use crate::Outcome;

const WINDOWS: usize = 16;
const SIDE: u32 = 4096;
/// Over all windows. Their PNGs then fit in one frame, however badly they compress.
const PIXELS: u64 = 1 << 25;
const TITLE_BYTES: usize = 1024;

#[derive(Default)]
pub(super) struct Desktop(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// Oldest first.
    windows: Vec<Window>,
    last_id: u32,
    queue: Queue,
    /// The program has taken every event, and waits for another.
    is_waiting: bool,
}

#[derive(Clone)]
struct Window {
    id: u32,
    title: String,
    size: [u32; 2],
    rgba: Option<Arc<Vec<u8>>>,
    /// The number of the last event that the program had taken when it last presented.
    drawn_after: u64,
    is_editing: bool,
    is_hidden: bool,
}

impl State {
    fn window(&mut self, id: u32) -> Option<&mut Window> {
        self.windows.iter_mut().find(|window| window.id == id)
    }

    /// Whether the window `id` may have this size beside the others.
    fn check_size(&self, id: u32, size @ [width, height]: [u32; 2]) -> Result<(), String> {
        let area = |[width, height]: [u32; 2]| u64::from(width) * u64::from(height);
        let others: u64 = self
            .windows
            .iter()
            .filter(|window| window.id != id)
            .map(|window| area(window.size))
            .sum();
        if !size.iter().all(|side| (1..=SIDE).contains(side)) {
            return Err(format!(
                "a window has from 1 to {SIDE} pixels a side, not {width}x{height}"
            ));
        }
        if others + area(size) > PIXELS {
            return Err(format!("a program's windows have {PIXELS} pixels in all; close one"));
        }
        Ok(())
    }
}

impl Desktop {
    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut result = None;
        self.0.send_modify(|state| result = Some(change(state)));
        result.expect("`send_modify` calls what it is given")
    }

    pub(super) fn open(&self, title: String, size: [u32; 2]) -> Result<u32, String> {
        self.change(|state| {
            if state.windows.len() >= WINDOWS || title.len() > TITLE_BYTES {
                return Err(format!(
                    "a program has {WINDOWS} windows at most, and a title {TITLE_BYTES} bytes"
                ));
            }
            let id =
                state.last_id.checked_add(1).ok_or("the program has used up the windows' names")?;
            state.check_size(id, size)?;
            state.last_id = id;
            state.windows.push(Window {
                id,
                title,
                size,
                rgba: None,
                drawn_after: 0,
                is_editing: false,
                is_hidden: false,
            });
            Ok(id)
        })
    }

    pub(super) fn close(&self, id: u32) {
        self.change(|state| state.windows.retain(|window| window.id != id));
    }

    /// The program has ended.
    pub(super) fn shut(&self) {
        self.0.send_replace(State::default());
    }

    pub(super) fn present(
        &self,
        id: u32,
        size @ [width, height]: [u32; 2],
        rgba: Vec<u8>,
    ) -> Result<(), String> {
        self.change(|state| {
            state.check_size(id, size)?;
            let (due, taken) = (4 * width as usize * height as usize, state.queue.taken);
            if rgba.len() != due {
                return Err(format!(
                    "a picture of {width}x{height} has {due} bytes, not {}",
                    rgba.len()
                ));
            }
            let window = state.window(id).ok_or("the window is not open")?;
            (window.size, window.rgba, window.drawn_after) = (size, Some(Arc::new(rgba)), taken);
            Ok(())
        })
    }

    pub(super) fn set_editing(&self, id: u32, is_editing: bool) {
        self.change(|state| state.window(id).map(|window| window.is_editing = is_editing));
    }

    pub(super) fn set_hidden(&self, id: u32, is_hidden: bool) {
        self.change(|state| state.window(id).map(|window| window.is_hidden = is_hidden));
    }

    /// What the program calls to wait for an event.
    pub(super) async fn next(&self, patience: Option<Duration>) -> Option<Queued> {
        let mut changes = self.0.subscribe();
        let take = async {
            loop {
                let mut taken = None;
                self.0.send_if_modified(|state| {
                    taken = state.queue.pop();
                    std::mem::replace(&mut state.is_waiting, taken.is_none()) != taken.is_none()
                });
                if taken.is_some() || changes.changed().await.is_err() {
                    return taken;
                }
            }
        };
        let taken = timeout(patience.unwrap_or(Duration::MAX), take).await;
        self.change(|state| state.is_waiting = false);
        taken.ok().flatten()
    }

    pub(super) fn open_files(&self, files: Vec<String>) -> Outcome {
        let queued =
            self.change(|state| state.queue.push(files.into_iter().map(Queued::File).collect()));
        Ok(queued.map(drop).ok_or("too many files are waiting for the program; open fewer, or wait until it has taken some")?)
    }

    pub(super) fn pictures(&self) -> Vec<Picture> {
        (1..)
            .zip(&self.0.borrow().windows)
            .map(|(number, window)| Picture(number, window.clone()))
            .collect()
    }

    /// Sends input to the window at this place, counted from 1. True if it then drew within `patience`.
    pub(super) async fn send(
        &self,
        number: u32,
        input: Input,
        patience: Duration,
    ) -> Result<bool, Unreached> {
        let (id, is_hidden, queued) = self.change(|state| {
            let window = number.checked_sub(1).and_then(|at| state.windows.get(at as usize));
            let window = window.ok_or(Unreached::NoWindow {
                window: number,
                windows: state.windows.len() as u32,
            })?;
            let events = window.events(input)?.into_iter().map(Queued::Ready).collect();
            Ok((window.id, window.is_hidden, state.queue.push(events)))
        })?;
        // The protocol has no word for a full queue. The program is not drawing for input, which is as near.
        let Some([first, last]) = queued.filter(|_| !is_hidden) else { return Ok(false) };
        let mut has_drawn = false;
        // A program may draw for a press and not for its release, or for both. The picture that counts is
        // the one that it is left with.
        let is_settled = |state: &State| {
            let Some(window) = state.windows.iter().find(|window| window.id == id) else {
                return true;
            };
            has_drawn = window.drawn_after >= first;
            window.drawn_after >= last
                || (has_drawn && state.is_waiting && state.queue.taken >= last)
        };
        drop(timeout(patience, self.0.subscribe().wait_for(is_settled)).await);
        Ok(has_drawn)
    }
}

impl Window {
    fn events(&self, input: Input) -> Result<Vec<Event>, Unreached> {
        let (window, [width, height]) = (self.id, self.size);
        let is_inside =
            |x, y| (0.0..f64::from(width)).contains(&x) && (0.0..f64::from(height)).contains(&y);
        match input {
            Input::Tap { x, y } | Input::Scroll { x, y, .. } if !is_inside(x, y) => {
                Err(Unreached::OutsideWindow { width, height })
            }
            Input::Tap { x, y } => Ok([true, false]
                .map(|pressed| Event::Pointer(events::Pointer { window, x, y, pressed }))
                .into()),
            Input::Scroll { x, y, dx, dy } => {
                Ok(vec![Event::Scroll(events::Scroll { window, x, y, dx, dy })])
            }
            Input::Text(_) if !self.is_editing => Err(Unreached::NotEditing),
            Input::Text(text) => Ok(vec![Event::Text(events::Text { window, text })]),
            Input::Key(chord) => {
                let key = |Stroke { name, character, pressed }| {
                    Event::Key(events::Key { window, name, character, pressed })
                };
                Ok(strokes(&chord)
                    .ok_or(Unreached::UnknownKey(chord))?
                    .into_iter()
                    .map(key)
                    .collect())
            }
        }
    }
}

/// A window as it was, with its place among the others.
pub(super) struct Picture(u32, Window);

impl Picture {
    pub(super) fn encode(self) -> Result<WindowPicture, png::EncodingError> {
        let Self(window, Window { title, size: [width, height], rgba, is_hidden, .. }) = self;
        let encode = |rgba: Arc<Vec<u8>>| {
            let mut png = Vec::new();
            let mut encoder = png::Encoder::new(&mut png, width, height);
            encoder.set_color(png::ColorType::Rgba);
            encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
            encoder.set_compression(png::Compression::Fast);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&rgba)?;
            writer.finish().map(|()| png)
        };
        Ok(WindowPicture {
            window,
            title,
            width,
            height,
            in_sight: !is_hidden,
            png: rgba.map(encode).transpose()?,
        })
    }
}

#[cfg(test)]
mod tests;
