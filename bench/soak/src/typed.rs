//! Clients that use the generated code, and check what it promises.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use seamwire::{CallError, Connector, Encoding, TypedClient};
use tokio::io::{AsyncReadExt, copy, duplex};
use tokio::net::UnixStream;
use tokio::time::sleep;

use crate::soak::*;

/// One session for the whole soak, in which every call must succeed.
pub async fn polite(socket: &Path) -> Result<()> {
    let client: SoakClient = seamwire::connect(socket).await?;
    loop {
        let began = Instant::now();
        client.blob(BlobParams { len: 16 }).await?;
        println!("micros {}", began.elapsed().as_micros());
        sleep(Duration::from_millis(10)).await;
    }
}

/// In any encoding, over connections that are cut at any byte.
async fn unlucky(socket: &Path) -> Result<SoakClient> {
    let (token, socket) = (socket.with_added_extension("token"), socket.to_owned());
    let dial = move || {
        let socket = socket.clone();
        async move {
            let (mut server, (near, far)) = (UnixStream::connect(socket).await?, duplex(1 << 16));
            tokio::spawn(async move {
                let ((from_server, mut to_server), (from_client, mut to_client)) =
                    (server.split(), tokio::io::split(far));
                let (mut from_server, mut from_client) = (
                    from_server.take(fastrand::u64(2000..200_000)),
                    from_client.take(fastrand::u64(2000..200_000)),
                );
                tokio::select! {
                    _ = copy(&mut from_server, &mut to_client) => {}
                    _ = copy(&mut from_client, &mut to_server) => {}
                }
                println!("cuts 1");
            });
            Ok(near)
        }
    };
    let encoding = [Encoding::Json, Encoding::Postcard, Encoding::Protobuf][fastrand::usize(..3)];
    let connector = Connector::dial(dial).token_file(token).encoding(encoding);
    for _ in 0..100 {
        match connector.clone().connect().await {
            Ok(client) => return Ok(client),
            Err(_) => sleep(Duration::from_millis(100)).await,
        }
    }
    bail!("the server has let nobody in for ten seconds")
}

/// The server counts its calls. One that ran twice, or that was answered and never ran, shifts the count.
pub async fn caller(socket: &Path) -> Result<()> {
    'sessions: loop {
        let (client, caller, mut runs) = (unlucky(socket).await?, fastrand::u64(..), 0);
        loop {
            let calls = [(); 8].map(|()| {
                client.count(CountParams { caller, pad: vec![0; fastrand::usize(..500)] })
            });
            for call in calls {
                runs += 1;
                match call.await {
                    Ok(counted) => ensure!(counted == runs, "call {runs} was counted as {counted}"),
                    Err(CallError::OutcomeUnknown { .. } | CallError::NotSent(_)) => {
                        println!("unknown 1");
                        continue 'sessions;
                    }
                    Err(error) => bail!(error),
                }
            }
            println!("calls 8");
            let (mut running, mut due) = (client.numbers(NumbersParams { to: 20 }), 0);
            while let Some(item) = running.next().await {
                ensure!(item == due, "item {item} came in place of {due}");
                due += 1;
            }
            ensure!(running.await.is_err() || due == 20, "only {due} items came, and no error");
            sleep(Duration::from_millis(fastrand::u64(..60))).await;
        }
    }
}

/// Now and then it naps for longer than the log reaches back. It must hear of any gap.
pub async fn watcher(socket: &Path) -> Result<()> {
    loop {
        let client = unlucky(socket).await?;
        let Ok(mut events) = client.connection().watch::<TickedEvent>().await else { continue };
        let mut last = None;
        loop {
            match events.next().await {
                Some(Ok(TickedEvent { n })) => {
                    ensure!(
                        last.replace(n).is_none_or(|last| n == last + 1),
                        "event {n} came out of turn"
                    );
                    println!("events 1");
                }
                Some(Err(CallError::StreamLost(_))) => break println!("losses 1"),
                other => bail!("the stream ended with {other:?}"),
            }
            if fastrand::u32(..8000) == 0 {
                sleep(Duration::from_secs(12)).await;
            }
        }
    }
}
