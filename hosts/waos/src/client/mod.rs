//! The verbs that talk to a host.

mod run;
mod screenshot;

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use seamwire_protocols::waos::{Input, InputReply, OpenReply, ProgramId, Unreached, WaosClient};

use crate::{Outcome, host, note, paths};

#[derive(Subcommand)]
pub(crate) enum Verb {
    /// Run a component and follow its output. Ctrl-C stops it
    Run {
        #[arg(value_name = "FILE.wasm")]
        file: PathBuf,
        #[command(flatten)]
        program: Program,
    },
    /// Save a PNG of each of a running program's windows
    Screenshot {
        /// Where to save them [default: target/waos/screenshots/ID]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        program: Program,
    },
    /// Press and release the primary button
    Tap {
        /// In pixels from the window's top-left corner
        #[arg(long, value_name = "X,Y", value_parser = pair, allow_hyphen_values = true)]
        at: [f64; 2],
        #[command(flatten)]
        target: Target,
    },
    /// Put text into the field that is being edited
    Type {
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        target: Target,
    },
    /// Press a key or a chord, such as `enter` or `cmd+s`
    Key {
        #[arg(allow_hyphen_values = true)]
        chord: String,
        #[command(flatten)]
        target: Target,
    },
    /// Turn the wheel
    Scroll {
        /// In pixels from the window's top-left corner
        #[arg(long, value_name = "X,Y", value_parser = pair, allow_hyphen_values = true)]
        at: [f64; 2],
        /// A positive DY moves down the content
        #[arg(long, value_name = "DX,DY", value_parser = pair, allow_hyphen_values = true)]
        by: [f64; 2],
        #[command(flatten)]
        target: Target,
    },
    /// Hand files to a program, and start it if it has run before. With no host running, become one
    Open {
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// The program's ID
        #[arg(long, value_name = "ID", value_parser = program_id)]
        program: ProgramId,
    },
}

#[derive(Args)]
pub(crate) struct Program {
    /// The program's ID, such as `dev.example.notes`
    #[arg(long, value_parser = program_id)]
    id: ProgramId,
}

#[derive(Args)]
pub(crate) struct Target {
    #[command(flatten)]
    program: Program,
    /// Which of its windows, counted from 1 in the order that they opened
    #[arg(long, value_name = "N", default_value = "1")]
    window: u32,
}

fn program_id(text: &str) -> Result<ProgramId, &'static str> {
    text.parse().map_err(|_| "write two or more words joined by dots, each a lower-case letter and then letters or digits")
}

fn pair(text: &str) -> Result<[f64; 2], &'static str> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let numbers =
        text.split_once(',').and_then(|(first, second)| Some([number(first)?, number(second)?]));
    numbers.ok_or("write two numbers with a comma between them, such as `40,12.5`")
}

impl Verb {
    pub(crate) async fn run(self) -> Outcome {
        match self {
            Self::Run { file, program } => run::run(&file, program.id).await,
            Self::Screenshot { out, program } => screenshot::save(program.id, out).await,
            Self::Tap { at: [x, y], target } => send(target, Input::Tap { x, y }).await,
            Self::Type { text, target } => send(target, Input::Text(text)).await,
            Self::Key { chord, target } => send(target, Input::Key(chord)).await,
            Self::Scroll { at: [x, y], by: [dx, dy], target } => {
                send(target, Input::Scroll { x, y, dx, dy }).await
            }
            Self::Open { files, program } => open(&files, program).await,
        }
    }
}

/// `None` if no host is running.
async fn try_connect() -> Outcome<Option<WaosClient>> {
    match seamwire::messages::connect(paths::socket()?).await {
        Ok(connection) => Ok(Some(connection.into())),
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
        {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}

async fn connect() -> Outcome<WaosClient> {
    let socket = paths::socket()?;
    let no_host =
        format!("no host is running at {}; `seamwire-waos run` starts one", socket.display());
    Ok(try_connect().await?.ok_or(no_host)?)
}

fn explain(unreached: Unreached, id: &ProgramId) -> String {
    match unreached {
        Unreached::NotRunByCargoWaos => {
            format!("no `run` is running {id}; a program that `open` started cannot be driven")
        }
        Unreached::NoWindow { window, windows } => {
            format!("{id} has no window {window}; its windows number {windows}, counted from 1")
        }
        Unreached::OutsideWindow { width, height } => {
            format!("the point is outside the window, which is {width}x{height}")
        }
        Unreached::NotEditing => {
            "nothing in the window is being edited; tap a text field first".to_owned()
        }
        Unreached::UnknownKey(chord) => {
            format!(
                "{chord:?} names no key; write a key such as `a`, `enter` or `f5`, after any of `cmd+`, `ctrl+`, `alt+` and `shift+`"
            )
        }
    }
}

async fn send(Target { program: Program { id }, window }: Target, input: Input) -> Outcome {
    match connect().await?.input(id.clone(), window, input).await? {
        InputReply::InputDone { new_picture: true } => {}
        InputReply::InputDone { new_picture: false } => {
            note("the input was sent, and the window showed no new picture")
        }
        InputReply::Unreached(unreached) => return Err(explain(unreached, &id).into()),
    }
    Ok(())
}

async fn open(files: &[PathBuf], id: ProgramId) -> Outcome {
    let absolute = |file: &PathBuf| {
        let path = file.canonicalize().and_then(|path| {
            path.into_os_string()
                .into_string()
                .map_err(|_| io::Error::other("its path is not UTF-8"))
        });
        path.map_err(|error| format!("cannot open {}: {error}", file.display()))
    };
    let files: Vec<_> = files.iter().map(absolute).collect::<Result<_, _>>()?;
    let is_taken = |error: &seamwire::StartError| error.kind() == io::ErrorKind::AddrInUse;
    let client = match try_connect().await? {
        Some(client) => client,
        None => {
            match host::serve(host::Options::default(), Some((id.clone(), files.clone()))).await {
                // Another `open` became the host first, as when several files are opened together.
                Err(error) if error.downcast_ref().is_some_and(is_taken) => connect().await?,
                served => return served,
            }
        }
    };
    match client.open(id, files).await? {
        OpenReply::Opened => Ok(()),
        OpenReply::Refused(reason) => Err(reason.into()),
    }
}
