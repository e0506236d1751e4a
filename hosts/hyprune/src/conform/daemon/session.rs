//! Envelopes, hello, tokens and grants.

use seamwire::SchemaError;
use seamwire::jsonrpc::RpcError;
use seamwire_protocols::hyprune::*;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{PATIENCE, Subject, topics};
use crate::conform::report::{Case, Verdict, cases, ensure};
use crate::contract::name::*;
use crate::contract::{FLY, Told};
use crate::hyprune_fake::SessionRevokeParams;

pub(super) const CASES: &[Case<Subject>] = cases![
    call_before_hello,
    second_hello,
    wrong_protocol,
    numeric_id,
    missing_id,
    reused_id,
    batch,
    extra_field,
    anonymous_call,
    ungranted_call,
    token_replay,
    wrong_client_id,
    grant_subset,
    revocation,
    restart,
];

async fn call_before_hello(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.connect().await?;
    probe.is_refused(PING, json!({}), RpcInvalidRequest).await?;
    probe.is_closed().await
}

async fn second_hello(daemon: &mut Subject) -> Verdict {
    daemon.anonymous().await?.is_refused(HELLO, daemon.hello(None), RpcInvalidRequest).await
}

async fn hello_is_refused(daemon: &mut Subject, hello: Value, error: impl SchemaError) -> Verdict {
    let mut probe = daemon.connect().await?;
    probe.is_refused(HELLO, hello, error).await?;
    probe.is_closed().await
}

async fn wrong_protocol(daemon: &mut Subject) -> Verdict {
    let mut hello = daemon.hello(None);
    hello["protocols"] = json!(["0.0", "0.1.0", "0.10"]);
    hello_is_refused(daemon, hello, Incompatible).await
}

fn ping(id: impl Into<Value>) -> Value {
    json!({ "jsonrpc": "2.0", "id": id.into(), "method": PING, "params": {} })
}

async fn is_no_request(daemon: &mut Subject, message: Value) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    probe.strict.expect("x", PING);
    probe.send(message.to_string()).await?;
    ensure(
        probe.next_error().await? == Some(RpcError::INVALID_REQUEST),
        "it should have got -32600",
    )
}

async fn numeric_id(daemon: &mut Subject) -> Verdict {
    is_no_request(daemon, ping(7)).await
}

async fn missing_id(daemon: &mut Subject) -> Verdict {
    is_no_request(daemon, json!({ "jsonrpc": "2.0", "method": PING, "params": {} })).await
}

async fn batch(daemon: &mut Subject) -> Verdict {
    is_no_request(daemon, json!([ping("x")])).await
}

async fn reused_id(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    let id = probe.start(PING, json!({})).await?;
    probe.success(&id).await?;
    probe.strict.expect(&id, PING);
    probe.send(ping(id).to_string()).await?;
    ensure(
        probe.next_error().await? == Some(RpcError::INVALID_REQUEST),
        "it should have got -32600",
    )
}

async fn extra_field(daemon: &mut Subject) -> Verdict {
    let mut message = ping("x");
    message["extra"] = 1.into();
    is_no_request(daemon, message).await?;
    daemon.anonymous().await?.is_refused(PING, json!({ "extra": 1 }), RpcInvalidParams).await
}

async fn anonymous_call(daemon: &mut Subject) -> Verdict {
    let mut probe = daemon.anonymous().await?;
    ensure(probe.welcome()?.capabilities.is_empty(), "a hello with no token was given grants")?;
    probe.is_refused(SUBSCRIBE, topics(), RpcUnknownMethod).await?;
    probe.is_refused("no.such", json!({}), RpcUnknownMethod).await?;
    probe.is_served().await
}

async fn reader(daemon: &mut Subject) -> Verdict<super::Probe> {
    let mut hello = daemon.hello(Some(&daemon.token().await?));
    hello["capabilities"] = json!([Grant::StateRead]);
    daemon.greeted(hello).await
}

async fn ungranted_call(daemon: &mut Subject) -> Verdict {
    let mut probe = reader(daemon).await?;
    probe.is_refused(MOVE, json!({ "modeId": FLY }), RpcUnknownMethod).await?;
    probe.note("whether it is offered is checked before its parameters");
    probe.is_refused(EXIT, json!({ "extra": 1 }), RpcUnknownMethod).await
}

async fn grant_subset(daemon: &mut Subject) -> Verdict {
    let mut probe = reader(daemon).await?;
    ensure(
        probe.welcome()?.capabilities == [Grant::StateRead],
        "the grants are not those asked for",
    )?;
    ensure(
        [SUBSCRIBE, SNAPSHOT, UNSUBSCRIBE].iter().all(|method| probe.strict.offers(method)),
        "a granted method is not offered",
    )?;
    probe.succeeds(SUBSCRIBE, topics()).await.map(drop)
}

async fn token_replay(daemon: &mut Subject) -> Verdict {
    let hello = daemon.hello(Some(&daemon.token().await?));
    daemon.greeted(hello.clone()).await?;
    hello_is_refused(daemon, hello, Unauthorized).await?;
    hello_is_refused(daemon, daemon.hello(Some(&"0".repeat(64))), Unauthorized).await?;
    hello_is_refused(daemon, daemon.hello(Some("short")), RpcInvalidParams).await
}

async fn wrong_client_id(daemon: &mut Subject) -> Verdict {
    let hello = daemon.hello(Some(&daemon.token().await?));
    let mut borrowed = hello.clone();
    borrowed["client"]["id"] = "net.example.someone-else".into();
    hello_is_refused(daemon, borrowed, Unauthorized).await?;
    daemon.transcript.note("that try must not have spent the token");
    daemon.greeted(hello).await.map(drop)
}

async fn revocation(daemon: &mut Subject) -> Verdict {
    let (control, (mut probe, output)) = (daemon.control()?, daemon.unleased().await?);
    probe.claim(&output).await?;
    probe.note("it is revoked");
    control
        .session_revoke(SessionRevokeParams {
            client: Some(daemon.inherited.client.to_string()),
            ..Default::default()
        })
        .await?;
    let (deadline, mut was_told) = (Instant::now() + PATIENCE, false);
    while let Some(told) = probe.receive(deadline, "the daemon closed the connection").await? {
        was_told |= matches!(told, Told::Revoked(_));
    }
    ensure(was_told, "`session.revoked` did not come, though the connection was idle")?;
    daemon.unleased().await.map(drop)
}

async fn restart(daemon: &mut Subject) -> Verdict {
    let (control, (mut before, output)) = (daemon.control()?, daemon.unleased().await?);
    let (lease, subscription) = (before.claim(&output).await?, before.subscription());
    let unspent = daemon.hello(Some(&daemon.token().await?));
    daemon.transcript.note("the daemon is restarted");
    control.daemon_stop().await?;
    control.daemon_start().await?;
    before.is_closed().await?;
    hello_is_refused(daemon, unspent, Unauthorized).await?;
    let mut after = daemon.authorised().await?;
    ensure(
        after.welcome()?.session_id != before.welcome()?.session_id,
        "the session has the same ID",
    )?;
    after.is_refused(SNAPSHOT, subscription, NotFound).await?;
    after.is_refused(RELEASE, json!({ "leaseId": lease }), Conflict).await
}
