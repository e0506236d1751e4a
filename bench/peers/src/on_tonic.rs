//! tonic, with windows and frames that a whole reply fits in.

use std::time::Instant;

use anyhow::Result;
use harness::{Client, mark, nodes};
use tokio::net::UnixListener;
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Response};

use self::bench_client::BenchClient;
use self::bench_server::{Bench, BenchServer};
use crate::types::BLOB;

tonic::include_proto!("bench");

const WINDOW: u32 = 8 << 20;

struct App(Vec<Node>);

#[tonic::async_trait]
impl Bench for App {
    async fn flip(&self, request: Request<Mark>) -> tonic::Result<Response<Mark>> {
        let mark = request.into_inner();
        Ok(Mark { x: mark.y, y: mark.x, ..mark }.into())
    }

    async fn tree(&self, _: Request<Nothing>) -> tonic::Result<Response<Nodes>> {
        Ok(Nodes { nodes: self.0.clone() }.into())
    }

    async fn blob(&self, _: Request<Nothing>) -> tonic::Result<Response<Data>> {
        Ok(Data { data: bytes::Bytes::from(BLOB.clone()) }.into())
    }
}

pub async fn listen(socket: String) -> Result<impl Future<Output = Result<()>>> {
    let incoming = futures_util::stream::unfold(UnixListener::bind(socket)?, async |listener| {
        Some((listener.accept().await.map(|(stream, _)| stream), listener))
    });
    let server = Server::builder()
        .initial_stream_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .max_frame_size(WINDOW);
    Ok(async move {
        Ok(server.serve_with_incoming(BenchServer::new(App(nodes!(Node))), incoming).await?)
    })
}

pub async fn connect(socket: String) -> Result<BenchClient<Channel>> {
    let endpoint = Endpoint::try_from(format!("unix://{socket}"))?;
    let endpoint = endpoint
        .initial_stream_window_size(WINDOW)
        .initial_connection_window_size(WINDOW)
        .max_frame_size(WINDOW);
    Ok(BenchClient::new(endpoint.connect().await?))
}

impl Client for BenchClient<Channel> {
    async fn flip(&mut self, id: u64) -> Result<u64> {
        Ok(Self::flip(self, mark!(Mark, id)).await?.into_inner().id)
    }

    async fn tree(&mut self) -> Result<usize> {
        Ok(Self::tree(self, Nothing {}).await?.into_inner().nodes.len())
    }

    async fn blob(&mut self) -> Result<usize> {
        Ok(Self::blob(self, Nothing {}).await?.into_inner().data.len())
    }

    async fn pipeline(&mut self, until: Instant) -> Result<u64> {
        harness::in_tasks(self.clone(), until).await
    }
}
