//! Seamwire, with its token, grants, strict decoding and ledger. Its name is the encoding.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use harness::{CROWD, Client, IN_FLIGHT, Role, mark, nodes};
use seamwire::{Answer, Call, Connector, Encoding, Endpoint, Hub, Server, TypedClient};

use self::bench::*;

seamwire::include_protocol!("bench");

/// Events that are published at once. The log holds four times as many.
const BURST: u32 = 1000;

struct App {
    nodes: Vec<Node>,
    blob: Vec<u8>,
    hub: Hub,
}

impl BenchHandler for App {
    async fn flip(&self, _: Call, mark: Mark) -> Answer<Mark> {
        Ok(Mark { x: mark.y, y: mark.x, ..mark })
    }

    async fn tree(&self, _: Call) -> Answer<TreeResult> {
        Ok(TreeResult { nodes: self.nodes.clone() })
    }

    async fn blob(&self, _: Call) -> Answer<BlobResult> {
        Ok(BlobResult { data: self.blob.clone() })
    }

    async fn burst(&self, _: Call, params: BurstParams) -> Answer {
        Ok((0..params.count).try_for_each(|id| self.hub.publish(&mark!(MarkedEvent, id.into())))?)
    }
}

async fn listen(socket: String) -> Result<impl Future<Output = Result<()>>> {
    let (hub, room) = (Hub::new(), 2 * CROWD as u64);
    let listening = Server::new(BenchService::new(App {
        nodes: nodes!(Node),
        blob: harness::blob(),
        hub: hub.clone(),
    }))
    .hub(&hub)
    .limit("requests_in_flight", IN_FLIGHT as u64)
    .limit("connections", room)
    .limit("sessions", room)
    .listen(&Endpoint::unix(socket).grants(["read", "write"]))?;
    Ok(async { Ok(listening.serve(std::future::pending::<()>()).await?) })
}

impl Client for BenchClient {
    async fn flip(&mut self, id: u64) -> Result<u64> {
        Ok(Self::flip(self, mark!(Mark, id)).await?.id)
    }

    async fn tree(&mut self) -> Result<usize> {
        Ok(Self::tree(self).await?.nodes.len())
    }

    async fn blob(&mut self) -> Result<usize> {
        Ok(Self::blob(self).await?.data.len())
    }

    async fn pipeline(&mut self, until: Instant) -> Result<u64> {
        harness::in_tasks(self.clone(), until).await
    }
}

/// Prints thousands of events a second, summed over the subscribers. Each has a session of its own.
async fn fan_out(role: &Role, connector: Connector, subscribers: usize) -> Result<()> {
    let mut subscriptions = Vec::new();
    for _ in 0..subscribers {
        let client: BenchClient = connector.clone().connect().await?;
        subscriptions.push(client.connection().watch::<MarkedEvent>().await?);
    }
    let (publisher, start, mut bursts) =
        (connector.connect::<BenchClient>().await?, Instant::now(), 0);
    while start.elapsed() < role.time {
        let take = |mut events: seamwire::Subscription<MarkedEvent>| {
            tokio::spawn(async move {
                for id in 0..BURST {
                    ensure!(
                        events.next().await.context("the stream has ended")??.id == u64::from(id)
                    );
                }
                Ok(events)
            })
        };
        let taking = Vec::from_iter(subscriptions.drain(..).map(take));
        publisher.burst(BurstParams { count: BURST }).await?;
        for task in taking {
            subscriptions.push(task.await??);
        }
        bursts += 1;
    }
    println!(
        "{}",
        (bursts * BURST as usize * subscribers) as f64 / start.elapsed().as_secs_f64() / 1e3
    );
    Ok(())
}

fn main() -> Result<()> {
    let role = Role::from_arguments()?;
    let encoding = match &*role.name {
        "postcard" => Encoding::Postcard,
        "protobuf" => Encoding::Protobuf,
        _ => Encoding::Json,
    };
    let connector = move |socket| Connector::new(socket).encoding(encoding);
    if let Some(subscribers) = role.workload.strip_prefix("fan-out-") {
        return role.block_on(fan_out(
            &role,
            connector(role.address.clone()),
            subscribers.parse()?,
        ));
    }
    role.play(
        listen,
        move |socket| async move { Ok(connector(socket).connect::<BenchClient>().await?) },
    )
}
