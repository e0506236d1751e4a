//! The client's side.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::io::{FdFlags, fcntl_setfd};
use seamwire_protocols::hyprune::{Id, REGISTRY};
use tokio::net::UnixStream;

use super::{
    CLIENT_ID, PROTOCOL, RENEW, SHELL_ID, SOCKET, TOKEN_FD, TOKEN_REFRESH, standard_socket,
};
use crate::{Outcome, lock};

const TOKEN_CHARS: usize = 64;

/// What a supervisor has told this process.
pub(crate) struct Inherited {
    pub(crate) socket: PathBuf,
    pub(crate) client: Id,
    /// `None` if no supervisor started it.
    pub(crate) tokens: Option<Supply>,
}

impl Inherited {
    /// Call it once, before this process has opened any file.
    pub(crate) fn take(socket: Option<PathBuf>) -> Outcome<Self> {
        let given = |name| env::var_os(name).filter(|value| !value.is_empty());
        let text = |name| given(name).map(|value| value.to_string_lossy().into_owned());
        let version = REGISTRY.version();
        if let Some(other) = text(PROTOCOL).filter(|protocol| protocol != version) {
            return Err(
                format!("{PROTOCOL} is `{other}`, and this program speaks only {version}").into()
            );
        }
        let client = text(CLIENT_ID).as_deref().unwrap_or(SHELL_ID).parse();
        let is_renewable = text(TOKEN_REFRESH).is_some_and(|value| value == "1");
        Ok(Self {
            socket: socket
                .or_else(|| given(SOCKET).map(PathBuf::from))
                .map_or_else(standard_socket, Ok)?,
            client: client.map_err(|invalid| format!("{CLIENT_ID} is no client ID: {invalid}"))?,
            tokens: text(TOKEN_FD)
                .map(|number| Supply::adopt(&number, is_renewable))
                .transpose()?,
        })
    }
}

/// The descriptor that tokens come over.
#[derive(Clone)]
pub(crate) struct Supply {
    file: Arc<Mutex<BufReader<File>>>,
    pub(crate) is_renewable: bool,
}

impl Supply {
    fn adopt(number: &str, is_renewable: bool) -> Outcome<Self> {
        let is_open = |number: &RawFd| {
            *number >= 3 && Path::new(&format!("/dev/fd/{number}")).symlink_metadata().is_ok()
        };
        let closed = || {
            format!(
                "{TOKEN_FD} is `{number}`, which is no open descriptor from 3 up; unset it, or pass one"
            )
        };
        let number = number.parse().ok().filter(is_open).ok_or_else(closed)?;
        // SAFETY: the system hands down a descriptor only as a number. It is open, and as this process has
        // opened no file yet, nothing else owns it.
        #[allow(unsafe_code)]
        let file = unsafe { File::from_raw_fd(number) };
        // Programs that this one starts must not get its tokens.
        fcntl_setfd(&file, FdFlags::CLOEXEC)?;
        Ok(Self { file: Arc::new(Mutex::new(BufReader::new(file))), is_renewable })
    }

    /// A token that has not been used. After an error there will be no more.
    pub(crate) async fn next(&self) -> io::Result<String> {
        let supply = self.clone();
        tokio::task::spawn_blocking(move || supply.read()).await?.map_err(|error| {
            match error.kind() {
                ErrorKind::InvalidData => error,
                kind => io::Error::new(kind, "the supervisor gives no more tokens"),
            }
        })
    }

    fn read(&self) -> io::Result<String> {
        let (mut file, mut line) = (lock(&self.file), String::new());
        if self.is_renewable {
            file.get_mut().write_all(RENEW.as_bytes())?;
        }
        if file.by_ref().take(TOKEN_CHARS as u64 + 1).read_line(&mut line)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let token = line.trim_end();
        match token.len() == TOKEN_CHARS
            && token.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'))
        {
            true => Ok(token.to_owned()),
            false => Err(io::Error::new(
                ErrorKind::InvalidData,
                format!("{TOKEN_FD} gave what is no token"),
            )),
        }
    }
}

/// A token goes only to a daemon of this same user.
pub(crate) async fn connect(socket: &Path) -> io::Result<UnixStream> {
    let failed = |error: io::Error| {
        io::Error::new(error.kind(), format!("cannot connect to {}: {error}", socket.display()))
    };
    let stream = UnixStream::connect(socket).await.map_err(failed)?;
    match stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        true => Ok(stream),
        false => Err(failed(io::Error::other("another user listens there"))),
    }
}
