//! The `seamwire` command, as a process.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::probe::Probe;
use crate::support::process::{Ran, Served, run, seamwire, stop};
use crate::support::{eventually, private_folder, repository};

fn in_repository(arguments: &[&str]) -> Ran {
    run(seamwire(arguments.iter().copied()).current_dir(repository()))
}

fn on_probe(probe: &Probe, verb: &str, arguments: &[&str]) -> std::process::Command {
    seamwire(
        [verb, "--socket", probe.socket.to_str().unwrap()]
            .into_iter()
            .chain(arguments.iter().copied()),
    )
}

#[test]
fn check_reports_every_file_and_digest_prints_one_line() {
    let shipped = [
        "check",
        "schema/session.seam",
        "schema/ldp.seam",
        "schema/waos.seam",
        "schema/hyprune.seam",
    ];
    assert_eq!(in_repository(&shipped).success(), "");
    let refused = in_repository(&[
        "check",
        "schema/tests/ui/errors/rules.seam",
        "missing.seam",
        "schema/ldp.seam",
        "docs",
    ]);
    ["rules.seam:3:40", "rules.seam:5:40", "cannot read `missing.seam`", "cannot read `docs`"]
        .iter()
        .for_each(|words| refused.fails(1, words));
    assert_eq!(refused.stdout, "");
    assert_eq!(
        in_repository(&["digest", "schema/waos.seam"]).success(),
        format!("{}\n", seamwire_protocols::waos::CONTRACT_DIGEST)
    );
    in_repository(&["check"]).fails(2, "Usage");
    in_repository(&["chekc"]).fails(2, "'check'");
}

#[test]
fn gen_writes_and_checks() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("a folder é");
    let generate = |language, more: &[&str]| {
        in_repository(
            &[
                &["gen", "schema/waos.seam", "--lang", language, "--out", out.to_str().unwrap()],
                more,
            ]
            .concat(),
        )
    };
    generate("rust", &["--check"]).fails(1, "waos.rs");
    assert!(!out.exists());
    for (language, file) in [("rust", "waos.rs"), ("markdown", "waos.md")] {
        generate(language, &[]).success();
        generate(language, &["--check"]).success();
        fs::write(out.join(file), "edited").unwrap();
        generate(language, &["--check"]).fails(1, file);
    }
    generate("cobol", &[]).fails(2, "rust, markdown");
    in_repository(&["gen", "schema/waos.seam", "--lang", "rust", "--out", "LICENSE"])
        .fails(1, "cannot write LICENSE/waos.rs");
}

