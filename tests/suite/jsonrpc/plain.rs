//! JSON-RPC 2.0 with no options, against a client that writes bytes by hand.

use std::io::ErrorKind::TimedOut;

use seamwire_tests::{calc, calc_headers};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::Instant;

use super::{exchange, served, server, server_of};

fn lines(bytes: &[u8]) -> Vec<Value> {
    str::from_utf8(bytes).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

fn request(id: impl Into<Value>, method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": method, "params": params }).to_string()
        + "\n"
}

/// A reply's ID, and its result or its error's code.
fn gist(reply: &Value) -> Value {
    match reply {
        Value::Array(batch) => batch.iter().map(gist).collect(),
        _ => json!([reply["id"], reply.get("result").unwrap_or(&reply["error"]["code"])]),
    }
}

async fn gists(sent: &str) -> Value {
    lines(&exchange(server(), sent.as_bytes()).await).iter().map(gist).collect()
}

#[tokio::test]
async fn each_request_gets_its_standard_answer_and_the_connection_goes_on() {
    let cases = [
        (request(1, "subtract", json!([5, 3])), json!([1, 2])),
        (request("é", "subtract", json!({ "subtrahend": 5, "minuend": 3 })), json!(["é", -2])),
        (request(Value::Null, "subtract", json!([5])), json!([null, 5])),
        (request(1.5, "subtract", json!([5, 3, 1])), json!([1.5, -32602])),
        (request(1, "subtract", json!({ "minuend": 1, "x": 1 })), json!([1, -32602])),
        (request(1, "subtract", json!("bar")), json!([1, -32600])),
        (request(json!([]), "open", json!([])), json!([null, -32600])),
        (request(1, "subtrct", json!([])), json!([1, -32601])),
        (request(1, "set", json!(["no number"])), json!([1, -32601])),
        (request(1, "nudge", json!([1])), json!([1, -32601])),
        (request(1, "crash", json!([])), json!([1, -32603])),
        (request(1, "fill", json!([4 << 20])), json!([1, -32603])),
        (r#"{"jsonrpc":"2.0","id":1,"method":"open","trace":0}"#.into(), json!([1, {}])),
        (r#"{"jsonrpc":"1.0","id":1,"method":"open"}"#.into(), json!([1, -32600])),
        (r#"{"jsonrpc":"2.0","method":1}"#.into(), json!([null, -32600])),
        (r#"{"jsonrpc":"2.0","id":1,"id":2,"method":"open"}"#.into(), json!([null, -32700])),
        (r#"{"jsonrpc":"2.0","method":"open"#.into(), json!([null, -32700])),
        ("[]".into(), json!([null, -32600])),
        ("[1,2]".into(), json!([[null, -32600], [null, -32600]])),
        (format!("[{}1]", "1,".repeat(64)), json!([null, -32600])),
    ];
    for (line, expected) in cases {
        let after = request(2, "subtract", json!([1, 1]));
        let got = gists(&format!("{line}\r\n\n{}", after.trim_end())).await;
        assert_eq!(got, json!([expected, [2, 0]]), "{line}");
    }
}

#[tokio::test]
async fn ids_and_errors_travel_exactly() {
    let sent = r#"{"jsonrpc":"2.0","id":90071992547409931,"method":"divide","params":[5,0]}
        {"jsonrpc":"2.0","id":"b","method":"divide","params":[5,13]}"#;
    let expected = [
        r#"{"jsonrpc":"2.0","id":90071992547409931,"error":{"code":7,"message":"by_zero","data":{"dividend":5}}}"#,
        r#"{"jsonrpc":"2.0","id":"b","error":{"code":-32000,"message":"tired: not today"}}"#,
    ];
    let got = String::from_utf8(exchange(server(), sent.as_bytes()).await).unwrap();
    assert_eq!(got, expected.join("\n") + "\n");
}

#[tokio::test]
async fn a_notification_runs_and_is_never_answered() {
    let silent = r#"{"jsonrpc":"2.0","method":"nope"},{"jsonrpc":"2.0","method":"open"}"#;
    assert_eq!(gists(&format!("[{silent}]")).await, json!([]));
    let batch = format!("[{},{silent},7]", request(1, "wait", json!([])).trim_end());
    let sent = format!("{{\"jsonrpc\":\"2.0\",\"method\":\"open\"}}\n{batch}");
    assert_eq!(gists(&sent).await, json!([[[1, {}], [null, -32600]]]));
    let nudged = exchange(server(), br#"{"jsonrpc":"2.0","method":"nudge","params":[4]}"#).await;
    assert_eq!(
        lines(&nudged),
        [json!({ "jsonrpc": "2.0", "method": "changed", "params": { "to": 4 } })]
    );
}

#[tokio::test]
async fn calls_run_in_order_unless_concurrent_and_are_answered_after_a_half_close() {
    let sent = [(1, "wait", json!([])), (2, "subtract", json!([1])), (3, "open", json!([]))];
    let sent = sent.map(|(id, method, params)| request(id, method, params)).concat();
    assert_eq!(gists(&sent).await, json!([[3, {}], [1, {}], [2, 1]]));
}

#[tokio::test]
async fn a_client_that_reads_slowly_is_slowed_and_loses_nothing() {
    let sent = request(1, "fill", json!([1000])).repeat(2000);
    let got = exchange(server().limit("unsent_bytes", 4096), sent.as_bytes()).await;
    assert_eq!(lines(&got).len(), 2000);
}

#[tokio::test(start_paused = true)]
async fn a_client_that_stalls_either_way_is_closed_on() {
    for sent in ["{".to_owned(), request(1, "fill", json!([100_000]))] {
        let ((mut stream, ended), began) = (served(server()), Instant::now());
        stream.write_all(sent.as_bytes()).await.unwrap();
        assert_eq!(ended.await.unwrap().unwrap_err().kind(), TimedOut);
        assert_eq!(began.elapsed().as_secs(), 10);
    }
}

#[tokio::test]
async fn a_client_that_leaves_events_unread_is_closed_on() {
    let (server, peers) = server_of(calc::CalcService::new);
    let (mut stream, ended) = served(server.limit("unsent_bytes", 4096));
    stream.write_all(request(1, "open", json!([])).as_bytes()).await.unwrap();
    stream.read_u8().await.unwrap();
    (0..1000).for_each(|to| peers.publish(&calc::ChangedEvent { to }).unwrap());
    assert!(ended.await.unwrap().unwrap_err().to_string().contains("`unsent_bytes`"));
    assert!(peers.all().is_empty());
}

#[tokio::test]
async fn a_line_or_a_header_that_is_no_frame_closes_with_no_reply() {
    let call = request(1, "open", json!([]));
    let limited = |bytes: usize| server().limit("frame_bytes", bytes as u64);
    assert_eq!(lines(&exchange(limited(call.len() - 1), call.as_bytes()).await).len(), 1);
    assert_eq!(exchange(limited(call.len() - 2), call.as_bytes()).await, b"");

    let (length, reply) = (call.len(), r#"{"jsonrpc":"2.0","id":1,"result":{}}"#);
    let headers = [
        (format!("content-type: é\r\ncontent-length:{length}"), true),
        (format!("Content-Length: {length}\r\nContent-Length: {length}"), false),
        (format!("X: {}\r\nContent-Length: {length}", "x".repeat(1024)), false),
        ("Content-Length: -1".to_owned(), false),
        ("Content-Length: 18446744073709551615".to_owned(), false),
    ];
    for (header, is_taken) in headers {
        let server = server_of(calc_headers::CalcHeadersService::new).0;
        let got = exchange(server, format!("{header}\r\n\r\n{call}").repeat(2).as_bytes()).await;
        let replies =
            format!("Content-Length: 36\r\n\r\n{reply}").repeat(2 * usize::from(is_taken));
        assert_eq!(String::from_utf8(got).unwrap(), replies, "{header}");
    }
}
