//! The same project on tonic.

use tonic::{Request, Response, Result};

tonic::include_proto!("bench");

struct App;

#[tonic::async_trait]
impl bench_server::Bench for App {
    async fn flip(&self, mark: Request<Mark>) -> Result<Response<Mark>> {
        Ok(mark.into_inner().into())
    }

    async fn tree(&self, _: Request<Nothing>) -> Result<Response<Nodes>> {
        Ok(Nodes::default().into())
    }

    async fn blob(&self, _: Request<Nothing>) -> Result<Response<Data>> {
        Ok(Data::default().into())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), tonic::transport::Error> {
    let service = bench_server::BenchServer::new(App);
    tonic::transport::Server::builder().serve(([127, 0, 0, 1], 0).into(), service).await
}
