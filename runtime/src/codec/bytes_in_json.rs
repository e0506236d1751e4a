//! `bytes` in JSON.

use std::io;
use std::sync::LazyLock;

use base64::engine::general_purpose::PAD;
use base64::{DecodeError, Engine};

#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
static ENGINE: LazyLock<base64::engine::Simd> =
    LazyLock::new(|| base64::engine::Simd::standard(PAD));
#[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon"))))]
static ENGINE: LazyLock<base64::engine::GeneralPurpose> =
    LazyLock::new(|| base64::engine::GeneralPurpose::new(&base64::alphabet::STANDARD, PAD));

/// Bytes that are encoded at a time. They need no padding.
const CHUNK: usize = 3 << 10;

pub(super) fn encode(bytes: &[u8]) -> String {
    ENGINE.encode(bytes)
}

pub(super) fn decode(text: &[u8]) -> Result<Vec<u8>, DecodeError> {
    ENGINE.decode(text)
}

/// Compact JSON, with bytes as base64. That needs no escapes, so it is spared the search for them.
pub(super) struct Formatter;

impl serde_json::ser::Formatter for Formatter {
    fn write_byte_array<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        bytes: &[u8],
    ) -> io::Result<()> {
        let mut text = [0; CHUNK / 3 * 4];
        out.write_all(b"\"")?;
        for chunk in bytes.chunks(CHUNK) {
            let len = ENGINE.encode_slice(chunk, &mut text).map_err(io::Error::other)?;
            out.write_all(&text[..len])?;
        }
        out.write_all(b"\"")
    }
}
