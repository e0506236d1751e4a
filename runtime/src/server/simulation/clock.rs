//! What runs out with time.

use std::task::{Poll, Waker};
use std::time::Duration;

use serde_json::{Value, json};

use super::world::{TOKEN, World, app, feed};
use crate::client::machine::{Machine, Settings, Style};
use crate::encoding::Body;
use crate::export::{Collection, Export};
use crate::server::connection::Connection;
use crate::wire::lines::Lines;
use crate::{CallError, ConnectionError, Hub};

const SECOND: Duration = Duration::from_secs(1);
const MOMENT: Duration = Duration::from_millis(1);

fn world() -> World {
    World::new(app(Hub::new()), &[("idle_line_seconds", 1 << 40)])
}

struct Peer<'a> {
    world: &'a World,
    connection: Connection,
    next_id: u64,
}

impl<'a> Peer<'a> {
    fn greet(world: &'a World, mut params: Value) -> (Self, Value) {
        let mut peer = Self { world, connection: world.accept(), next_id: 1 };
        params["token"] = TOKEN.into();
        let welcome = peer.call("sys.hello", params);
        peer.next_id = welcome["next_id"].as_str().map_or(1, |id| id.parse().unwrap());
        (peer, welcome)
    }

    /// The new session, and what resumes it.
    fn create(world: &'a World) -> (Self, Value) {
        let (peer, welcome) = Self::greet(world, json!({ "create_session": true }));
        let pick = |key: &str| (key.to_owned(), welcome[key].clone());
        (
            peer,
            json!({ "resume": Value::from_iter(["instance_id", "session_id", "resume_credential"].map(pick)) }),
        )
    }

    fn say(&mut self, line: &str) -> Vec<Value> {
        let output = self.world.exchange(&mut self.connection, &mut line.into(), usize::MAX);
        serde_json::Deserializer::from_slice(&output).into_iter().map(Result::unwrap).collect()
    }

    /// The result, or the error's code.
    fn call(&mut self, method: &str, params: Value) -> Value {
        let request =
            json!({ "v": 1, "id": self.next_id.to_string(), "method": method, "params": params });
        self.next_id += 1;
        let reply = self.say(&format!("{request}\n")).remove(0);
        reply.get("result").unwrap_or(&reply["error"]["code"]).clone()
    }
}

#[test]
fn a_session_can_be_resumed_for_ten_minutes_after_each_loss() {
    let world = world();
    let (peer, resume) = Peer::create(&world);
    world.pass(3600 * SECOND);
    drop(peer);
    for generation in ["2", "3"] {
        world.pass(600 * SECOND - MOMENT);
        world.shared.sweep(world.now());
        assert_eq!(Peer::greet(&world, resume.clone()).1["connection_generation"], generation);
    }
    world.pass(600 * SECOND);
    assert_eq!(Peer::greet(&world, resume).1, "session.expired");
}

#[test]
fn dead_sessions_and_their_streams_are_swept_and_free_their_places() {
    let world = world();
    for _ in 0..32 {
        let (mut peer, _) = Peer::create(&world);
        (0..3)
            .for_each(|_| assert!(peer.call("sub.watch", json!({ "snapshot": true })).is_object()));
    }
    assert_eq!(Peer::greet(&world, json!({ "create_session": true })).1, "capacity.busy");
    world.pass(600 * SECOND);
    let (_peer, _) = Peer::create(&world);
    assert_eq!(world.shared.counters().sessions, 1);
}

