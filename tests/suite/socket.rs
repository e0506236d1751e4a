//! Turning a server on, its files, and stopping it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Barrier, Mutex};

use rustix::process::Signal;
use seamwire::{Endpoint, Listening, StartError, Wait};
use serde_json::json;

use crate::support::private_folder;
use crate::support::probe::{Probe, parts};
use crate::support::process::{Served, program, run};
use crate::support::raw::{Raw, code};

fn listen(socket: &Path) -> Result<Listening, StartError> {
    parts().0.listen(&Endpoint::unix(socket))
}

#[track_caller]
fn assert_refused(socket: &Path, saying: &str) {
    let message = listen(socket).unwrap_err().to_string();
    assert!(message.contains(saying), "{message}");
}

fn mode(path: &Path) -> u32 {
    fs::symlink_metadata(path).unwrap().permissions().mode() & 0o777
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn it_is_off_by_default_and_a_bad_setting_fails_startup() {
    let folder = private_folder();
    let counter = |value: Option<&str>| {
        let mut command = Command::new(program("counter"));
        run(command
            .env("XDG_RUNTIME_DIR", folder.path())
            .env_remove("COUNTER_CONTROL")
            .envs(value.map(|value| ("COUNTER_CONTROL", value))))
    };
    for off in [None, Some(""), Some("off")] {
        counter(off).fails(0, "set COUNTER_CONTROL=on");
    }
    counter(Some("on:read,wirte")).fails(1, "there is no grant `wirte`; did you mean `write`?");
    counter(Some("yes")).fails(1, "COUNTER_CONTROL: `yes` means nothing");
    assert_eq!(names_in(folder.path()), [""; 0]);
    assert!(parts().0.spawn_from_env().unwrap().is_none());
}

#[test]
fn its_files_are_private_and_a_clean_stop_removes_them() {
    for signal in [Signal::TERM, Signal::INT] {
        let mut counter = Served::counter("read,write");
        let token = counter.socket.with_extension("sock.token");
        assert_eq!(
            [counter.socket.parent().unwrap(), &counter.socket, &token].map(mode),
            [0o700, 0o600, 0o600]
        );
        let mut raw = Raw::connect(&counter.socket, 1).greeted();
        assert!(
            raw.token.len() == 64
                && raw.token.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        );
        assert!(
            counter.announcement.contains("grants=read,write")
                && !counter.announcement.contains(&raw.token)
        );
        raw.result("counter.climb", json!({ "steps": 1, "step_ms": 1_000_000 }));

        assert!(counter.stop(signal).success());
        assert_eq!(
            (raw.read(), raw.try_read()),
            (json!({ "v": 1, "method": "sys.shutdown", "params": {} }), None)
        );
        assert_eq!(names_in(counter.folder.path()), [""; 0]);
    }
}

#[test]
fn a_socket_left_by_a_killed_server_is_refused_with_the_remedy() {
    let mut counter = Served::counter("read");
    counter.stop(Signal::KILL);
    let (socket, token) = (&counter.socket, counter.socket.with_extension("sock.token"));
    assert_refused(
        socket,
        &format!("if no server is using it, remove {} and {}", socket.display(), token.display()),
    );
    fs::remove_file(socket).unwrap();
    assert_refused(socket, "control.sock.token exists already");
    fs::remove_file(token).unwrap();
    listen(socket).unwrap();
}

#[test]
fn what_is_in_the_way_is_never_removed_or_written_through() {
    let folder = private_folder();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("file"), "precious").unwrap();
    symlink(at("file"), at("a.token")).unwrap();
    symlink(at("nowhere"), at("b.token")).unwrap();
    symlink(at("nowhere"), at("c")).unwrap();
    for name in ["file", "a", "b", "c"] {
        assert_refused(&at(name), "exists already");
    }
    assert_eq!(
        (names_in(folder.path()), fs::read_to_string(at("file")).unwrap()),
        (["a.token", "b.token", "c", "file"].map(String::from).to_vec(), "precious".to_owned())
    );
}

#[test]
fn a_stop_leaves_files_that_are_no_longer_its_own() {
    let folder = private_folder();
    let (socket, token) = (folder.path().join("s"), folder.path().join("s.token"));
    let listening = listen(&socket).unwrap();
    fs::write(folder.path().join("theirs"), "another's").unwrap();
    fs::rename(folder.path().join("theirs"), &token).unwrap();
    fs::remove_file(&socket).unwrap();
    let _other = UnixListener::bind(&socket).unwrap();
    drop(listening);
    assert_eq!(names_in(folder.path()), ["s", "s.token"]);
}

#[test]
fn the_folder_must_be_real_and_private() {
    let folder = private_folder();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("open")).unwrap();
    fs::set_permissions(at("open"), PermissionsExt::from_mode(0o750)).unwrap();
    assert_refused(&at("open/s"), "is open to others (mode 750)");
    symlink(folder.path(), at("link")).unwrap();
    assert_refused(&at("link/s"), "is a link or a file");
    // Only root can give a folder away. For anyone else, the system's own root folder is another's.
    let given_away = std::os::unix::fs::chown(at("open"), Some(12345), None).is_ok();
    assert_refused(&if given_away { at("open/s") } else { "/s".into() }, "belongs to another user");
}

