//! The private Unix socket, and the files that go with it.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::future::poll_fn;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net;
use std::path::{Path, PathBuf};
use std::task::Poll;

use rustix::fs::Mode;
use rustix::io::{Errno, FdFlags};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};

use super::Stream;
use super::endpoint::{Endpoint, Given, Place, Sharing};
use super::{directory, token_path};
use crate::{Credentials, Registry, StartError};

/// The longest path that a socket address holds.
const PATH_BYTES: usize =
    if cfg!(any(target_os = "linux", target_os = "android")) { 107 } else { 103 };
const BACKLOG: i32 = 1024;

pub(super) fn own_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

pub(super) fn check_length(socket: &Path) -> Result<(), String> {
    match socket.as_os_str().len() {
        ..=PATH_BYTES => Ok(()),
        len => Err(format!(
            "the socket path {} is {len} bytes long, and this system allows {PATH_BYTES}; choose a shorter one",
            socket.display()
        )),
    }
}

/// A file or folder that this process made. Dropping it removes it, unless it has been replaced.
pub(super) struct Made {
    path: PathBuf,
    identity: Identity,
}

/// An inode's number can be used again at once, so its birth time is part of what identifies it.
type Identity = (u64, u64, fs::FileType, Option<std::time::SystemTime>);

fn identity(path: &Path) -> io::Result<Identity> {
    fs::symlink_metadata(path)
        .map(|found| (found.dev(), found.ino(), found.file_type(), found.created().ok()))
}

impl Made {
    fn at(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), identity: identity(path)? })
    }

    /// Fails if anything is there, a symbolic link included.
    pub(super) fn secret_file(path: &Path, contents: &[u8]) -> io::Result<Self> {
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
        let made = Self::at(path)?;
        file.set_permissions(Permissions::from_mode(0o600))?;
        file.write_all(contents).map(|()| made)
    }
}

impl Drop for Made {
    fn drop(&mut self) {
        if identity(&self.path).is_ok_and(|found| found == self.identity) {
            // A folder that holds someone else's files is left alone.
            let _ = if self.identity.2.is_dir() {
                fs::remove_dir(&self.path)
            } else {
                fs::remove_file(&self.path)
            };
        }
    }
}

/// Makes `folder` if it is missing, and returns it if so. Either way it must be private.
pub(super) fn private_folder(folder: &Path) -> Result<Option<Made>, String> {
    let failed = |error| format!("cannot make the folder {}: {error}", folder.display());
    let missing = fs::symlink_metadata(folder).is_err();
    let made = missing.then(|| {
        DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| Made::at(folder))
    });
    let made = made.transpose().map_err(failed)?;
    check_private(folder).map(|()| made)
}

