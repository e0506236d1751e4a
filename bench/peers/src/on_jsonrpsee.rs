//! jsonrpsee over a WebSocket on loopback, since it has no Unix socket.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use harness::{CROWD, Client, mark};
use jsonrpsee::client_transport::ws::{Url, WsTransportClientBuilder};
use jsonrpsee::core::RpcResult;
use jsonrpsee::core::client::{Client as Connection, ClientBuilder};
use jsonrpsee::proc_macros::rpc;
use jsonrpsee::server::{Server, ServerConfig};

use crate::types::{BLOB, Base64, Mark, NODES, Tree};

#[rpc(server, client)]
trait Bench {
    #[method(name = "flip")]
    fn flip(&self, mark: Mark) -> RpcResult<Mark>;
    #[method(name = "tree")]
    fn tree(&self) -> RpcResult<Tree>;
    #[method(name = "blob")]
    fn blob(&self) -> RpcResult<Base64>;
}

struct App;

impl BenchServer for App {
    fn flip(&self, mark: Mark) -> RpcResult<Mark> {
        Ok(mark.flipped())
    }

    fn tree(&self) -> RpcResult<Tree> {
        Ok(Tree { nodes: NODES.clone() })
    }

    fn blob(&self) -> RpcResult<Base64> {
        Ok(Base64::of(BLOB.clone()))
    }
}

pub async fn listen(file: String) -> Result<impl Future<Output = Result<()>>> {
    let config = ServerConfig::builder().ws_only().max_connections(2 * CROWD as u32).build();
    let server = Server::builder().set_config(config).build("127.0.0.1:0").await?;
    std::fs::write(file, format!("ws://{}", server.local_addr()?))?;
    Ok(async {
        server.start(App.into_rpc()).stopped().await;
        Ok(())
    })
}

#[derive(Clone)]
pub struct WebSocket(Arc<Connection>);

pub async fn connect(file: String) -> Result<WebSocket> {
    let url = Url::parse(&std::fs::read_to_string(file)?)?;
    let (sender, receiver) = WsTransportClientBuilder::default().build(url).await?;
    Ok(WebSocket(Arc::new(ClientBuilder::default().build_with_tokio(sender, receiver))))
}

impl Client for WebSocket {
    async fn flip(&mut self, id: u64) -> Result<u64> {
        Ok(self.0.flip(mark!(Mark, id)).await?.id)
    }

    async fn tree(&mut self) -> Result<usize> {
        Ok(self.0.tree().await?.nodes.len())
    }

    async fn blob(&mut self) -> Result<usize> {
        Ok(self.0.blob().await?.into_bytes()?.len())
    }

    async fn pipeline(&mut self, until: Instant) -> Result<u64> {
        harness::in_tasks(self.clone(), until).await
    }
}
