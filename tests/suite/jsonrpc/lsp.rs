//! An existing protocol on stdio, with requests from the server.

use std::process::Stdio;

use seamwire::SchemaError;
use seamwire::jsonrpc::{Events, TypedClient, open};
use seamwire_tests::lsp::*;
use tokio::process::{Child, Command};

use crate::support::process::run;
use crate::support::repository;

const SERVER: &str = env!("CARGO_BIN_EXE_language-server");

#[test]
fn vscode_jsonrpc_is_the_editor_of_a_language_server() {
    assert_eq!(
        run(std::process::Command::new("node")
            .arg(repository().join("tests/node/lsp.js"))
            .arg(SERVER))
        .success(),
        "agreed\n"
    );
}

async fn editor() -> (LspClient, Events, Child) {
    let mut server = Command::new(SERVER)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let client: LspClient =
        open(tokio::io::join(server.stdout.take().unwrap(), server.stdin.take().unwrap()));
    client
        .initialize(Initialize { process_id: None, capabilities: "{}".parse().unwrap() })
        .await
        .unwrap();
    let events = client.connection().events();
    (client, events, server)
}

async fn open_text(client: &LspClient, text: &str) {
    let document = Opened { uri: "a".to_owned(), version: 1, text: text.to_owned() };
    client.did_open(DidOpenNotification { document }).await.unwrap();
}

async fn next_message(events: &mut Events) -> String {
    let published: PublishDiagnosticsNotification =
        events.next().await.unwrap().notification().unwrap().unwrap();
    published.diagnostics[0].message.clone()
}

#[tokio::test]
async fn a_clients_answer_error_panic_or_silence_each_reach_the_servers_handler() {
    let (client, mut events, _server) = editor().await;
    let mut outcome = async || {
        open_text(&client, "word").await;
        next_message(&mut events).await
    };
    assert_eq!(outcome().await, "this client does not answer `workspace/configuration` (-32601)");
    client.connection().answer(ConfigurationRequest, async |_| Ok(vec![Some("or".to_owned())]));
    assert_eq!(outcome().await, "banned");
    client
        .connection()
        .answer(ConfigurationRequest, async |_| Err(RequestFailed.with_detail("not now")));
    assert_eq!(outcome().await, "request_failed: not now (-32803)");
    client
        .connection()
        .answer(ConfigurationRequest, async |_| panic!("this handler is broken on purpose"));
    assert_eq!(outcome().await, "the handler panicked (-32603)");
}

#[tokio::test]
async fn a_reply_gets_past_more_requests_than_the_server_takes_at_once() {
    let ((client, mut events, _server), (release, released)) =
        (editor().await, tokio::sync::watch::channel(false));
    client.connection().answer(ConfigurationRequest, move |_| {
        let mut released = released.clone();
        async move {
            released
                .wait_for(|is_released| *is_released)
                .await
                .map(|_| Ok(vec![Some("or".to_owned())]))
                .unwrap()
        }
    });
    for _ in 0..200 {
        open_text(&client, "word").await;
    }
    release.send(true).unwrap();
    for _ in 0..200 {
        assert_eq!(next_message(&mut events).await, "banned");
    }
}

#[tokio::test]
async fn a_client_that_floods_in_place_of_replying_fails_the_request_and_is_still_served() {
    let (client, mut events, mut server) = editor().await;
    client.connection().answer(ConfigurationRequest, |_| std::future::pending());
    for _ in 0..72 {
        open_text(&client, &"w".repeat(600_000)).await;
    }
    assert!(next_message(&mut events).await.contains("ahead of its reply"));
    drop((client, events));
    server.kill().await.unwrap();
}
