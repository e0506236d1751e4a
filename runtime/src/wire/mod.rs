//! The lines and frames of `wire session`: splitting, reading and writing its envelopes.

pub(crate) mod frame;
pub(crate) mod lines;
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
