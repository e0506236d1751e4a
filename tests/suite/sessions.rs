//! Hello, resume, revoke and close, and the limits on sessions and connections.

use std::sync::Arc;

use seamwire_tests::{probe, probe_more};
use serde_json::{Value, json};

use crate::support::eventually;
use crate::support::probe::{Handlers, Probe};
use crate::support::raw::code;

#[test]
fn hello_reports_the_session_its_grants_and_the_limits_in_force() {
    let probe = Probe::with("admin,write,read,write", |server, _| {
        server.limit("sessions", 7).limit("probes", 9)
    });
    let mut raw = probe.connect();
    let reply = raw.hello(json!({ "create_session": true, "client_name": "test" }));
    assert!(reply.get("cut").is_none());
    let welcome = &reply["result"];
    let hex_lengths = ["instance_id", "session_id", "resume_credential"]
        .map(|key| welcome[key].as_str().unwrap().len());
    assert_eq!(hex_lengths, [32, 16, 64]);
    assert_eq!(
        (&welcome["connection_generation"], &welcome["next_id"]),
        (&json!("1"), &json!("1"))
    );
    assert_eq!(welcome["grants"], json!(["read", "write", "admin"]));
    let digests = ["contract_digest", "schema_digest", "export_schema_digest"]
        .map(|key| welcome[key].as_str().unwrap());
    assert_eq!(
        digests,
        [probe::CONTRACT_DIGEST, probe::SCHEMA_DIGEST, probe::EXPORT_SCHEMA_DIGEST]
    );
    let limits = &welcome["limits"];
    assert_eq!(
        [&limits["sessions"], &limits["probes"], &limits["ledger_entries"], &limits["streams"]],
        [&json!(7), &json!(9), &json!(1024), &Value::Null]
    );
    assert_eq!(raw.result("probe.limit", json!({})), "9");
}

#[test]
fn a_failed_hello_says_why_and_closes_the_connection() {
    let probe = Probe::start();
    let owner = probe.session();
    let resume_with = |key: &str, value: &str| {
        let mut params = owner.resume_params();
        params["resume"][key] = value.into();
        params
    };
    let cases = [
        (json!({}), "protocol.invalid_params"),
        (
            json!({ "create_session": true, "resume": owner.resume_params()["resume"] }),
            "protocol.invalid_params",
        ),
        (
            json!({ "create_session": true, "client_name": "x".repeat(129), "token": "wrong" }),
            "protocol.invalid_params",
        ),
        (json!({ "create_session": true, "token": "" }), "auth.denied"),
        (json!({ "create_session": true, "token": "0".repeat(64) }), "auth.denied"),
        (json!({ "resume": owner.resume_params()["resume"], "token": "wrong" }), "auth.denied"),
        (resume_with("instance_id", "another"), "instance.changed"),
        (resume_with("session_id", "0000000000000000"), "session.expired"),
        (resume_with("resume_credential", &"0".repeat(64)), "session.expired"),
    ];
    for (params, expected) in cases {
        let mut raw = probe.connect();
        assert_eq!(code(&raw.hello(params.clone())), expected, "{params}");
        assert_eq!(raw.try_read(), None);
    }
    assert_eq!((probe.counters)().sessions, 1);
}

#[test]
fn a_resume_fences_the_earlier_connection() {
    let probe = Probe::start();
    let mut old = probe.session();
    old.result("probe.bump", json!({}));
    let mut new = probe.connect().resumed(&old.resume_params());
    assert_eq!((&new.welcome["connection_generation"], new.next_id), (&json!("2"), 2));
    assert!(new.welcome.get("resume_credential").is_none());

    let fenced = old.call("probe.bump", json!({}));
    assert_eq!((code(&fenced), &fenced["non_admitted"]), ("session.fenced", &json!(true)));
    drop(old);
    eventually(|| (probe.counters)().connections == 1);
    let state = new.result("session.state", json!({}));
    let expected = json!({
        "session_id": new.welcome["session_id"], "instance_id": new.welcome["instance_id"], "state": "attached", "generation": "2",
        "next_id": "3", "earliest_retained": "1", "active_operations": null, "recovery_expires_in_ms": null,
    });
    assert_eq!((state, probe.app.runs()), (expected, 1));
}

#[test]
fn no_grant_implies_another() {
    let probe = Probe::with("admin", |server, _| server);
    let mut raw = probe.session();
    for (method, grant) in [
        ("probe.bump", "write"),
        ("probe.steps", "write"),
        ("sys.ping", "read"),
        ("store.list", "read"),
    ] {
        assert_eq!(
            raw.call(method, json!({}))["error"],
            json!({ "code": "grant.denied", "detail": grant })
        );
    }
    raw.notify("probe.poke", json!({ "n": 1 }));
    assert_eq!(code(&raw.read()), "grant.denied");
    assert_eq!((raw.refusal("probe.echo", json!({})), probe.app.runs()), ("ok".to_owned(), 0));
    assert_eq!(
        Probe::with("read", |server, _| server).session().refusal("session.list", json!({})),
        "grant.denied"
    );
}

