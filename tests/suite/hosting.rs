//! Servers in a host's own runtime, and what a schema's wire options change.

use seamwire::session::{Filter, OperationTerminalEvent};
use seamwire::{Answer, Connector, Endpoint, Operation, Server, Start, TypedClient, Wait};
use seamwire_tests::chatty;
use seamwire_tests::probe::{ProbeClient, ProbeCountParams, ProbeTickedEvent};

use crate::support::private_folder;
use crate::support::probe::parts;
use crate::support::proxy::{Plan, Proxy};

/// Pipelined methods and operations that yield, over a connection that keeps breaking.
async fn keep_busy(client: ProbeClient) {
    let mut last = 0;
    for _ in 0..50 {
        let (held, bumped) = (client.probe_hold(), client.probe_bump());
        let counts = [last, held.await.unwrap().count, bumped.await.unwrap().count];
        assert!(counts.is_sorted(), "{counts:?}");
        last = counts[2];
        let mut items = client.probe_count(ProbeCountParams { to: 20 });
        let mut taken = 0;
        while let Some(item) = items.next().await {
            assert_eq!(item, taken);
            taken += 1;
        }
        assert!(items.await.is_err() || taken == 20);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn the_guarantees_hold_on_a_runtime_with_many_threads() {
    let ((server, app, hub, _exports), folder) = (parts(), private_folder());
    let endpoint = Endpoint::unix(folder.path().join("s")).grants(["read", "write"]);
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let serving = tokio::spawn(server.listen(&endpoint).unwrap().serve(stopped));
    app.release(4 * 50);

    let mut tasks = tokio::task::JoinSet::new();
    let proxies = [(); 4].map(|()| {
        Proxy::start(endpoint.socket(), |number| Plan {
            down: Some(9000 + 7 * number),
            ..Plan::default()
        })
    });
    for proxy in &proxies {
        let client: ProbeClient = proxy.connector().connect().await.unwrap();
        let mut ticks = client.connection().watch::<ProbeTickedEvent>().await.unwrap();
        tasks.spawn(keep_busy(client));
        tasks.spawn(async move {
            for n in 0..300 {
                assert_eq!(ticks.next().await.unwrap().unwrap().n, n);
            }
        });
    }
    (0..300).for_each(|n| hub.publish(&ProbeTickedEvent::new(n)).unwrap());
    tasks.join_all().await;
    assert_eq!(app.runs(), 4 * 50 * 3);

    drop(stop);
    serving.await.unwrap().unwrap();
    assert!(!endpoint.socket().exists());
}

struct App;

impl chatty::ChattyHandler for App {
    async fn finish(&self, _: Operation) -> Answer {
        Ok(())
    }
}

#[test]
fn a_schema_can_show_the_end_of_every_operation_to_everyone() {
    let folder = private_folder();
    let endpoint = Endpoint::unix(folder.path().join("s"));
    let _server =
        Server::new(chatty::ChattyService::new(App)).listen(&endpoint).unwrap().spawn().unwrap();
    let [owner, other] = [(); 2].map(|()| {
        Connector::new(endpoint.socket()).connect_blocking::<chatty::ChattyClient>().unwrap()
    });
    let mut events = other.connection().subscribe(Filter::default(), Start::Now).wait().unwrap();
    owner.finish().wait().unwrap();
    let ended =
        events.next().wait().unwrap().unwrap().event::<OperationTerminalEvent>().unwrap().unwrap();
    assert!(ended.operation_id.contains(owner.connection().welcome().session_id.as_str()));
}
