//! Results, messages and exit statuses. Whatever a server or a schema says stays text in a terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use seamwire_schema::Diagnostics;

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    /// A finding or a failed call.
    Failed(String),
    /// The same from `drive`, which starts its messages as the original's command does.
    Drive(String),
    /// A finding that the output has told of.
    Found,
    Usage(String),
    Schemas(Vec<Diagnostics>),
    Interrupted,
    /// Whoever read the output has gone, as `head` does.
    ReaderGone,
}

impl Failure {
    /// For a reader that is no terminal.
    pub(crate) fn into_message(self) -> String {
        match self {
            Self::Failed(message) | Self::Drive(message) | Self::Usage(message) => message,
            Self::Schemas(all) => all.iter().map(Diagnostics::to_string).collect(),
            Self::Found | Self::Interrupted | Self::ReaderGone => "it was cut short".to_owned(),
        }
    }

    pub(crate) fn report(self) -> ExitCode {
        let is_colored = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let render =
            |each: &Diagnostics| if is_colored { each.colored() } else { each.to_string() };
        let (text, status) = match self {
            Self::Failed(message) => (format!("error: {}", printable(&message)), 1),
            Self::Drive(message) => (format!("drive: {}", printable(&message)), 1),
            Self::Usage(message) => (format!("error: {}", printable(&message)), 2),
            Self::Schemas(all) => (all.iter().map(render).collect::<Vec<_>>().join("\n\n"), 1),
            Self::Found => return ExitCode::FAILURE,
            Self::Interrupted => return ExitCode::from(130),
            Self::ReaderGone => return ExitCode::SUCCESS,
        };
        // With stderr gone there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{text}");
        ExitCode::from(status)
    }
}

impl From<Diagnostics> for Failure {
    fn from(diagnostics: Diagnostics) -> Self {
        Self::Schemas(vec![diagnostics])
    }
}

pub(crate) fn failed(cause: impl Display) -> Failure {
    Failure::Failed(cause.to_string())
}

fn moves_the_terminal(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn printable(text: &str) -> String {
    text.replace('\t', " ").replace(moves_the_terminal, "\u{fffd}")
}

pub(crate) fn note(message: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(message));
}

pub(crate) fn print(text: &str) -> Outcome {
    writeln!(io::stdout(), "{}", printable(text)).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ReaderGone,
        _ => failed(format!("cannot write the output: {error}")),
    })
}

/// In compact JSON such characters occur only inside strings, where an escape means the same.
pub(crate) fn print_json(json: &str) -> Outcome {
    print(&json.chars().fold(String::new(), |mut escaped, c| {
        let _ = if moves_the_terminal(c) {
            write!(escaped, "\\u{:04x}", u32::from(c))
        } else {
            escaped.write_char(c)
        };
        escaped
    }))
}
