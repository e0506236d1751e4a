//! Where a server listens, and the environment variable that says so.

use std::env;
use std::path::{Path, PathBuf};
#[cfg(unix)]
use std::{os::unix::net::UnixListener, sync::Arc};

use crate::{Registry, StartError};

/// Where a server listens, and the grants that every peer there gets unless the server has a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    socket: PathBuf,
    grants: Vec<String>,
    pub(super) place: Place,
    pub(super) sharing: Sharing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Private,
    Fixed,
    #[cfg(unix)]
    Given(Given),
}

#[cfg(unix)]
#[derive(Clone, Debug)]
pub(super) struct Given(pub(super) Arc<UnixListener>);

#[cfg(unix)]
impl PartialEq for Given {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[cfg(unix)]
impl Eq for Given {}

/// Who else may open the socket's file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sharing {
    pub(super) mode: Option<u32>,
    pub(super) group: Option<u32>,
}

impl Sharing {
    pub(super) fn lets_others_in(self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o077 != 0)
    }
}

impl Endpoint {
    /// A Unix socket at `path`, with the grant `read`. Its folder must be private, and is made if it
    /// is missing.
    pub fn unix(path: impl Into<PathBuf>) -> Self {
        Self {
            socket: path.into(),
            grants: vec!["read".to_owned()],
            place: Place::Private,
            sharing: Sharing::default(),
        }
    }

    /// The same for a daemon's well-known path. It replaces the socket and the token that a dead server left,
    /// and never a live one's. Others may look into its folder, as long as they cannot replace what is there.
    pub fn fixed(path: impl Into<PathBuf>) -> Self {
        Self { place: Place::Fixed, ..Self::unix(path) }
    }

    /// The socket that systemd has passed to this process, if it has. Call it once, before starting any command.
    pub fn inherited() -> Result<Option<Self>, StartError> {
        #[cfg(unix)]
        return Ok(super::inherited::take().map_err(StartError::new)?.map(Self::listener));
        #[cfg(not(unix))]
        Ok(None)
    }

    /// A socket that is listening already. The server makes no token for it, and leaves its file alone.
    #[cfg(unix)]
    pub fn listener(listener: UnixListener) -> Self {
        let path = listener
            .local_addr()
            .ok()
            .and_then(|address| address.as_pathname().map(Path::to_owned));
        Self {
            place: Place::Given(Given(Arc::new(listener))),
            ..Self::unix(path.unwrap_or_default())
        }
    }

    /// Gives a [`fixed`](Self::fixed) socket another mode than `0o600`. To let other users in, the server needs a
    /// policy too.
    #[must_use]
    pub fn mode(mut self, mode: u32) -> Self {
        self.sharing.mode = Some(mode);
        self
    }

    /// Gives a [`fixed`](Self::fixed) socket to another group, as for the mode `0o660`.
    #[must_use]
    pub fn group(mut self, gid: u32) -> Self {
        self.sharing.group = Some(gid);
        self
    }

    /// Whether the server makes the socket, and so can put a token beside it.
    pub(crate) fn is_own(&self) -> bool {
        matches!(self.place, Place::Private | Place::Fixed)
    }

    pub(super) fn check(&self, has_policy: bool) -> Result<(), StartError> {
        let problem = match self.sharing {
            sharing if sharing != Sharing::default() && self.place != Place::Fixed => {
                "only `Endpoint::fixed` takes a mode or a group"
            }
            Sharing { mode: Some(mode), .. } if mode > 0o777 || mode & 0o600 != 0o600 => {
                "the socket's mode must be from 0o600 to 0o777; write it in octal"
            }
            sharing if sharing.lets_others_in() && !has_policy => {
                "the socket's mode lets other users in, and the server would turn them all away; give it a `policy`"
            }
            _ => return Ok(()),
        };
        Err(StartError::new(problem))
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

    /// The path of the socket. It is empty for a listener that has none.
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
