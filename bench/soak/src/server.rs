//! The server, which also publishes 500 events a second.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;
use seamwire::{Answer, Call, Endpoint, Hub, Items, Operation, Server};

use crate::soak::*;

/// It has an entry for each session of a caller, of which a soak has a few thousand.
#[derive(Default)]
struct Runs(Mutex<HashMap<u64, u64>>);

impl SoakHandler for Runs {
    async fn count(&self, _: Call, params: CountParams) -> Answer<u64> {
        // So that a retry can find it still running.
        tokio::time::sleep(Duration::from_millis(fastrand::u64(..2))).await;
        Ok(*self.0.lock().unwrap().entry(params.caller).and_modify(|runs| *runs += 1).or_insert(1))
    }

    async fn blob(&self, _: Call, params: BlobParams) -> Answer<Vec<u8>> {
        Ok(vec![7; params.len as usize])
    }

    async fn numbers(&self, _: Operation, params: NumbersParams, mut items: Items<u32>) -> Answer {
        for number in 0..params.to {
            items.send(&number).await?;
        }
        Ok(())
    }
}

pub async fn serve(socket: &Path) -> Result<()> {
    let hub = Hub::new();
    // A killed client leaves its session behind. After the first minute, as many expire as are left.
    let server = Server::new(SoakService::new(Runs::default()))
        .limit("sessions", 2000)
        .limit("session_recovery_minutes", 1);
    let listening = server.hub(&hub).listen(&Endpoint::unix(socket))?;
    println!("ready");
    let publish = async {
        let mut ticks = tokio::time::interval(Duration::from_millis(2));
        for n in 0.. {
            ticks.tick().await;
            hub.publish(&TickedEvent { n }).unwrap();
        }
    };
    Ok(listening.serve(publish).await?)
}