#[test]
fn an_ended_session_keeps_its_place_until_its_handlers_are_done() {
    let world = world();
    let (mut peer, _) = Peer::create(&world);
    peer.call("climb", json!({ "with": [1, 5] }));
    peer.call("session.close", json!({}));
    let (mut admin, _) = Peer::create(&world);
    assert!(admin.call("session.list", json!({})).to_string().contains("\"expired\""));
    world.poll_task(|_| 0);
    assert_eq!(admin.call("session.list", json!({}))["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn a_connection_with_no_whole_line_for_thirty_seconds_is_closed() {
    let world = World::new(app(Hub::new()), &[]);
    let mut silent = Peer { world: &world, connection: world.accept(), next_id: 1 };
    let (mut dribbling, mut alive) = (Peer::create(&world).0, Peer::create(&world).0);
    for (time, expected) in [(30 * SECOND - MOMENT, [false; 3]), (MOMENT, [true, true, false])] {
        world.pass(time);
        let said = [
            silent.say(""),
            dribbling.say(" "),
            alive.say("{\"v\":1,\"method\":\"sys.keepalive\"}\n"),
        ];
        assert_eq!(
            ([&silent, &dribbling, &alive].map(|peer| peer.connection.is_closed()), said.concat()),
            (expected, vec![])
        );
    }
}

#[test]
fn a_record_leaves_the_log_after_ten_minutes_and_its_reader_is_told() {
    let world = world();
    let (mut peer, _) = Peer::create(&world);
    (1..=2).for_each(|nonce| drop(peer.call("bump", json!({ "with": [nonce, 0] }))));
    peer.call("sub.watch", json!({ "after": "0", "credit": 1 }));
    for (time, expected) in
        [(600 * SECOND - MOMENT, vec![]), (MOMENT, vec![json!("retention.exhausted")])]
    {
        world.pass(time);
        world.shared.sweep(world.now());
        assert_eq!(
            peer.say("").iter().map(|line| line["params"]["reason"].clone()).collect::<Vec<_>>(),
            expected
        );
    }
    assert_eq!(peer.call("sub.watch", json!({ "after": "1" })), "stream.invalid_cursor");
    assert_eq!(
        peer.call("sub.watch", json!({ "after": "2" }))["bounds"],
        json!({ "retained_floor": "0", "retained_head": "2" })
    );
}

#[test]
fn a_snapshot_handle_lasts_sixty_seconds_from_its_making() {
    let hub = Hub::new();
    hub.export(Export::<Collection<u8>>::new("items", "array<u8>"))
        .unwrap()
        .set(&[1, 2, 3])
        .unwrap();
    let world = World::new(app(hub), &[("idle_line_seconds", 1 << 40), ("store_handles", 1)]);
    let ((mut peer, _), first) = (Peer::create(&world), json!({ "name": "items", "limit": 1 }));
    let second = json!({ "snapshot": peer.call("store.read", first.clone())["snapshot"], "offset": "1", "limit": 1 });
    world.pass(60 * SECOND - MOMENT);
    assert_eq!(peer.call("store.read", second.clone())["value"]["items"], json!([2]));
    assert_eq!(peer.call("store.read", first.clone()), "resource.limit");
    world.pass(MOMENT);
    assert_eq!(peer.call("store.read", second), "artifact.expired");
    assert_eq!(peer.call("store.read", first)["next"], "1");
}

/// A client whose lines the test carries by hand.
struct Client<'a> {
    machine: Machine,
    peer: Peer<'a>,
}

impl<'a> Client<'a> {
    fn new(world: &'a World) -> Self {
        let settings = Settings {
            version: None,
            encoding: crate::Encoding::Json,
            digest: None,
            name: None,
            timeout: Some(10 * SECOND),
            reconnect_for: 5 * SECOND,
            resume: None,
            keep_session: false,
            credit: None,
        };
        let mut client = Self {
            machine: Machine::new(settings, world.now()),
            peer: Peer { world, connection: world.accept(), next_id: 0 },
        };
        client.machine.handle_connected(TOKEN.to_owned());
        client.carry();
        client
    }

    fn output(&mut self) -> String {
        let output = crate::wire::output::Output::taken_from(|empty| {
            self.machine.poll_output(self.peer.world.now(), empty)
        });
        String::from_utf8(output).unwrap()
    }

    fn hear(&mut self, replies: &[Value]) {
        let (mut lines, mut input) = (
            Lines::default(),
            replies.iter().flat_map(|reply| format!("{reply}\n").into_bytes()).collect(),
        );
        while feed(&mut lines, &mut input, usize::MAX) > 0 {
            self.machine.handle_input(&mut lines, self.peer.world.now());
        }
    }

    fn carry(&mut self) {
        let output = self.output();
        let replies = self.peer.say(&output);
        self.hear(&replies);
    }

    fn submit(&mut self, method: &str, style: Style, nonce: u64, count: u64) -> u64 {
        self.machine
            .submit(
                method.to_owned(),
                Body::json(json!({ "with": [nonce, count] }).to_string()),
                style,
            )
            .unwrap()
    }

    fn outcome(&mut self, key: u64) -> Poll<Result<String, CallError>> {
        self.machine
            .poll_outcome(key, Waker::noop())
            .map_ok(|body| String::from_utf8(body.bytes.into_vec()).unwrap())
    }
}

#[test]
fn an_idle_client_keeps_its_connection_and_an_accepted_operation_has_no_deadline() {
    let world = World::new(app(Hub::new()), &[]);
    let mut client = Client::new(&world);
    let operation = client.submit("climb", Style::Operation, 1, 1);
    client.carry();
    for _ in 0..100 {
        assert_eq!(client.machine.poll_timeout(true), Some(world.now() + 2 * SECOND));
        world.pass(2 * SECOND);
        client.carry();
    }
    world.poll_task(|_| 0);
    client.carry();
    assert!(matches!(client.outcome(operation), Poll::Ready(Ok(_))));
}

#[test]
fn a_timeout_says_whether_the_call_was_sent_and_leaves_no_gap() {
    let world = World::new(app(Hub::new()), &[("requests_in_flight", 1)]);
    let mut client = Client::new(&world);
    let (sent, queued) =
        (client.submit("bump", Style::Method, 1, 1), client.submit("bump", Style::Method, 2, 0));
    client.carry();
    world.pass(10 * SECOND - MOMENT);
    client.carry();
    assert!(client.outcome(sent).is_pending() && client.outcome(queued).is_pending());
    world.pass(MOMENT);
    client.carry();
    assert!(matches!(
        client.outcome(sent),
        Poll::Ready(Err(CallError::OutcomeUnknown { cause: ConnectionError::TimedOut, .. }))
    ));
    assert!(matches!(
        client.outcome(queued),
        Poll::Ready(Err(CallError::NotSent(ConnectionError::TimedOut)))
    ));

    let later = client.submit("bump", Style::Method, 3, 0);
    world.poll_task(|_| 0);
    (0..2).for_each(|_| client.carry());
    assert!(matches!(client.outcome(later), Poll::Ready(Ok(_))));
    assert_eq!(crate::lock(&world.app.record).effects, [1, 3]);
}

#[test]
fn a_client_gives_up_on_a_lost_connection_after_its_time() {
    let world = world();
    let mut client = Client::new(&world);
    for (time, has_ended) in [(Duration::ZERO, false), (5 * SECOND - MOMENT, false), (MOMENT, true)]
    {
        world.pass(time);
        client.machine.handle_disconnected(ConnectionError::Dropped, world.now());
        client.machine.handle_timeout(world.now());
        assert_eq!(client.machine.ending().is_some(), has_ended);
    }
}

#[test]
fn a_retry_that_is_busy_for_good_ends_as_unknown_under_its_own_id() {
    let world = world();
    let mut client = Client::new(&world);
    let call = client.submit("bump", Style::Method, 1, 1);
    client.carry();
    client.machine.handle_disconnected(ConnectionError::Dropped, world.now());
    client.peer.connection = world.accept();
    client.machine.handle_connected(TOKEN.to_owned());
    client.carry();
    let busy = json!({ "v": 1, "id": "1", "ok": false, "error": { "code": "capacity.busy", "retryable": true }, "non_admitted": true });
    for _ in 0..=20 {
        assert!(
            client.outcome(call).is_pending()
                && client.output().contains(r#""id":"1","method":"bump""#)
        );
        client.hear(std::slice::from_ref(&busy));
        world.pass(50 * MOMENT);
    }
    assert!(
        matches!(client.outcome(call), Poll::Ready(Err(CallError::OutcomeUnknown { .. })))
            && client.output().is_empty()
    );
}
