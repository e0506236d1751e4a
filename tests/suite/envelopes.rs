//! Strict decoding: what is refused before admission, and what happens to the connection.

use serde_json::{Value, json};

use crate::support::probe::Probe;
use crate::support::raw::code;

fn nested(levels: usize) -> String {
    format!(
        r#"{{"v":3,"id":"1","method":"probe.echo","params":{{"any":{}1{}}}}}"#,
        "[".repeat(levels - 1),
        "]".repeat(levels - 1)
    )
}

fn malformed_lines() -> Vec<Vec<u8>> {
    let lines = [
        "",
        " ",
        "nonsense",
        "[]",
        "\"text\"",
        "\u{feff}{\"v\":3,\"id\":\"1\",\"method\":\"probe.bump\"}",
        r#"{"v":3,"id":"1","method":"probe.bump""#,
        r#"{"v":3,"id":"1","method":"probe.bump",}"#,
        r#"{"v":3,"id":"1","method":"probe.bump"} {}"#,
        r#"{"v":3,"id":"1","method":"probe.bump","params":{}}}"#,
        r#"{"v":3,"id":"1","id":"1","method":"probe.bump"}"#,
        r#"{"v":3,"id":"1","method":"probe.bump","params":{},"params":{}}"#,
        r#"{"v":3,"id":"1","method":"probe.bump","extra":1}"#,
        r#"{"v":3,"id":"1","method":"probe.bump","params":{},"extra":{}}"#,
        r#"{"v":"3","id":"1","method":"probe.bump"}"#,
        r#"{"v":3.0,"id":"1","method":"probe.bump"}"#,
        r#"{"v":3,"method":"probe.bump"}"#,
        r#"{"v":3,"id":1,"method":"probe.bump"}"#,
        r#"{"v":3,"id":null,"method":"probe.bump"}"#,
        r#"{"v":3,"id":"0","method":"probe.bump"}"#,
        r#"{"v":3,"id":"01","method":"probe.bump"}"#,
        r#"{"v":3,"id":"+1","method":"probe.bump"}"#,
        r#"{"v":3,"id":"18446744073709551616","method":"probe.bump"}"#,
        r#"{"v":3,"id":"1"}"#,
        r#"{"v":3,"id":"1","method":""}"#,
        r#"{"v":3,"id":"1","method":7}"#,
        r#"{"v":3,"id":"1","method":"probe.bump","params":null}"#,
        r#"{"v":3,"id":"1","method":"probe.bump","params":[]}"#,
        r#"{"v":3,"id":"1","method":"probe.echo","params":{"number":1,"n\u0075mber":1}}"#,
        r#"{"v":3,"id":"1","method":"probe.echo","params":{"any":[{"a":{"b":1,"b":1}}]}}"#,
        r#"{"v":3,"id":"1","method":"probe.echo","params":{"any":1e999}}"#,
        r#"{"v":3,"id":"1","method":"probe.echo","params":{"any":NaN}}"#,
        r#"{"v":3,"id":"1","method":"probe.echo","params":{"any":"\ud800"}}"#,
        r#"{"v":3,"id":"1","method":"no.such","params":{"a":1,"a":1}}"#,
    ];
    let not_utf8 =
        b"{\"v\":3,\"id\":\"1\",\"method\":\"probe.echo\",\"params\":{\"state\":\"\xff\"}}"
            .to_vec();
    lines
        .map(|line| line.into())
        .into_iter()
        .chain([not_utf8, nested(33).into(), nested(100_000).into()])
        .collect()
}

#[track_caller]
fn assert_unadmitted(reply: &Value, id: &str, expected: &str) {
    assert_eq!((code(reply), &reply["id"]), (expected, &json!(id)), "{reply}");
    assert_eq!(
        (&reply["non_admitted"], &reply["error"]["non_admitted"]),
        (&json!(true), &json!(true)),
        "{reply}"
    );
    assert!(reply.get("cut").is_none(), "{reply}");
}

#[test]
fn after_hello_a_malformed_line_uses_no_id_and_keeps_the_connection() {
    let probe = Probe::start();
    let mut raw = probe.session();
    for line in malformed_lines() {
        raw.line(&line);
        let reply = raw.read();
        assert_eq!(code(&reply), "protocol.malformed", "{:.200}", String::from_utf8_lossy(&line));
        assert_unadmitted(&reply, "", "protocol.malformed");
    }
    assert_eq!(raw.result("probe.bump", json!({})), json!({ "count": "1" }));
    assert_eq!(
        ((probe.counters)().rejected, (probe.counters)().admitted),
        (malformed_lines().len() as u64, 1)
    );
}

