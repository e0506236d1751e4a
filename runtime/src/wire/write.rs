//! Writing envelopes round values that are already encoded: lines of JSON, or binary frames.

use super::frame::{Frame, Kind};
use super::output::Output;
use crate::codec::{self, Data, named};
use crate::encoding::Body;
use crate::session::{Fault, OpItemNotification, OperationId};
use crate::state::stamp::{Fields, Stamp, append_fields, write_fields};
use crate::{Encoding, Notification};

/// How one connection speaks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Format {
    pub(crate) version: u32,
    pub(crate) envelope: Encoding,
    /// That of its hello, which errors, receipts and notifications follow.
    pub(crate) unasked: Encoding,
}

impl Format {
    pub(crate) fn has_frames(self) -> bool {
        self.envelope != Encoding::Json
    }

    /// Encodes one of the wire's own values. A protocol that adds fields to those has them as JSON.
    pub(crate) fn built_in<T: Data>(self, value: &T, added: &Fields) -> Body {
        let Body { encoding, bytes } = self
            .unasked
            .encode(named(), value)
            .unwrap_or_else(|invalid| Body::json(unfit(&invalid)));
        let mut bytes = bytes.into_vec();
        append_fields(&mut bytes, 1, added);
        Body { encoding, bytes: bytes.into() }
    }
}

/// Encodes one of the wire's own values as JSON. They are built here to fit their types.
pub(crate) fn built_in<T: Data>(value: &T) -> Vec<u8> {
    codec::to_json(named(), value).unwrap_or_else(|invalid| unfit(&invalid))
}

fn unfit(invalid: &crate::Invalid) -> Vec<u8> {
    tracing::error!(%invalid, "a built-in value does not fit its type");
    b"{}".to_vec()
}

/// Appends messages to a buffer.
pub(crate) struct Writer<'a> {
    pub(crate) out: &'a mut Output,
    pub(crate) format: Format,
}

impl Writer<'_> {
    pub(crate) fn request(&mut self, id: u64, method: &str, params: &Body) {
        match self.format.has_frames() {
            true => self.frame(Kind::Call, id, method, params, None),
            false => self.open().id(Some(id)).call(method, params).close(None),
        }
    }

    pub(crate) fn notification(&mut self, method: &str, params: &Body, stamp: Option<&Stamp>) {
        match self.format.has_frames() {
            true => self.frame(Kind::Call, 0, method, params, stamp),
            false => self.open().call(method, params).close(stamp),
        }
    }

    /// Sends one of the wire's own notifications.
    pub(crate) fn tell<N: Notification>(&mut self, notification: &N) {
        self.notification(N::NAME, &self.format.built_in(notification, &[]), None);
    }

    pub(crate) fn success(&mut self, id: u64, result: &Body, stamp: Option<&Stamp>) {
        match self.format.has_frames() {
            true => self.frame(Kind::Result, id, "", result, stamp),
            false => {
                self.open().id(Some(id)).text(",\"ok\":true,\"result\":").body(result).close(stamp)
            }
        }
    }

    pub(crate) fn receipt(&mut self, id: u64, receipt: &Body, stamp: &Stamp) {
        match self.format.has_frames() {
            true => self.frame(Kind::Receipt, id, "", receipt, Some(stamp)),
            false => self.success(id, receipt, Some(stamp)),
        }
    }

    pub(crate) fn item(
        &mut self,
        id: u64,
        operation_id: impl FnOnce() -> OperationId,
        item: &Body,
    ) {
        if self.format.has_frames() {
            return self.frame(Kind::Item, id, "", item, None);
        }
        self.open().text(",\"method\":\"").text(OpItemNotification::NAME);
        self.text("\",\"params\":{\"operation_id\":\"").text(&operation_id());
        self.text("\",\"item\":").body(item).text("}").close(None);
    }

    pub(crate) fn failure(&mut self, id: Option<u64>, fault: &Fault) {
        let error = self.format.built_in(fault, &[]);
        if self.format.has_frames() {
            return self.frame(Kind::Error, id.unwrap_or(0), "", &error, None);
        }
        self.open().id(id).text(",\"ok\":false,\"error\":").body(&error);
        self.text(if fault.non_admitted { ",\"non_admitted\":true" } else { "" }).close(None);
    }

    fn frame(&mut self, kind: Kind, id: u64, method: &str, body: &Body, stamp: Option<&Stamp>) {
        let mut added = Vec::new();
        write_fields(&mut added, stamp.map_or(&[], Stamp::added));
        if let Some(comma) = added.first_mut() {
            *comma = b'{';
            added.push(b'}');
        }
        let frame = Frame {
            kind,
            id,
            method,
            cut: stamp.map_or(0, |stamp| stamp.cut),
            stamp: str::from_utf8(&added).unwrap_or_default(),
            is_json: body.encoding == Encoding::Json,
            body: &body.bytes,
        };
        frame.write_head(self.format.envelope, &mut self.out.own);
        self.body(body);
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.out.own.extend_from_slice(text.as_bytes());
        self
    }

    fn body(&mut self, body: &Body) -> &mut Self {
        self.out.push(&body.bytes);
        self
    }

    fn number(&mut self, number: u64) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    fn open(&mut self) -> &mut Self {
        let version = self.format.version.into();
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

    fn call(&mut self, method: &str, params: &Body) -> &mut Self {
        self.text(",\"method\":");
        // Writing a string to memory cannot fail.
        let _ = serde_json::to_writer(&mut self.out.own, method);
        self.text(",\"params\":").body(params)
    }

    fn close(&mut self, stamp: Option<&Stamp>) {
        if let Some(stamp) = stamp {
            self.text(",\"cut\":\"").number(stamp.cut).text("\"");
            write_fields(&mut self.out.own, stamp.added());
        }
        self.text("}\n");
    }
}
