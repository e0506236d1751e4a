//! What takes time, with the time handed in. The conformance suite covers the rest.

use std::time::{Duration, Instant};

use seamwire::registry::Kind;
use serde_json::{Value, json};

use super::machine::{Machine, Output};
use super::{Action, Layer};
use crate::contract::name::*;
use crate::contract::{FLY, all_grants, declared, own};
use crate::daemon::Simulation;

struct Bench {
    machine: Machine,
    began: Instant,
    now: Instant,
}

impl Bench {
    fn new(seed: u64) -> Self {
        let now = Instant::now();
        Self { machine: Machine::new(own("a.b"), seed, now), began: now, now }
    }

    /// With a lease on `o1`, which the state does not show yet.
    fn ready() -> Self {
        let mut bench = Self::new(1);
        assert_eq!(bench.next(), Some(Output::Connect));
        bench.machine.handle_connected(None, bench.now);
        let methods: Vec<_> = declared(Kind::Method).map(|method| method.name).collect();
        bench.answer(HELLO, "result", json!({ "protocol": "0.1", "sessionId": "s", "capabilities": all_grants(), "methods": methods, "events": [DELTA] }));
        let snapshot = json!({ "sessionId": "s", "revision": 1, "state": Simulation::new(vec![own("o1")]).state });
        bench.answer(SUBSCRIBE, "result", json!({ "subscriptionId": "u", "snapshot": snapshot }));
        bench.answer(CLAIM, "result", json!({ "leaseId": "l", "revision": 2 }));
        bench
    }

    fn with_an_overlay() -> Self {
        let mut bench = Self::ready();
        bench.act(Action::OpenOverlay);
        bench.answer(OVERLAY, "result", json!({ "revision": 3 }));
        bench
    }

    fn next(&mut self) -> Option<Output> {
        self.machine.poll_output(self.now)
    }

    fn sent(&mut self, method: &str) -> Value {
        let Some(Output::Send(request)) = self.next() else { panic!("`{method}` was not sent") };
        let request: Value = serde_json::from_str(&request).unwrap();
        assert_eq!(request["method"], method);
        request
    }

    fn answer(&mut self, method: &str, member: &str, value: Value) {
        let reply = json!({ "jsonrpc": "2.0", "id": self.sent(method)["id"], member: value });
        self.machine.handle_frame(reply.to_string().as_bytes(), self.now);
    }

    fn act(&mut self, action: Action) {
        self.machine.handle_action(action, self.now);
    }

    /// Goes to the next deadline, and gives the time since the start.
    fn wait(&mut self) -> Duration {
        self.now = self.machine.poll_timeout().unwrap();
        self.machine.handle_timeout(self.now);
        self.now - self.began
    }

    fn layer(&self) -> Option<Layer> {
        self.machine.view().live?.layer
    }
}

#[test]
fn pauses_double_from_250_ms_to_10_seconds_with_jitter() {
    let pauses = |seed| {
        let mut bench = Bench::new(seed);
        [0; 8].map(|_| {
            assert_eq!(bench.next(), Some(Output::Connect));
            bench.machine.handle_closed("refused".to_owned(), bench.now);
            assert_eq!([bench.next(), bench.next()], [Some(Output::HangUp), None]);
            bench.began = bench.now;
            bench.wait().as_millis()
        })
    };
    for (pause, most) in
        pauses(1).into_iter().zip([250, 500, 1000, 2000, 4000, 8000, 10_000, 10_000])
    {
        assert!((most * 3 / 4..=most).contains(&pause), "{pause} of {most}");
    }
    assert_ne!(pauses(1), pauses(2));
}

#[test]
fn it_pings_every_10_seconds_and_hangs_up_after_30_unanswered() {
    let mut bench = Bench::ready();
    assert_eq!(bench.wait().as_secs(), 10);
    bench.answer(PING, "result", json!({ "monotonicMs": 1 }));
    assert_eq!(bench.wait().as_secs(), 20);
    bench.sent(PING);
    let later = [0; 3].map(|_| (bench.wait().as_secs(), bench.next()));
    assert_eq!(later, [(30, None), (40, None), (50, Some(Output::HangUp))]);
    assert_eq!(bench.machine.view().trouble.as_deref(), Some("the daemon has stopped answering"));
}

#[test]
fn an_overlay_that_cannot_be_exclusive_is_shown_without() {
    let mut bench = Bench::ready();
    bench.act(Action::OpenOverlay);
    bench.answer(OVERLAY, "error", json!({ "code": -32007, "message": "no" }));
    assert_eq!(bench.layer(), None);
    bench.answer(OVERLAY, "result", json!({ "revision": 3 }));
    assert_eq!(bench.layer(), Some(Layer { output: own("o1"), is_exclusive: false }));
}

#[test]
fn an_overlay_that_was_closed_before_its_reply_is_never_mapped() {
    let mut bench = Bench::ready();
    bench.act(Action::OpenOverlay);
    bench.act(Action::CloseOverlay);
    bench.answer(OVERLAY, "result", json!({ "revision": 3 }));
    assert_eq!((bench.layer(), &bench.sent(OVERLAY)["params"]["visible"]), (None, &json!(false)));
}

#[test]
fn exit_goes_out_however_much_is_unanswered_and_a_slow_one_is_not_dropped() {
    let mut bench = Bench::with_an_overlay();
    (0..100).for_each(|_| bench.act(Action::SetMode(own(FLY))));
    (0..100).for_each(|_| bench.act(Action::Exit));
    assert_eq!(bench.layer(), None);
    [&[MOVE; 32][..], &[EXIT, OVERLAY]].concat().iter().for_each(|method| drop(bench.sent(method)));
    assert_eq!((bench.next(), bench.wait().as_millis(), bench.next()), (None, 1000, None));
    assert!(bench.machine.view().notices[0].text.ends_with("emergency exit."));
    bench.machine.handle_closed("it died".to_owned(), bench.now);
    assert!(bench.machine.view().notices[0].text.ends_with("It is not sent again."));
}

#[test]
fn if_exit_is_refused_and_the_overlay_is_not_let_go_the_shell_hangs_up() {
    let mut bench = Bench::with_an_overlay();
    bench.act(Action::Exit);
    bench.answer(EXIT, "error", json!({ "code": -32603, "message": "no" }));
    bench.sent(OVERLAY);
    assert_eq!((bench.wait().as_millis(), bench.next()), (1000, Some(Output::HangUp)));
}

#[test]
fn a_claim_that_lost_one_output_to_an_unplug_is_made_again_for_the_rest() {
    let mut bench = Bench::ready();
    let mut outputs_become = |base: u64, outputs: &[&str]| {
        let shell = json!({ "leases": [{ "id": "l", "outputs": ["o1"], "overlays": [] }] });
        let changes = json!({ "runtime": { "active": true, "outputs": outputs }, "shell": shell });
        let params = json!({ "subscriptionId": "u", "sessionId": "s", "baseRevision": base, "revision": base + 1, "changes": changes });
        let delta = json!({ "jsonrpc": "2.0", "method": DELTA, "params": params });
        bench.machine.handle_frame(delta.to_string().as_bytes(), bench.now);
    };
    outputs_become(1, &["o1", "o2", "o3"]);
    outputs_become(2, &["o1", "o2"]);
    bench.answer(CLAIM, "error", json!({ "code": -32003, "message": "no" }));
    assert_eq!(bench.sent(CLAIM)["params"]["outputs"], json!(["o2"]));
}
