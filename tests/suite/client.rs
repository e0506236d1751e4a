//! The generated client, against real servers and through sockets that fail.

use std::io::{BufRead, BufReader, Write};
use std::sync::atomic::Ordering;
use std::time::Duration;

use seamwire::session::{self, Filter, SessionClient};
use seamwire::{CallError, ConnectionError, Connector, Json, Start, TypedClient, Wait};
use seamwire_tests::probe::*;
use serde_json::{Value, json};

use crate::support::probe::Probe;
use crate::support::process::Served;
use crate::support::proxy::{Plan, Proxy};
use crate::support::{eventually, private_folder};

fn json(text: &str) -> Json {
    text.parse().unwrap()
}

#[test]
fn a_thousand_increments_through_random_cuts_count_exactly_a_thousand() {
    let counter = Served::counter("read,write");
    let mut random = fastrand::Rng::with_seed(11);
    // The first connection lasts through hello. Any later one can be cut at any byte.
    let proxy = Proxy::start(&counter.socket, move |number| {
        let least = if number == 0 { 1000 } else { 0 };
        Plan {
            up: Some(random.usize(least..4000)),
            down: Some(random.usize(least..4000)),
            ..Plan::default()
        }
    });
    let connection = proxy.connector().open_blocking().unwrap();
    for batch in 0..100 {
        let replies: Vec<_> =
            (0..10).map(|_| connection.call_json("counter.add", &json("{}"))).collect();
        for (reply, value) in replies.into_iter().zip(10 * batch + 1..) {
            assert_eq!(reply.wait().unwrap().as_str(), format!(r#"{{"value":"{value}"}}"#));
        }
    }
    assert!(
        counter
            .call(&["store.read", r#"{"name":"counter.value"}"#])
            .success()
            .contains(r#""value":"1000""#)
    );
    assert!(proxy.controls.connections.load(Ordering::SeqCst) > 50);
}

#[tokio::test]
async fn calls_are_typed_pipelined_and_kept_within_the_window() {
    let probe = Probe::with_limits(&[("requests_in_flight", 2)]);
    let client: ProbeClient = seamwire::connect(&probe.socket).await.unwrap();
    let (held, bumps) =
        (client.probe_hold(), (0..200).map(|_| client.probe_bump()).collect::<Vec<_>>());
    probe.app.release(1);
    assert_eq!(held.await.unwrap().count, 2);
    for (bump, count) in bumps.into_iter().zip(3..) {
        assert_eq!(bump.await.unwrap().count, count);
    }
    assert_eq!((probe.counters)().rejected, 0);

    let Err(CallError::Thrown { error: ProbeRefuseError::ProbeRefused(refused), detail }) =
        client.probe_refuse().await
    else {
        panic!()
    };
    assert_eq!((&*refused.why, detail.as_deref()), ("because", Some("as asked")));
    assert!(
        matches!(client.probe_nan().await, Err(CallError::Failed(fault)) if fault.is::<session::InternalPanic>())
    );
    client.connection().close().await;
    assert!(matches!(client.probe_bump().await, Err(CallError::NotSent(ConnectionError::Closed))));
}

#[test]
fn values_arrive_as_they_were_sent() {
    let probe = Probe::start();
    let client = probe.client();
    for state in [None, Some(None), Some(Some("set".to_owned()))] {
        for big in [9_007_199_254_740_993, u64::MAX] {
            let values = Values {
                big: Some(big),
                state: state.clone(),
                number: Some(0),
                flag: false,
                any: Some(json("[1.50, 1e2]")),
                password: None,
            };
            assert_eq!(client.probe_echo(values.clone()).wait().unwrap(), values);
        }
    }
    assert_eq!(
        client.connection().call_json("probe.echo", &json("{}")).wait().unwrap(),
        json(r#"{"flag":true}"#)
    );
}

#[test]
fn what_the_server_would_refuse_is_not_sent() {
    let probe = Probe::start();
    let client = probe.client();
    let cases = [
        (Values { password: Some("far too long".to_owned()), ..Values::default() }, "`password`"),
        (
            Values { any: Some(json(&("[".repeat(40) + &"]".repeat(40)))), ..Values::default() },
            "32 levels",
        ),
        (
            Values { state: Some(Some("x".repeat(4 << 20))), ..Values::default() },
            "a whole line may take",
        ),
    ];
    for (values, cause) in cases {
        assert!(
            matches!(client.probe_echo(values).wait(), Err(CallError::InvalidParams(invalid)) if invalid.to_string().contains(cause))
        );
    }
    assert_eq!((client.probe_bump().wait().unwrap().count, (probe.counters)().admitted), (1, 1));
}

#[test]
fn a_reply_may_come_a_byte_at_a_time_or_take_megabytes() {
    let probe = Probe::start();
    let proxy = Proxy::start(&probe.socket, |_| Plan { byte_by_byte: true, ..Plan::default() });
    let trickled: ProbeClient = proxy.connector().connect_blocking().unwrap();
    assert_eq!(trickled.probe_text(ProbeTextParams { chars: 8 }).wait().unwrap(), "aé世🦀aé世🦀");
    assert_eq!(
        probe.client().probe_text(ProbeTextParams { chars: 1_600_000 }).wait().unwrap().len(),
        4_000_000
    );
}

#[test]
fn a_lost_reply_is_fetched_again_or_else_is_unknown() {
    let probe = Probe::with_limits(&[("ledger_entries", 2)]);
    let proxy = Proxy::start(&probe.socket, |_| Plan::default());
    let client: ProbeClient = proxy.connector().connect_blocking().unwrap();
    proxy.controls.mute.store(true, Ordering::SeqCst);
    let [evicted, second, third] = [(); 3].map(|()| client.probe_bump());
    probe.app.await_runs(3);
    proxy.cut();
    let Err(CallError::OutcomeUnknown { operation_id, cause: ConnectionError::Refused(fault) }) =
        evicted.wait()
    else {
        panic!()
    };
    assert!(operation_id.ends_with("/1") && fault.is::<session::RequestExpired>());
    assert_eq!(
        [second, third, client.probe_bump()].map(|reply| reply.wait().unwrap().count),
        [2, 3, 4]
    );
}

#[test]
fn when_the_server_goes_every_pending_call_fails() {
    let mut counter = Served::counter("read,write");
    let connection =
        Connector::new(&counter.socket).reconnect_for(Duration::ZERO).open_blocking().unwrap();
    let slow = json(r#"{"steps":1,"step_ms":1000000}"#);
    let pending = [(); 2].map(|()| connection.call_json("counter.climb", &slow));
    connection.call_json("sys.ping", &json("{}")).wait().unwrap();
    counter.stop(rustix::process::Signal::KILL);
    assert!(
        pending
            .map(Wait::wait)
            .iter()
            .all(|outcome| matches!(outcome, Err(CallError::OutcomeUnknown { .. })))
    );
    assert!(matches!(
        connection.call_json("sys.ping", &json("{}")).wait(),
        Err(CallError::NotSent(_))
    ));
}

#[test]
fn a_revoked_session_is_not_replaced_behind_the_callers_back() {
    let probe = Probe::start();
    let client = probe.client();
    let session_id = client.connection().welcome().session_id.to_string();
    let admin: SessionClient = probe.client().connection().client();
    admin
        .session_revoke(session::SessionRevokeParams {
            session_id,
            reason: session::RevokeReason::Operator,
        })
        .wait()
        .unwrap();
    for _ in 0..2 {
        let Err(CallError::NotSent(ConnectionError::Refused(fault))) = client.probe_bump().wait()
        else {
            panic!()
        };
        assert!(fault.is::<session::SessionExpired>());
    }
}

#[test]
fn an_operation_is_a_future_that_can_be_cancelled_or_dropped() {
    let probe = Probe::with_limits(&[("requests_in_flight", 1)]);
    let client = probe.client();
    probe.app.release(1);
    assert_eq!(client.probe_steps().wait().unwrap().count, 2);

    let (running, unsent) = (client.probe_steps(), client.probe_steps());
    probe.app.await_runs(3);
    let admitted = (probe.counters)().admitted;
    unsent.cancel();
    running.cancel();
    eventually(|| (probe.counters)().admitted > admitted);
    probe.app.release(1);
    for outcome in [running.wait(), unsent.wait()] {
        assert!(
            matches!(outcome, Err(CallError::Failed(fault)) if fault.is::<session::OperationCancelled>())
        );
    }

    let mut endless = client.probe_count(ProbeCountParams { to: u32::MAX });
    assert_eq!(endless.next().wait(), Some(0));
    drop(endless);
    assert_eq!(
        client.probe_bump().wait().unwrap().count,
        4,
        "the window has room once it is cancelled"
    );
}

#[test]
fn items_come_in_order_at_the_readers_pace_and_a_cut_is_an_error() {
    let probe = Probe::start();
    let proxy = Proxy::start(&probe.socket, |_| Plan::default());
    let client: ProbeClient = proxy.connector().connect_blocking().unwrap();
    let mut running = client.probe_count(ProbeCountParams { to: 100 });
    for n in 0..100 {
        assert_eq!(running.next().wait(), Some(n));
        assert!(probe.app.items_sent.load(Ordering::SeqCst) <= u64::from(n) + 1 + 8);
    }
    assert_eq!((running.next().wait(), running.wait().unwrap().sent), (None, 100));
    assert_eq!(client.probe_count(ProbeCountParams { to: 100 }).wait().unwrap().sent, 100);

    let mut running = client.probe_count(ProbeCountParams { to: u32::MAX });
    running.next().wait();
    proxy.cut();
    while running.next().wait().is_some() {}
    assert!(matches!(running.wait(), Err(CallError::StreamLost(_))));
}

#[test]
fn a_subscription_acknowledges_and_carries_on_across_cuts() {
    let probe = Probe::start();
    let proxy = Proxy::start(&probe.socket, |_| Plan { down: Some(5000), ..Plan::default() });
    let connection = proxy.connector().open_blocking().unwrap();
    let mut ticks = connection.watch::<ProbeTickedEvent>().wait().unwrap();
    assert_eq!(ticks.snapshot().unwrap().stores["probe.sum"], 1);
    (0..500).for_each(|n| probe.tick(n));
    for n in 0..500 {
        assert_eq!(ticks.next().wait().unwrap().unwrap().n, n);
    }
    assert!(proxy.controls.connections.load(Ordering::SeqCst) > 10);
}

#[test]
fn a_reader_that_falls_behind_gets_one_error_after_what_it_was_sent() {
    let probe = Probe::with_limits(&[("stream_records", 16)]);
    let client = probe.client();
    let mut events =
        client.connection().subscribe(Filter::default(), Start::After(0)).wait().unwrap();
    (1..=100).for_each(|n| probe.tick(n));
    let mut seen: Vec<_> = std::iter::from_fn(|| events.next().wait()).collect();
    assert!(matches!(seen.pop(), Some(Err(CallError::StreamLost(ConnectionError::FellBehind)))));
    assert!(
        seen.into_iter().zip(1..).all(|(event, n)| event
            .unwrap()
            .event::<ProbeTickedEvent>()
            .unwrap()
            .unwrap()
            .n
            == n)
    );
}

#[test]
fn notifications_go_both_ways() {
    let probe = Probe::start();
    let client = probe.client();
    client.probe_poke(ProbePokeNotification { n: 7 }).unwrap();
    assert_eq!(
        client.connection().notice().wait().unwrap().notification(),
        Some(Ok(ProbePokedNotification { n: 7 }))
    );
}

#[test]
fn a_failed_connect_names_its_cause_and_a_dropped_client_frees_its_session() {
    let probe = Probe::with_limits(&[("sessions", 1)]);
    let refusal =
        |connector: Connector| connector.connect_blocking::<ProbeClient>().unwrap_err().to_string();
    assert!(
        refusal(Connector::new(probe.socket.with_extension("none")))
            .contains("that the server is running")
    );
    assert!(
        refusal(Connector::new(&probe.socket).token_file(probe.socket.with_extension("none")))
            .contains("probe.none")
    );
    assert!(refusal(Connector::new(&probe.socket).token_file("/dev/null")).contains("auth.denied"));
    assert!(refusal(Connector::new(format!("/{}", "x".repeat(200)))).contains("is 201 bytes long"));
    let other =
        Connector::new(&probe.socket).connect_blocking::<seamwire_tests::shapes::ShapesClient>();
    assert!(matches!(other, Err(ConnectionError::VersionMismatch { client: 1, server: 3 })));
    for count in 1..=3 {
        assert_eq!(probe.client().probe_bump().wait().unwrap().count, count);
    }
}

/// A server with the quirks that other implementations of the wire are known to have.
fn quirky_server(line: &Value, cancelled: &mut bool) -> Vec<Value> {
    let ok = |result: Value| json!({ "v": 2, "id": line["id"], "ok": true, "result": result, "cut": "9", "frame": "9" });
    let data = |stream: &str, cursor: &str| {
        let events = json!([{ "ordinal": 0, "class": "tick", "payload": {}, "novel": 1 }]);
        json!({ "v": 2, "method": "sub.data", "params": { "stream_id": stream, "cursor": cursor, "cut": "9", "frame": "9", "events": events } })
    };
    let watching = |stream, position| {
        ok(
            json!({ "stream_id": stream, "position": position, "credit": 8, "bounds": { "retained_floor": "1", "retained_head": "5" } }),
        )
    };
    match line["method"].as_str().unwrap() {
        "sys.hello" => vec![ok(json!({
            "instance_id": "0".repeat(32), "session_id": "0".repeat(16), "resume_credential": "c", "connection_generation": "1",
            "next_id": "1", "grants": [], "schema_digest": "", "export_schema_digest": "", "limits": {},
        }))],
        "sub.watch" if line["params"]["snapshot"] == true => {
            vec![watching("s1", "0"), data("s1", "1")]
        }
        "sub.watch" => vec![
            watching("s2", line["params"]["after"].as_str().unwrap()),
            json!({ "v": 2, "method": "novel.thing" }),
            data("s2", if *cancelled { "6" } else { "0" }),
        ],
        "sub.cancel" => {
            *cancelled = true;
            vec![ok(json!({}))]
        }
        "find" => vec![
            json!({ "v": 2, "id": line["id"], "ok": false, "error": { "code": "ambiguous", "details": { "candidates": [] } } }),
        ],
        _ => vec![],
    }
}

#[test]
fn the_quirks_of_other_servers_are_tolerated() {
    let folder = private_folder();
    let socket = folder.path().join("quirky.sock");
    let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || {
        let (stream, mut cancelled) = (listener.accept().unwrap().0, false);
        for line in BufReader::new(&stream).lines().map_while(Result::ok) {
            for reply in quirky_server(&serde_json::from_str(&line).unwrap(), &mut cancelled) {
                writeln!(&stream, "{reply}").unwrap();
            }
        }
    });
    let client: seamwire_protocols::ldp::LdpClient =
        Connector::new(socket).token_file("/dev/null").connect_blocking().unwrap();
    let mut events = client.connection().subscribe(Filter::default(), Start::Now).wait().unwrap();
    assert_eq!(events.next().wait().unwrap().unwrap().cursor, 6);
    assert!(
        matches!(client.connection().call_json("find", &json("{}")).wait(), Err(CallError::Failed(fault)) if fault.details.is_some())
    );
}

#[test]
fn a_quiet_watch_survives_a_cut_after_the_log_has_moved_on() {
    let probe = Probe::with_limits(&[("stream_records", 4)]);
    let proxy = Proxy::start(&probe.socket, |_| Plan::default());
    let client: ProbeClient = proxy.connector().connect_blocking().unwrap();
    let mut ticks = client.connection().watch::<ProbeTickedEvent>().wait().unwrap();
    for round in 0..3 {
        probe.tick(round.into());
        assert_eq!(ticks.next().wait().unwrap().unwrap().n, u64::from(round));
        (1..50).for_each(|n| probe.exports.sum.set(&(100 * round + n)).unwrap());
        proxy.cut();
    }
}

#[test]
fn built_ins_that_never_wait_pass_a_full_window() {
    let probe = Probe::with_limits(&[("requests_in_flight", 1)]);
    let client = probe.client();
    let (_running, waiting) = (client.probe_steps(), client.probe_bump());
    let state = client.connection().client::<SessionClient>().session_state().wait().unwrap();
    assert_eq!(state.active_operations.map(|all| all.len()), Some(1));
    probe.app.release(1);
    assert_eq!(waiting.wait().unwrap().count, 3);
}
