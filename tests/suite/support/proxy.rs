//! A socket between a client and a test's own server, which can trickle, drop and cut.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use seamwire::Connector;

use super::{PATIENCE, private_folder};

/// How one connection is treated.
#[derive(Clone, Copy, Default)]
pub(crate) struct Plan {
    /// It is cut after this many bytes from the client.
    pub(crate) up: Option<usize>,
    /// It is cut after this many bytes from the server.
    pub(crate) down: Option<usize>,
    pub(crate) byte_by_byte: bool,
}

#[derive(Default)]
pub(crate) struct Controls {
    pub(crate) connections: AtomicUsize,
    /// While set, what the server sends is thrown away.
    pub(crate) mute: AtomicBool,
    stopped: AtomicBool,
    open: Mutex<Vec<UnixStream>>,
    /// Where the next connection goes.
    pub(crate) server: Mutex<PathBuf>,
}

impl Controls {
    /// Cuts the present connection, and lets the next one through.
    pub(crate) fn cut(&self) {
        let mut open = self.open.lock().unwrap();
        open.drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
        self.mute.store(false, Ordering::SeqCst);
    }
}

pub(crate) struct Proxy {
    pub(crate) controls: Arc<Controls>,
    pub(crate) socket: PathBuf,
    server: PathBuf,
    _folder: tempfile::TempDir,
}

impl Proxy {
    /// `plan` is given each connection's number, from 0.
    pub(crate) fn start(
        server: &Path,
        mut plan: impl FnMut(usize) -> Plan + Send + 'static,
    ) -> Self {
        let (folder, controls) = (private_folder(), Arc::<Controls>::default());
        let socket = folder.path().join("proxy.sock");
        let (listener, shared) = (UnixListener::bind(&socket).unwrap(), Arc::clone(&controls));
        *controls.server.lock().unwrap() = server.to_owned();
        thread::spawn(move || {
            for client in listener
                .incoming()
                .map(Result::unwrap)
                .take_while(|_| !shared.stopped.load(Ordering::SeqCst))
            {
                let Ok(server) = UnixStream::connect(&*shared.server.lock().unwrap()) else {
                    continue;
                };
                let plan = plan(shared.connections.fetch_add(1, Ordering::SeqCst));
                *shared.open.lock().unwrap() = vec![client.try_clone().unwrap()];
                let chunk = if plan.byte_by_byte { 1 } else { 1 << 16 };
                relay(&client, &server, plan.up, chunk, Arc::default());
                relay(&server, &client, plan.down, chunk, Arc::clone(&shared));
            }
        });
        Self { controls, socket, server: server.to_owned(), _folder: folder }
    }

    pub(crate) fn connector(&self) -> Connector {
        Connector::new(&self.socket)
            .token_file(format!("{}.token", self.server.display()))
            .reconnect_for(PATIENCE)
            .timeout(PATIENCE)
    }

    pub(crate) fn cut(&self) {
        self.controls.cut();
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.controls.stopped.store(true, Ordering::SeqCst);
        drop(UnixStream::connect(&self.socket));
    }
}

fn relay(
    from: &UnixStream,
    to: &UnixStream,
    budget: Option<usize>,
    chunk: usize,
    controls: Arc<Controls>,
) {
    let (from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let (mut allowed, mut buffer) =
            ((&from).take(budget.map_or(u64::MAX, |bytes| bytes as u64)), vec![0; chunk]);
        while let Ok(count @ 1..) = allowed.read(&mut buffer) {
            if !controls.mute.load(Ordering::SeqCst) && to.write_all(&buffer[..count]).is_err() {
                break;
            }
        }
        drop((from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both)));
    });
}
