//! What holds for whole classes of schemas: digests, layout, limits and samples.

use seamwire_schema::model::{Role, Shape, Type, TypeKind};
use seamwire_schema::{Schema, compile, compile_text};

const SHIPPED: [&str; 5] =
    ["seamwire:session", "seamwire:ldp", "seamwire:drive", "seamwire:waos", "seamwire:hyprune"];

const APP: &str = "
protocol app 1 { wire session }
grant write
error app.full { room: u32 }
struct Item { id: u64, note?: string @len(0, 80) }
enum Mode { fast, slow }
method app.put(item: Item, mode: Mode = fast) -> u32 requires read, write throws app.full, resource.limit
event app.changed { id: u64 } requires read
export app.size: u32 requires read
";

fn digest(text: &str) -> String {
    let schema = compile_text("app.seam", text).unwrap();
    schema.contract_digest(schema.own_layer())
}

fn refusal(text: &str) -> String {
    compile_text("app.seam", text).expect_err("it should be refused").to_string()
}

/// For input that is too large to keep as a file. `SNAPSHOTS=overwrite` rewrites the expectation.
#[track_caller]
fn assert_says(name: &str, message: String) {
    let expected = format!("{}/tests/ui/limits/{name}.stderr", env!("CARGO_MANIFEST_DIR"));
    let expected = snapbox::Data::read_from(expected.as_ref(), None).raw();
    snapbox::Assert::new().action_env("SNAPSHOTS").eq(message + "\n", expected);
}

#[test]
fn what_no_peer_can_see_leaves_the_digest_alone() {
    let reversed: Vec<_> = APP.lines().rev().collect();
    let variants = [
        reversed.join("\n"),
        APP.replace('\n', " "),
        format!("\u{feff}{}", APP.replace('\n', "\r\n").replace(' ', "\t")),
        APP.replace("grant write", "// Why.\n/// What.\ngrant write @deprecated(\"no\")"),
        APP.replace("read, write", "write, read")
            .replace("app.full, resource.limit", "resource.limit, app.full"),
        APP.replace(
            "note?: string @len(0, 80)",
            "text?: string @len(_, 80) @name(\"note\") @example(\"hi\"),",
        ),
        APP.replace("wire session", "wire session { variable: \"OTHER\", terminal_events: owner }"),
        format!("{APP} limit sessions = 3 limit jobs = 9"),
    ];
    for variant in variants {
        assert_eq!(digest(&variant), digest(APP), "{variant}");
    }
}

#[test]
fn every_change_of_the_contract_moves_the_digest() {
    let edits = [
        ("app 1", "app 2"),
        ("id: u64,", "id: u32,"),
        ("id: u64,", "id: u64 @number,"),
        ("id: u64,", "reserved, id: u64,"),
        ("note?", "note"),
        ("80", "81"),
        ("struct Item", "open struct Item"),
        ("fast, slow", "slow, fast"),
        ("= fast", "= slow"),
        ("-> u32", "-> nullable<u32>"),
        ("method", "operation"),
        ("read, write", "write"),
        ("app.full, ", ""),
        ("room: u32", "room: u16"),
        ("grant write", "grant write grant more"),
        ("} requires read", "} public"),
        ("size: u32", "size: u32 @derived"),
    ];
    let mut seen = std::collections::HashSet::from([digest(APP)]);
    for (from, to) in edits {
        assert!(seen.insert(digest(&APP.replace(from, to))), "{from} to {to}");
    }
}

#[test]
fn a_bom_and_crlf_leave_columns_and_docs_alone() {
    let broken =
        "protocol app 1 { wire session } struct A { a: strin }\n/// Docs.\n\tstruct B { b: u9 }\n";
    let saved = format!("\u{feff}{}", broken.replace('\n', "\r\n"));
    assert_eq!(refusal(&saved), refusal(broken));
    assert!(refusal(broken).contains("app.seam:1:47") && refusal(broken).contains("app.seam:3:16"));

    let schema =
        compile_text("app.seam", "/// One.\r\n///\r\n///\tTwo.\r\nprotocol app 1 { wire session }")
            .unwrap();
    assert_eq!(schema[schema.own_layer()].decl.docs, "One.\n\n\tTwo.");
}

