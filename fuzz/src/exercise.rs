//! A client that makes every kind of call, whatever it is answered.

use seamwire::{Connector, Encoding, TypedClient};
use tokio::io::DuplexStream;

use crate::rig_app::rig::*;

pub const ENCODINGS: [Encoding; 3] = [Encoding::Json, Encoding::Postcard, Encoding::Protobuf];

pub async fn exercise(stream: DuplexStream, encoding: Encoding) {
    let Ok(client) = Connector::stream(stream).encoding(encoding).connect::<RigClient>().await
    else {
        return;
    };
    if let Ok(value) = client.rig_random(RigRandomParams { seed: 1 }).await {
        drop(client.rig_compare(RigCompareParams { seed: 1, value }).await);
    }
    drop(client.rig_echo(Values::default()).await);
    drop(client.rig_refuse().await);
    let mut running = client.rig_count(RigCountParams { to: 2 });
    while running.next().await.is_some() {}
    drop(running.await);
    let connection = client.connection();
    drop(connection.read(exports::RIG_TICKS).await);
    drop(connection.read_collection(exports::RIG_ITEMS).await);
    drop(connection.read_derived(exports::RIG_SUM).await);
    let (events, mut values) =
        (connection.watch::<RigTickedEvent>().await, connection.follow(exports::RIG_TICKS));
    drop(values.next().await);
    if let Ok(mut events) = events {
        drop(tokio::time::timeout(std::time::Duration::from_secs(1), events.next()).await);
    }
}
