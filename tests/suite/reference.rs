//! The committed reference, against the compiled registries and a running server.

use std::collections::BTreeMap;
use std::fs;

use seamwire::session::SessionClient;
use seamwire::{Connector, Registry, Wait};
use seamwire_codegen::Target;
use seamwire_protocols::{drive, hyprune, ldp, waos};

use crate::support::process::Served;
use crate::support::repository;

/// Each entry by its keyword and name, with its grants and errors as text.
type Entries = BTreeMap<String, String>;

const COUNTER: &str = "examples/counter/counter.seam";

fn entry(
    kind: &str,
    name: &str,
    grants: &[impl AsRef<str>],
    errors: &[impl AsRef<str>],
) -> (String, String) {
    fn join(names: &[impl AsRef<str>]) -> String {
        names.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
    }
    (
        format!("{kind} `{name}`"),
        format!("requires [{}] and throws [{}]", join(grants), join(errors)),
    )
}

fn quoted(line: &str) -> Vec<&str> {
    line.split('`').skip(1).step_by(2).collect()
}

fn documented(page: &str) -> Entries {
    let mut entries = Entries::new();
    for section in page.split("\n## ") {
        let is_limits = section.lines().next().unwrap().to_lowercase().ends_with("limits");
        for row in section.lines().filter(|line| is_limits && line.starts_with("| `")) {
            entries.extend([entry("limit", quoted(row)[0], &[""; 0], &[""; 0])]);
        }
        for block in section.split("\n### ").skip(1) {
            let heading = block.lines().next().unwrap().split_once("</a>").unwrap().1;
            let fact = |label: &str| {
                block.lines().find(|line| line.starts_with(label)).map(quoted).unwrap_or_default()
            };
            let kind = heading.split(' ').next().unwrap();
            if !matches!(kind, "type" | "struct" | "enum" | "union") {
                entries.extend([entry(
                    kind,
                    quoted(heading)[0],
                    &fact("- Requires: "),
                    &fact("- Throws: "),
                )]);
            }
        }
    }
    entries
}

fn registered(registry: &Registry) -> Entries {
    registry
        .entries()
        .map(|each| entry(each.kind.keyword(), each.name, each.grants, each.errors))
        .collect()
}

/// What the running counter advertises, and its contract digest.
fn advertised() -> (Entries, String) {
    let counter = Served::counter("read");
    let client: SessionClient = Connector::new(&counter.socket).connect_blocking().unwrap();
    let described = client.sys_describe().wait().unwrap();
    let entries = described
        .entries
        .iter()
        .map(|each| entry(&each.kind, &each.name, &each.grants, &each.errors));
    (entries.collect(), described.protocols[0].contract_digest.clone())
}

fn drift(docs: &Entries, code: &Entries) -> Vec<String> {
    let in_code = code.iter().filter_map(|(name, facts)| match docs.get(name) {
        None => Some(format!("{name} is not in the docs")),
        Some(said) => {
            (said != facts).then(|| format!("{name} {facts}, and the docs say that it {said}"))
        }
    });
    in_code
        .chain(
            docs.keys()
                .filter(|name| !code.contains_key(*name))
                .map(|name| format!("{name} is only in the docs")),
        )
        .collect()
}

fn page(protocol: &str) -> String {
    fs::read_to_string(repository().join(format!("docs/reference/{protocol}.md")))
        .unwrap()
        .replace("\r\n", "\n")
}

#[test]
fn docs_match_registry() {
    let shipped = [&ldp::REGISTRY, &drive::REGISTRY, &waos::REGISTRY, &hyprune::REGISTRY];
    let shipped = shipped.map(|registry| {
        (registry.name(), (registered(registry), registry.contract_digest().to_owned()))
    });
    for (protocol, (entries, digest)) in [("counter", advertised())].into_iter().chain(shipped) {
        let page = page(protocol);
        let drift = drift(&documented(&page), &entries);
        assert!(
            drift.is_empty(),
            "docs/reference/{protocol}.md has drifted; run scripts/generate\n{}",
            drift.join("\n")
        );
        assert!(page.contains(&digest), "a shape in {protocol} has changed; run scripts/generate");
    }
}

#[test]
fn drift_is_caught_and_named() {
    let (page, (served, _)) = (page("counter"), advertised());
    let schema = fs::read_to_string(repository().join(COUNTER)).unwrap();
    let entries_of = |text: &str| {
        let files = seamwire_codegen::generate(
            &seamwire_schema::compile_text("counter.seam", text).unwrap(),
            Target::Markdown,
        )
        .unwrap();
        documented(files.iter().next().unwrap().1)
    };
    let added = entries_of(&format!("{schema} method counter.reset() requires write"));
    assert_eq!(drift(&documented(&page), &added), ["method `counter.reset` is not in the docs"]);
    assert_eq!(drift(&added, &served), ["method `counter.reset` is only in the docs"]);

    let without_add: Vec<_> =
        page.split("\n### ").filter(|block| !block.contains("</a>method `counter.add`")).collect();
    assert_eq!(
        drift(&documented(&without_add.join("\n### ")), &served),
        ["method `counter.add` is not in the docs"]
    );

    let regranted = drift(
        &documented(&page),
        &entries_of(&schema.replacen("requires write", "requires admin", 1)),
    );
    assert!(
        regranted.len() == 1 && regranted[0].starts_with("method `counter.add` requires [admin]"),
        "{regranted:?}"
    );
}

#[test]
fn the_committed_reference_is_fresh_and_has_a_sample_for_every_method() {
    for schema in [
        COUNTER,
        "schema/ldp.seam",
        "schema/drive.seam",
        "schema/waos.seam",
        "schema/hyprune.seam",
        "hosts/hyprune/hyprune_fake.seam",
        "examples/daemon/jobs.seam",
    ] {
        let schema = seamwire_schema::compile(repository().join(schema)).unwrap();
        let files = seamwire_codegen::generate(&schema, Target::Markdown).unwrap();
        assert!(
            files.stale_in(&repository().join("docs/reference")).is_empty(),
            "run scripts/generate"
        );
        let samples =
            files.iter().map(|(_, text)| text.matches("```text\n> ").count()).sum::<usize>();
        assert_eq!(samples, schema.methods.len() + schema.conversations.len());
    }
}

#[test]
fn the_counters_sample_requests_fit_the_running_counter() {
    let (counter, page) = (Served::counter("read,write,admin"), page("counter"));
    let requests: Vec<serde_json::Value> = page
        .lines()
        .filter_map(|line| serde_json::from_str(line.strip_prefix("> ")?).ok())
        .collect();
    assert!(requests.len() > 10);
    for request in requests.iter().filter(|request| request["method"] != "sys.hello") {
        let mut raw = crate::support::raw::Raw::connect(&counter.socket, 1).greeted();
        let answer = raw.refusal(request["method"].as_str().unwrap(), request["params"].clone());
        assert!(!answer.starts_with("protocol."), "{request} gets {answer}");
    }
}
