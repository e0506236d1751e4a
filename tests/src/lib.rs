//! The code generated from `schemas/`. It is a library so that rustdoc and its doctests see it too.

seamwire::include_protocol!("type");
seamwire::include_protocol!("recursion");
seamwire::include_protocol!("prose");
seamwire::include_protocol!("shapes");
seamwire::include_protocol!("bare");
seamwire::include_protocol!("chatty");
seamwire::include_protocol!("stamped");
seamwire::include_protocol!("probe");
seamwire::include_protocol!("probe_more");
seamwire::include_protocol!("talk");
seamwire::include_protocol!("calc");
seamwire::include_protocol!("calc_headers");
seamwire::include_protocol!("narrow");
seamwire::include_protocol!("lsp");
seamwire::include_protocol!("rig");
seamwire::include_protocol!("rig_next");
seamwire::include_protocol!("rig_rpc");
seamwire::include_protocol!("rig_talk");

#[allow(unused, deprecated, clippy::all, reason = "these are samples, which only have to compile")]
mod site_calls {
    use crate::*;

    include!(concat!(env!("OUT_DIR"), "/site-calls.rs"));
}