#[test]
fn ldp_has_its_published_digest_methods_and_errors() {
    let ldp = compile("seamwire:ldp").unwrap();
    assert_eq!(
        ldp.schema_digest(),
        "sha256:ca321f0176b012f25fc1490de3c84a837014a5a9b02559e69cc7e40b96548979"
    );
    assert_eq!(ldp.methods.iter().filter(|method| !method.extension).count(), 30);
    assert_eq!(ldp.errors.len(), 40);
    assert_eq!(ldp.events.len(), 6);
    assert_eq!(ldp.effective_limits().filter(|limit| limit.reported).count(), 14);
}

#[test]
fn export_digests_match_the_published_values() {
    let digest = |exports: &str| {
        let text = format!("protocol app 1 {{ wire session }} {exports}");
        let schema = compile_text("app.seam", &text).unwrap();
        schema.export_schema_digest(schema.own_layer())
    };
    assert_eq!(
        digest(""),
        "sha256:67064642344755ba6385ad545a8804b58c0e560fd500b27ae5ec4c7ae63059f2"
    );
    assert_eq!(
        digest("export count: i32 requires read @label(\"int\") @budget(64)"),
        "sha256:e24221d19f49bba5ebbebc953e464d7d1110806fe8b3d1ed09597ad67c6e7996"
    );
}

#[test]
fn the_source_that_a_server_hands_out_is_the_same_contract() {
    for name in SHIPPED {
        let schema = compile(name).unwrap();
        let source = &schema[schema.own_layer()].source;
        let layers = schema.layers().filter(|&layer| layer >= schema.base_layer());
        let sources: Vec<_> = layers.map(|layer| schema[layer].source.as_str()).collect();
        let again = seamwire_schema::compile_described(&sources).unwrap().pop().unwrap();
        let [theirs, ours] = [&again, &schema].map(|each| each.contract_digest(each.own_layer()));
        assert_eq!(theirs, ours, "{name}");
        assert!(
            !source.lines().any(|line| line.starts_with("// ")),
            "{name} keeps a plain comment"
        );
    }
}

#[test]
fn every_use_of_json_in_a_shipped_schema_says_why() {
    let is_json = |ty: &Type| ty.levels().any(|level| matches!(level.kind, TypeKind::Json));
    let mut uses = 0;
    for schema in SHIPPED.map(|name| compile(name).unwrap()) {
        assert!(!schema.methods.iter().any(|method| is_json(&method.result)));
        for def in &schema.types {
            let records = def.shape.records();
            let explained =
                records.iter().flat_map(|record| &record.fields).filter(|field| is_json(&field.ty));
            let explained =
                explained.filter(|field| field.decl.docs.contains("Any JSON, because")).count();
            assert_eq!(
                explained,
                def.shape.types().into_iter().filter(|ty| is_json(ty)).count(),
                "{}",
                def.decl.name
            );
            uses += explained;
        }
    }
    assert!(uses > 0);
}

#[test]
fn every_shipped_type_has_a_sample() {
    for schema in SHIPPED.map(|name| compile(name).unwrap()) {
        for (id, def) in schema.type_defs() {
            assert!(schema.sample(&TypeKind::Named(id).into()).is_some(), "{}", def.decl.name);
        }
    }
}

#[test]
fn only_types_that_hold_each_other_directly_need_a_pointer() {
    let schema: Schema = compile_text(
        "app.seam",
        "protocol app 1 { wire jsonrpc }
         struct A { b?: B } struct B { a: nullable<A> } struct C { all: list<C>, a: A }",
    )
    .unwrap();
    let declared = schema
        .types
        .iter()
        .filter(|def| def.role == Role::Declared && matches!(def.shape, Shape::Struct(_)));
    let cycles: Vec<_> = declared.map(|def| def.cycle).collect();
    assert!(cycles[0].is_some() && cycles[0] == cycles[1] && cycles[2].is_none(), "{cycles:?}");
}

