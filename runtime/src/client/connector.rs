//! Opening a connection.

use std::future::poll_fn;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{fmt, io, thread};

use tokio::io::{AsyncRead, AsyncWrite};

use super::driver::{Driver, LONGEST, Shared};
use super::machine::{Machine, Settings};
use super::route::{Dialling, Route, Token};
use super::{Connection, ConnectionError, TypedClient, Wait};
use crate::session::Resume;
use crate::transport::pump::now;
use crate::{Encoding, Registry};

const NAME_BYTES: usize = 128;

/// Connects the generated client `C` to the server at `socket`, with the defaults of [`Connector`].
pub async fn connect<C: TypedClient>(socket: impl Into<PathBuf>) -> Result<C, ConnectionError> {
    Connector::new(socket).connect().await
}

/// The settings of a connection that is about to be opened.
#[derive(Clone)]
#[must_use]
pub struct Connector {
    route: Route,
    token: Token,
    settings: Settings,
    protocol: Option<&'static Registry>,
}

impl Connector {
    /// For the server at `socket`. Its token is read from `<socket>.token`, if that can be read.
    pub fn new(socket: impl Into<PathBuf>) -> Self {
        let socket = socket.into();
        Self::by(Token::Beside(socket.clone()), Route::Socket(socket))
    }

    /// For a server behind streams that `dial` opens: at first, and again whenever one is lost.
    pub fn dial<S, F>(dial: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        S: AsyncRead + AsyncWrite + Send + 'static,
        F: Future<Output = io::Result<S>> + Send + 'static,
    {
        let boxed = move || -> Dialling {
            let dialling = dial();
            Box::pin(async { Ok(Box::pin(dialling.await?) as _) })
        };
        Self::by(Token::Given(String::new()), Route::Streams(Arc::new(boxed)))
    }

    /// For a server behind this one stream, such as a child's pipes. The session ends with it.
    ///
    /// Use [`connect`](Self::connect) with it: [`open`](Self::open) takes a second stream to learn a version other than 1.
    pub fn stream(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let stream = Mutex::new(Some(stream));
        let used = || io::Error::new(io::ErrorKind::NotConnected, "the one stream has been used");
        Self::dial(move || std::future::ready(crate::lock(&stream).take().ok_or_else(used)))
            .reconnect_for(Duration::ZERO)
    }

    fn by(token: Token, route: Route) -> Self {
        let settings = Settings {
            version: None,
            encoding: Encoding::Json,
            digest: None,
            name: None,
            timeout: Some(Duration::from_secs(30)),
            reconnect_for: Duration::from_secs(5),
            resume: None,
            keep_session: false,
            credit: None,
        };
        Self { route, token, settings, protocol: None }
    }

    /// Speaks another encoding than JSON. Events, exports and calls by name are JSON in all of them.
    ///
    /// Postcard is spoken by the client that [`connect`](Self::connect) is given, and by those of the protocols that it
    /// extends. Any other client on the connection falls back on JSON.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.settings.encoding = encoding;
        self
    }

    /// Reads the token from another file.
    pub fn token_file(self, path: impl Into<PathBuf>) -> Self {
        Self { token: Token::File(path.into()), ..self }
    }

    /// Gives the token itself.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: Token::Given(token.into()), ..self }
    }

    /// Gives the server a name for its logs. Only the first 128 bytes are sent.
    pub fn name(mut self, name: &str) -> Self {
        self.settings.name = Some(name[..name.floor_char_boundary(NAME_BYTES)].to_owned());
        self
    }

    /// How long to wait for a method's answer or an operation's receipt: 30 seconds, or `None` for no
    /// limit. An accepted operation may take as long as it needs.
    pub fn timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.settings.timeout = timeout.into().map(|timeout| timeout.min(LONGEST));
        self
    }

    /// How long to try to get a lost connection back: 5 seconds. Calls wait meanwhile, and fail after.
    pub fn reconnect_for(mut self, duration: Duration) -> Self {
        self.settings.reconnect_for = duration.min(LONGEST);
        self
    }

    /// How many records the server may send a subscription ahead of its reader: 8, or the server's
    /// `stream_credit_max` if that is less.
    pub fn credit(mut self, records: u32) -> Self {
        self.settings.credit = Some(records);
        self
    }

    /// Leaves the session on the server at the end, for [`resume`](Self::resume) to take up.
    pub fn keep_session(mut self) -> Self {
        self.settings.keep_session = true;
        self
    }

    /// Takes over the session that [`Connection::credentials`] came from, instead of starting one.
    pub fn resume(mut self, credentials: Resume) -> Self {
        self.settings.resume = Some(credentials);
        self
    }

    /// Connects a generated client. The connection is run by a task on the current tokio runtime, or by
    /// a thread of its own if there is none.
    pub async fn connect<C: TypedClient>(self) -> Result<C, ConnectionError> {
        Ok(self.speaking::<C>().open().await?.client())
    }

    /// Like [`connect`](Self::connect), for a program that does not use `async`. The connection always
    /// has a thread of its own, so its calls can be [waited for](Wait).
    pub fn connect_blocking<C: TypedClient>(self) -> Result<C, ConnectionError> {
        Ok(self.speaking::<C>().open_blocking()?.client())
    }

    /// Connects to a server of any protocol and any version.
    pub async fn open(self) -> Result<Connection, ConnectionError> {
        self.start(tokio::runtime::Handle::try_current().ok()).await
    }

    /// Like [`open`](Self::open), for a program that does not use `async`.
    pub fn open_blocking(self) -> Result<Connection, ConnectionError> {
        self.start(None).wait()
    }

    fn speaking<C: TypedClient>(mut self) -> Self {
        let protocol = C::registry().base();
        self.settings.version = protocol.version().parse().ok().filter(|_| !protocol.0.built_in);
        self.protocol = Some(C::registry()).filter(|own| !own.0.built_in);
        self.settings.digest = self.protocol.map(Registry::contract_digest);
        self
    }

    async fn start(
        self,
        runtime: Option<tokio::runtime::Handle>,
    ) -> Result<Connection, ConnectionError> {
        let Self { route, token, settings, protocol } = self;
        let spoken = (settings.encoding, protocol);
        let shared = Arc::new(Shared::new(Machine::new(settings, now())));
        let driver = Driver { shared: Arc::clone(&shared), route: route.clone(), token };
        let thread = match runtime {
            Some(runtime) => {
                runtime.spawn(driver.run());
                None
            }
            None => Some(run_on_thread(driver).map_err(|error| route.failed(error))?),
        };
        let owner = super::connection::Owner::new(shared, thread);
        let welcome =
            poll_fn(|cx| owner.shared.look(|machine| machine.poll_welcome(cx.waker()))).await?;
        Ok(Connection::new(owner, welcome, spoken))
    }
}

/// The receiver hears when the thread is done.
fn run_on_thread(driver: Driver) -> std::io::Result<mpsc::Receiver<()>> {
    let (running, done) = mpsc::channel();
    thread::Builder::new().name("seamwire-client".to_owned()).spawn(move || {
        let _running = running;
        match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(driver.run()),
            Err(error) => {
                let cause = driver.route.failed(error);
                driver.shared.look(|machine| machine.end(cause));
            }
        }
    })?;
    Ok(done)
}

impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Connector");
        if let Route::Socket(socket) = &self.route {
            shown.field("socket", socket);
        }
        shown.finish_non_exhaustive()
    }
}
