//! zlink, which is Varlink. It pipelines only in chains, so each round of calls is one.

use std::pin::pin;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use futures_util::StreamExt;
use harness::{Client, IN_FLIGHT, mark};
use zlink::tokio::unix;
use zlink::{ReplyError, Server};

use crate::types::{BLOB, Base64, Mark, NODES, Tree};

#[derive(Debug, ReplyError)]
#[zlink(interface = "org.example.Bench")]
enum Refusal {
    Never,
}

#[zlink::proxy("org.example.Bench")]
trait Proxy {
    async fn flip(
        &mut self,
        id: u64,
        label: String,
        x: f64,
        y: f64,
    ) -> zlink::Result<Result<Mark, Refusal>>;
    async fn tree(&mut self) -> zlink::Result<Result<Tree, Refusal>>;
    async fn blob(&mut self) -> zlink::Result<Result<Base64, Refusal>>;
}

struct App;

#[zlink::service(interface = "org.example.Bench")]
impl App {
    async fn flip(&self, id: u64, label: String, x: f64, y: f64) -> Mark {
        Mark { id, label, x, y }.flipped()
    }

    async fn tree(&self) -> Tree {
        Tree { nodes: NODES.clone() }
    }

    async fn blob(&self) -> Base64 {
        Base64::of(BLOB.clone())
    }
}

pub async fn listen(socket: String) -> Result<impl Future<Output = Result<()>>> {
    let server = Server::new(unix::bind(socket)?, App);
    Ok(async { Ok(server.run().await?) })
}

pub struct Varlink(unix::Connection);

pub async fn connect(socket: String) -> Result<Varlink> {
    Ok(Varlink(unix::connect(socket).await?))
}

fn refused(refusal: Refusal) -> anyhow::Error {
    anyhow!("{refusal:?}")
}

impl Client for Varlink {
    async fn flip(&mut self, id: u64) -> Result<u64> {
        let Mark { id, label, x, y } = mark!(Mark, id);
        Ok(self.0.flip(id, label, x, y).await?.map_err(refused)?.id)
    }

    async fn tree(&mut self) -> Result<usize> {
        Ok(self.0.tree().await?.map_err(refused)?.nodes.len())
    }

    async fn blob(&mut self) -> Result<usize> {
        Ok(self.0.blob().await?.map_err(refused)?.into_bytes()?.len())
    }

    async fn pipeline(&mut self, until: Instant) -> Result<u64> {
        let mut calls = 0;
        while Instant::now() < until {
            let Mark { id, label, x, y } = mark!(Mark, calls);
            let mut chain = self.0.chain_flip(id, label, x, y)?;
            for Mark { id, label, x, y } in
                (1..IN_FLIGHT as u64).map(|nth| mark!(Mark, calls + nth))
            {
                chain = chain.flip(id, label, x, y)?;
            }
            let mut replies = pin!(chain.send::<Mark, Refusal>().await?);
            while let Some(reply) = replies.next().await {
                ensure!(
                    reply?
                        .0
                        .map_err(refused)?
                        .into_parameters()
                        .is_some_and(|mark| mark.id == calls)
                );
                calls += 1;
            }
        }
        Ok(calls)
    }
}
