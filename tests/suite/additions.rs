//! A protocol that adds to the built-ins, batches, and a host that screens requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use seamwire::session::{CapacityBusy, Fault};
use seamwire::{Answer, Background, Call, Endpoint, Hub, Operation, Server, StartError};
use seamwire_tests::stamped::session::*;
use seamwire_tests::stamped::{
    StampedClosed, StampedHandler, StampedService, TurnedEvent, exports,
};
use serde_json::{Value, json};

use crate::support::private_folder;
use crate::support::raw::{Raw, code};

struct App {
    hub: Hub,
    values: [seamwire::export::Value<u32>; 2],
    epoch: AtomicU64,
}

impl App {
    fn new() -> Self {
        let hub = Hub::new();
        let values = [exports::FIRST, exports::SECOND].map(|export| hub.export(export).unwrap());
        values.iter().for_each(|value| value.set(&0).unwrap());
        Self { hub, values, epoch: AtomicU64::new(7) }
    }

    fn next_epoch(&self) -> Result<(), seamwire::Invalid> {
        let (epoch, mut batch) = (self.epoch.fetch_add(1, Ordering::SeqCst), self.hub.batch());
        batch.publish(&TurnedEvent { text: "x".repeat(100) })?;
        self.values.iter().try_for_each(|value| batch.set(value, &(epoch as u32)))?;
        batch.commit_stamped(&Stamp { cut: epoch * 10, epoch, mood: None })
    }
}

impl StampedHandler for App {
    async fn turn(&self, _: Operation) -> Answer {
        Ok(self.next_epoch()?)
    }

    fn session_state(&self, call: Call) -> Answer<SessionState> {
        Ok(call.built_in("session.state", &json!({}))?)
    }

    fn sub_watch(
        &self,
        call: Call,
        params: SubWatchParams,
    ) -> Answer<SubWatchResult, SubWatchError> {
        Ok(call.built_in("sub.watch", &params)?)
    }

    fn store_list(&self, _: Call, _: StoreList) -> Answer<StoreListResult> {
        Err(Fault::of(StampedClosed, "`store.list` does not declare this").into())
    }

    fn store_read(&self, call: Call, mut params: StoreRead) -> Answer<Reading, StoreReadError> {
        match params.alias.take().as_deref() {
            Some("one") => params.name = Some("first".to_owned()),
            Some(_) => return Err(StampedClosed.into()),
            None => {}
        }
        Ok(call.built_in("store.read", &params)?)
    }

    fn derived_read(
        &self,
        call: Call,
        params: Address,
    ) -> Answer<DerivedReading, DerivedReadError> {
        Ok(call.built_in("derived.read", &params)?)
    }
}

struct Served {
    raw: Raw,
    _parts: (Background, tempfile::TempDir),
}

fn serve(app: App, configure: impl FnOnce(Server) -> Server) -> Result<Served, StartError> {
    let (folder, hub) = (private_folder(), app.hub.clone());
    let endpoint = Endpoint::unix(folder.path().join("s"));
    let server =
        configure(Server::new(StampedService::new(app)).hub(&hub)).listen(&endpoint)?.spawn()?;
    Ok(Served { raw: Raw::connect(endpoint.socket(), 1).greeted(), _parts: (server, folder) })
}

fn started(configure: impl FnOnce(Server) -> Server) -> Served {
    let app = App::new();
    app.next_epoch().unwrap();
    serve(app, configure).unwrap()
}

fn stamp(value: &Value) -> [&Value; 2] {
    [&value["cut"], &value["epoch"]]
}

#[test]
fn a_server_needs_its_first_stamp() {
    let refusal = serve(App::new(), |server| server).err().unwrap().to_string();
    assert!(refusal.contains("commit_stamped"), "{refusal}");

    let app = App::new();
    app.next_epoch().unwrap();
    let earlier = app.hub.batch().commit_stamped(&Stamp { cut: 1, epoch: 1, mood: None });
    assert_eq!(earlier.unwrap_err().to_string(), "the cut 1 is before 70");
    assert!(app.hub.batch().commit_stamped(&json!({ "epoch": "1" })).is_err());
}