/// Opens the token beside `socket`. A server of another user must not get a file of the caller's by linking to it.
pub(crate) fn open_token(socket: &Path) -> io::Result<fs::File> {
    use rustix::fs::{Mode, OFlags, open};
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
    let file = fs::File::from(open(token_path(socket), flags, Mode::empty())?);
    let (found, server) = (file.metadata()?, fs::metadata(socket)?.uid());
    let is_fit = found.is_file() && [own_user(), server].contains(&found.uid());
    if is_fit { Ok(file) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

pub(super) fn check_private(folder: &Path) -> Result<(), String> {
    let shown = folder.display();
    let found = fs::symlink_metadata(folder)
        .map_err(|error| format!("cannot read the folder {shown}: {error}"))?;
    if !found.is_dir() {
        Err(format!(
            "{shown} is a link or a file, and the socket needs a real folder; choose another path"
        ))
    } else if found.uid() != own_user() {
        Err(format!("the folder {shown} belongs to another user; choose a folder of your own"))
    } else if found.mode() & 0o077 != 0 {
        let mode = found.mode() & 0o777;
        Err(format!(
            "the folder {shown} is open to others (mode {mode:o}); put the socket in a new folder, or `chmod 700` this one"
        ))
    } else {
        Ok(())
    }
}

/// A bound socket and its files, which go in the order of these fields. While its file exists the socket
/// answers, so that no other server takes it for a dead one's.
pub(crate) struct Listener {
    files: Files,
    listener: net::UnixListener,
    path: PathBuf,
    /// The server's policy decides on other users, so they are not dropped here.
    has_policy: bool,
}

#[derive(Default)]
struct Files {
    _announcement: Option<directory::Announcement>,
    _socket: Option<Made>,
    _token: Option<Made>,
    _folder: Option<Made>,
}

impl Listener {
    /// `token` goes into a file beside a socket that this makes.
    pub(crate) fn open(
        endpoint: &Endpoint,
        token: Option<&str>,
        protocol: &Registry,
        has_policy: bool,
    ) -> Result<Self, StartError> {
        endpoint.check(has_policy)?;
        let socket = endpoint.socket();
        let listener = match (&endpoint.place, token) {
            (Place::Private, Some(token)) => Ok(Self::in_private(socket, token, protocol)?),
            (Place::Private | Place::Fixed, _) => {
                Self::take_over(socket, token, endpoint.sharing, protocol)
            }
            (Place::Given(Given(listener)), _) => listener
                .try_clone()
                .map(|listener| Self::announced(listener, socket, Files::default(), protocol)),
        };
        Ok(Self { has_policy, ..listener? })
    }

    fn announced(
        listener: net::UnixListener,
        path: &Path,
        files: Files,
        protocol: &Registry,
    ) -> Self {
        let announcement =
            path.is_absolute().then(|| directory::announce(path, protocol)).flatten();
        Self {
            files: Files { _announcement: announcement, ..files },
            listener,
            path: path.to_owned(),
            has_policy: false,
        }
    }

    fn in_private(socket: &Path, token: &str, protocol: &Registry) -> Result<Self, StartError> {
        let socket = &std::path::absolute(socket)
            .map_err(|error| StartError::new(format!("the socket has no path: {error}")))?;
        check_length(socket).map_err(StartError::new)?;
        let folder = private_folder(socket.parent().unwrap_or(socket)).map_err(StartError::new)?;
        let token_path = token_path(socket);
        let failed = |path: &Path, error: io::Error| {
            StartError::new(match error.kind() {
                io::ErrorKind::AlreadyExists | io::ErrorKind::AddrInUse => format!(
                    "{} exists already; if no server is using it, remove {} and {}, or else choose another path",
                    path.display(),
                    socket.display(),
                    token_path.display(),
                ),
                _ => format!("cannot make {}: {error}", path.display()),
            })
        };
        if fs::symlink_metadata(socket).is_ok() {
            if is_dead(socket)
                || !fs::metadata(socket).is_ok_and(|found| found.file_type().is_socket())
            {
                return Err(failed(socket, io::ErrorKind::AlreadyExists.into()));
            }
            return Err(in_use(socket).into());
        }
        // The token comes first, so a client that sees the socket finds it. Of two servers that start
        // at once, only one can make it.
        let token = Made::secret_file(&token_path, token.as_bytes())
            .map_err(|error| failed(&token_path, error))?;
        let (listener, made) = listen(socket).map_err(|error| failed(socket, error))?;
        let files =
            Files { _socket: Some(made), _token: Some(token), _folder: folder, ..Files::default() };
        Ok(Self::announced(listener, socket, files, protocol))
    }

    /// Makes the files, where nothing is in their way.
    pub(super) fn make(
        socket: &Path,
        token: Option<&str>,
        sharing: Sharing,
        protocol: &Registry,
    ) -> io::Result<Self> {
        let token = token
            .map(|token| Made::secret_file(&token_path(socket), token.as_bytes()))
            .transpose()?;
        let (listener, made) = listen(socket)?;
        // The group comes first, so that the mode never lets in the wrong one.
        if let Some(group) = sharing.group {
            let refused = |error: io::Error| {
                io::Error::new(
                    error.kind(),
                    format!("cannot give it to the group {group}: {error}"),
                )
            };
            std::os::unix::fs::lchown(socket, None, Some(group)).map_err(refused)?;
        }
        sharing
            .mode
            .map_or(Ok(()), |mode| fs::set_permissions(socket, Permissions::from_mode(mode)))?;
        Ok(Self::announced(
            listener,
            socket,
            Files { _socket: Some(made), _token: token, ..Files::default() },
            protocol,
        ))
    }

    pub(crate) fn socket(&self) -> &Path {
        &self.path
    }

    pub(crate) async fn until_client(&self) -> io::Result<()> {
        // tokio can wait on a stream without reading, but not on a listener without accepting.
        let copy = net::UnixStream::from(OwnedFd::from(self.listener.try_clone()?));
        copy.set_nonblocking(true)?;
        UnixStream::from_std(copy)?.readable().await
    }

    /// Hands the socket to the current runtime.
    pub(crate) fn start(self) -> Result<Acceptor, StartError> {
        let listener = self
            .listener
            .set_nonblocking(true)
            .and_then(|()| UnixListener::from_std(self.listener));
        let listener =
            listener.map_err(|error| StartError::new(format!("cannot listen: {error}")))?;
        Ok(Acceptor { _files: self.files, listener, has_policy: self.has_policy })
    }
}

fn listen(path: &Path) -> io::Result<(net::UnixListener, Made)> {
    let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
    // Linux gives the file this mode from its first moment. Elsewhere the private folder covers the gap.
    let _ = rustix::fs::fchmod(&socket, Mode::RUSR | Mode::WUSR);
    rustix::net::bind(&socket, &SocketAddrUnix::new(path)?)?;
    let listening = rustix::net::listen(&socket, BACKLOG);
    let made = Made::at(path)?;
    listening?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok((socket.into(), made))
}

pub(crate) struct Acceptor {
    _files: Files,
    listener: UnixListener,
    has_policy: bool,
}

impl Acceptor {
    /// The next connection. Unless a policy is to decide, those of other users are dropped unanswered.
    pub(crate) async fn accept(&self) -> io::Result<(Stream, Credentials)> {
        loop {
            let (stream, _) = self.listener.accept().await?;
            match stream.peer_cred() {
                Ok(peer) if self.has_policy || peer.uid() == own_user() => {
                    let pid = peer.pid().and_then(|pid| pid.try_into().ok());
                    return Ok((
                        Stream::new(stream)?,
                        Credentials { uid: peer.uid(), gid: peer.gid(), pid },
                    ));
                }
                peer => tracing::warn!(
                    user = peer.ok().map(|peer| peer.uid()),
                    "refused a connection from another user"
                ),
            }
        }
    }
}

pub(crate) async fn connect(socket: &Path) -> io::Result<Stream> {
    check_length(socket).map_err(|cause| io::Error::new(io::ErrorKind::InvalidInput, cause))?;
    Stream::new(UnixStream::connect(socket).await?)
}

pub(super) fn in_use(socket: &Path) -> io::Error {
    let cause = format!("another server is listening at {}; stop it first", socket.display());
    io::Error::new(io::ErrorKind::AddrInUse, cause)
}

/// Whether it is certain that nothing listens at `socket`. No byte is sent, and a server whose backlog is
/// full is not waited for.
pub(super) fn is_dead(socket: &Path) -> bool {
    let probe = || {
        let probe = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
        rustix::io::fcntl_setfd(&probe, FdFlags::CLOEXEC)?;
        rustix::io::ioctl_fionbio(&probe, true)?;
        rustix::net::connect(&probe, &SocketAddrUnix::new(socket)?)
    };
    matches!(probe(), Err(Errno::NOENT | Errno::CONNREFUSED))
}

/// Catches SIGTERM and Ctrl-C from now on, and completes at the first. It is what `Listening::serve` usually
/// stops on. Call it on a tokio runtime, before `listen`, so that no signal can leave a socket behind.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut signals = [signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?];
    Ok(poll_fn(move |cx| {
        if signals.iter_mut().any(|each| each.poll_recv(cx).is_ready()) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }))
}
