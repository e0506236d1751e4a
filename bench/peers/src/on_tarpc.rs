//! tarpc with bincode.

use std::time::Instant;

use anyhow::Result;
use futures_util::StreamExt;
use harness::{Client, IN_FLIGHT, mark};
use serde_bytes::ByteBuf;
use tarpc::context::{self, Context};
use tarpc::serde_transport::unix;
use tarpc::server::{BaseChannel, Channel};
use tarpc::tokio_serde::formats::Bincode;

use crate::types::{BLOB, Mark, NODES, Node};

#[tarpc::service]
pub trait Bench {
    async fn flip(mark: Mark) -> Mark;
    async fn tree() -> Vec<Node>;
    async fn blob() -> ByteBuf;
}

#[derive(Clone)]
struct App;

impl Bench for App {
    async fn flip(self, _: Context, mark: Mark) -> Mark {
        mark.flipped()
    }

    async fn tree(self, _: Context) -> Vec<Node> {
        NODES.clone()
    }

    async fn blob(self, _: Context) -> ByteBuf {
        BLOB.clone().into()
    }
}

pub async fn listen(socket: String) -> Result<impl Future<Output = Result<()>>> {
    let mut listener = unix::listen(socket, Bincode::default).await?;
    Ok(async move {
        while let Some(transport) = listener.next().await {
            // Running the handlers in the connection's task spares a spawn for each.
            let requests = BaseChannel::with_defaults(transport?).execute(App.serve());
            tokio::spawn(requests.for_each_concurrent(2 * IN_FLIGHT, |handling| handling));
        }
        Ok(())
    })
}

pub async fn connect(socket: String) -> Result<BenchClient> {
    Ok(BenchClient::new(Default::default(), unix::connect(socket, Bincode::default).await?).spawn())
}

impl Client for BenchClient {
    async fn flip(&mut self, id: u64) -> Result<u64> {
        Ok(Self::flip(self, context::current(), mark!(Mark, id)).await?.id)
    }

    async fn tree(&mut self) -> Result<usize> {
        Ok(Self::tree(self, context::current()).await?.len())
    }

    async fn blob(&mut self) -> Result<usize> {
        Ok(Self::blob(self, context::current()).await?.len())
    }

    async fn pipeline(&mut self, until: Instant) -> Result<u64> {
        harness::in_tasks(self.clone(), until).await
    }
}
