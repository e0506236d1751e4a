//! A whole project that speaks only JSON. It is there to be built.

use seamwire::{Answer, Call, Server, StartError};

use self::bench::*;

seamwire::include_protocol!("bench");

struct App;

impl BenchHandler for App {
    async fn flip(&self, _: Call, mark: Mark) -> Answer<Mark> {
        Ok(mark)
    }

    async fn tree(&self, _: Call) -> Answer<TreeResult> {
        Ok(TreeResult { nodes: Vec::new() })
    }

    async fn blob(&self, _: Call) -> Answer<BlobResult> {
        Ok(BlobResult { data: Vec::new() })
    }

    async fn burst(&self, _: Call, _: BurstParams) -> Answer {
        Ok(())
    }
}

fn main() -> Result<(), StartError> {
    Server::new(BenchService::new(App)).run_from_env()
}
