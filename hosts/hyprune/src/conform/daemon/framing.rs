//! Frames, and what is in them before it is a request.

use std::time::Duration;

use seamwire::jsonrpc::RpcError;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::{PATIENCE, Subject};
use crate::conform::report::{Case, Verdict, cases, ensure};
use crate::contract::name::{HELLO, PING};
use crate::contract::{frame, limit, seconds};

pub(super) const CASES: &[Case<Subject>] = cases![
    split_frames,
    joined_frames,
    empty_frame,
    largest_frame,
    oversized_frame,
    bad_utf8,
    bad_json,
    duplicate_keys,
    depth_64,
    depth_65,
    infinite_number,
    stalled_frame_and_missing_hello,
    slow_reader,
    live_socket_not_replaced,
];

/// A ping with the ID `x`, and these parameters.
fn ping(params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":"x","method":"{PING}","params":{params}}}"#)
}

async fn split_frames(daemon: &mut Subject) -> Verdict {
    let (mut probe, mut hello) = (daemon.connect().await?, daemon.hello(None));
    hello["client"]["name"] = "Prüfung ✓".into();
    let (id, request) = probe.strict.ask(HELLO, &hello);
    probe.note("this goes one byte at a time");
    for byte in probe.noted(request) {
        probe.stream.write(&[byte]).await?;
        sleep(Duration::from_millis(1)).await;
    }
    probe.success(&id).await.map(drop)
}

async fn joined_frames(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    let (ids, requests): (Vec<_>, Vec<_>) =
        (0..3).map(|_| probe.strict.ask(PING, &json!({}))).unzip();
    probe.note("these go in one write");
    let bytes: Vec<_> = requests.iter().flat_map(|request| probe.noted(request)).collect();
    probe.stream.write(&bytes).await?;
    for id in ids {
        probe.success(&id).await?;
    }
    Ok(())
}

async fn prefix_closes(daemon: &mut Subject, length: usize) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    probe.note(&format!("a prefix that says {length}, and nothing after it"));
    probe.stream.write(&(length as u32).to_be_bytes()).await?;
    probe.is_closed().await
}

async fn empty_frame(daemon: &mut Subject) -> Verdict {
    prefix_closes(daemon, 0).await
}

async fn oversized_frame(daemon: &mut Subject) -> Verdict {
    prefix_closes(daemon, limit("frame_bytes") + 1).await
}

async fn largest_frame(daemon: &mut Subject) -> Verdict {
    let (mut probe, mut request) = (daemon.anonymous().await?, ping("{}").into_bytes());
    request.resize(limit("frame_bytes"), b' ');
    probe.strict.expect("x", PING);
    probe.note(&format!("this is padded with spaces to {} bytes", request.len()));
    probe.send(request).await?;
    probe.success("x").await.map(drop)
}

/// The original's two daemons differ on whether -32700 comes before the close.
async fn is_unparsable(daemon: &mut Subject, payload: impl AsRef<[u8]>) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    probe.strict.expect("x", PING);
    probe.send(payload).await?;
    let Some(code) = probe.next_error().await? else { return Ok(()) };
    ensure(
        code == RpcError::UNPARSABLE,
        format!("it got {code}, and should have got -32700 or a close"),
    )?;
    probe.is_closed().await
}

async fn bad_utf8(daemon: &mut Subject) -> Verdict {
    is_unparsable(
        daemon,
        ping(r#"{"?":1}"#)
            .bytes()
            .map(|byte| if byte == b'?' { 0xff } else { byte })
            .collect::<Vec<_>>(),
    )
    .await
}

async fn bad_json(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    probe.send(ping("{")).await?;
    ensure(
        probe.next_error().await? == Some(RpcError::UNPARSABLE),
        "it should have got -32700 with a null ID",
    )?;
    probe.is_closed().await
}

async fn duplicate_keys(daemon: &mut Subject) -> Verdict {
    is_unparsable(daemon, ping(r#"{},"params":{}"#)).await?;
    is_unparsable(daemon, ping(r#"{},"p\u0061rams":{}"#)).await
}

/// The envelope and its parameters are two of the levels.
fn nested(depth: usize) -> String {
    ping(&format!(r#"{{"deep":{}{}}}"#, "[".repeat(depth - 2), "]".repeat(depth - 2)))
}

async fn depth_64(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    probe.strict.expect("x", PING);
    probe.send(nested(limit("json_depth"))).await?;
    ensure(
        probe.next_error().await? == Some(RpcError::INVALID_PARAMS),
        "it should have been read, and have got -32602",
    )?;
    probe.is_served().await
}

async fn depth_65(daemon: &mut Subject) -> Verdict {
    is_unparsable(daemon, nested(limit("json_depth") + 1)).await
}

async fn infinite_number(daemon: &mut Subject) -> Verdict {
    is_unparsable(daemon, ping(r#"{"n":1e999}"#)).await
}

/// Together, since each takes seconds of waiting.
async fn stalled_frame_and_missing_hello(daemon: &mut Subject) -> Verdict {
    let (mut stalled, mut idle, mut silent) =
        (daemon.anonymous().await?, daemon.anonymous().await?, daemon.connect().await?);
    stalled.note("half a frame");
    stalled.stream.write(&frame(ping("{}"))[..20]).await?;
    let began = Instant::now();
    silent.note("no hello");
    silent.is_closed_within(seconds("hello_seconds")).await?;
    stalled.is_closed_within(seconds("frame_seconds").saturating_sub(began.elapsed())).await?;
    ensure(
        began.elapsed() >= seconds("frame_seconds") * 9 / 10,
        "the daemon closed before the frame's time was up",
    )?;
    idle.is_served().await
}

async fn slow_reader(daemon: &mut Subject) -> Verdict {
    const ID_CHARS: usize = 128;
    let (mut slow, mut other) = (daemon.anonymous().await?, daemon.anonymous().await?);
    // Each reply is longer than its ID, so together they are well over the limit and any socket's buffers.
    let pings = limit("unsent_bytes") * 3 / 2 / ID_CHARS;
    slow.note(&format!("up to {pings} pings with long IDs, and no reply is read"));
    for count in 0..pings {
        let request = frame(ping("{}").replacen('x', &format!("{count:x>ID_CHARS$}"), 1));
        if !matches!(timeout(PATIENCE / 2, slow.stream.write(&request)).await, Ok(Ok(()))) {
            slow.note(&format!("the daemon has stopped taking them, after {count}"));
            return other.is_served().await;
        }
    }
    other.is_served().await?;
    for _ in 0..pings {
        if !matches!(timeout(PATIENCE, slow.stream.next()).await, Ok(Ok(Some(_)))) {
            return Ok(());
        }
    }
    Err("the daemon kept every reply, which is more than `unsent_bytes`".into())
}

async fn live_socket_not_replaced(daemon: &mut Subject) -> Verdict {
    let (control, first) = (daemon.control()?, daemon.anonymous().await?);
    daemon.transcript.note("a second daemon tries to listen at the same path");
    ensure(control.daemon_start().await.is_err(), "the second daemon started")?;
    ensure(
        daemon.anonymous().await?.welcome()?.session_id == first.welcome()?.session_id,
        "the path leads to another daemon",
    )
}
