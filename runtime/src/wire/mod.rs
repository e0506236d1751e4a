//! The lines and frames of `wire session`: splitting, reading and writing its envelopes.

pub(crate) mod frame;
pub(crate) mod lines;
pub(crate) mod output;
pub(crate) mod preface;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod write;

/// How far below `params` a value may lie.
pub(crate) const PARAMS_DEPTH: usize = 32;
/// The room that a line needs beside its result, its item or its parameters.
pub(crate) const ENVELOPE_BYTES: usize = 512;
/// The extension that every Seamwire server has, as hello lists it.
pub(crate) const OWN_EXTENSION: &str = "seamwire/1";

pub(crate) const HELLO: &str = "sys.hello";

pub(crate) fn operation_id(instance: &str, session: &str, id: u64) -> String {
    format!("{instance}/{session}/{id}")
}

/// Takes a whole number from the start of `text`, if it has no leading zero.
#[inline]
fn take_number(text: &mut &str) -> Option<u64> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    *text = rest;
    crate::codec::canonical(digits)
}
