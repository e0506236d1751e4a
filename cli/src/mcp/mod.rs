//! `mcp`: a running server as tools and resources for an agent.

mod bridge;
mod calls;
mod gui;
mod handler;
mod init;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, Subcommand};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::bridge::Bridge;
use self::handler::Handler;
use crate::output::{Failure, Outcome, failed};
use crate::server::ServerArgs;

#[derive(Args)]
#[command(after_help = "\
An MCP client starts this command. `init` tells the client how.

Examples:
  seamwire mcp init --protocol counter
  seamwire mcp init --protocol ldp --write .mcp.json")]
pub(crate) struct Mcp {
    #[command(subcommand)]
    verb: Option<Verb>,

    /// For a driven GUI, offer each of LDP's methods in place of the few tools
    #[arg(long, global = true)]
    all: bool,

    /// For a JSON-RPC protocol with `opens_with`, a file that holds that method's parameters
    #[arg(long, global = true, value_name = "FILE")]
    hello: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

#[derive(Subcommand)]
enum Verb {
    /// Print or write the configuration by which an MCP client starts this command
    Init(init::Init),
}

impl Mcp {
    pub(crate) fn run(self) -> Outcome {
        let flags = self.server.as_flags()?;
        if let Some(Verb::Init(init)) = &self.verb {
            return init.run(&self, flags);
        }
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let outcome = runtime.block_on(serve(Arc::new(Bridge::new(self))));
        // A read of stdin cannot be interrupted.
        runtime.shutdown_background();
        outcome
    }
}

async fn serve(bridge: Arc<Bridge>) -> Outcome {
    let stop = seamwire::stop_signal().map_err(failed)?;
    let serving = async {
        // A server that is not running may start later. Wrong flags stay wrong.
        if let Err(failure @ (Failure::Usage(_) | Failure::Schemas(_))) = bridge.link().await {
            return Err(failure);
        }
        let handling = async {
            match Handler(Arc::clone(&bridge)).serve(rmcp::transport::stdio()).await {
                Ok(running) => running.waiting().await.map(drop).map_err(failed),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(failed(format!("stdin does not speak MCP: {error}"))),
            }
        };
        tokio::select! {
            outcome = handling => outcome,
            never = bridge.keep_linked() => never,
        }
    };
    let outcome = tokio::select! {
        outcome = serving => outcome,
        () = stop => Ok(()),
    };
    bridge.close().await;
    outcome
}
