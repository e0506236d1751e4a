//! Where a server can listen, beside its private socket.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use seamwire::session::SessionClient;
use seamwire::{Connector, Endpoint, Permit, Wait};
use seamwire_tests::bare::BareClient;
use seamwire_tests::calc::{CalcClient, SetParams};
use seamwire_tests::probe::ProbeClient;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::support::probe::parts;
use crate::support::process::{Served, run, seamwire};
use crate::support::{eventually, private_folder};

#[test]
fn a_fixed_path_takes_a_mode_and_a_group_and_only_with_a_policy() {
    let folder = private_folder();
    let (socket, gid) = (folder.path().join("run/p.sock"), rustix::process::getegid().as_raw());
    let refusal = |endpoint: Endpoint| parts().0.listen(&endpoint).unwrap_err().to_string();
    assert!(refusal(Endpoint::fixed(&socket).mode(0o660)).contains("give it a `policy`"));
    assert!(refusal(Endpoint::fixed(&socket).mode(660)).contains("in octal"));
    assert!(refusal(Endpoint::unix(&socket).group(gid)).contains("only `Endpoint::fixed`"));
    assert!(!socket.parent().unwrap().exists());

    let server = parts()
        .0
        .policy(|applicant| Some(Permit::new(applicant.has_launcher_token.then_some("write"))));
    let _running =
        server.listen(&Endpoint::fixed(&socket).mode(0o660).group(gid)).unwrap().spawn().unwrap();
    let [file, token] =
        [&socket, &socket.with_added_extension("token")].map(|path| fs::metadata(path).unwrap());
    assert_eq!(
        (file.permissions().mode() & 0o777, file.gid(), token.permissions().mode() & 0o777),
        (0o660, gid, 0o600)
    );
    assert!(refusal(Endpoint::fixed(&socket)).contains("another server is listening"));
    let grants = |connector: Connector| connector.open_blocking().unwrap().welcome().grants.len();
    assert_eq!(
        [grants(Connector::new(&socket)), grants(Connector::new(&socket).token(""))],
        [1, 0]
    );
    let (token, moved) = (socket.with_added_extension("token"), socket.with_extension("moved"));
    fs::rename(&token, &moved).unwrap();
    std::os::unix::fs::symlink(moved, token).unwrap();
    assert_eq!(grants(Connector::new(&socket)), 0, "the token was read through a link");
}

#[test]
fn a_file_that_is_no_token_is_never_replaced() {
    let folder = private_folder();
    let (socket, token) = (folder.path().join("p"), folder.path().join("p.token"));
    fs::write(&token, "my notes").unwrap();
    assert!(
        parts()
            .0
            .listen(&Endpoint::fixed(&socket))
            .unwrap_err()
            .to_string()
            .contains("is no token")
    );
    assert_eq!(
        (fs::read_to_string(&token).unwrap().as_str(), socket.exists()),
        ("my notes", false)
    );
    fs::write(&token, "0".repeat(64)).unwrap();
    parts().0.listen(&Endpoint::fixed(&socket)).unwrap();
}

#[test]
fn a_given_listener_has_no_token_and_keeps_its_file() {
    let folder = private_folder();
    let socket = folder.path().join("p.sock");
    let endpoint = Endpoint::listener(UnixListener::bind(&socket).unwrap()).grants(["write"]);
    let running = parts().0.listen(&endpoint).unwrap().spawn().unwrap();
    assert_eq!(
        Connector::new(&socket)
            .connect_blocking::<ProbeClient>()
            .unwrap()
            .probe_bump()
            .wait()
            .unwrap()
            .count,
        1
    );
    assert_eq!(
        run(seamwire(["call", "probe.bump", "--socket"]).arg(&socket)).success(),
        "{\"count\":\"2\"}\n"
    );
    drop(running);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[tokio::test]
async fn a_json_rpc_server_has_a_policy_too() {
    let folder = private_folder();
    let endpoint = Endpoint::fixed(folder.path().join("c.sock")).mode(0o666);
    let (own, is_first) =
        (rustix::process::geteuid().as_raw(), std::sync::atomic::AtomicBool::new(true));
    let (server, peers) = crate::jsonrpc::server_of(seamwire_tests::calc::CalcService::new);
    let policy = server.policy(move |_| {
        is_first
            .swap(false, std::sync::atomic::Ordering::SeqCst)
            .then(|| Permit::new(["write"]).named("first"))
    });
    let _running = policy.listen(&endpoint).unwrap().spawn().unwrap();
    let connect =
        async || seamwire::jsonrpc::connect::<CalcClient>(endpoint.socket()).await.unwrap();
    let first = connect().await;
    first.set(SetParams { to: 1 }).await.unwrap();
    assert!(matches!(
        connect().await.open().await,
        Err(seamwire::jsonrpc::CallError::OutcomeUnknown(_)
            | seamwire::jsonrpc::CallError::NotSent(_))
    ));
    let identity = peers.all()[0].identity().clone();
    assert_eq!((identity.uid(), identity.name.as_deref()), (Some(own), Some("first")));
}

fn on_stdio() -> Child {
    Command::new(env!("CARGO_BIN_EXE_bare-on-stdio"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

#[tokio::test]
async fn a_server_on_stdio_ends_with_its_client() {
    let mut server = on_stdio();
    let pipes = tokio::io::join(server.stdout.take().unwrap(), server.stdin.take().unwrap());
    let client: BareClient = Connector::stream(pipes).connect().await.unwrap();
    let connection = seamwire::TypedClient::connection(&client);
    connection.client::<SessionClient>().sys_ping().await.unwrap();
    connection.close().await;
    assert!(server.wait().await.unwrap().success());

    let mut server = on_stdio();
    server
        .stdin
        .take()
        .unwrap()
        .write_all(b"{\"v\":0,\"id\":\"1\",\"method\":\"sys.ping\"}\n")
        .await
        .unwrap();
    assert!(
        String::from_utf8(server.wait_with_output().await.unwrap().stdout)
            .unwrap()
            .contains(r#""pong":true"#)
    );
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_never_opens_or_is_lost_fails_in_time() {
    let never = Connector::dial(std::future::pending::<std::io::Result<tokio::io::DuplexStream>>);
    assert_eq!(never.open().await.unwrap_err().to_string(), "the server did not answer in time");

    let ((near, far), server) =
        (tokio::io::duplex(4096), parts().0.for_streams(&["write"]).unwrap());
    let serving = tokio::spawn(server.serve(far, None));
    let client: ProbeClient = Connector::stream(near).connect().await.unwrap();
    let held = client.probe_hold_aside();
    client.probe_bump().await.unwrap();
    serving.abort();
    assert!(matches!(held.await, Err(seamwire::CallError::OutcomeUnknown { .. })));
}

#[test]
fn a_forwarded_socket_needs_nothing_but_the_token() {
    let (counter, folder) = (Served::counter("read,write"), private_folder());
    let (near, far) = (folder.path().join("near.sock"), counter.socket.display());
    let ends = [format!("UNIX-LISTEN:{},fork", near.display()), format!("UNIX-CONNECT:{far}")];
    let mut forwarder = std::process::Command::new("socat").args(ends).spawn().unwrap();
    eventually(|| std::os::unix::net::UnixStream::connect(&near).is_ok());
    let (near, token) = (near.to_str().unwrap(), format!("{far}.token"));
    let added =
        run(&mut seamwire(["call", "--socket", near, "--token-file", &token, "counter.add"]));
    drop((forwarder.kill(), forwarder.wait()));
    assert_eq!(added.success(), "{\"value\":\"1\"}\n");
}
