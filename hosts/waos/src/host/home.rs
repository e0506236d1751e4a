//! What the host keeps on disk.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use seamwire_protocols::waos::ProgramId;
use sha2::{Digest, Sha256};

use crate::Outcome;

/// An ID has no limit, and a file's name has.
const NAME_BYTES: usize = 128;
const COMPONENT: &str = "component.wasm";

#[derive(Clone)]
pub(super) struct Home(PathBuf);

fn make_private(folder: &Path) -> Outcome {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    Ok(made.map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))?)
}

impl Home {
    pub(super) fn open(folder: &Path) -> Outcome<Self> {
        make_private(folder)?;
        Ok(Self(std::path::absolute(folder)?))
    }

    pub(super) fn compiled(&self) -> PathBuf {
        self.0.join("compiled")
    }

    fn program(&self, id: &ProgramId) -> PathBuf {
        let name = match id.len() {
            ..=NAME_BYTES => id.to_string(),
            // No ID has a hyphen, so this is never another's name.
            _ => Sha256::digest(id.as_bytes())
                .iter()
                .fold(format!("{id:.NAME_BYTES$}-"), |name, byte| format!("{name}{byte:02x}")),
        };
        self.0.join("programs").join(name)
    }

    /// One of a program's own folders, made if it is missing.
    pub(super) fn folder(&self, id: &ProgramId, name: &str) -> Outcome<PathBuf> {
        let folder = self.program(id).join(name);
        make_private(&folder).map(|()| folder)
    }

    /// Where the output goes of a program that no client follows.
    pub(super) fn log(&self, id: &ProgramId) -> PathBuf {
        self.program(id).join("output.log")
    }

    /// The file is replaced whole or not at all.
    pub(super) fn install(&self, id: &ProgramId, component: &[u8]) -> Outcome {
        let folder = self.program(id);
        make_private(&folder)?;
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
            draft.write_all(component)?;
            draft.persist(folder.join(COMPONENT)).map(drop).map_err(io::Error::from)
        };
        Ok(write().map_err(|error| {
            format!("cannot keep the component in {}: {error}", folder.display())
        })?)
    }

    pub(super) fn installed(&self, id: &ProgramId) -> Outcome<Vec<u8>> {
        Ok(fs::read(self.program(id).join(COMPONENT)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                format!("{id:.200} is not running and has never run here; `run` it once")
            }
            _ => format!("cannot read the component of {id:.200}: {error}"),
        })?)
    }
}
