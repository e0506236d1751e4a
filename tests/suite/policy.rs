//! Several users of one server, in memory. `examples/daemon` has the same with real ones.

use seamwire::session::{Filter, OpCancelParams, SessionClient, SessionListParams};
use seamwire::{Applicant, Connector, Credentials, Permit, Server, Start, StreamServer};
use seamwire_tests::probe::{ProbeClient, ProbeTickedEvent};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, duplex};

use crate::support::probe::parts;

fn policy(applicant: &Applicant<'_>) -> Option<Permit> {
    match applicant.credentials?.uid {
        _ if applicant.has_token("ci") => Some(Permit::new(["read", "write"]).named("ci")),
        _ if applicant.has_token("less") => Some(Permit::new(["read"])),
        0 => Some(Permit::new(["read", "admin"])),
        1 | 2 => Some(Permit::new(["read", "write"])),
        7 => Some(Permit::new(["wrote"])),
        8 => panic!("this policy is broken on purpose"),
        _ => None,
    }
}

fn shared(server: Server, limits: &[(&str, u64)]) -> StreamServer {
    limits
        .iter()
        .fold(server, |server, (name, value)| server.limit(name, *value))
        .policy(policy)
        .for_streams(&[])
        .unwrap()
}

fn stream_of(server: &StreamServer, uid: u32) -> DuplexStream {
    let (near, far) = duplex(4096);
    tokio::spawn(server.serve(far, Some(Credentials::new(uid, uid))));
    near
}

fn user(server: &StreamServer, uid: u32) -> Connector {
    let server = server.clone();
    Connector::dial(move || std::future::ready(Ok(stream_of(&server, uid))))
}

async fn refusal(connector: Connector) -> String {
    connector.open().await.unwrap_err().to_string()
}

#[tokio::test]
async fn the_policy_maps_a_user_and_a_token_to_grants_and_fails_closed() {
    let server = shared(parts().0, &[]);
    let grants =
        async |connector: Connector| connector.open().await.unwrap().welcome().grants.join(",");
    assert_eq!(
        [grants(user(&server, 0)).await, grants(user(&server, 1)).await],
        ["read,admin", "read,write"]
    );
    assert_eq!(grants(user(&server, 3).token("ci")).await, "read,write");
    for refused in [user(&server, 3), user(&server, 3).token("cj"), user(&server, 8)] {
        assert!(refusal(refused).await.starts_with("auth.denied: the server's policy refuses"));
    }
    assert!(refusal(user(&server, 7)).await.contains("did you mean `write`"));
}

#[tokio::test]
async fn one_user_cannot_resume_cancel_or_watch_anothers_work() {
    let (server, app, hub, _) = parts();
    let server = shared(server, &[]);
    let (owner, other) =
        (user(&server, 1).open().await.unwrap(), user(&server, 2).open().await.unwrap());
    let watch = async |connection: &seamwire::Connection| {
        connection.subscribe(Filter::default(), Start::Now).await.unwrap()
    };
    let (mut own_events, mut other_events) = (watch(&owner).await, watch(&other).await);
    let running = owner.client::<ProbeClient>().probe_steps();
    owner.client::<SessionClient>().sys_ping().await.unwrap();

    let stolen = owner.credentials().unwrap();
    for thief in [
        user(&server, 2),
        user(&server, 0),
        user(&server, 1).token("ci"),
        user(&server, 1).token("less"),
    ] {
        assert!(refusal(thief.resume(stolen.clone())).await.starts_with("session.expired"));
    }
    let cancel = other
        .client::<SessionClient>()
        .op_cancel(OpCancelParams { operation_id: running.id().unwrap() });
    assert!(cancel.await.unwrap_err().to_string().starts_with("session.fenced"));
    app.release(1);
    assert_eq!(running.await.unwrap().count, 2);

    hub.publish_for(1, &ProbeTickedEvent::new(1)).unwrap();
    hub.publish(&ProbeTickedEvent::new(2)).unwrap();
    assert_eq!(own_events.next().await.unwrap().unwrap().class, "operation.terminal");
    assert_eq!(
        own_events.next().await.unwrap().unwrap().event(),
        Some(Ok(ProbeTickedEvent::new(1)))
    );
    assert_eq!(
        other_events.next().await.unwrap().unwrap().event(),
        Some(Ok(ProbeTickedEvent::new(2)))
    );
    let resumed = user(&server, 1).resume(stolen).open().await.unwrap();
    assert_eq!(resumed.welcome().connection_generation, 2);

    let admin: SessionClient = user(&server, 0).open().await.unwrap().client();
    let mut users: Vec<_> = admin
        .session_list(SessionListParams::default())
        .await
        .unwrap()
        .sessions
        .iter()
        .map(|session| session.uid)
        .collect();
    users.sort();
    assert_eq!(users, [Some(0), Some(1), Some(2)]);
}