#[test]
fn before_hello_a_malformed_line_closes_the_connection() {
    let probe = Probe::with_limits(&[("hello_bytes", 1 << 22)]);
    for line in malformed_lines() {
        let mut raw = probe.connect();
        raw.line(line);
        assert_unadmitted(&raw.read(), "", "protocol.malformed");
        assert_eq!(raw.try_read(), None);
    }
}

#[test]
fn any_order_spacing_and_escape_is_accepted_and_so_are_32_levels() {
    let probe = Probe::start();
    let lines = [
        r#"{"params":{"number":7},"method":"probe.echo","id":"1","v":3}"#.to_owned(),
        r#"{"id":"1","method":"probe.echo","params":{"number":7},"v":3}"#.to_owned(),
        " { \"v\" : 3 ,\t\"id\": \"\\u0031\", \"m\\u0065thod\": \"probe.echo\", \"params\": { \"number\": 7 } } \r".to_owned(),
        r#"{"v":3,"id":"1","method":"probe.echo"}"#.to_owned(),
        nested(32),
    ];
    for line in lines {
        let mut raw = probe.session();
        raw.line(&line);
        assert_eq!(code(&raw.read()), "ok", "{line}");
    }
}

#[test]
fn another_version_closes_the_connection_and_the_answer_has_the_right_one() {
    let probe = Probe::start();
    for line in [
        r#"{"v":2,"id":"1","method":"sys.ping"}"#,
        r#"{"id":"1","method":"sys.ping"}"#,
        r#"{"v":-1,"cmd":"other"}"#,
    ] {
        for mut raw in [probe.connect(), probe.session()] {
            raw.line(line);
            let reply = raw.read();
            assert_unadmitted(&reply, "", "protocol.version_mismatch");
            assert_eq!((&reply["v"], raw.try_read()), (&json!(3), None));
        }
    }
}

#[test]
fn a_line_may_be_as_long_as_the_limit_and_no_longer() {
    let probe = Probe::start();
    let padded = |len: usize| {
        let line = r#"{"v":3,"id":"1","method":"sys.ping"}"#;
        line.to_owned() + &" ".repeat(len - line.len())
    };
    let mut raw = probe.session();
    raw.line(padded(4 << 20));
    assert_eq!(code(&raw.read()), "ok");
    raw.write(padded((4 << 20) + 1));
    assert_unadmitted(&raw.read(), "", "protocol.line_limit");
    assert_eq!(raw.try_read(), None);
}

#[test]
fn a_bad_notification_is_malformed_and_keeps_the_connection() {
    let probe = Probe::start();
    let mut raw = probe.connect();
    raw.line(r#"{"v":2,"method":"sys.keepalive"}"#);
    assert_unadmitted(&raw.read(), "", "protocol.malformed");
    let mut raw = raw.greeted();
    for line in [
        r#"{"method":"sys.keepalive"}"#,
        r#"{"v":3,"method":"sys.keepalive","params":[]}"#,
        r#"{"v":3,"method":"sub.ack"}"#,
        r#"{"v":3,"method":"sub.ack","params":{"stream_id":"s1","position":1}}"#,
    ] {
        raw.line(line);
        assert_unadmitted(&raw.read(), "", "protocol.malformed");
    }
    raw.line(r#"{"v":3,"method":"sys.keepalive"}"#);
    raw.notify("sub.ack", json!({ "stream_id": "s99", "position": "1" }));
    assert_eq!(raw.result("sys.ping", json!({})), json!({ "pong": true, "cut": "0" }));
}

#[test]
fn hello_comes_first_and_once() {
    let probe = Probe::start();
    for (line, id) in [
        (r#"{"v":3,"id":"7","method":"probe.bump"}"#, "7"),
        (r#"{"v":3,"method":"sys.keepalive"}"#, ""),
    ] {
        let mut raw = probe.connect();
        raw.line(line);
        assert_unadmitted(&raw.read(), id, "auth.denied");
        assert_eq!(raw.try_read(), None);
    }
    let mut raw = probe.session();
    raw.send_hello(json!({ "create_session": true }));
    assert_unadmitted(&raw.read(), "1", "auth.denied");
    assert_eq!(raw.result("probe.bump", json!({}))["count"], "1");
}

#[test]
fn requests_may_come_a_byte_at_a_time_or_many_in_one_write() {
    let probe = Probe::start();
    let mut raw = probe.session();
    for byte in
        "{\"v\":3,\"id\":\"1\",\"method\":\"probe.echo\",\"params\":{\"state\":\"é世🦀\"}}\n"
            .bytes()
    {
        raw.write([byte]);
    }
    assert_eq!(raw.read()["result"]["state"], "é世🦀");
    raw.write(
        (2..=1001)
            .map(|id| format!("{{\"v\":3,\"id\":\"{id}\",\"method\":\"probe.bump\"}}\n"))
            .collect::<String>(),
    );
    for count in 1..=1000 {
        assert_eq!(raw.read()["result"]["count"], count.to_string());
    }
}
