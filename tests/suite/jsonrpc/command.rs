//! `seamwire call`, `describe` and `watch`.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use seamwire::Endpoint;
use seamwire::jsonrpc::{Server, Service};
use seamwire_tests::calc::{CalcService, ChangedEvent};
use seamwire_tests::calc_headers::CalcHeadersService;

use super::server_of;
use crate::support::process::{Ran, run, seamwire};
use crate::support::{private_folder, repository};

fn at(socket: &Path, arguments: &[&str]) -> Ran {
    run(seamwire(arguments.iter().copied()).arg("--socket").arg(socket))
}

fn is_described_and_called(server: Server<impl Service>) {
    let folder = private_folder();
    let socket = folder.path().join("c.sock");
    let _running =
        server.listen(&Endpoint::unix(&socket).grants(["secret"])).unwrap().spawn().unwrap();
    let call = |method, params| at(&socket, &["call", method, params]);
    assert_eq!(call("subtract", r#"{"minuend": 5, "subtrahend": 7}"#).success(), "-2\n");
    assert_eq!(call("nudge", r#"{"by": 1}"#).success(), "");
    call("subtract", r#"{"minuent": 5}"#).fails(1, "did you mean `minuend`");
    call("divide", r#"{"dividend": 5, "divisor": 0}"#).fails(1, r#"by_zero (7): {"dividend":5}"#);
    call("set", r#"{"to": 1}"#).fails(1, "needs the grant `write`");
    call("changed", "{}").fails(1, "is an event");
    at(&socket, &["call", "wait", "--timeout", "1s"]).fails(1, "may still run");
    call("open", "{}").success();
    at(&socket, &["watch", "--after", "0"]).fails(2, "`--after` means nothing");
    at(&socket, &["watch", "--classes", "change"]).fails(1, "there are: changed, whispered");
    at(&socket, &["drive", "ping"]).fails(1, "is not on `wire session`");

    let described = at(&socket, &["describe"]);
    for line in [
        "method set(to: i32) -> {}\n    requires write (not granted)\n    Publishes both events.",
        "event whispered { what: string }\n    requires secret\n",
        "notification nudge(by: i32) from client",
    ] {
        assert!(described.success().contains(line), "{}", described.stdout);
    }
}

#[test]
fn a_plain_server_needs_no_schema_file_whatever_its_framing() {
    is_described_and_called(server_of(CalcService::new).0);
    is_described_and_called(server_of(CalcHeadersService::new).0);
}

#[test]
fn events_are_printed_as_they_come() {
    let (folder, (server, peers)) = (private_folder(), server_of(CalcService::new));
    let endpoint = Endpoint::unix(folder.path().join("c.sock"));
    let _running = server.listen(&endpoint).unwrap().spawn().unwrap();
    let mut watch = seamwire(["watch", "--count", "1", "--duration", "60s", "--socket"]);
    let mut watch = watch.arg(endpoint.socket()).stdout(Stdio::piped()).spawn().unwrap();
    while watch.try_wait().unwrap().is_none() {
        peers.publish(&ChangedEvent { to: 4 }).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let mut printed = String::new();
    watch.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
    assert_eq!(printed, "{\"class\":\"changed\",\"payload\":{\"to\":4}}\n");
}

#[test]
fn a_protocol_with_a_hello_needs_its_schema_and_that_hello() {
    let folder = private_folder();
    let (socket, hello) = (folder.path().join("n.sock"), folder.path().join("hello.json"));
    let _running =
        super::profile::server().listen(&Endpoint::unix(&socket)).unwrap().spawn().unwrap();
    let schema = repository().join("tests/schemas/narrow.seam");
    let given = |arguments: &[&str]| {
        at(&socket, &[arguments, &["--schema", schema.to_str().unwrap()]].concat())
    };
    at(&socket, &["describe"]).fails(1, "give `--schema FILE`");
    assert!(given(&["describe"]).success().contains("method watch() -> {}\n    requires look\n"));
    assert_eq!(given(&["call", "hello", r#"{"grants": []}"#]).success(), "{}\n");
    given(&["call", "watch"]).fails(2, "opens with `hello`");
    std::fs::write(&hello, r#"{"grants": ["look"]}"#).unwrap();
    assert_eq!(given(&["call", "watch", "--hello", hello.to_str().unwrap()]).success(), "{}\n");
}
