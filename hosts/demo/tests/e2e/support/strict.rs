//! A client as strict as the original's, which shares no code with the server.
//!
//! It takes the next response as its answer, refuses an unknown field of an envelope or of an error and a
//! code outside LDP's forty, and gives up when 64 notifications pile up while it waits.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use seamwire::registry::Kind;
use seamwire_protocols::drive;
use serde_json::{Value, json};

use super::{FRAME_NS, PATIENCE, keys, number, with};
use crate::coverage::record;

const CODES: &str = "protocol.malformed protocol.line_limit protocol.version_mismatch protocol.unknown_method \
    protocol.invalid_params auth.denied grant.denied instance.changed session.expired session.fenced request.gap \
    request.conflict request.expired capacity.busy resource.limit operation.expired operation.cancelled \
    locator.unresolved locator.ambiguous target.unavailable target.not_focusable input.busy input.preempted \
    time.busy time.mode time.gesture_active command.unavailable command.failed state.unexported state.wrong_kind \
    stream.invalid_cursor artifact.expired render.unavailable render.failed internal.panic \
    protocol.schema_mismatch operation.deadline job.deadline stream.expired render.invalidated";

pub(crate) struct Client {
    stream: BufReader<UnixStream>,
    socket: PathBuf,
    pub(crate) welcome: Value,
    pub(crate) next_id: u64,
    notifications: VecDeque<Value>,
    /// The method of each operation that was accepted.
    started: HashMap<String, String>,
    /// Every byte received.
    pub(crate) transcript: String,
}

#[track_caller]
fn assert_only(object: &Value, allowed: &str) {
    let unknown = |key: &&str| !allowed.split(' ').any(|known| known == *key);
    assert_eq!(keys(object).split(' ').find(unknown), None, "an unknown field in {object}");
}

fn check_error(error: &Value, method: &str) {
    let code = error["code"].as_str().unwrap();
    let is_known = CODES.split(' ').any(|known| known == code)
        || (code == "wait.timeout" && method.starts_with("ui."));
    assert!(is_known, "{method} failed with {error}");
    assert_only(
        error,
        if code == "locator.ambiguous" {
            "code detail details"
        } else {
            "code detail retryable non_admitted"
        },
    );
}

fn record_success(method: &str) {
    let is_operation = drive::REGISTRY.find(Kind::Operation, method).is_some();
    record(if is_operation { Kind::Operation } else { Kind::Method }, method);
}

impl Client {
    pub(super) fn create(socket: &Path) -> Self {
        Self::greet(socket, json!({ "create_session": true }))
    }

    /// A new connection for this session.
    pub(crate) fn resume(&self) -> Self {
        let pick = ["instance_id", "session_id", "resume_credential"]
            .map(|key| (key.to_owned(), self.welcome[key].clone()));
        Self::greet(&self.socket, json!({ "resume": Value::from_iter(pick) }))
    }

    fn greet(socket: &Path, params: Value) -> Self {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let token = std::fs::read_to_string(format!("{}.token", socket.display())).unwrap();
        let (stream, socket) = (BufReader::new(stream), socket.to_owned());
        let (notifications, started, transcript) = Default::default();
        let mut client = Self {
            stream,
            socket,
            welcome: Value::Null,
            next_id: 1,
            notifications,
            started,
            transcript,
        };
        client.welcome = client.call("sys.hello", with(params, json!({ "token": token })));
        client.next_id = number(&client.welcome["next_id"]);
        client
    }

