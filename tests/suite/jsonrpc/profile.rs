//! Every option at once, as `schemas/narrow.seam` has them.

use std::sync::mpsc;

use seamwire::Answer;
use seamwire::jsonrpc::{Call, Server, Service};
use seamwire_tests::narrow::{
    GreetError, GreetParams, NarrowHandler, NarrowService, Stranger, TickEvent,
};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::time::Instant;

use super::{exchange, served};

struct Narrow;

impl NarrowHandler for Narrow {
    async fn greet(&self, call: Call, params: GreetParams) -> Answer<(), GreetError> {
        tokio::task::yield_now().await;
        call.peer().set_grants(params.grants).map_err(|_| Stranger)?;
        Ok(call.peer().send(&TickEvent { count: 0 })?)
    }

    async fn watch(&self, call: Call) -> Answer {
        call.after_reply(|peer| peer.send(&TickEvent { count: 1 }).unwrap());
        Ok(())
    }

    async fn leave(&self, call: Call) -> Answer {
        call.after_reply(|peer| peer.close());
        Ok(())
    }
}

pub(crate) fn server() -> Server<impl Service> {
    Server::new(NarrowService::new(Narrow))
}

fn frame(body: impl AsRef<[u8]>) -> Vec<u8> {
    [&(body.as_ref().len() as u32).to_be_bytes(), body.as_ref()].concat()
}

fn call(id: &str, method: &str, params: Value) -> Vec<u8> {
    frame(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string())
}

fn hello(grants: &[&str]) -> Vec<u8> {
    call("h", "hello", json!({ "grants": grants }))
}

async fn messages(frames: &[Vec<u8>]) -> Vec<Value> {
    let (bytes, mut all) = (exchange(server(), &frames.concat()).await, Vec::new());
    let mut rest = &bytes[..];
    while let Some((count, more)) = rest.split_first_chunk() {
        let body;
        (body, rest) = more.split_at(u32::from_be_bytes(*count) as usize);
        all.push(serde_json::from_slice(body).unwrap());
    }
    all
}

/// Each message as its ID and its error's code, or as its event's name.
async fn gist(frames: &[Vec<u8>]) -> String {
    let parts = |message: &Value| {
        [&message["id"], &message["error"]["code"], &message["method"]].map(Value::clone)
    };
    let words = messages(frames)
        .await
        .iter()
        .flat_map(parts)
        .filter(|part| !part.is_null())
        .collect::<Vec<_>>();
    words.iter().map(|word| word.to_string().replace('"', "")).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn hello_comes_first_and_once_and_decides_the_grants_of_what_is_behind_it() {
    let watch = || call("w", "watch", json!({}));
    assert_eq!(gist(&[hello(&["look"]), watch()]).await, "h w tick");
    assert_eq!(gist(&[hello(&[]), watch()]).await, "h w -32601");
    assert_eq!(gist(&[watch(), hello(&["look"])]).await, "w -32600");
    let again = call("i", "hello", json!({ "grants": [] }));
    assert_eq!(gist(&[hello(&["look"]), again, watch()]).await, "h i -32600 w tick");
    assert_eq!(gist(&[hello(&["look"]), call("l", "leave", json!({})), watch()]).await, "h l");

    let refused = messages(&[hello(&["luck"]), watch()]).await;
    let error = json!({ "code": -32002, "message": "stranger", "data": { "retryable": false } });
    assert_eq!(refused, [json!({ "jsonrpc": "2.0", "id": "h", "error": error })]);
}

#[tokio::test]
async fn what_the_profile_forbids_is_refused() {
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let padded = |bytes: usize| frame(format!("7{}", " ".repeat(bytes - 1)));
    let cases = [
        (frame(r#"{"jsonrpc":"2.0","id":1,"method":"leave","params":{}}"#), "h -32600"),
        (frame(r#"{"jsonrpc":"2.0","method":"leave","params":{}}"#), "h -32600"),
        (frame(r#"{"jsonrpc":"2.0","id":"\u0068","method":"leave","params":{}}"#), "h h -32600 z"),
        (frame(r#"{"jsonrpc":"2.0","id":"a","method":"leave"}"#), "h a -32600"),
        (frame(r#"{"jsonrpc":"2.0","id":"a","method":"leave","params":{},"x":1}"#), "h a -32600"),
        (call("a", "leave", json!([])), "h a -32602 z"),
        (call("a", "rpc.describe", json!({})), "h a -32601 z"),
        (call("", "leave", json!({})), "h -32600"),
        (frame(nested(64)), "h -32600"),
        (frame(nested(65)), "h -32700"),
        (frame(b"\"\xff\""), "h -32700"),
        (frame("1e999"), "h -32700"),
        (frame(r#"{"a":1,"\u0061":2}"#), "h -32700"),
        (frame(""), "h"),
        (padded(1024), "h -32600"),
        (padded(1025), "h"),
        (
            ["a", "b", "c"].map(|id| call(id, "x", json!({}))).concat(),
            "h a -32601 b -32601 c -32008",
        ),
    ];
    for (bytes, expected) in cases {
        let shown = String::from_utf8_lossy(&bytes).into_owned();
        assert_eq!(
            gist(&[hello(&[]), bytes, call("z", "leave", json!({}))]).await,
            expected,
            "{shown}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_hello_has_a_deadline_and_each_end_is_told_once() {
    let ((ends, ended), began) = (mpsc::channel(), Instant::now());
    let told = || {
        let ends = ends.clone();
        server().on_disconnect(move |peer| ends.send(peer.id()).unwrap())
    };
    let ((_silent, timed_out), (mut greeted, staying)) = (served(told()), served(told()));
    greeted.write_all(&hello(&[])).await.unwrap();
    assert!(timed_out.await.unwrap().unwrap_err().to_string().contains("`hello_seconds`"));
    assert_eq!(began.elapsed().as_secs(), 5);
    tokio::time::sleep(std::time::Duration::from_secs(3600)).await;
    assert_eq!(ended.try_iter().count(), 1);
    drop(greeted);
    staying.await.unwrap().unwrap();
    assert_eq!(ended.try_iter().count(), 1);
}