#[test]
fn sessions_are_listed_in_pages_with_no_secret() {
    let probe = Probe::start();
    let (mut admin, _second, third) = (probe.session(), probe.session(), probe.session());
    let detached = json!({ "session_id": third.welcome["session_id"], "state": "detached", "generation": "1", "grants": ["read", "write", "admin"] });
    drop(third);
    eventually(|| {
        admin.result("session.list", json!({ "limit": 0 }))["sessions"]
            .as_array()
            .unwrap()
            .contains(&detached)
    });

    let first = admin.result("session.list", json!({ "limit": 2 }));
    let rest = admin.result("session.list", json!({ "cursor": first["next_cursor"] }));
    let ids: Vec<_> = [&first, &rest]
        .iter()
        .flat_map(|page| page["sessions"].as_array().unwrap())
        .map(|each| each["session_id"].as_str())
        .collect();
    assert!(ids.len() == 3 && ids.is_sorted() && rest["next_cursor"] == "", "{first} {rest}");
    assert_eq!(admin.refusal("session.list", json!({ "limit": 33 })), "protocol.invalid_params");
}

#[test]
fn a_revoked_session_is_gone_for_good() {
    let probe = Probe::start();
    let (mut admin, mut victim) = (probe.session(), probe.session());
    let params =
        json!({ "session_id": victim.welcome["session_id"], "reason": "instance.shutdown" });
    let expected = json!({ "revoked": true, "session": params["session_id"], "reason": "instance.shutdown", "cut": "0" });
    assert_eq!(admin.result("session.revoke", params.clone()), expected);
    assert_eq!(victim.refusal("probe.bump", json!({})), "session.expired");
    assert_eq!(code(&probe.connect().hello(victim.resume_params())), "session.expired");
    assert_eq!(admin.refusal("session.revoke", params), "session.expired");
}

#[test]
fn a_full_table_counts_detached_sessions_and_close_frees_a_place() {
    let probe = Probe::with_limits(&[("sessions", 2)]);
    let mut kept = probe.session();
    drop(probe.session());
    let refused = probe.connect().hello(json!({ "create_session": true }));
    assert_eq!((code(&refused), &refused["error"]["retryable"]), ("capacity.busy", &json!(true)));
    assert_eq!(kept.result("session.close", json!({})), json!({}));
    assert_eq!(kept.refusal("sys.ping", json!({})), "session.expired");
    probe.session();
}

#[test]
fn connections_that_never_say_hello_cannot_crowd_out_sessions() {
    let probe = Probe::with_limits(&[("connections", 2), ("pending_connections", 4)]);
    let mut early = probe.session();
    let mut silent: Vec<_> = (0..40).map(|_| probe.connect()).collect();
    let mut late = probe.session();
    assert_eq!(
        (early.refusal("sys.ping", json!({})), late.refusal("sys.ping", json!({}))),
        ("ok".to_owned(), "ok".to_owned())
    );
    assert!(silent[..37].iter_mut().all(|raw| raw.try_read().is_none()));
    assert_eq!((probe.counters)().connections, 2 + 3);

    let mut one_too_many = probe.connect();
    one_too_many.send_hello(json!({ "create_session": true }));
    assert_eq!((one_too_many.try_read(), (probe.counters)().sessions), (None, 2));
}

#[test]
fn an_extension_adds_methods_and_leaves_the_base_alone() {
    let extension = || probe_more::ProbeMoreService::new(Handlers(Arc::default()));
    let probe = Probe::with("write,more", |server, _| server.extension(extension()));
    let mut raw = probe.session();
    assert_eq!(raw.welcome["extensions"], json!(["seamwire/1", "probe_more/1"]));
    assert_eq!(
        (&raw.welcome["schema_digest"], &raw.welcome["contract_digest"]),
        (&json!(probe::SCHEMA_DIGEST), &json!(probe::CONTRACT_DIGEST))
    );
    assert_eq!(raw.result("more.echo", json!({ "values": { "number": 1 } }))["number"], 1);

    let described = raw.result("sys.describe", json!({}));
    let sources: Vec<_> = described["protocols"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| each["source"].as_str().unwrap())
        .collect();
    let schemas = seamwire_schema::compile_described(&sources).unwrap();
    let digests: Vec<_> =
        schemas.iter().map(|schema| schema.contract_digest(schema.own_layer())).collect();
    assert_eq!(digests, [probe::CONTRACT_DIGEST, probe_more::CONTRACT_DIGEST]);

    let alone = seamwire::Server::new(extension())
        .listen(&seamwire::Endpoint::unix(probe.socket.with_extension("other")));
    assert!(
        alone.unwrap_err().to_string().contains("`probe_more` extends `probe`; serve that first")
    );
}
