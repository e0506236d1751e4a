//! The events that wait for a program to take them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::sandbox::{Event, events};

const EVENTS: usize = 4096;
/// Of text and paths.
const QUEUED_BYTES: usize = 16 << 20;
const FILE_BYTES: u64 = 64 << 20;

pub(super) enum Queued {
    Ready(Event),
    /// A path. The file is read only when the program takes it.
    File(String),
}

impl Queued {
    fn bytes(&self) -> usize {
        match self {
            Self::Ready(Event::Text(events::Text { text, .. })) | Self::File(text) => text.len(),
            Self::Ready(_) => 0,
        }
    }

    pub(super) async fn into_event(self) -> Event {
        let path = match self {
            Self::Ready(event) => return event,
            Self::File(path) => path,
        };
        let name = Path::new(&path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let contents = tokio::task::spawn_blocking(move || read(Path::new(&path))).await;
        let contents =
            contents.map_err(io::Error::from).flatten().map_err(|error| error.to_string());
        Event::File(events::File { name, contents })
    }
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a named pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let mut contents = Vec::new();
    match File::open(path)?.take(FILE_BYTES + 1).read_to_end(&mut contents)? as u64 {
        ..=FILE_BYTES => Ok(contents),
        _ => Err(io::Error::other(format!("it is larger than {} MiB", FILE_BYTES >> 20))),
    }
}

/// Events are numbered from 1, in the order that they are queued.
#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Queued>,
    bytes: usize,
    /// The number of the last one taken.
    pub(super) taken: u64,
}

impl Queue {
    /// Queues all of them or none, and returns the numbers of the first and the last.
    pub(super) fn push(&mut self, events: Vec<Queued>) -> Option<[u64; 2]> {
        let bytes = self.bytes + events.iter().map(Queued::bytes).sum::<usize>();
        if self.waiting.len() + events.len() > EVENTS || bytes > QUEUED_BYTES {
            return None;
        }
        let first = self.taken + self.waiting.len() as u64 + 1;
        self.bytes = bytes;
        self.waiting.extend(events);
        Some([first, self.taken + self.waiting.len() as u64])
    }

    pub(super) fn pop(&mut self) -> Option<Queued> {
        let event = self.waiting.pop_front()?;
        (self.bytes, self.taken) = (self.bytes - event.bytes(), self.taken + 1);
        Some(event)
    }
}
