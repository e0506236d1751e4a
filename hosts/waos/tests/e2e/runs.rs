//! How a run starts and ends, and what it can reach.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;

use crate::machine::{Machine, eventually};
use crate::programs::{Program, SAY, SLEEP, SPIN, program};

#[test]
fn either_entry_runs_and_its_output_keeps_its_stream() {
    let (machine, _host) = Machine::with_host();
    let chatty = || program("é\n", &[SAY, "(call $say (call $stderr))", SAY]);
    for component in [chatty(), chatty().on_wasi3()] {
        let ended = machine.run("a.b", &component.bytes()).end();
        assert!(ended.success() == "é\né\n" && ended.stderr.ends_with("é\n"), "{ended:?}");
    }
}

#[test]
fn each_way_to_end_has_its_status_and_keeps_the_output_before_it() {
    let (machine, _host) = Machine::with_host();
    let cases = [
        ("(return (i32.const 1))", 1, "a.b ended with an error"),
        ("(call $exit (i32.const 0)) unreachable", 0, ""),
        ("(call $exit (i32.const 1))", 1, "a.b ended with an error"),
        ("unreachable", 1, "a.b failed: wasm trap: wasm `unreachable`"),
        ("(loop $again (drop (call $stdout)) (br $again))", 1, "a.b failed"),
    ];
    for (ending, status, saying) in cases {
        let last = || program("last words", &[SAY, ending]);
        for component in [last(), last().on_wasi3()] {
            let ended = machine.run("a.b", &component.bytes()).end();
            ended.is(status, saying);
            assert_eq!(ended.stdout, "last words");
        }
    }
}

#[test]
fn what_does_not_load_is_refused_and_leaves_the_earlier_run_alone() {
    let (machine, _host) = Machine::with_host();
    let whole = program("up\n", &[SAY, SLEEP]).bytes();
    let mut earlier = machine.run("a.b", &whole);
    earlier.prints("up");
    let cases: [(&[u8], _); 4] = [
        (b"", "refused a.b: it is not a WebAssembly component"),
        (b"#!/bin/sh", "refused a.b: it is not a WebAssembly component"),
        (&wat::parse_str("(module)").unwrap(), "refused a.b: it is a core module"),
        (&whole[..100], "refused a.b: the component does not load"),
    ];
    for (bytes, saying) in cases {
        machine.run("a.b", bytes).end().is(1, saying);
    }
    machine.ask("screenshot --id a.b").is(0, "a.b has no window");
    earlier.signal(Signal::INT).is(130, "");
}

#[test]
fn a_missing_import_or_entry_fails_by_name() {
    let (machine, _host) = Machine::with_host();
    let import = r#"(import "wasdk:platform/views@0.1.0" (instance (export "draw" (func))))"#;
    let ended = machine.run("a.b", &Program { import, ..program("", &[]) }.bytes()).end();
    ended.is(1, "a.b failed: it needs what this host does not offer");
    ended.is(1, "wasdk:platform/views@0.1.0");
    let headless = Program { exports: "", ..program("", &[]) };
    machine.run("a.b", &headless.bytes()).end().is(1, "a.b failed: it has no entry");
}

#[test]
fn a_program_is_stopped_whether_it_waits_or_spins() {
    for waiting in [SLEEP, SPIN] {
        let endless = || program("up\n", &[SAY, waiting]);
        for component in [endless().bytes(), endless().on_wasi3().bytes()] {
            let (machine, mut host) = Machine::with_host();
            let start = |id| {
                let mut run = machine.run(id, &component);
                run.prints("up");
                run
            };
            let (mut first, mut second, mut other) = (start("a.b"), start("a.b"), start("c.d"));
            first.end().is(1, "a.b was replaced by a later run");
            second.signal(Signal::INT).is(130, "");
            eventually(|| host.programs().len() == 1);
            machine.ask("screenshot --id a.b").is(1, "no `run` is running a.b");

            host.signal(Signal::TERM).success();
            other.end().is(1, "c.d was stopped by the host");
            assert!(!machine.socket().exists());
        }
    }
}

#[test]
fn an_id_keeps_its_own_data_and_can_reach_no_others() {
    let (machine, _host) = Machine::with_host();
    let opens = |id: &str, path: &str, create: u8| {
        let body = format!("(return (call $open-file (i32.const {create})))");
        let ended = machine.run(id, &program(path, &[&body]).bytes()).end();
        assert!(!ended.stderr.contains("failed"), "{ended:?}");
        ended.status == Some(0)
    };
    assert!(opens("app.one", "secret", 1) && opens("app.one", "secret", 0));
    assert!(opens("app.two", "own", 1));
    let programs = machine.path("seamwire-waos/programs");
    let (absolute, relative) = (programs.join("app.one/data/secret"), "../../app.one/data/secret");
    symlink(relative, programs.join("app.two/data/link")).unwrap();
    fs::read(programs.join("app.two/data/link")).unwrap();
    for path in ["secret", relative, absolute.to_str().unwrap(), "link", "../component.wasm"] {
        assert!(!opens("app.two", path, 0), "{path}");
    }
    let long = |last: &str| format!("app.{}{last}", "x".repeat(300));
    assert!(opens(&long("a"), "secret", 1) && !opens(&long("b"), "secret", 0));
}

#[test]
fn memory_ends_at_the_limit() {
    let machine = Machine::new();
    let _host = machine.host(&["--memory", "8"]);
    // 128 pages are 8 MiB, and a program starts with one.
    for (pages, status) in [(127, 0), (128, 1)] {
        let grow = format!("(return (i32.lt_s (memory.grow (i32.const {pages})) (i32.const 0)))");
        machine.run("a.b", &program("", &[&grow]).bytes()).end().is(status, "");
    }
}
