//! The soak's server and clients: `soak ROLE SOCKET`. The `report` program starts them.
//!
//! A client prints `name number` for what it has seen, and exits only if a guarantee is broken.

mod rude;
mod server;
mod typed;

use std::path::Path;

use anyhow::{Result, bail};

seamwire::include_protocol!("soak");

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [role, socket] = &arguments[..] else { bail!("run `bench/run soak`") };
    let socket = Path::new(socket);
    // It goes with whoever started it.
    std::thread::spawn(|| {
        std::process::exit(std::io::read_to_string(std::io::stdin()).is_err().into())
    });
    match role.as_str() {
        "serve" => server::serve(socket).await,
        "polite" => typed::polite(socket).await,
        "caller" => typed::caller(socket).await,
        "watcher" => typed::watcher(socket).await,
        "staller" => rude::staller(socket).await,
        "flooder" => rude::flooder(socket).await,
        _ => bail!("there is no role `{role}`"),
    }
}
