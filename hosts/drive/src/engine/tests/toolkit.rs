//! A second toolkit, of a window and its buttons, and a client that pumps it while it waits.
//!
//! All of it runs on one thread under tokio's paused clock, over a real socket. Nothing here ever lets
//! the runtime idle, so that clock moves only when a test moves it.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::engine::serve::serve;
use crate::host::{Atom, Cue, Endpoint, Engine, Node, Pace, Point, Rect, Region, Scene, Settings};
use crate::{Jobs, Surface};

pub(super) struct Toy {
    pub(super) log: Vec<String>,
    pub(super) jobs: Jobs<Toy>,
}

pub(super) struct Toolkit {
    pub(super) engine: Engine<Toy>,
    pub(super) app: Toy,
    pub(super) cues: Vec<Cue>,
    pub(super) buttons: usize,
    /// While set, the UI thread is busy with something else.
    pub(super) is_stuck: bool,
    /// While set, frames begin and are never sealed.
    pub(super) is_hidden: bool,
    /// It acts only when woken, as a real one would, so a missing wake hangs a test.
    woken: Arc<AtomicBool>,
    socket: PathBuf,
    _folder: tempfile::TempDir,
}

impl Toolkit {
    pub(super) fn start(surface: Surface<Toy>, starts_virtual: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("private/s");
        let endpoint =
            Endpoint::unix(&socket).grants(["read", "input", "command", "time", "admin"]);
        let settings =
            Settings { endpoint: Some(endpoint), starts_virtual, ..Settings::new("toy") };
        let (app, woken) =
            (Toy { log: Vec::new(), jobs: surface.jobs() }, Arc::new(AtomicBool::new(true)));
        let waker = Arc::clone(&woken);
        let surface = surface.value("log", |app| &app.log);
        let (engine, listening) =
            Engine::listen(surface, settings, move || waker.store(true, Ordering::SeqCst)).unwrap();
        let shared = Arc::clone(&engine.shared);
        tokio::spawn(async move {
            serve(&shared, listening.unwrap(), std::future::pending::<()>()).await
        });
        Self {
            engine,
            app,
            cues: Vec::new(),
            buttons: 1,
            is_stuck: false,
            is_hidden: false,
            woken,
            socket,
            _folder: folder,
        }
    }

    pub(super) fn frame(&mut self) {
        let Some(cue) = self.engine.begin_frame(&mut self.app) else { return };
        let mut scene =
            Scene { size: Point { x: 100.0, y: 100.0 }, is_quiescent: true, ..Scene::default() };
        let bounds = Rect { min: Point::default(), max: Point { x: 20.0, y: 10.0 } };
        scene.nodes.push(Node { id: 1, role: "window".to_owned(), ..Node::default() });
        for id in (2..).take(self.buttons) {
            scene.nodes.push(Node {
                id,
                depth: 1,
                test_id: format!("b{id}"),
                bounds: Some(bounds),
                ..Node::default()
            });
        }
        scene.regions.push(Region { takes_clicks: true, ..Region::new(2, bounds, 0) });
        scene.clicked = matches!(cue.atom, Some(Atom::Release(..))).then_some(2);
        if !cue.is_observed {
            scene = Scene { is_quiescent: true, ..Scene::default() };
        }
        self.cues.push(cue);
        if !self.is_hidden {
            self.engine.seal(&self.app, scene);
        }
        self.engine.end_frame();
    }

    pub(super) async fn until(&mut self, mut holds: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !holds(self) {
            assert!(Instant::now() < deadline, "it never came to hold");
            if !self.is_stuck && self.woken.swap(false, Ordering::SeqCst) {
                while self.engine.pace() == Pace::Frame {
                    self.frame();
                }
            }
            tokio::task::yield_now().await;
        }
    }

    pub(super) async fn connect(&mut self) -> Client {
        let stream = UnixStream::connect(&self.socket).unwrap();
        stream.set_nonblocking(true).unwrap();
        let mut client = Client { stream, unread: Vec::new(), lines: VecDeque::new(), next_id: 1 };
        let token = std::fs::read_to_string(self.socket.with_extension("token")).unwrap();
        client.call(self, "sys.hello", json!({ "token": token, "create_session": true })).await;
        Client { next_id: 1, ..client }
    }
}

pub(super) struct Client {
    stream: UnixStream,
    unread: Vec<u8>,
    lines: VecDeque<Value>,
    pub(super) next_id: u64,
}

impl Client {
    pub(super) fn write(&mut self, line: Value) {
        self.stream.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    async fn take(&mut self, toolkit: &mut Toolkit, wanted: impl Fn(&Value) -> bool) -> Value {
        let arrived = |_: &mut Toolkit| {
            let ended = self.stream.read_to_end(&mut self.unread);
            assert_eq!(ended.unwrap_err().kind(), ErrorKind::WouldBlock);
            while let Some(end) = self.unread.iter().position(|&byte| byte == b'\n') {
                self.lines.push_back(
                    serde_json::from_slice(self.unread.drain(..=end).as_slice()).unwrap(),
                );
            }
            self.lines.iter().any(&wanted)
        };
        toolkit.until(arrived).await;
        self.lines.remove(self.lines.iter().position(wanted).unwrap()).unwrap()
    }

    /// The result or the receipt, or else the error.
    pub(super) async fn call(
        &mut self,
        toolkit: &mut Toolkit,
        method: &str,
        params: Value,
    ) -> Value {
        let id = self.next_id.to_string();
        self.write(json!({ "v": 2, "id": id, "method": method, "params": params }));
        let reply = self.take(toolkit, |line| line["id"] == id).await;
        self.next_id += u64::from(reply["non_admitted"] != true);
        reply.get("result").unwrap_or(&reply["error"]).clone()
    }

    /// The result or the error of the operation with this receipt.
    pub(super) async fn outcome(&mut self, toolkit: &mut Toolkit, receipt: &Value) -> Value {
        assert_eq!(receipt["state"], "accepted", "{receipt}");
        let completed = self
            .take(toolkit, |line| line["params"]["operation_id"] == receipt["operation_id"])
            .await;
        let outcome = &completed["params"]["outcome"];
        outcome.get("error").unwrap_or(&outcome["result"]).clone()
    }

    pub(super) async fn run(
        &mut self,
        toolkit: &mut Toolkit,
        method: &str,
        params: Value,
    ) -> Value {
        let receipt = self.call(toolkit, method, params).await;
        self.outcome(toolkit, &receipt).await
    }
}