#[test]
fn call_prints_results_and_explains_mistakes() {
    let counter = Served::counter("read,write");
    assert_eq!(counter.call(&["counter.add"]).success(), "{\"value\":\"1\"}\n");
    assert_eq!(
        counter.call(&["counter.climb", r#"{"steps": 2, "step_ms": 0}"#]).success(),
        "{\"value\":\"3\"}\n"
    );
    let mistakes: [(&[&str], i32, &str); 10] = [
        (&["counter.ad"], 1, "did you mean `counter.add`?"),
        (&["add"], 1, "did you mean `counter.add`?"),
        (&["counter.add", r#"{"ntoe": ""}"#], 1, "`ntoe`: is not a field; did you mean `note`?"),
        (&["counter.add", r#"{"by": 1001}"#], 1, "`by`: must be from 1 to 1000"),
        (&["counter.value"], 1, "is an export"),
        (&["session.list"], 1, "COUNTER_CONTROL with `:read,write,admin`"),
        (&["store.list", r#"{"offset": 1}"#], 1, "as a decimal string in quotes"),
        (&["counter.add", "{by: 5}"], 2, "line 1 column 2"),
        (&["counter.add", "{“by”: 5}"], 2, "curly quotes"),
        (&["counter.add", "5"], 2, "not an object"),
    ];
    mistakes
        .iter()
        .for_each(|(arguments, status, saying)| counter.call(arguments).fails(*status, saying));

    let mut piped = counter
        .command("call", &["counter.add", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    piped.stdin.take().unwrap().write_all(b"\xef\xbb\xbf{\r\n  \"by\": 7\r\n}\r\n").unwrap();
    assert_eq!(piped.wait_with_output().unwrap().stdout, b"{\"value\":\"10\"}\n");
}

#[test]
fn call_prints_items_and_keeps_the_terminal_safe_and_closes_its_session() {
    let probe = Probe::with_limits(&[("sessions", 1)]);
    let call = |arguments: &[&str]| run(&mut on_probe(&probe, "call", arguments));
    assert_eq!(call(&["probe.count", r#"{"to": 3}"#]).success(), "0\n1\n2\n{\"sent\":3}\n");
    assert_eq!(
        call(&["probe.echo", "{\"state\":\"\\u001b\u{9b}\u{202e}\"}"]).success(),
        "{\"state\":\"\\u001b\\u009b\\u202e\",\"flag\":true}\n"
    );
    call(&["probe.echo", r#"{"\u001b[2J": 1}"#]).fails(1, "\u{fffd}[2J");
    call(&["probe.refuse"]).fails(1, r#"probe.refused: as asked: {"why":"because"}"#);

    let mut interrupted = on_probe(&probe, "call", &["probe.count", r#"{"to": 4000000000}"#])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| probe.app.items_sent.load(std::sync::atomic::Ordering::SeqCst) > 3);
    assert_eq!(stop(&mut interrupted, Signal::INT).code(), Some(130));
    eventually(|| call(&["sys.ping"]).status == Some(0));
}

#[test]
fn describe_lists_what_is_offered_and_what_is_not_granted() {
    let counter = Served::counter("read");
    let describe =
        |arguments: &[&str]| run(&mut counter.command("describe", arguments)).success().to_owned();
    let listing = describe(&[]);
    for line in [
        "method counter.add(by: u32 = 1, note?: string) -> { value: u64 }",
        "requires write (not granted)",
        "operation counter.climb(",
        "event counter.changed",
        "export counter.value: u64",
    ] {
        assert!(listing.contains(line), "{listing}");
    }
    assert!(!listing.contains("sys.ping") && describe(&["--all"]).contains("method sys.ping()"));
    assert!(describe(&["--source"]).contains("@range(1, 1000)"));
    assert_eq!(
        serde_json::from_str::<Value>(&describe(&["--json"])).unwrap()["protocols"][0]["name"],
        "counter"
    );
    assert!(
        describe(&["--schema", repository().join("schema/ldp.seam").to_str().unwrap()])
            .contains("operation input.click(")
    );
}

#[test]
fn running_servers_are_listed_and_found_by_protocol() {
    let mut counter = Served::counter("read");
    let (folder, socket) = (counter.folder.path().to_owned(), counter.socket.display().to_string());
    let here = |arguments: &[&str]| {
        run(seamwire(arguments.iter().copied()).env("XDG_RUNTIME_DIR", &folder))
    };
    assert!(
        here(&["ls"]).success().starts_with("counter 1")
            && here(&["ls"]).stdout.ends_with(&format!("{socket}\n"))
    );
    assert!(here(&["call", "--protocol", "counter", "sys.ping"]).success().contains("pong"));
    here(&["call", "sys.ping"]).fails(2, &socket);
    here(&["call", "--protocol", "other", "sys.ping"]).fails(1, &socket);
    counter.stop(Signal::KILL);
    assert_eq!(here(&["ls"]).success(), "");
    assert_eq!(fs::read_dir(folder.join("seamwire")).unwrap().count(), 0);
    counter.call(&["sys.ping"]).fails(1, "no longer running");
}

#[test]
fn watch_prints_events_until_the_server_stops() {
    let mut counter = Served::counter("read,write");
    let mut watch = counter
        .command("watch", &["--after", "0", "--classes", "counter.changed"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    for value in 1..=20 {
        counter.call(&["counter.add"]).success();
        let event: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
        assert_eq!(
            (&event["class"], &event["payload"]),
            (&json!("counter.changed"), &json!({ "value": value.to_string() }))
        );
    }
    run(&mut counter.command("watch", &["--classes", "counter.chnged"]))
        .fails(1, "did you mean `counter.changed`?");
    assert_eq!(run(&mut counter.command("watch", &["--duration", "1ms"])).success(), "");
    counter.stop(Signal::TERM);
    assert!(watch.wait().unwrap().success());
}

#[test]
fn a_session_file_keeps_one_session_and_never_falls_back() {
    let (counter, folder) = (Served::counter("read"), private_folder());
    let file = folder.path().join("session.json");
    let state = |counter: &Served, file: &std::path::Path| {
        counter.call(&["session.state", "--session-file", file.to_str().unwrap()])
    };
    let states =
        [(); 2].map(|()| serde_json::from_str::<Value>(state(&counter, &file).success()).unwrap());
    let saved: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(
        [&states[1]["session_id"], &states[1]["generation"]],
        [&saved["session_id"], &json!("2")]
    );
    assert_eq!(
        (
            fs::metadata(&file).unwrap().permissions().mode() & 0o777,
            fs::read_dir(folder.path()).unwrap().count()
        ),
        (0o600, 1)
    );

    state(&Served::counter("read"), &file).fails(1, "instance.changed");
    state(&counter, &folder.path().join("no/folder")).fails(1, "cannot write the session file");
    fs::set_permissions(&file, PermissionsExt::from_mode(0o644)).unwrap();
    state(&counter, &file).fails(1, "chmod 600");
    fs::write(&file, "someone's notes").unwrap();
    state(&counter, &file).fails(1, "is not a session file");
    assert_eq!(fs::read_to_string(&file).unwrap(), "someone's notes");
}

#[test]
fn new_refuses_what_would_lose_files_or_not_build() {
    let folder = tempfile::tempdir().unwrap();
    let new = |arguments: &[&str]| {
        run(seamwire(["new"].into_iter().chain(arguments.iter().copied()))
            .current_dir(folder.path()))
    };
    new(&["1st"]).fails(2, "cannot name a crate");
    new(&["app", "--from", "nowhere"]).fails(1, "is not a Seamwire checkout");
    new(&[
        "app",
        "--schema",
        repository().join("schema/tests/ui/errors/rules.seam").to_str().unwrap(),
    ])
    .fails(1, "rules.seam:3:40");
    new(&["app", "--schema", repository().join("schema/ldp.seam").to_str().unwrap()])
        .fails(1, "does not use `extend`");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    new(&["app", "--from", "https://example.com/seamwire.git"]).success();
    assert!(
        fs::read_to_string(folder.path().join("app/Cargo.toml"))
            .unwrap()
            .contains(r#"seamwire = { git = "https://example.com/seamwire.git" }"#)
    );
    new(&["app"]).fails(1, "is not empty");
}
