//! The system fails under the programs: no descriptors, no room on the disk, and sudden death.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::json;

use crate::support::process::{Ran, Served, limited, run, seamwire};
use crate::support::raw::Raw;
use crate::support::{private_folder, repository};

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path, bytes)]),
        Err(_) => contents(&path),
    };
    paths.flat_map(read).collect()
}

/// Runs it where no file can grow past `kib`, and checks that it left `folder` as it was.
#[track_caller]
fn changes_nothing(folder: &Path, kib: u32, command: &Command) -> Ran {
    let before = contents(folder);
    let ran = run(limited(&[&format!("-f {kib}")], command).current_dir(folder));
    assert!(contents(folder) == before, "{:?}", contents(folder).keys());
    ran
}

#[test]
fn strangers_cannot_keep_the_last_descriptors() {
    let server = Served::limited_counter(&["-n 32"]);
    let mut earlier = Raw::connect(&server.socket, 1).greeted();
    let _strangers = [(); 60].map(|()| UnixStream::connect(&server.socket).unwrap());
    // They would hold on for `idle_line_seconds`, which is longer than this waits.
    server.call(&["counter.add", "--timeout", "20s"]).success();
    assert_eq!(earlier.result("counter.add", json!({}))["value"], "2");
}

#[test]
fn a_server_whose_sessions_have_every_descriptor_serves_them_and_then_the_next() {
    let server = Served::limited_counter(&["-n 24"]);
    let mut clients = Vec::from_iter((0..24).map(|_| {
        let mut client = Raw::connect(&server.socket, 1);
        client.send_hello(json!({ "create_session": true }));
        client
    }));
    for (count, mut client) in (1..).zip(clients.drain(..)) {
        client.take_welcome();
        assert_eq!(client.result("counter.add", json!({}))["value"], count.to_string());
    }
}

#[test]
fn a_server_killed_in_the_middle_of_a_reply_gives_no_part_of_it() {
    let folder = private_folder();
    let [schema, front] = ["large.seam", "front.sock"].map(|name| folder.path().join(name));
    let sample = format!("@example(\"{}\")", "a".repeat(1 << 20));
    fs::write(
        &schema,
        format!(
            "protocol large 1 {{ wire session }} method get() -> {{ text: string {sample} }} public"
        ),
    )
    .unwrap();
    let (mut server, listener) = (Served::mock(&schema, &[]), UnixListener::bind(&front).unwrap());
    let mut call = seamwire(["call", "get", "--socket"]);
    call.arg(&front)
        .arg("--schema")
        .arg(&schema)
        .arg("--token-file")
        .arg(server.socket.with_added_extension("token"));
    let call = call.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();

    // The test carries the bytes, so it knows that the rest of the reply cannot have left the server.
    let (near, far) = (listener.accept().unwrap().0, UnixStream::connect(&server.socket).unwrap());
    drop(listener);
    std::thread::scope(|scope| {
        scope.spawn(|| std::io::copy(&mut &near, &mut &far));
        assert_eq!(std::io::copy(&mut (&far).take(50_000), &mut &near).unwrap(), 50_000);
        server.stop(Signal::KILL);
        near.shutdown(std::net::Shutdown::Both).unwrap();
    });
    let ended = call.wait_with_output().unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(
        ended.status.code() == Some(1) && ended.stdout.is_empty() && said.contains("is unknown"),
        "{said}"
    );
}

#[test]
fn a_session_file_that_cannot_be_written_leaves_no_file_and_no_session() {
    let (server, folder) = (Served::counter("read,write,admin"), private_folder());
    let call = server.command("call", &["counter.add", "--session-file", "s.json"]);
    changes_nothing(folder.path(), 0, &call)
        .fails(1, "cannot write the session file s.json: File too large");
    let mut admin = Raw::connect(&server.socket, 1).greeted();
    assert_eq!(admin.result("counter.add", json!({}))["value"], "1");
    let listed = admin.result("session.list", json!({})).to_string();
    assert!(listed.contains("attached") && !listed.contains("detached"), "{listed}");
}

#[test]
fn gen_fmt_and_new_change_nothing_when_a_write_fails() {
    let folder = private_folder();
    let (folder, schema) = (folder.path(), folder.path().join("a.seam"));
    let counter = fs::read_to_string(repository().join("examples/counter/counter.seam")).unwrap();
    fs::write(&schema, &counter).unwrap();
    let mut generate = seamwire(["gen", "a.seam", "--lang", "python", "--out", "client"]);
    run(generate.current_dir(folder)).success();

    // The package's small files would fit, and its large ones would not.
    fs::write(&schema, counter.replace("counter 1", "counter   2")).unwrap();
    changes_nothing(folder, 4, &generate).fails(1, "cannot write client/");
    changes_nothing(folder, 0, &seamwire(["fmt", "a.seam"]))
        .fails(1, "cannot write a.seam: File too large");
    fs::write(&schema, counter).unwrap();
    let mut new = seamwire(["new", "app", "--schema", "a.seam"]);
    changes_nothing(folder, 1, &new).fails(1, "File too large");
    run(new.current_dir(folder)).success();
}
