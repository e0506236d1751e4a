//! Exports: versions, pages, budgets and who may see what.

use seamwire::export::{Export, Value as ValueHandle};
use seamwire::{Endpoint, Hub, TypedClient, Wait};
use seamwire_tests::probe::exports;
use serde_json::{Value, json};

use crate::support::private_folder;
use crate::support::probe::{Probe, parts};

fn numbered(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|n| format!("{prefix}{n}")).collect()
}

fn named(name: &str) -> Value {
    json!({ "name": name })
}

#[test]
fn a_value_has_a_version_that_only_a_change_raises() {
    let probe = Probe::start();
    let mut raw = probe.session();
    for text in ["a", "a", "b"] {
        probe.exports.small.set(&text.to_owned()).unwrap();
    }
    for _ in 0..2 {
        let read = raw.call("store.read", named("probe.small"));
        assert_eq!(
            (&read["result"], &read["cut"]),
            (
                &json!({ "address": "probe.small", "value": "b", "version": "3", "total": "1" }),
                &json!("2")
            )
        );
    }
    probe.exports.small.set(&"over budget".to_owned()).unwrap();
    assert_eq!(raw.refusal("store.read", named("probe.small")), "resource.limit");
}

#[test]
fn a_derived_value_is_read_as_it_was_last_computed() {
    let probe = Probe::start();
    let mut raw = probe.session();
    let reading = |value, dirty, version| json!({ "address": "probe.sum", "value": value, "dirty": dirty, "version": version });
    probe.exports.sum.set(&3).unwrap();
    probe.exports.sum.mark_dirty();
    for _ in 0..2 {
        assert_eq!(raw.result("derived.read", named("probe.sum")), reading(3, true, "2"));
    }
    probe.exports.sum.set(&4).unwrap();
    assert_eq!(raw.result("derived.read", named("probe.sum")), reading(4, false, "3"));
    assert_eq!(raw.refusal("store.read", named("probe.sum")), "state.wrong_kind");
    assert_eq!(raw.refusal("derived.read", named("probe.small")), "state.wrong_kind");
}

#[test]
fn the_pages_of_one_read_show_one_version() {
    let probe = Probe::start();
    let (mut raw, items) = (probe.session(), &probe.exports.items);
    items.set(&numbered("old", 5)).unwrap();
    let first = raw.result("store.read", json!({ "name": "probe.items", "limit": 2 }));
    let value = json!({ "items": ["old0", "old1"], "offset": "0", "total": "5" });
    assert_eq!(
        first,
        json!({ "address": "probe.items", "value": value, "version": "1", "total": "5", "offset": "0", "snapshot": "store/1", "next": "2" })
    );

    items.splice(0..3, &numbered("new", 1)).unwrap();
    items.push(&"last".to_owned()).unwrap();
    let rest = raw.result("store.read", json!({ "snapshot": "store/1", "offset": "2" }));
    assert_eq!(
        (&rest["value"]["items"], &rest["version"], rest.get("next")),
        (&json!(["old2", "old3", "old4"]), &json!("1"), None)
    );
    assert_eq!(
        raw.result("store.read", json!({ "snapshot": "store/1", "offset": u64::MAX.to_string() }))
            ["value"]["items"],
        json!([])
    );
    let fresh = raw.result("store.read", named("probe.items"));
    assert_eq!(
        (&fresh["value"]["items"], &fresh["version"], fresh.get("snapshot")),
        (&json!(["new0", "old3", "old4", "last"]), &json!("3"), None)
    );

    assert_eq!(
        probe.session().refusal("store.read", json!({ "snapshot": "store/1", "offset": "2" })),
        "artifact.expired"
    );
    for params in [
        json!({}),
        json!({ "name": "probe.items", "offset": "2" }),
        json!({ "name": "probe.items", "snapshot": "store/1" }),
    ] {
        assert_eq!(raw.refusal("store.read", params), "protocol.invalid_params");
    }
    assert!(items.splice(3..5, []).unwrap_err().to_string().contains("not within the 4 items"));
}

#[test]
fn a_collection_read_while_it_is_being_written_is_one_version() {
    let probe = Probe::start();
    let (client, items, done) =
        (probe.client(), probe.exports.items.clone(), std::sync::atomic::AtomicBool::new(false));
    items.set(&numbered("1/", 1000)).unwrap();
    let reads: Vec<_> = std::thread::scope(|scope| {
        let versions = (2..5000).take_while(|_| !done.load(std::sync::atomic::Ordering::SeqCst));
        scope.spawn(|| {
            versions.for_each(|version| items.set(&numbered(&format!("{version}/"), 1000)).unwrap())
        });
        let reads = (0..20)
            .map(|_| client.connection().read_collection(exports::PROBE_ITEMS).wait())
            .collect();
        done.store(true, std::sync::atomic::Ordering::SeqCst);
        reads
    });
    for read in reads.into_iter().map(Result::unwrap) {
        assert_eq!(read.value, numbered(&format!("{}/", read.version), 1000));
    }
}

