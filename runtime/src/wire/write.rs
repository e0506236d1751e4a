//! Writing envelopes round values that are already JSON.

use crate::codec::{self, Data, named};
use crate::session::Fault;
use crate::state::stamp::{Stamp, write_fields};

/// Appends lines to a buffer.
pub(crate) struct Writer<'a> {
    pub(crate) out: &'a mut Vec<u8>,
    pub(crate) version: u32,
}

/// Encodes one of the wire's own values. They are built here to fit their types.
pub(crate) fn built_in<T: Data>(value: &T) -> Vec<u8> {
    codec::to_json(named(), value).unwrap_or_else(|invalid| {
        tracing::error!(%invalid, "a built-in value does not fit its type");
        b"{}".to_vec()
    })
}

impl Writer<'_> {
    fn text(&mut self, text: &str) -> &mut Self {
        self.json(text.as_bytes())
    }

    fn json(&mut self, json: &[u8]) -> &mut Self {
        self.out.extend_from_slice(json);
        self
    }

    fn number(&mut self, number: u64) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    fn open(&mut self) -> &mut Self {
        let version = self.version.into();
        self.text("{\"v\":").number(version)
    }

    /// `None` is written as the empty ID, which answers a line whose own could not be read.
    fn id(&mut self, id: Option<u64>) -> &mut Self {
        self.text(",\"id\":\"");
        if let Some(id) = id {
            self.number(id);
        }
        self.text("\"")
    }

    fn call(&mut self, method: &str, params: &[u8]) -> &mut Self {
        self.text(",\"method\":");
        // Writing a string to memory cannot fail.
        let _ = serde_json::to_writer(&mut *self.out, method);
        self.text(",\"params\":").json(params)
    }

    fn close(&mut self, stamp: Option<&Stamp>) {
        if let Some(stamp) = stamp {
            self.text(",\"cut\":\"").number(stamp.cut).text("\"");
            write_fields(self.out, stamp.added());
        }
        self.text("}\n");
    }

    pub(crate) fn request(&mut self, id: u64, method: &str, params: &[u8]) {
        self.open().id(Some(id)).call(method, params).close(None);
    }

    pub(crate) fn notification(&mut self, method: &str, params: &[u8], stamp: Option<&Stamp>) {
        self.open().call(method, params).close(stamp);
    }

    pub(crate) fn success(&mut self, id: u64, result: &[u8], stamp: Option<&Stamp>) {
        self.open().id(Some(id)).text(",\"ok\":true,\"result\":").json(result).close(stamp);
    }

    pub(crate) fn failure(&mut self, id: Option<u64>, fault: &Fault) {
        self.open().id(id).text(",\"ok\":false,\"error\":").json(&built_in(fault));
        self.text(if fault.non_admitted { ",\"non_admitted\":true" } else { "" }).close(None);
    }
}