#[test]
fn added_fields_are_in_every_place_that_has_the_stamp() {
    let Served { raw, .. } = &mut started(|server| server);
    let pong = raw.call("sys.ping", json!({}));
    assert_eq!(
        (stamp(&pong), stamp(&pong["result"])),
        (["70", "7"].map(Value::from).each_ref(), stamp(&pong))
    );
    let filter = json!({ "classes": ["turned", "state.changed"] });
    let watch = raw.result("sub.watch", json!({ "snapshot": true, "filter": filter }));
    assert_eq!(stamp(&watch["snapshot"]), ["70", "7"]);

    let id = raw.send("turn", json!({}));
    let (receipt, completed, data) = (raw.read(), raw.read(), raw.read());
    assert_eq!(
        [&receipt["result"]["accepted_cut"], &receipt["result"]["accepted_epoch"]],
        ["70", "7"]
    );
    for stamped in [&completed, &completed["params"]["outcome"], &data, &data["params"]] {
        assert_eq!(stamp(stamped), ["80", "8"], "{stamped}");
    }
    let events = data["params"]["events"].as_array().unwrap();
    let order: Vec<_> =
        events.iter().map(|event| event.get("name").unwrap_or(&event["class"])).collect();
    assert_eq!(order, ["turned", "first", "second"]);

    let status = raw.result("op.status", raw.operation(id));
    assert_eq!([&status["accepted_epoch"], &status["epoch"]], ["7", "8"]);
    assert_eq!(stamp(&raw.retry(1, "sys.ping", json!({}))), ["70", "7"]);
}

#[test]
fn a_batch_too_large_for_a_record_fills_several() {
    let Served { raw, .. } = &mut started(|server| server.limit("stream_record_bytes", 300));
    raw.result(
        "sub.watch",
        json!({ "snapshot": true, "filter": { "classes": ["turned", "state.changed"] } }),
    );
    raw.send("turn", json!({}));
    let records: Vec<_> =
        (0..4).map(|_| raw.read()).filter(|line| line["method"] == "sub.data").collect();
    let shapes: Vec<_> = records
        .iter()
        .map(|line| json!([line["cut"], line["params"]["events"].as_array().unwrap().len()]))
        .collect();
    assert_eq!(shapes, [json!(["80", 1]), json!(["80", 2])]);
}

#[test]
fn the_protocol_answers_the_built_ins_that_it_adds_to() {
    let Served { raw, .. } = &mut started(|server| server);
    assert_eq!(raw.result("store.read", json!({ "alias": "one" }))["value"], 7);
    assert_eq!(raw.refusal("store.read", json!({ "alias": "two" })), "stamped.closed");
    assert_eq!(raw.refusal("store.read", json!({ "name": "third" })), "state.unexported");
    assert_eq!(raw.refusal("store.list", json!({})), "internal.panic");
}

#[test]
fn a_screen_refuses_with_or_without_using_the_id() {
    let is_busy = Arc::new(AtomicBool::new(true));
    let screened = Arc::clone(&is_busy);
    let Served { raw, .. } = &mut started(|server| {
        server.screen(move |incoming| match incoming.entry.name {
            "turn" if screened.load(Ordering::SeqCst) => Err(Fault::of(CapacityBusy, "later")),
            "session.list" => Err(Fault::of(StampedClosed, "before the missing grant")),
            "session.state" => panic!("a broken screen"),
            _ => Ok(()),
        })
    });
    let busy = raw.retry(1, "turn", json!({}));
    assert_eq!((code(&busy), &busy["non_admitted"]), ("capacity.busy", &json!(true)));
    is_busy.store(false, Ordering::SeqCst);
    assert_eq!(raw.result("turn", json!({}))["state"], "accepted");
    raw.read();
    is_busy.store(true, Ordering::SeqCst);
    assert_eq!(code(&raw.retry(1, "turn", json!({}))), "ok");
    assert_eq!(raw.refusal("session.list", json!({})), "stamped.closed");
    assert_eq!(raw.refusal("session.state", json!({})), "internal.panic");
}
