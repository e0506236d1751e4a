//! The envelope of the binary encodings. Both sides send the same one, after a count of its bytes.

use crate::codec::Appending;
use crate::encoding::View;
use crate::{Encoding, Invalid};

pub(crate) const COUNT_BYTES: usize = size_of::<u32>();

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A request, or with the ID 0 a notification.
    #[default]
    Call,
    Result,
    Error,
    Receipt,
    Item,
}

impl Kind {
    fn of(number: u64) -> Result<Self, Invalid> {
        let all = [Self::Call, Self::Result, Self::Error, Self::Receipt, Self::Item];
        let kind = all.into_iter().find(|&kind| kind as u64 == number);
        kind.ok_or_else(|| Invalid::new(format!("there is no kind {number}")))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Frame<'a> {
    pub(crate) kind: Kind,
    pub(crate) id: u64,
    pub(crate) method: &'a str,
    pub(crate) cut: u64,
    /// What the protocol adds to the cut, as a JSON object, or nothing.
    pub(crate) stamp: &'a str,
    /// The body is JSON, and not in the frame's own encoding.
    pub(crate) is_json: bool,
    pub(crate) body: &'a [u8],
}

impl<'a> Frame<'a> {
    pub(crate) fn view(&self, encoding: Encoding) -> Result<View<'a>, Invalid> {
        View::new(if self.is_json { Encoding::Json } else { encoding }, self.body)
    }

    /// Writes all that comes before the bytes of its body.
    pub(crate) fn write_head(&self, encoding: Encoding, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(&[0; COUNT_BYTES]);
        match encoding {
            #[cfg(feature = "protobuf")]
            Encoding::Protobuf => self.write_protobuf(out),
            _ => self.write_postcard(out),
        }
        // A frame too large to count is also over any limit, so its reader refuses it.
        let count =
            u32::try_from(out.len() - start - COUNT_BYTES + self.body.len()).unwrap_or(u32::MAX);
        out[start..start + COUNT_BYTES].copy_from_slice(&count.to_le_bytes());
    }

    pub(crate) fn read(encoding: Encoding, bytes: &'a [u8]) -> Result<Self, Invalid> {
        match encoding {
            #[cfg(feature = "protobuf")]
            Encoding::Protobuf => Self::read_protobuf(bytes),
            _ => Self::read_postcard(bytes),
        }
    }

    fn write_postcard(&self, out: &mut Vec<u8>) {
        let Self { kind, id, method, cut, stamp, is_json, body } = *self;
        // Writing to memory cannot fail.
        let _ = postcard::serialize_with_flavor(
            &(kind as u32, id, method, cut, stamp, is_json, body.len()),
            Appending(out),
        );
    }

    fn read_postcard(bytes: &'a [u8]) -> Result<Self, Invalid> {
        match postcard::take_from_bytes(bytes).map_err(|error| Invalid::from_serde(&error))? {
            ((kind, id, method, cut, stamp, is_json, body), []) => {
                Ok(Self { kind: Kind::of(kind)?, id, method, cut, stamp, is_json, body })
            }
            _ => Err(Invalid::new("bytes follow its body")),
        }
    }
}

#[cfg(feature = "protobuf")]
impl<'a> Frame<'a> {
    fn write_protobuf(&self, out: &mut Vec<u8>) {
        use prost::encoding::{WireType, encode_key, encode_varint};

        use crate::codec::protobuf::Field::{Bytes, Varint};

        let fields = [
            Varint(self.kind as u64),
            Varint(self.id),
            Bytes(self.method.as_bytes()),
            Varint(self.cut),
            Bytes(self.stamp.as_bytes()),
            Varint(self.is_json.into()),
        ];
        let set = (1..).zip(fields).filter(|(_, field)| !matches!(field, Varint(0) | Bytes([])));
        set.for_each(|(tag, field)| field.write(tag, out));
        if !self.body.is_empty() {
            encode_key(7, WireType::LengthDelimited, out);
            encode_varint(self.body.len() as u64, out);
        }
    }

    fn read_protobuf(bytes: &'a [u8]) -> Result<Self, Invalid> {
        let (mut frame, mut message) = (Self::default(), crate::codec::protobuf::Message(bytes));
        while let Some((tag, field)) = message.next()? {
            match tag {
                1 => frame.kind = Kind::of(field.varint()?)?,
                2 => frame.id = field.varint()?,
                3 => frame.method = field.text()?,
                4 => frame.cut = field.varint()?,
                5 => frame.stamp = field.text()?,
                6 => frame.is_json = field.varint()? != 0,
                7 => frame.body = field.bytes()?,
                _ => {}
            }
        }
        Ok(frame)
    }
}
