//! `fmt`.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use clap::Args;

use crate::files::{replace, text};
use crate::output::{Failure, Outcome, failed, note, print};

/// One byte more than a schema may have, so that the compiler refuses it.
const STDIN_BYTES: u64 = (16 << 20) + 1;

#[derive(Args)]
pub(crate) struct Format {
    /// The files to rewrite, or `-` to format stdin to stdout
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// Write nothing: list the files that would change, and fail if there is one
    #[arg(long)]
    check: bool,
}

impl Format {
    pub(crate) fn run(self) -> Outcome {
        let (mut refused, mut is_any_stale) = (Vec::new(), false);
        for file in &self.files {
            let is_stdin = file.as_os_str() == "-";
            let formatted = match is_stdin {
                true => seamwire_schema::format_text("<stdin>", &read_stdin()?),
                false => seamwire_schema::format(file),
            };
            match formatted {
                Err(diagnostics) => refused.push(diagnostics),
                Ok(formatted) if is_stdin && !self.check => {
                    io::stdout().write_all(formatted.text.as_bytes()).map_err(failed)?;
                }
                Ok(formatted) if !formatted.is_changed => {}
                Ok(_) if self.check => {
                    is_any_stale = true;
                    print(&file.display().to_string())?;
                }
                Ok(formatted) => replace(file, formatted.text.as_bytes())?,
            }
        }
        if is_any_stale {
            note("these are not formatted; run this again without `--check`");
        }
        match refused.is_empty() {
            false => Err(Failure::Schemas(refused)),
            true if is_any_stale => Err(Failure::Found),
            true => Ok(()),
        }
    }
}

fn read_stdin() -> Outcome<String> {
    let mut bytes = Vec::new();
    let read =
        io::stdin().take(STDIN_BYTES).read_to_end(&mut bytes).map_err(|error| error.to_string());
    read.and_then(|_| Ok(text(bytes)?))
        .map_err(|cause| failed(format!("cannot read stdin: {cause}")))
}