    fn write(&mut self, line: Value) {
        self.stream.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({ "v": 2, "method": method, "params": params }));
        record(Kind::ClientNotification, method);
    }

    /// `None` if the line was a notification, which is queued.
    fn read(&mut self) -> Option<Value> {
        let mut text = String::new();
        assert!(self.stream.read_line(&mut text).unwrap() > 0, "the server closed the connection");
        self.transcript += &text;
        let line: Value = text.parse().unwrap();
        assert_eq!(line["v"], 2);
        let Some(method) = line["method"].as_str() else { return Some(line) };
        assert_only(&line, "v method params cut frame");
        record(Kind::ServerNotification, method);
        for event in line["params"]["events"].as_array().into_iter().flatten() {
            record(Kind::Event, event["class"].as_str().unwrap());
        }
        self.notifications.push_back(line);
        assert!(self.notifications.len() <= 64, "notifications have piled up");
        None
    }

    /// The whole response.
    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(
            json!({ "v": 2, "id": self.next_id.to_string(), "method": method, "params": params }),
        );
        let reply = std::iter::repeat_with(|| self.read()).flatten().next().unwrap();
        assert_eq!(number(&reply["id"]), self.next_id);
        self.next_id += u64::from(reply["non_admitted"] != true);
        if reply["ok"] != true {
            assert_only(&reply, "v id ok error non_admitted");
            check_error(&reply["error"], method);
            return reply;
        }
        assert_eq!(
            keys(&reply),
            if method == "sys.hello" { "id ok result v" } else { "cut frame id ok result v" }
        );
        if reply["result"]["state"] == "accepted" {
            assert_eq!(
                keys(&reply["result"]),
                "accepted_cut accepted_frame next_id operation_id state"
            );
            self.started.insert(reply["result"]["operation_id"].to_string(), method.to_owned());
        } else {
            record_success(method);
        }
        reply
    }

    /// The first notification that is queued or comes, of those that are `wanted`.
    fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.notifications.iter().position(&wanted) {
                return self.notifications.remove(at).unwrap();
            }
            assert_eq!(self.read(), None, "a response that nothing asked for");
        }
    }

    /// The parameters of the next notification of this name.
    pub(crate) fn notification(&mut self, method: &str) -> Value {
        self.take(|line| line["method"] == method)["params"].take()
    }

    pub(crate) fn queued_notifications(&self) -> usize {
        self.notifications.len()
    }

    /// Returns the operation's ID.
    #[track_caller]
    pub(crate) fn start(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.request(method, params);
        assert_eq!(reply["result"]["state"], "accepted", "{reply}");
        reply["result"]["operation_id"].take()
    }

    pub(crate) fn outcome(&mut self, operation_id: &Value) -> Value {
        let mut line = self.take(|line| {
            line["method"] == "op.completed" && line["params"]["operation_id"] == *operation_id
        });
        let (outcome, method) =
            (line["params"]["outcome"].take(), &self.started[&operation_id.to_string()]);
        assert_eq!(
            [&line["cut"], &line["frame"]].map(number),
            [&outcome["cut"], &outcome["frame"]].map(number)
        );
        assert_only(&outcome, "operation_id state result error cut frame");
        outcome
            .get("error")
            .map_or_else(|| record_success(method), |error| check_error(error, method));
        outcome
    }

    /// The result or the error, of a method or of an operation at its end.
    fn finish(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let mut end = self.request(method, params);
        if end["result"]["state"] == "accepted" {
            end = self.outcome(&end["result"]["operation_id"]);
        }
        end.get("error").cloned().map_or_else(|| Ok(end["result"].take()), Err)
    }

    #[track_caller]
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        self.finish(method, params).expect(method)
    }

    /// Asserts that it fails with `code`, and with a detail that holds `saying`.
    #[track_caller]
    pub(crate) fn fails(&mut self, method: &str, params: Value, code: &str, saying: &str) -> Value {
        let error = self.finish(method, params.clone()).expect_err(&format!("{method} {params}"));
        assert!(
            error["code"] == code && error["detail"].as_str().unwrap_or("").contains(saying),
            "{method} {params}: {error}"
        );
        error
    }

    /// A value, or the items of a collection's first page.
    #[track_caller]
    pub(crate) fn export(&mut self, name: &str) -> Value {
        let value = self.call("store.read", json!({ "name": name }))["value"].take();
        value.get("items").cloned().unwrap_or(value)
    }

    pub(crate) fn frame(&mut self) -> u64 {
        number(&self.call("sys.ping", json!({}))["frame"])
    }

    pub(crate) fn go_virtual(mut self) -> Self {
        self.call("time.mode", json!({ "mode": "virtual" }));
        self
    }

    pub(crate) fn advance(&mut self, frames: usize) {
        (0..frames)
            .for_each(|_| drop(self.call("time.advance", json!({ "duration_ns": FRAME_NS }))));
    }

    /// The parameters of a plan of these steps, with room to spare.
    pub(crate) fn plan(steps: impl IntoIterator<Item = Value>) -> Value {
        json!({ "step_duration_ns": FRAME_NS, "max_frames": 4096, "steps": Value::from_iter(steps) })
    }

    pub(crate) fn settle(&mut self) {
        self.call("ui.wait", json!({ "until": "idle", "timeout_ms": 60_000 }));
    }
}
