//! A client that is nothing but lines, so that a test sees and says exactly what is on the wire.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use serde_json::{Value, json};

use super::PATIENCE;

pub(crate) struct Raw {
    stream: BufReader<UnixStream>,
    version: u32,
    pub(crate) token: String,
    pub(crate) welcome: Value,
    pub(crate) next_id: u64,
}

/// The error's code, or `ok`.
pub(crate) fn code(reply: &Value) -> &str {
    reply["error"]["code"].as_str().unwrap_or(if reply["ok"] == true {
        "ok"
    } else {
        "not a reply"
    })
}

impl Raw {
    pub(crate) fn connect(socket: &Path, version: u32) -> Self {
        let stream = UnixStream::connect(socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let token = std::fs::read_to_string(format!("{}.token", socket.display())).unwrap();
        Self { stream: BufReader::new(stream), version, token, welcome: Value::Null, next_id: 1 }
    }

    pub(crate) fn send_hello(&mut self, mut params: Value) {
        params.as_object_mut().unwrap().entry("token").or_insert(self.token.clone().into());
        self.send_as(1, "sys.hello", params);
    }

    pub(crate) fn hello(&mut self, params: Value) -> Value {
        self.send_hello(params);
        self.take_welcome()
    }

    pub(crate) fn take_welcome(&mut self) -> Value {
        let reply = self.read();
        self.welcome = reply["result"].clone();
        self.next_id = self.welcome["next_id"].as_str().map_or(1, |id| id.parse().unwrap());
        reply
    }

    pub(crate) fn greeted(mut self) -> Self {
        assert_eq!(code(&self.hello(json!({ "create_session": true }))), "ok");
        self
    }

    /// The parameters of a hello that resumes this session.
    pub(crate) fn resume_params(&self) -> Value {
        let pick = |key: &str| (key.to_owned(), self.welcome[key].clone());
        json!({ "resume": Value::from_iter(["instance_id", "session_id", "resume_credential"].map(pick)) })
    }

    pub(crate) fn resumed(mut self, params: &Value) -> Self {
        assert_eq!(code(&self.hello(params.clone())), "ok");
        self
    }

    pub(crate) fn operation(&self, id: u64) -> Value {
        let text = |key: &str| self.welcome[key].as_str().unwrap();
        json!({ "operation_id": format!("{}/{}/{id}", text("instance_id"), text("session_id")) })
    }

    /// The server may close the connection part of the way through, which the next read shows.
    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        let _ = self.stream.get_mut().write_all(bytes.as_ref());
    }

    pub(crate) fn line(&mut self, line: impl AsRef<[u8]>) {
        self.write([line.as_ref(), b"\n"].concat());
    }

    pub(crate) fn send_as(&mut self, id: u64, method: &str, params: Value) {
        self.line(format!(
            r#"{{"v":{},"id":"{id}","method":"{method}","params":{params}}}"#,
            self.version
        ));
    }

    pub(crate) fn send(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send_as(self.next_id - 1, method, params);
        self.next_id - 1
    }

    pub(crate) fn notify(&mut self, method: &str, params: Value) {
        self.line(json!({ "v": self.version, "method": method, "params": params }).to_string());
    }

    /// `None` once the server has closed the connection.
    pub(crate) fn try_read(&mut self) -> Option<Value> {
        let mut line = String::new();
        match self.stream.read_line(&mut line) {
            Ok(0) => None,
            Err(error) if error.kind() == ErrorKind::ConnectionReset => None,
            read => Some(read.map(|_| serde_json::from_str(&line).unwrap()).unwrap()),
        }
    }

    #[track_caller]
    pub(crate) fn read(&mut self) -> Value {
        self.try_read().expect("the server closed the connection")
    }

    /// Whether nothing has arrived yet.
    pub(crate) fn is_quiet(&mut self) -> bool {
        self.stream.get_ref().set_nonblocking(true).unwrap();
        let is_quiet =
            self.stream.fill_buf().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        self.stream.get_ref().set_nonblocking(false).unwrap();
        is_quiet
    }

    /// The answer, which must be the very next line.
    #[track_caller]
    pub(crate) fn call(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let reply = self.read();
        assert_eq!(reply["id"], id.to_string(), "{reply}");
        reply
    }

    #[track_caller]
    pub(crate) fn result(&mut self, method: &str, params: Value) -> Value {
        let reply = self.call(method, params);
        assert_eq!(code(&reply), "ok", "{reply}");
        reply["result"].clone()
    }

    #[track_caller]
    pub(crate) fn refusal(&mut self, method: &str, params: Value) -> String {
        code(&self.call(method, params)).to_owned()
    }

    pub(crate) fn retry(&mut self, id: u64, method: &str, params: Value) -> Value {
        self.send_as(id, method, params);
        self.read()
    }

    /// All that the server has to send by now. It writes what streams are due before it reads on, so
    /// that comes ahead of the answer to a second request.
    pub(crate) fn drain(&mut self) -> Vec<Value> {
        let mut lines = Vec::new();
        for _ in 0..2 {
            let id = self.send("session.state", json!({})).to_string();
            lines
                .extend(std::iter::repeat_with(|| self.read()).take_while(|line| line["id"] != id));
        }
        lines
    }
}
