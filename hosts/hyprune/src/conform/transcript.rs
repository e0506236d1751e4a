//! What passed in one case: `>` from the client, `<` from the daemon, and `#` what the suite did or saw.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::lock;

/// The oldest give way.
const LINES: usize = 200;
const LINE_CHARS: usize = 600;
const TOKEN_CHARS: usize = 64;

#[derive(Clone)]
pub(super) struct Transcript {
    began: Instant,
    lines: Arc<Mutex<VecDeque<String>>>,
}

impl Transcript {
    pub(super) fn new() -> Self {
        Self { began: Instant::now(), lines: Arc::default() }
    }

    pub(super) fn note(&self, text: impl AsRef<str>) {
        self.add("#", text.as_ref().as_bytes());
    }

    pub(super) fn add(&self, mark: &str, bytes: &[u8]) {
        // Enough for the line, and for the whole of a token that starts at its end.
        let start =
            String::from_utf8_lossy(&bytes[..bytes.len().min(4 * (LINE_CHARS + TOKEN_CHARS))]);
        let text = without_tokens(start.trim_end()).replace('\n', " ");
        let more = if text.chars().count() > LINE_CHARS {
            format!("… ({} bytes)", bytes.len())
        } else {
            String::new()
        };
        let mut lines = lock(&self.lines);
        if lines.len() == LINES {
            lines.pop_front();
        }
        lines.push_back(format!(
            "{:6.3} {mark} {text:.LINE_CHARS$}{more}",
            self.began.elapsed().as_secs_f64()
        ));
    }

    pub(super) fn lines(&self) -> Vec<String> {
        lock(&self.lines).clone().into()
    }
}

fn without_tokens(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_hexdigit();
    let runs = text.split_inclusive(|c| !is_digit(c));
    runs.map(|run| match run.trim_start_matches(is_digit) {
        rest if run.len() - rest.len() >= TOKEN_CHARS => format!("<token>{rest}"),
        _ => run.to_owned(),
    })
    .collect()
}