#[test]
fn input_past_each_limit_is_refused_by_name() {
    let many =
        |count: usize, each: &dyn Fn(usize) -> String| (0..count).map(each).collect::<String>();
    let wide = many(1000, &|n| format!("f{n}: u8,\n"));
    let cases = [
        ("source", " ".repeat(16 << 20)),
        ("nested_types", format!("type A = {}", "list<\n".repeat(100_000))),
        ("nested_values", format!("struct A {{ a: json = {} }}", "[\n".repeat(100_000))),
        ("fields", format!("struct A {{\n{} }}", many(1025, &|n| format!("f{n}: u8,\n")))),
        ("variants", format!("enum A {{\n{} }}", many(1025, &|n| format!("v{n},\n")))),
        ("grants", many(65, &|n| format!("grant g{n}\n"))),
        ("spreads", many(40, &|n| format!("struct S{n} {{ ...S{} }}\n", n + 1)) + "struct S40 {}"),
        ("depth", many(150, &|n| format!("type S{n} = S{}\n", n + 1)) + "type S150 = u8"),
        (
            "recursion",
            many(20_000, &|n| format!("struct S{n} {{ next?: S{} }}\n", (n + 1) % 20_000)),
        ),
        (
            "total_fields",
            format!(
                "struct W {{ {wide} }}\n{}",
                many(500, &|n| format!("struct S{n} {{ ...W }}\n"))
            ),
        ),
        ("pattern", format!("type A = string @pattern(\"{}\")", "a".repeat(1025))),
    ];
    for (name, declarations) in cases {
        assert_says(name, refusal(&format!("protocol app 1 {{ wire session }}\n{declarations}")));
    }
    let talk = "protocol app 1 { wire messages { client: A, server: A } }\nunion A { X, Y }\n";
    let replies = format!("(X | Y)* then X\n{}", "then (X | Y)\n".repeat(9));
    assert_says("conversation", refusal(&format!("{talk}conversation X ->\n{replies}")));
    assert_says("no_file", compile("nowhere.seam").unwrap_err().to_string());
    let flood = refusal(&format!("{APP}{}", many(1000, &|n| format!("type A{n} = Nope\n"))));
    assert!(flood.matches("error: ").count() == 100 && flood.ends_with("stopped after 100 errors"));
}

#[test]
fn recursion_is_measured_by_its_longest_way_round_and_not_by_its_size() {
    let header = "protocol app 1 { wire jsonrpc }\n";
    let ring: String =
        (0..30).map(|n| format!("struct T{n} {{ next?: T{} }}\n", (n + 1) % 30)).collect();
    assert!(refusal(&format!("{header}{ring}")).contains("more than 100 levels deep"));
    let variants: String = (0..200).map(|n| format!("v{n}(N{n}),")).collect();
    let nodes: String =
        (0..200).map(|n| format!("struct N{n} {{ left: Node, rest: list<Node> }}\n")).collect();
    compile_text("app.seam", &format!("{header}union Node {{ leaf, {variants} }}\n{nodes}"))
        .unwrap();
}

#[test]
fn too_many_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for n in 0..300 {
        std::fs::write(
            folder.path().join(format!("{n}.seam")),
            format!("import \"{}.seam\"", n + 1),
        )
        .unwrap();
    }
    let refused = compile_text(folder.path().join("app.seam"), &format!("import \"0.seam\" {APP}"))
        .unwrap_err();
    assert_says("files", refused.to_string().replace(&format!("{}/", folder.path().display()), ""));
}

#[test]
fn damaged_source_gives_diagnostics_and_never_a_panic() {
    let original = include_str!("ui/valid/everything.seam");
    let words: Vec<_> = original.split_inclusive([' ', '\n', '(', '<', ',']).collect();
    let mut random = fastrand::Rng::with_seed(7);
    let mut refused = 0;
    for _ in 0..300 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..6) {
            damaged[random.usize(..words.len())] =
                if random.bool() { "" } else { words[random.usize(..words.len())] };
        }
        if let Err(diagnostics) = compile_text("app.seam", &damaged.concat()) {
            assert!(diagnostics.to_string().contains("= help: "));
            refused += 1;
        }
    }
    assert!(refused > 200);
}
