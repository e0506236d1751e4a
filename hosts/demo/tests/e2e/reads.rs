//! Locators, the tree and the exports.

use serde_json::{Value, json};

use crate::support::{App, at, command, keys, number, with};

crate::tests! {
    fn hello_advertises_ldp_and_its_extension() {
        let app = App::demo_with("read");
        let mut client = app.connect();
        let welcome = client.welcome.clone();
        assert_eq!(welcome["schema_digest"], "sha256:ca321f0176b012f25fc1490de3c84a837014a5a9b02559e69cc7e40b96548979");
        assert_eq!(json!([welcome["grants"], welcome["extensions"]]), json!([["read"], ["seamwire/1", "drive/1"]]));
        assert_eq!(welcome["limits"]["keepalive_idle_seconds"], 10);
        assert_eq!(client.call("sys.describe", json!({}))["protocols"][1]["name"], "drive");
        for (method, params, grant) in [("input.click", at("add"), "input"), ("cmd.execute", command("tasks.clear"), "command"), ("time.mode", json!({}), "time")] {
            assert_eq!(client.fails(method, params, "grant.denied", "")["detail"], grant);
        }
        assert!(app.log().contains(&format!("grants=read instance={}", welcome["instance_id"].as_str().unwrap())));
    }

    fn the_export_digest_covers_declarations_and_no_values() {
        use sha2::{Digest, Sha256};
        let app = App::demo();
        app.connect().call("cmd.execute", command("tasks.import"));
        let entries = [
            "facet:*|done|domain|value|bool||65536",
            "facet:*|position|view|detail|usize||65536",
            "named|draft|domain|value|String|draft|65536",
            "named|filter|view|value|Filter|filter|65536",
            "named|remaining|domain|derived|usize|remaining|65536",
            "named|signed_in|domain|value|bool|signed_in|65536",
            "named|tasks|domain|collection|array<Task>|tasks|4194304",
        ];
        let hash = Sha256::digest(format!("lurpic-export-schema-v1|{}", entries.join("\n")).replace('|', "\0"));
        let hex: Vec<_> = hash.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(app.connect().welcome["export_schema_digest"], format!("sha256:{}", hex.concat()));
    }

    fn every_kind_of_locator_finds_the_same_widget() {
        let app = App::demo();
        let mut client = app.connect();
        client.call("cmd.execute", command("tasks.import"));
        let row = json!({ "key": "2" });
        let facet = client.call("facet.query", json!({ "target": { "testid": "done", "within": row } }));
        let corner = ["X", "Y"].map(|axis| facet["bounds"]["Min"][axis].as_f64().unwrap() + 5.0);
        for locator in [
            json!({ "role": "checkbox", "name": "Build the parser" }),
            json!({ "text": "Build the parser", "within": { "testid": "list" } }),
            json!({ "kind": "egui/check_box", "within": row }),
            json!({ "coords": corner, "window": "primary" }),
        ] {
            let found = client.call("locate.resolve", json!({ "locator": locator }));
            assert_eq!(found, json!({ "path": facet["path"], "testid": "done", "facet_id": facet["facet_id"] }));
        }
        assert!(facet["path"].as_str().unwrap().contains("/egui/ui[key=2]/"));

        let resolve = |locator: Value| json!({ "locator": locator });
        client.fails("locate.resolve", resolve(json!({ "key": "2", "within": row })), "locator.unresolved", "");
        client.fails("locate.resolve", resolve(json!({ "testid": "" })), "locator.unresolved", "");
        client.fails("locate.resolve", resolve(json!({ "text": "add" })), "locator.unresolved", "there is button \"Add\"");
        client.fails("locate.resolve", resolve(json!({ "coords": [1, 1], "window": "x" })), "protocol.invalid_params", "primary");
        let deep = (0..9).fold(row, |within, _| json!({ "key": "2", "within": within }));
        client.fails("locate.resolve", resolve(deep), "protocol.invalid_params", "8 deep");
        let details = client.fails("locate.resolve", resolve(json!({ "testid": "done" })), "locator.ambiguous", "60 widgets")["details"].take();
        assert_eq!((details["candidates"].as_array().unwrap().len(), &details["truncated"]), (10, &json!(true)));
        assert_eq!(keys(&details["candidates"][0]), "kind name path role testid");
    }

    fn the_pages_of_a_tree_show_one_frame() {
        let app = App::demo();
        let mut client = app.connect();
        client.call("cmd.execute", command("tasks.import"));
        let first = client.call("tree.dump", json!({}));
        assert_eq!((keys(&first), &first["next"]), ("cut frame next nodes snapshot".to_owned(), &json!("256")));
        client.call("cmd.execute", command("tasks.clear"));
        let second = client.call("tree.dump", json!({ "snapshot": first["snapshot"], "offset": "256" }));
        assert_eq!((&second["frame"], second.get("next")), (&first["frame"], None));
        let nodes = [&first, &second].into_iter().flat_map(|page| page["nodes"].as_array().unwrap());
        assert_eq!(nodes.filter(|node| node["testid"] == "done").count(), 60);
        assert_eq!(client.call("tree.dump", json!({ "snapshot": first["snapshot"], "offset": "9999" }))["nodes"], json!([]));

        let mut count = |depth| client.call("tree.dump", json!({ "from": { "testid": "list" }, "depth": depth }))["nodes"].as_array().unwrap().len();
        assert_eq!([count(0), count(1), count(2)], [1, 2, 3]);
        client.fails("tree.dump", json!({ "snapshot": "tree/99" }), "artifact.expired", "");
    }

    fn a_facet_has_its_layout_and_its_declared_details() {
        let app = App::demo();
        let mut client = app.connect();
        client.call("cmd.execute", command("tasks.import"));
        let add = client.call("facet.query", at("add"));
        let fields = "bounds captured facet_id focused hit_declared hit_regions kind layer measured name path role testid window";
        assert_eq!((&*keys(&add), &add["measured"]["W"]), (fields, &json!(64.0)));
        assert_eq!(keys(&add["hit_regions"][0]), "bounds cursor layer_id mark_id pass_through z_order");
        assert_eq!(client.call("facet.query", at("summary"))["hit_regions"], Value::Null);
        let row = json!({ "target": { "key": "3" } });
        assert_eq!(client.call("facet.query", with(row.clone(), json!({ "details": ["position"] })))["details"], json!({ "position": 2 }));
        client.fails("facet.query", with(row, json!({ "details": ["done"] })), "state.unexported", "");
        client.call("ui.click", at("clear"));
        assert_eq!(client.call("facet.query", at("confirm"))["layer"]["band"], "modal");
    }

    fn exports_are_read_by_name_and_by_widget() {
        let app = App::demo();
        let mut client = app.connect();
        (0..5).for_each(|_| drop(client.call("cmd.execute", command("tasks.import"))));
        let first = client.call("store.read", json!({ "name": "tasks" }));
        assert_eq!(json!([first["total"], first["next"]]), json!(["300", "256"]));
        let done = json!({ "target": { "key": "2" }, "field": "done" });
        let before = client.call("store.read", done.clone());
        client.call("input.click", json!({ "target": { "testid": "done", "within": { "key": "2" } } }));
        let rest = client.call("store.read", json!({ "snapshot": first["snapshot"], "offset": "256" }));
        assert_eq!((&rest["version"], rest["value"]["items"].as_array().unwrap().len()), (&first["version"], 44));
        client.call("cmd.list", json!({}));
        client.call("ui.wait", json!({ "until": "idle" }));
        let after = client.call("store.read", done.clone());
        assert!(after["value"] == true && number(&after["version"]) > number(&before["version"]));
        assert!(after["address"].as_str().unwrap().ends_with("[key=2].done"));
        let remaining = client.call("derived.read", json!({ "name": "remaining" }));
        assert_eq!(json!([remaining["value"], remaining["dirty"]]), json!([299, false]));

        let listed = client.call("store.list", json!({ "target": { "key": "2" } }))["exports"].take();
        assert_eq!(json!([listed[0]["field"], listed[1]["kind"], listed[2]]), json!(["done", "detail", null]));
        let last = client.call("store.list", json!({ "offset": "600" }));
        assert_eq!((&last["exports"][0]["name"], last.get("next")), (&json!("draft"), None));
        for (method, params, code) in [
            ("store.read", json!({ "name": "nothing" }), "locator.unresolved"),
            ("store.read", json!({ "name": "remaining" }), "state.wrong_kind"),
            ("store.read", with(done.clone(), json!({ "field": "position" })), "state.wrong_kind"),
            ("store.read", with(done.clone(), json!({ "field": "title" })), "state.unexported"),
            ("store.read", json!({ "target": { "text": "Add" }, "field": "done" }), "protocol.invalid_params"),
            ("derived.read", done, "state.wrong_kind"),
            ("derived.read", json!({ "name": "draft" }), "state.wrong_kind"),
        ] {
            client.fails(method, params, code, "");
        }
    }

    fn an_undeclared_field_stays_hidden_and_the_app_is_told_once() {
        let app = App::traps();
        app.connect().fails("store.read", with(at("text"), json!({ "field": "undeclared" })), "state.unexported", "");
        assert_eq!(app.log().matches("exports `undeclared`").count(), 1);
    }
}
