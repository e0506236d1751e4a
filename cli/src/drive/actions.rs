//! The verbs that send input. They print nothing.

use std::io::Read;

use clap::Subcommand;
use seamwire::Connection;
use seamwire_drive::client::drive::*;
use seamwire_drive::client::ldp::{Button, Device, Modifier};
use seamwire_drive::client::selector;
use serde::de::DeserializeOwned;

use crate::output::{Failure, Outcome, failed};
use crate::server::ServerArgs;

/// More than any app takes, so that its own limit is the one that is named.
const STDIN_BYTES: u64 = 1 << 20;

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "a process makes one")]
pub(super) enum Act {
    /// Click a widget, once it is there, enabled and in view
    Click {
        #[arg(value_name = "SELECTOR", value_parser = selector)]
        target: Selector,
        /// `left`, `middle` or `right`
        #[arg(long, default_value = "left", value_parser = word::<Button>)]
        button: Button,
        /// Keys to hold: shift, control, alt, super
        #[arg(long, value_name = "KEYS", value_delimiter = ',', value_parser = word::<Modifier>)]
        modifiers: Option<Vec<Modifier>>,
        /// Tap it with a finger
        #[arg(long)]
        touch: bool,
        /// Click twice
        #[arg(long)]
        double: bool,
    },
    /// Move the mouse over a widget
    Hover {
        #[arg(value_name = "SELECTOR", value_parser = selector)]
        target: Selector,
    },
    /// Type into the widget that has focus
    Type {
        /// The text, or `-` to read it from stdin, which keeps a password out of the list of processes
        text: String,
        /// Click this text field first, and replace what it holds
        #[arg(long, value_name = "SELECTOR", value_parser = selector)]
        into: Option<Selector>,
    },
    /// Press keys or chords in turn, such as `enter` or `control+a`
    Key {
        #[arg(value_name = "CHORD", required = true)]
        chords: Vec<Chord>,
    },
    /// Scroll what lies under a widget, or with no distance scroll the widget into view
    Scroll {
        #[arg(value_name = "SELECTOR", value_parser = selector)]
        target: Selector,
        /// How far to the right
        #[arg(long, value_name = "POINTS", allow_negative_numbers = true)]
        dx: Option<f32>,
        /// How far down
        #[arg(long, value_name = "POINTS", allow_negative_numbers = true)]
        dy: Option<f32>,
    },
    /// Drag one widget onto another
    Drag {
        #[arg(value_name = "FROM", value_parser = selector)]
        from: Selector,
        #[arg(value_name = "TO", value_parser = selector)]
        to: Selector,
        /// How many moves lie between the two
        #[arg(long, value_name = "N", default_value = "5")]
        moves: u32,
    },
    /// Resize the window's inside
    Resize { width: u32, height: u32 },
}

/// Reads a variant of one of the schema's enums.
pub(super) fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.trim().to_lowercase().replace("ctrl", "control").into())
}

impl Act {
    pub(super) fn run(mut self, server: &ServerArgs, timeout: Timeout) -> Outcome {
        if let Self::Type { text, .. } = &mut self
            && text == "-"
        {
            *text = read_stdin()?;
        }
        server.with_connection(async |connection| self.send(connection, timeout).await)
    }

    async fn send(self, connection: &Connection, timeout_ms: Timeout) -> Outcome {
        let drive = connection.client::<DriveClient>();
        match self {
            Self::Click { target, button, modifiers, touch, double } => {
                // What the last command left the app with is no default that anyone would expect.
                let (device, count) =
                    (Some(if touch { Device::Touch } else { Device::Mouse }), 1 + u8::from(double));
                let params = UiClickParams { target, timeout_ms, button, modifiers, device, count };
                drive.ui_click(params).await.map_err(failed)
            }
            Self::Hover { target } => {
                drive.ui_hover(Aim { target, timeout_ms }).await.map_err(failed)
            }
            Self::Type { text, into: None } => {
                drive.ui_type(UiTypeParams { text }).await.map_err(failed)
            }
            Self::Type { text, into: Some(target) } => {
                drive.ui_fill(UiFillParams { target, timeout_ms, text }).await.map_err(failed)
            }
            Self::Key { chords } => drive.ui_keys(UiKeysParams { chords }).await.map_err(failed),
            Self::Scroll { target, dx: None, dy: None } => {
                drive.ui_reveal(Aim { target, timeout_ms }).await.map_err(failed)
            }
            Self::Scroll { target, dx, dy } => {
                let [delta_x, delta_y] = [dx, dy].map(Option::unwrap_or_default);
                drive
                    .ui_scroll(UiScrollParams { target, timeout_ms, delta_x, delta_y })
                    .await
                    .map_err(failed)
            }
            Self::Drag { from, to, moves } => drive
                .ui_drag(UiDragParams { target: from, timeout_ms, to, move_count: moves })
                .await
                .map_err(failed),
            Self::Resize { width, height } => {
                drive.ui_resize(UiResizeParams { width, height, timeout_ms }).await.map_err(failed)
            }
        }
    }
}

/// The line break that `echo` adds is not typed.
fn read_stdin() -> Outcome<String> {
    let mut text = String::new();
    let read = std::io::stdin().take(STDIN_BYTES).read_to_string(&mut text);
    read.map_err(|error| Failure::Usage(format!("cannot read the text from stdin: {error}")))?;
    let line = text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(&text);
    Ok(line.trim_start_matches('\u{feff}').to_owned())
}
