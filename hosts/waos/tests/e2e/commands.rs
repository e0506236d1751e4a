//! What the verbs print, and how they exit.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::machine::{Machine, eventually};
use crate::programs::{SAY, SLEEP, program};

#[test]
fn wrong_usage_and_a_missing_host_are_explained() {
    let machine = Machine::new();
    let cases = [
        ("tap --at 1 --id a.b", 2, "two numbers"),
        ("tap --at 1,inf --id a.b", 2, "two numbers"),
        ("key a --id My-App", 2, "joined by dots"),
        ("open --program a.b", 1, "<FILE>"),
        ("open nothing.txt --program a.b", 1, "cannot open nothing.txt"),
        ("run nothing.wasm --id a.b", 1, "cannot read nothing.wasm"),
        ("screenshot --id a.b", 1, "no host is running"),
        ("type -x --id a.b", 1, "no host is running"),
        ("scroll --at -1,+2 --by -3,4 --id a.b", 1, "no host is running"),
    ];
    for (line, status, saying) in cases {
        machine.ask(line).is(status, saying);
    }
    assert!(!machine.socket().exists());
}

#[test]
fn a_host_gives_way_to_a_live_one_and_takes_a_dead_ones_place() {
    let (machine, mut host) = Machine::with_host();
    machine.ask("host").is(1, "another server is listening");
    host.signal(Signal::KILL);
    assert!(machine.socket().exists());
    machine.ask("screenshot --id a.b").is(1, "no host is running");
    let _host = machine.host(&[]);
    machine.ask("screenshot --id a.b").is(1, "no `run` is running");
}

#[test]
fn run_starts_a_host_that_outlives_it_and_open_becomes_one() {
    let machine = Machine::new();
    let mut run = machine.run("a.b", &program("up\n", &[SAY, SLEEP]).bytes());
    let note = run.notes("started one as the process");
    let host = note.trim_end().rsplit(' ').next().unwrap().parse().ok().and_then(Pid::from_raw);
    run.prints("up");
    let (interrupted, answered) = (run.signal(Signal::INT), machine.ask("key a --id c.d"));
    kill_process(host.unwrap(), Signal::TERM).unwrap();
    interrupted.is(130, "");
    answered.is(1, "no `run` is running c.d");
    eventually(|| !machine.socket().exists());

    machine.ask("open . --program c.d").is(1, "c.d is not running and has never run here");
    let mut host = machine.start(&["open", ".", "--program", "a.b"]);
    host.notes("listening at");
    let log = machine.path("seamwire-waos/programs/a.b/output.log");
    eventually(|| fs::read(&log).is_ok_and(|log| log == b"up\n"));
    host.signal(Signal::INT).success();
}

#[test]
fn a_screenshot_saves_the_windows_that_have_drawn_and_tells_of_the_rest() {
    let (machine, _host) = Machine::with_host();
    let windows = "(drop (call $window))
        (local.set $it (call $window))
        (call $present (local.get $it) (i32.const 2) (i32.const 1) (i32.const 4096) (i32.const 8) (i32.const 0))
        (call $hide (local.get $it) (i32.const 1))";
    let mut run = machine.run("a.b", &program("a\x1b[2Jbc\n", &[windows, SAY, SLEEP]).bytes());
    run.prints("a\x1b[2Jbc");
    fs::create_dir(machine.path("shots")).unwrap();
    for name in ["window-9.png", "window-mine.png"] {
        fs::write(machine.path("shots").join(name), "").unwrap();
    }

    let taken = machine.ask("screenshot --out shots --id a.b");
    assert_eq!(taken.success(), "shots/window-2.png  window 2 \"a\\u{1b}[2Jbc\\n\" 2x1\n");
    taken.is(0, "window 1 has shown no picture yet");
    taken.is(0, "window 2 is out of sight");
    let left =
        ["1", "2", "9", "mine"].map(|n| machine.path(&format!("shots/window-{n}.png")).exists());
    assert_eq!(left, [false, true, false, true]);
    machine.ask("tap --at 1.5,0 --window 2 --id a.b").is(0, "showed no new picture");
}
