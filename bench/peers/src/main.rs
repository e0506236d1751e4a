//! The peers. Their handlers do the same work as Seamwire's: each reply is a fresh copy.

mod bare;
mod on_jsonrpsee;
mod on_tarpc;
mod on_tonic;
mod on_zlink;
mod types;

use harness::Role;

fn main() -> anyhow::Result<()> {
    let role = Role::from_arguments()?;
    match &*role.name {
        "bare" => role.play(bare::listen, bare::connect),
        "tarpc" => role.play(on_tarpc::listen, on_tarpc::connect),
        "tonic" => role.play(on_tonic::listen, on_tonic::connect),
        "zlink" => role.play(on_zlink::listen, on_zlink::connect),
        "jsonrpsee" => role.play(on_jsonrpsee::listen, on_jsonrpsee::connect),
        other => anyhow::bail!("there is no peer {other}"),
    }
}