#[tokio::test]
async fn a_user_at_every_limit_locks_nobody_else_out() {
    let server = shared(
        parts().0,
        &[
            ("sessions", 2),
            ("connections", 3),
            ("pending_connections", 2),
            ("streams", 1),
            ("peers", 3),
        ],
    );
    let mut patient = BufReader::new(stream_of(&server, 2));
    let greedy = [user(&server, 1).open().await.unwrap(), user(&server, 1).open().await.unwrap()];
    let _stream = greedy[0].watch::<ProbeTickedEvent>().await.unwrap();
    assert!(
        greedy[1]
            .watch::<ProbeTickedEvent>()
            .await
            .unwrap_err()
            .to_string()
            .contains("streams are in use")
    );
    assert!(refusal(user(&server, 1)).await.contains("all 2 sessions are in use"));
    let _silent: Vec<_> = (0..50).map(|_| stream_of(&server, 1)).collect();
    tokio::task::yield_now().await;

    patient.write_all(b"{\"v\":3,\"id\":\"1\",\"method\":\"sys.hello\",\"params\":{\"create_session\":true}}\n").await.unwrap();
    assert!(patient.lines().next_line().await.unwrap().unwrap().contains(r#""ok":true"#));
    user(&server, 2).open().await.unwrap().watch::<ProbeTickedEvent>().await.unwrap();
    let _named = user(&server, 1).token("ci").open().await.unwrap();
    assert!(user(&server, 0).open().await.is_err(), "it is a fourth peer");
}

/// What a client gets that writes `requests` and then closes its half.
async fn one_liner(server: &StreamServer, uid: u32, requests: &[(&str, Value)]) -> Vec<Value> {
    let (mut stream, mut answers) = (stream_of(server, uid), String::new());
    for (id, (method, params)) in (1..).zip(requests) {
        let request = json!({ "v": 3, "id": id.to_string(), "method": method, "params": params });
        stream.write_all(format!("{request}\n").as_bytes()).await.unwrap();
    }
    stream.shutdown().await.unwrap();
    stream.read_to_string(&mut answers).await.unwrap();
    answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[tokio::test]
async fn a_one_liner_is_authorised_by_the_policy_and_leaves_nothing_behind() {
    let bump = [("probe.bump", json!({}))];
    assert_eq!(
        one_liner(&shared(parts().0, &[]), 1, &bump).await[0]["error"]["code"],
        "auth.denied"
    );

    let (server, app, ..) = parts();
    let server = shared(server.one_liners(), &[("sessions", 1)]);
    for count in ["1", "2", "3"] {
        assert_eq!(one_liner(&server, 1, &bump).await[0]["result"]["count"], count);
    }
    assert_eq!(one_liner(&server, 0, &bump).await[0]["error"]["code"], "grant.denied");
    assert_eq!(one_liner(&server, 3, &bump).await[0]["error"]["code"], "auth.denied");

    let slow = [("probe.steps", json!({})), ("probe.count", json!({ "to": 100 }))];
    let release = async {
        while app.items_sent.load(std::sync::atomic::Ordering::SeqCst) < 100 {
            tokio::task::yield_now().await;
        }
        app.release(1);
    };
    let (answers, ()) = tokio::join!(one_liner(&server, 1, &slow), release);
    assert_eq!((answers.len(), &answers[99]["params"]["item"]), (102, &json!(99)));
    assert_eq!(
        [&answers[100]["result"], &answers[101]["result"]],
        [&json!({ "sent": 100 }), &json!({ "count": "5" })]
    );

    let counters = server.counters();
    assert_eq!((counters.sessions, counters.connections), (0, 0));
    let log = one_liner(&server, 1, &[("sub.watch", json!({ "after": "0" }))]).await;
    assert_eq!(log[0]["result"]["bounds"]["retained_head"], "0");
}
