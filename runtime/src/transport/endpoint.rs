//! Where a server listens, and the environment variable that says so.

use std::env;
use std::path::{Path, PathBuf};

use crate::{Registry, StartError};

/// A socket's path, and the grants that every session there gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    socket: PathBuf,
    grants: Vec<String>,
}

impl Endpoint {
    /// A Unix socket at `path`, with the grant `read`. Its folder must be private, and is made if it
    /// is missing.
    pub fn unix(path: impl Into<PathBuf>) -> Self {
        Self { socket: path.into(), grants: vec!["read".to_owned()] }
    }

    /// Replaces the grants.
    #[must_use]
    pub fn grants(self, grants: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { grants: grants.into_iter().map(Into::into).collect(), ..self }
    }

    /// Reads the protocol's environment variable. `None` means that the server is off.
    ///
    /// | Value | Socket |
    /// |---|---|
    /// | unset, empty, `off` | none |
    /// | `on`, `on:<grants>` | below `$XDG_RUNTIME_DIR` |
    /// | `unix:<path>`, `unix:<path>:<grants>` | at that absolute path |
    pub fn from_env(registry: &Registry) -> Result<Option<Self>, StartError> {
        let option = |name| registry.base().option(name).unwrap_or_default();
        let variable = option("variable");
        let parsed = match env::var(variable) {
            Ok(value) => Self::parse(&value, option("socket"), super::runtime_folder()),
            Err(env::VarError::NotPresent) => Ok(None),
            Err(env::VarError::NotUnicode(_)) => Err("it is not UTF-8".to_owned()),
        };
        parsed.map_err(|cause| StartError::new(format!("{variable}: {cause}")))
    }

    fn parse(
        value: &str,
        default_socket: &str,
        runtime_folder: Option<PathBuf>,
    ) -> Result<Option<Self>, String> {
        fn split(text: &str) -> (&str, Option<&str>) {
            text.split_once(':').map_or((text, None), |(first, rest)| (first, Some(rest)))
        }
        let (socket, grants) = match split(value) {
            ("" | "off", None) => return Ok(None),
            ("on", grants) => {
                let folder = runtime_folder
                    .ok_or("`on` needs XDG_RUNTIME_DIR; set that, or write `unix:<path>`")?;
                (
                    folder.join(default_socket.replace("{pid}", &std::process::id().to_string())),
                    grants,
                )
            }
            ("unix", Some(rest)) => match split(rest) {
                (path, grants) if Path::new(path).is_absolute() => (path.into(), grants),
                (path, _) => {
                    return Err(format!("`{path}` is not an absolute path; start it with `/`"));
                }
            },
            _ => {
                return Err(format!(
                    "`{value}` means nothing; write `off`, `on[:<grants>]` or `unix:<path>[:<grants>]`"
                ));
            }
        };
        let grants: Vec<_> = grants.unwrap_or("read").split(',').map(str::trim).collect();
        if grants.contains(&"") {
            return Err("a grant is empty; list them like `read,admin`".to_owned());
        }
        Ok(Some(Self::unix(socket).grants(grants)))
    }

    /// The path of the socket.
    pub fn socket(&self) -> &Path {
        &self.socket
    }

    pub(crate) fn grant_names(&self) -> impl Iterator<Item = &str> {
        self.grants.iter().map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(value: &str) -> Result<Option<Endpoint>, String> {
        Endpoint::parse(value, "app-{pid}/a.sock", Some("/run".into()))
    }

    #[test]
    fn the_variable_follows_its_grammar() {
        let default = Endpoint::unix(format!("/run/app-{}/a.sock", std::process::id()));
        assert_eq!((parse(""), parse("off")), (Ok(None), Ok(None)));
        assert_eq!(parse("on"), Ok(Some(default.clone())));
        assert_eq!(parse("on: a ,b,a"), Ok(Some(default.grants(["a", "b", "a"]))));
        assert_eq!(parse("unix:/p/s"), Ok(Some(Endpoint::unix("/p/s"))));
        assert_eq!(parse("unix:/p/s:admin"), Ok(Some(Endpoint::unix("/p/s").grants(["admin"]))));
        for bad in [
            "ON",
            "1",
            "off:read",
            "on:",
            "on:read,",
            "unix",
            "unix:",
            "unix:p/s",
            "unix:/p/s:",
            "tcp:1",
        ] {
            assert!(parse(bad).is_err(), "{bad}");
        }
        assert!(Endpoint::parse("on", "a/b", None).unwrap_err().contains("XDG_RUNTIME_DIR"));
    }
}
