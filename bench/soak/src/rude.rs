//! Clients that write bare lines, and keep no rule.

use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncWrite, AsyncWriteExt, copy, sink};
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

fn request(id: u64, method: &str, params: &str) -> String {
    format!("{{\"v\":1,\"id\":\"{id}\",\"method\":\"{method}\",\"params\":{params}}}\n")
}

async fn greeted(socket: &Path) -> io::Result<UnixStream> {
    let token = std::fs::read_to_string(socket.with_added_extension("token"))?;
    let mut stream = UnixStream::connect(socket).await?;
    let hello = request(1, "sys.hello", &format!(r#"{{"token":"{token}","create_session":true}}"#));
    stream.write_all(hello.as_bytes()).await.map(|()| stream)
}

/// Asks for much, and then neither reads nor acknowledges.
pub async fn staller(socket: &Path) -> Result<()> {
    loop {
        let mut lines = request(1, "sub.watch", r#"{"snapshot":true}"#)
            + &request(2, "numbers", r#"{"to":1000000}"#);
        lines.extend((3..fastrand::u64(3..40)).map(|id| request(id, "blob", r#"{"len":20000}"#)));
        lines += r#"{"v":1,"id":"#;
        if let Ok(mut stream) = greeted(socket).await {
            drop(stream.write_all(lines.as_bytes()).await);
            sleep(Duration::from_secs(fastrand::u64(1..40))).await;
        }
        println!("stalls 1");
    }
}

async fn pour(
    stream: &mut (impl AsyncWrite + Unpin),
    line: impl Fn(u64) -> String,
) -> io::Result<()> {
    for thousands in 0.. {
        stream
            .write_all(
                String::from_iter((1..=1000).map(|nth| line(1000 * thousands + nth))).as_bytes(),
            )
            .await?;
        println!("flood 1000");
    }
    Ok(())
}

async fn flood(socket: &Path) -> io::Result<()> {
    let line: fn(u64) -> String = match fastrand::u8(..5) {
        0 => |id| request(id, "blob", r#"{"len":8}"#),
        1 => |id| request(id, "blob", r#"{"size":[[[[8]]]]}"#),
        2 => |_| "not JSON\n".to_owned(),
        3 => |_| " ".repeat(1000),
        _ => {
            let mut strangers = Vec::new();
            for _ in 0..100 {
                strangers.push(UnixStream::connect(socket).await?);
            }
            println!("strangers 100");
            return std::future::pending().await;
        }
    };
    let (mut reading, mut writing) = greeted(socket).await?.into_split();
    let mut nowhere = sink();
    tokio::try_join!(pour(&mut writing, line), copy(&mut reading, &mut nowhere)).map(drop)
}

/// A second at a time, as fast as it can: good calls, bad ones, junk, an endless line, or connections with no hello.
pub async fn flooder(socket: &Path) -> Result<()> {
    loop {
        drop(timeout(Duration::from_secs(1), flood(socket)).await);
        sleep(Duration::from_millis(fastrand::u64(..4000))).await;
    }
}
