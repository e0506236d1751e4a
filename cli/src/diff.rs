//! `diff`.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::Args;
use seamwire_schema::{Change, Schema};
use serde_json::{Value, json};

use crate::output::{Failure, Outcome, note, print, print_json};

#[derive(Args)]
#[command(after_help = "\
It exits with 1 if a client of OLD breaks, unless the protocol's major version or number was raised.

Examples:
  seamwire diff old/counter.seam counter.seam
  seamwire diff v1.2.0 counter.seam")]
pub(crate) struct Diff {
    /// A file; or a git revision that has NEW; or REVISION:PATH, as git takes it
    old: PathBuf,

    /// The schema as it is now
    new: PathBuf,

    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(crate) fn run(self) -> Outcome {
        let new = seamwire_schema::compile(&self.new)?;
        let diff = seamwire_schema::diff(&self.old_schema()?, &new);
        let printed = if self.json {
            let report = json!({
                "allowed": diff.is_allowed(),
                "version_raised": diff.is_version_raised,
                "digest_moved": diff.moves_digest,
                "changes": Vec::from_iter(diff.changes.iter().map(change_as_json)),
            });
            print_json(&report.to_string())
        } else {
            print(&diff.to_string())
        };
        // A reader that goes early must not turn a break into a success.
        if diff.is_allowed() { printed } else { Err(Failure::Found) }
    }

    fn old_schema(&self) -> Outcome<Schema> {
        let is_file = |old: &&str| {
            old.starts_with("seamwire:") || (old.ends_with(".seam") && !old.contains(':'))
        };
        let Some(old) = self.old.to_str().filter(|old| !self.old.is_file() && !is_file(old)) else {
            return Ok(seamwire_schema::compile(&self.old)?);
        };
        let (revision, folder, from, path) = match old.split_once(':') {
            Some((revision, path)) if path.starts_with("./") || path.starts_with("../") => {
                (revision, None, "./", Path::new(path))
            }
            Some((revision, path)) => (revision, None, "", Path::new(path)),
            None => {
                (old, self.new.parent(), "./", Path::new(self.new.file_name().unwrap_or_default()))
            }
        };
        let folder = Path::new(".").join(folder.unwrap_or(Path::new("")));
        // To git, no revision means the index.
        if !revision.is_empty() {
            from_git(&folder, "tree", revision).map_err(|error| {
                Failure::Usage(format!(
                    "`{old}` is no file, and no git revision ({error}); give a `.seam` file, a tag, a branch or a commit"
                ))
            })?;
        }
        let read = |path: &Path| {
            from_git(&folder, "blob", &format!("{revision}:{from}{}", path.display()))
        };
        seamwire_schema::compile_with(path, read).map_err(|errors| {
            note(&format!("`{old}` is no file, so it was asked of git:"));
            errors.into()
        })
    }
}

fn from_git(folder: &Path, kind: &str, object: &str) -> io::Result<Vec<u8>> {
    let output = Command::new("git")
        .args(["cat-file", "--end-of-options", kind, object])
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().replace("fatal: ", "")))
}

fn change_as_json(change: &Change) -> Value {
    let breaks = change.breaks;
    json!({
        "place": change.place,
        "what": change.what,
        "breaks": { "json": breaks.json, "binary": breaks.binary, "source": breaks.source },
        "advice": change.advice,
    })
}
