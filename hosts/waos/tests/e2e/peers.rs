//! The host against clients that misbehave, and the client against such hosts.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};

use seamwire_protocols::waos::{RunEnd, RunReply, WaosClient};

use crate::machine::{Machine, eventually};
use crate::programs::{SAY, SLEEP, program};

const NUMBER: [u8; 8] = [4, 0, 0, 0, 3, 0, 0, 0];
const LIMIT: u32 = 256 << 20;

fn assert_runs_go_on(machine: &Machine) {
    assert_eq!(machine.run("other.app", &program("fine", &[SAY]).bytes()).end().success(), "fine");
}

#[tokio::test]
async fn a_flood_waits_for_a_client_that_does_not_read_and_loses_nothing() {
    let (machine, host) = Machine::with_host();
    assert_runs_go_on(&machine);
    let before = host.mebibytes("VmHWM");
    let flood = "(local.set $it (call $stdout))
        (loop $again
          (call $say (local.get $it))
          (local.set $count (i32.add (local.get $count) (i32.const 1)))
          (br_if $again (i32.lt_u (local.get $count) (i32.const 32768))))";
    let client = WaosClient::from(seamwire::messages::connect(machine.socket()).await.unwrap());
    let component = program(&"x".repeat(4096), &[flood]).bytes();
    let mut replies = client.run("a.b".parse().unwrap(), component).await.unwrap();
    assert_eq!(replies.next().await.unwrap(), Some(RunReply::Started));
    assert_runs_go_on(&machine);
    eventually(|| host.programs() == "S");

    let mut total = 0;
    let last = loop {
        match replies.next().await.unwrap() {
            Some(RunReply::Output { bytes, .. }) => total += bytes.len(),
            last => break last,
        }
    };
    assert_eq!(
        (total, last),
        (128 << 20, Some(RunReply::Ended(RunEnd::Returned { success: true })))
    );
    let grown = host.mebibytes("VmHWM") - before;
    assert!(grown < 32, "{grown} MiB");
}

#[test]
fn a_bad_frame_or_number_gets_a_close_and_no_reply() {
    let (machine, host) = Machine::with_host();
    let mut bystander = machine.run("a.b", &program("up\n", &[SAY, SLEEP]).bytes());
    bystander.prints("up");
    let cases: [(&[&[u8]], bool); 5] = [
        (&[&[4, 0, 0, 0, 7, 0, 0, 0]], false),
        (&[&NUMBER, &(LIMIT + 1).to_le_bytes()], false),
        (&[&NUMBER, b"\x05\0\0\0\x02\x03app"], false),
        (&[&NUMBER, &[9, 0]], true),
        (&[&NUMBER, &LIMIT.to_le_bytes(), b"\0\x03a.b"], true),
    ];
    for (parts, is_cut) in cases {
        let (mut stream, mut got) = (UnixStream::connect(machine.socket()).unwrap(), Vec::new());
        stream.write_all(&parts.concat()).unwrap();
        if is_cut {
            stream.shutdown(Shutdown::Write).unwrap();
        }
        stream.read_to_end(&mut got).unwrap();
        assert_eq!(got, NUMBER);
    }

    let before = host.mebibytes("VmData");
    let _promises = [(); 16].map(|()| {
        let mut stream = UnixStream::connect(machine.socket()).unwrap();
        // More than the socket holds, so the host has begun on the body.
        stream.write_all(&[&NUMBER[..], &LIMIT.to_le_bytes(), &[0; 1 << 20]].concat()).unwrap();
        stream
    });
    let grown = host.mebibytes("VmData").saturating_sub(before);
    assert!(grown < 256, "{grown} MiB");
    assert_runs_go_on(&machine);
    machine.ask("screenshot --id a.b").success();
}

/// A host that the test plays by hand.
fn listen(machine: &Machine) -> UnixListener {
    std::fs::create_dir(machine.path("waos")).unwrap();
    UnixListener::bind(machine.socket()).unwrap()
}

#[test]
fn the_client_names_both_numbers() {
    let machine = Machine::new();
    let (listener, mut client) = (listen(&machine), machine.start(&["key", "a", "--id", "a.b"]));
    listener.accept().unwrap().0.write_all(&[4, 0, 0, 0, 7, 0, 0, 0]).unwrap();
    client.end().is(1, "waos protocol 3 and the other side 7");
}

#[test]
fn a_slow_compile_shows_that_it_is_working_and_a_hosts_words_stay_text() {
    let machine = Machine::new();
    let (listener, mut client) = (listen(&machine), machine.run("a.b", b""));
    let mut stream = listener.accept().unwrap().0;
    stream.write_all(&NUMBER).unwrap();
    client.notes("seamwire-waos: compiling a.b (0.0 MB)");
    stream.write_all(b"\x06\0\0\0\x03\x04\x1b[2J").unwrap();
    client.end().is(1, "refused a.b: \u{fffd}[2J");
}
