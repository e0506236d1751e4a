//! The timers of the tokio shell, on tokio's paused clock.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncWriteExt, duplex};
use tokio::time::Instant;

use super::world::{app, start};
use crate::Hub;
use crate::server::shell::{Tokio, serve_stream};

const HELLO: &str = "{\"v\":1,\"id\":\"1\",\"method\":\"sys.hello\",\"params\":{\"token\":\"token\",\"create_session\":true}}\n";

/// How the connection ends, and after how long, for a peer that says `said` and reads nothing.
async fn ending(said: &str, room: usize) -> (Result<(), io::ErrorKind>, Duration) {
    let shared = start(&app(Hub::new()), &[], Arc::new(Tokio));
    let ((mut peer, stream), began) = (duplex(room), Instant::now());
    peer.write_all(said.as_bytes()).await.unwrap();
    let ended = serve_stream(Arc::clone(&shared), stream, None).await;
    assert_eq!(shared.counters().connections, 0);
    (ended.map_err(|error| error.kind()), began.elapsed())
}

#[tokio::test(start_paused = true)]
async fn a_silent_peer_is_dropped_after_thirty_seconds() {
    assert_eq!(ending("", 4096).await, (Ok(()), Duration::from_secs(30)));
    assert_eq!(ending(HELLO, 4096).await, (Ok(()), Duration::from_secs(30)));
}

#[tokio::test(start_paused = true)]
async fn a_peer_that_blocks_a_write_is_dropped_after_two_seconds() {
    assert_eq!(
        ending(HELLO, HELLO.len()).await,
        (Err(io::ErrorKind::TimedOut), Duration::from_secs(2))
    );
}