#[test]
fn a_path_over_the_limit_is_named_with_its_length() {
    let folder = private_folder();
    let socket = folder.path().join("x".repeat(150));
    let len = socket.as_os_str().len();
    assert_refused(
        &socket,
        &format!("{} is {len} bytes long, and this system allows 10", socket.display()),
    );
    assert_eq!(names_in(folder.path()), [""; 0]);
}

#[test]
fn of_servers_that_start_at_once_exactly_one_wins_and_stays_reachable() {
    for _ in 0..20 {
        let (folder, start) = (private_folder(), Barrier::new(4));
        let socket = folder.path().join("new/s");
        let attempt = || {
            let server = parts().0;
            start.wait();
            server.listen(&Endpoint::unix(&socket)).ok()
        };
        let attempts = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(attempt)).map(|thread| thread.join().unwrap())
        });
        let winners: Vec<_> =
            attempts.into_iter().flatten().map(|listening| listening.spawn().unwrap()).collect();
        assert_eq!(
            (winners.len(), Raw::connect(&socket, 3).greeted().refusal("sys.ping", json!({}))),
            (1, "ok".to_owned())
        );
    }
}

#[test]
fn a_peer_of_another_user_is_dropped_unanswered() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("not run: only root can start a client as another user");
    }
    let probe = Probe::start();
    let folder = probe.socket.parent().unwrap();
    // With every file opened up, only the check of the peer's user is left.
    fs::copy(program("seamwire"), folder.join("seamwire")).unwrap();
    for path in [folder, &probe.socket, &probe.socket.with_extension("sock.token")] {
        fs::set_permissions(path, PermissionsExt::from_mode(0o777)).unwrap();
    }
    let call_as = |user| {
        let mut command = Command::new(folder.join("seamwire"));
        std::os::unix::process::CommandExt::uid(&mut command, user)
            .args(["call", "probe.bump", "--socket"])
            .arg(&probe.socket);
        // Another test's fork can hold the fresh copy open for a moment.
        crate::support::eventually(|| {
            Command::new(folder.join("seamwire")).arg("--version").output().is_ok()
        });
        run(&mut command)
    };
    call_as(12345).fails(1, "the server closed the connection");
    assert_eq!(call_as(0).success(), "{\"count\":\"1\"}\n");
}

#[test]
fn a_bad_limit_fails_startup() {
    let folder = private_folder();
    let refusal = |name, value| {
        parts()
            .0
            .limit(name, value)
            .listen(&Endpoint::unix(folder.path().join("s")))
            .unwrap_err()
            .to_string()
    };
    assert!(
        refusal("sesions", 1).contains("did you mean `sessions`?")
            && refusal("sessions", 0).contains("from 1")
    );
}

#[test]
fn dropping_the_background_server_stops_it_cleanly() {
    let mut probe = Probe::start();
    let client = probe.client();
    probe.running = None;
    assert!(matches!(
        seamwire::TypedClient::connection(&client).ended().wait(),
        seamwire::ConnectionError::Shutdown
    ));
    assert_eq!(names_in(probe.socket.parent().unwrap()), [""; 0]);
    probe.tick(1);
}

#[derive(Clone, Default)]
struct Captured(Arc<Mutex<Vec<u8>>>);

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn no_secret_reaches_a_log_or_an_error() {
    let log = Captured::default();
    let writer = log.clone();
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(tracing::Level::TRACE)
        .with_writer(move || writer.clone())
        .finish();
    tracing::subscriber::set_global_default(subscriber).unwrap();

    let probe = Probe::start();
    let mut raw = probe.session();
    let (token, credential) =
        (raw.token.clone(), raw.welcome["resume_credential"].as_str().unwrap().to_owned());
    let mut replies = vec![
        probe.connect().hello(json!({ "token": [token], "create_session": true })),
        probe.connect().hello(json!({ "token": format!("{token}x"), "create_session": true })),
        probe.connect().hello(json!({ "resume": { "instance_id": "", "session_id": "", "resume_credential": { &credential: 1 } } })),
        raw.call("probe.echo", json!({ "password": "hunter2-hunter2" })),
        raw.call("probe.panic", json!({})),
    ];
    raw.line(json!(token).to_string());
    replies.push(raw.read());
    assert!(replies.iter().all(|reply| code(reply) != "ok"));
    probe.connect().resumed(&raw.resume_params());

    let seen = format!("{}{replies:?}", String::from_utf8_lossy(&log.0.lock().unwrap()));
    assert!(
        seen.contains(raw.welcome["session_id"].as_str().unwrap())
            && seen.contains("call{method=\"probe.panic\"")
    );
    assert!([&*token, &credential, "hunter2"].iter().all(|secret| !seen.contains(secret)));
}