#[test]
fn every_budget_is_kept() {
    let first_page = || json!({ "name": "probe.items", "limit": 2 });
    for (limit, value, reads_allowed) in [
        ("store_handles", 2, 2),
        ("store_snapshot_bytes", 100, 1),
        ("collection_items", 9, 0),
        ("store_page_bytes", 9, 0),
    ] {
        let probe = Probe::with_limits(&[(limit, value)]);
        probe.exports.items.set(&numbered("item", 10)).unwrap();
        let mut raw = probe.session();
        let handles: Vec<_> = (0..reads_allowed)
            .map(|_| raw.result("store.read", first_page())["snapshot"].clone())
            .collect();
        let refused = raw.call("store.read", first_page());
        assert!(
            refused["error"]["code"] == "resource.limit" && refused.to_string().contains(limit),
            "{refused}"
        );
        // A snapshot that has been read to its end gives way.
        if let Some(handle) = handles.first() {
            raw.result("store.read", json!({ "snapshot": handle, "offset": "2" }));
            raw.result("store.read", first_page());
        }
    }
}

#[test]
fn an_export_without_its_grant_cannot_be_read_listed_or_guessed() {
    let probe = Probe::with("read", |server, _| server);
    let mut raw = probe.session();
    for (method, name) in [
        ("store.read", "probe.hidden"),
        ("store.read", "probe.hidden_items"),
        ("derived.read", "probe.hidden_sum"),
        ("derived.read", "probe.hidden"),
    ] {
        assert_eq!(
            raw.call(method, named(name))["error"],
            json!({ "code": "grant.denied", "detail": "secret" })
        );
    }
    let near_miss = raw.call("store.read", named("probe.hiden"));
    assert_eq!(near_miss["error"]["code"], "state.unexported");
    let seen = [
        near_miss,
        raw.result("store.list", json!({})),
        raw.result("sub.watch", json!({ "snapshot": true })),
    ];
    assert!(
        seen.iter().all(
            |each| each.to_string().contains("probe.s") && !each.to_string().contains("hidden")
        ),
        "{seen:?}"
    );

    let granted = Probe::with("read,secret", |server, _| server);
    assert_eq!(granted.session().result("store.read", named("probe.hidden"))["value"], 0);
}

#[test]
fn the_app_may_add_exports_until_the_server_starts() {
    let count = || Export::<ValueHandle<i32>>::new("count", "int").budget(64).view();
    let probe = Probe::with("read", |server, hub| {
        hub.export(count()).unwrap().set(&-3).unwrap();
        server
    });
    let mut raw = probe.session();
    assert_ne!(raw.welcome["export_schema_digest"], seamwire_tests::probe::EXPORT_SCHEMA_DIGEST);
    let listed = json!({ "name": "count", "class": "view", "kind": "value", "schema": "int", "version": "1", "max_bytes": 64 });
    assert_eq!(
        raw.result("store.list", json!({ "limit": 1 })),
        json!({ "exports": [listed], "next": "1" })
    );
    let rest = raw.result("store.list", json!({ "offset": "1" }));
    assert_eq!(
        (
            &rest["exports"][0]["schema"],
            rest["exports"].as_array().unwrap().len(),
            rest.get("next")
        ),
        (&json!("array<string>"), 3, None)
    );
    assert_eq!(probe.client().connection().read(count()).wait().unwrap().value, -3);

    let late = probe.hub.export(Export::<ValueHandle<i32>>::new("late", "int"));
    assert!(late.unwrap_err().to_string().contains("before the server starts"));
}

#[test]
fn a_server_does_not_start_with_an_export_missing_unset_or_open_to_an_unknown_grant() {
    let folder = private_folder();
    let refusal = |server: seamwire::Server| {
        server.listen(&Endpoint::unix(folder.path().join("s"))).unwrap_err().to_string()
    };
    assert!(
        refusal(parts().0.hub(&Hub::new())).contains("the export `probe.items` is not registered")
    );

    let (server, _, hub, _) = parts();
    assert!(hub.export(exports::PROBE_SUM).unwrap_err().to_string().contains("registered twice"));
    hub.export(Export::<ValueHandle<u8>>::new("unset", "int")).unwrap();
    assert!(refusal(server).contains("the export `unset` has no value"));

    let (server, _, hub, _) = parts();
    hub.export(Export::<ValueHandle<u8>>::new("typo", "int").requires(&["secrt"]))
        .unwrap()
        .set(&0)
        .unwrap();
    assert!(refusal(server).contains("did you mean `secret`?"));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
