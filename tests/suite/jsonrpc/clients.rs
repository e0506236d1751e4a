//! The generated client, and someone else's, through sockets.

use std::io::ErrorKind::{InvalidData, QuotaExceeded, UnexpectedEof};
use std::process::Command;

use seamwire::Endpoint;
use seamwire::jsonrpc::{CallError, TypedClient, connect, open};
use seamwire_tests::calc::{
    ByZero, CalcClient, CalcService, ChangedEvent, DivideError, DivideParams, NudgeNotification,
    SetParams, SubtractParams,
};
use seamwire_tests::calc_headers::CalcHeadersService;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};

use super::{served, server, server_of};
use crate::support::process::run;
use crate::support::{private_folder, repository};

#[tokio::test]
async fn results_errors_and_events_come_typed_and_by_grant() {
    let folder = private_folder();
    let endpoint = Endpoint::unix(folder.path().join("c.sock"));
    let mistyped = server().listen(&endpoint.clone().grants(["wirte"])).unwrap_err();
    assert!(mistyped.to_string().contains("did you mean `write`?"), "{mistyped}");
    let running = server().listen(&endpoint.clone().grants(["write"])).unwrap().spawn().unwrap();
    let both = tokio::try_join!(connect(endpoint.socket()), connect(endpoint.socket()));
    let (client, watcher): (CalcClient, CalcClient) = both.unwrap();

    let divide = |divisor| client.divide(DivideParams { dividend: 6, divisor });
    assert_eq!(divide(2).await.unwrap(), 3);
    let by_zero = DivideError::ByZero(ByZero { dividend: 6 });
    assert!(matches!(divide(0).await, Err(CallError::Thrown { error, .. }) if error == by_zero));
    assert!(matches!(divide(13).await, Err(CallError::Thrown { error: DivideError::Tired, .. })));
    assert_eq!(client.crash().await.unwrap_err().to_string(), "the handler panicked (-32603)");
    tokio::try_join!(client.wait(), watcher.open()).unwrap();

    let mut events = watcher.connection().events();
    client.set(SetParams { to: 1 }).await.unwrap();
    watcher.nudge(NudgeNotification { by: 2 }).await.unwrap();
    for to in [1, 2] {
        assert_eq!(events.next().await.unwrap().event(), Some(Ok(ChangedEvent { to })));
    }
    drop(running);
    assert_eq!(events.next().await.unwrap_err().kind(), UnexpectedEof);
    client.connection().ended().await;
    assert!(matches!(divide(2).await, Err(CallError::NotSent(_))));
}

#[tokio::test]
async fn replies_are_matched_by_id_and_one_that_was_not_asked_for_ends_the_connection() {
    let (near, far) = duplex(4096);
    let (client, mut far) = (open::<CalcClient>(near), BufReader::new(far));
    let ask = |minuend| client.subtract(SubtractParams { minuend, subtrahend: 0 });
    let answer = async {
        for _ in 0..3 {
            far.read_line(&mut String::new()).await.unwrap();
        }
        for id in [2, 1, 1] {
            let reply = format!("{{\"jsonrpc\":\"2.0\",\"id\":\"{id}\",\"result\":{id}0}}\n");
            far.write_all(reply.as_bytes()).await.unwrap();
        }
    };
    let (first, second, third, ()) = tokio::join!(biased; ask(1), ask(2), ask(3), answer);
    assert_eq!((first.unwrap(), second.unwrap()), (10, 20));
    assert!(matches!(third, Err(CallError::OutcomeUnknown(cause)) if cause.kind() == InvalidData));
}

#[tokio::test]
async fn unread_events_are_bounded_and_a_dropped_client_closes_its_connection() {
    let (server, peers) = server_of(CalcService::new);
    let (stream, ended) = served(server);
    let client: CalcClient = open(stream);
    let mut events = client.connection().events();
    client.open().await.unwrap();
    (0..300).for_each(|to| peers.publish(&ChangedEvent { to }).unwrap());
    client.open().await.unwrap();
    assert_eq!(events.next().await.unwrap_err().kind(), QuotaExceeded);
    assert_eq!(events.next().await.unwrap().event(), Some(Ok(ChangedEvent { to: 44 })));
    drop((client, events));
    ended.await.unwrap().unwrap();
}

#[test]
fn vscode_jsonrpc_calls_a_generated_server() {
    let folder = private_folder();
    let endpoint = Endpoint::unix(folder.path().join("c.sock"));
    let _running = server_of(CalcHeadersService::new).0.listen(&endpoint).unwrap().spawn().unwrap();
    let script = repository().join("tests/node/calc.js");
    assert_eq!(run(Command::new("node").arg(script).arg(endpoint.socket())).success(), "agreed\n");
}
