//! Clients that leave early, and replies and events that come in bursts.

use std::sync::Arc;

use seamwire::jsonrpc::{TypedClient, open};
use seamwire_tests::calc::{
    CalcClient, CalcService, ChangedEvent, FillParams, NudgeNotification, SubtractParams,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

use super::{served, server_of};

fn line(id: u32, method: &str, params: &str) -> String {
    format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},\"method\":\"{method}\",\"params\":{params}}}\n")
}

#[tokio::test(start_paused = true)]
async fn what_was_sent_runs_though_no_reply_can_be_written() {
    let (server, peers) = server_of(CalcService::new);
    let server = Arc::new(server.limit("requests_in_flight", 2));
    let connect = || {
        let ((near, far), server) = (duplex(4096), Arc::clone(&server));
        tokio::spawn(async move { server.serve_stream(far, &["write"]).await });
        near
    };
    let mut leaver = connect();
    let lines = [line(1, "wait", "{}"), line(2, "wait", "{}"), line(3, "set", "[9]")];
    leaver.write_all(lines.concat().as_bytes()).await.unwrap();
    let other: CalcClient = open(connect());
    let mut events = other.connection().events();
    other.subtract(SubtractParams::new(1)).await.unwrap();
    drop(leaver);
    let minute = std::time::Duration::from_secs(60);
    // Its third call waits for a place, and nothing has been written to it.
    tokio::time::timeout(minute, peers.all()[0].disconnected()).await.unwrap();
    for _ in 0..2 {
        other.open().await.unwrap();
        tokio::time::sleep(minute).await;
    }
    let event = tokio::time::timeout(minute, events.next()).await.unwrap().unwrap();
    assert_eq!(event.event(), Some(Ok(ChangedEvent { to: 9 })));
}

#[tokio::test]
async fn a_notification_has_been_written_when_it_returns() {
    let (near, mut far) = duplex(4096);
    open::<CalcClient>(near).nudge(NudgeNotification { by: 1 }).await.unwrap();
    let (mut bytes, mut context) =
        ([0; 100], std::task::Context::from_waker(std::task::Waker::noop()));
    assert!(std::pin::pin!(far.read(&mut bytes)).poll(&mut context).is_ready());
}

#[tokio::test]
async fn a_reader_that_is_waiting_loses_nothing_of_a_burst() {
    let (near, mut far) = duplex(1 << 20);
    let client: CalcClient = open(near);
    let mut events = client.connection().events();
    far.write_all("{\"jsonrpc\":\"2.0\",\"method\":\"e\"}\n".repeat(2000).as_bytes())
        .await
        .unwrap();
    let reader = async move {
        for _ in 0..2000 {
            events.next().await.unwrap();
        }
    };
    tokio::spawn(reader).await.unwrap();
}

#[tokio::test]
async fn replies_that_are_ready_together_wait_for_a_slow_reader() {
    let server = super::server().limit("unsent_bytes", 100_000);
    let client: CalcClient = open(served(server).0);
    let fill = || client.fill(FillParams { bytes: 40_000 });
    let filled = tokio::try_join!(fill(), fill(), fill(), fill(), fill(), fill()).unwrap();
    assert_eq!(filled.5.len(), 40_000);
}
