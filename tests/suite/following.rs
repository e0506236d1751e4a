//! `store.watch`: exports' values, and then their new ones.

use std::sync::Mutex;

use seamwire::session::Filter;
use seamwire::{Connector, Start, Wait};
use seamwire_tests::probe::{ProbeTickedEvent, exports};
use serde_json::{Value, json};

use crate::support::probe::{Probe, parts};
use crate::support::process::{run, seamwire};

#[test]
fn watchers_that_start_during_constant_writes_never_go_back_and_end_on_the_last() {
    const WATCHERS: usize = 20;
    let (probe, (started, starts)) =
        (Probe::with("read,secret", |server, _| server), std::sync::mpsc::channel());
    let connection = Connector::new(&probe.socket).open_blocking().unwrap();
    std::thread::scope(|scope| {
        let watch = || {
            let (mut values, mut seen) = (connection.follow(exports::PROBE_HIDDEN), Vec::new());
            while seen.last() != Some(&u32::MAX) {
                seen.push(values.next().wait().unwrap().unwrap().value);
                if seen.len() == 20 {
                    started.send(()).unwrap();
                }
            }
            assert!(seen.is_sorted_by(|earlier, later| earlier < later), "{seen:?}");
        };
        let mut count = 0;
        for _ in 0..WATCHERS {
            scope.spawn(watch);
            while starts.try_recv().is_err() {
                count += 1;
                probe.exports.hidden.set(&count).unwrap();
                std::thread::yield_now();
            }
        }
        probe.exports.hidden.set(&u32::MAX).unwrap();
    });
}

#[tokio::test]
async fn the_first_values_are_of_one_cursor_and_only_those_that_may_be_seen() {
    let probe = Probe::start();
    probe.exports.items.push(&"a".to_owned()).unwrap();
    probe.tick(1);
    let connection = Connector::new(&probe.socket).open().await.unwrap();
    let (mut all, mut first) = (connection.follow_all([""; 0]), Vec::new());
    while first.last().is_none_or(|value: &seamwire::session::ExportValue| value.more) {
        first.push(all.next().await.unwrap().unwrap());
    }
    let shown: Vec<_> =
        first.iter().map(|each| format!("{} {} {}", each.cursor, each.name, each.value)).collect();
    assert_eq!(shown, [r#"2 probe.items ["a"]"#, r#"2 probe.small """#, "2 probe.sum 0"]);

    probe.exports.hidden.set(&1).unwrap();
    probe.tick(2);
    // The follower has gone back to sleep by the second answer, so only the mark itself can wake it.
    for _ in 0..2 {
        connection.read(exports::PROBE_SMALL).await.unwrap();
    }
    probe.exports.sum.mark_dirty();
    let dirty = all.next().await.unwrap().unwrap();
    assert_eq!((dirty.name.as_str(), dirty.dirty), ("probe.sum", true));
    let mut events =
        connection.subscribe(Filter::default(), Start::After(first[0].cursor)).await.unwrap();
    assert_eq!(events.next().await.unwrap().unwrap().event(), Some(Ok(ProbeTickedEvent::new(2))));
    assert_eq!(
        connection.follow_collection(exports::PROBE_ITEMS).next().await.unwrap().unwrap().value,
        ["a"]
    );

    probe.exports.small.set(&"over its budget".to_owned()).unwrap();
    assert!(all.next().await.unwrap().unwrap_err().to_string().starts_with("resource.limit"));
    assert!(all.next().await.is_none());
    for (name, error) in
        [("probe.hidden", "grant.denied: secret"), ("probe.sun", "did you mean `probe.sum`")]
    {
        assert!(
            connection
                .follow_all([name])
                .next()
                .await
                .unwrap()
                .unwrap_err()
                .to_string()
                .contains(error)
        );
    }
}

#[tokio::test]
async fn it_carries_on_across_a_lost_connection_and_repeats_nothing() {
    static SERVING: Mutex<Option<tokio::task::AbortHandle>> = Mutex::new(None);
    let (server, _, _, handles) = parts();
    let server = server.for_streams(&["read"]).unwrap();
    let dial = move || {
        let (near, far) = tokio::io::duplex(4096);
        *SERVING.lock().unwrap() = Some(tokio::spawn(server.serve(far, None)).abort_handle());
        std::future::ready(Ok(near))
    };
    let mut values =
        Connector::dial(dial).open().await.unwrap().follow_all(["probe.small", "probe.sum"]);
    let mut next = async || values.next().await.unwrap().unwrap().value.to_string();
    assert_eq!([next().await, next().await], [r#""""#, "0"]);
    for sum in 1..4 {
        SERVING.lock().unwrap().take().unwrap().abort();
        handles.sum.set(&sum).unwrap();
        assert_eq!(next().await, sum.to_string());
        while SERVING.lock().unwrap().is_none() {
            tokio::task::yield_now().await;
        }
    }
}

#[test]
fn the_command_prints_them() {
    let probe = Probe::start();
    probe.exports.sum.set(&4).unwrap();
    let watch =
        run(seamwire(["watch", "--values", "--names", "probe.sum", "--count", "1", "--socket"])
            .arg(&probe.socket));
    let line: Value = serde_json::from_str(watch.success()).unwrap();
    assert_eq!(
        [&line["name"], &line["value"], &line["cursor"]],
        [&json!("probe.sum"), &json!(4), &json!("1")]
    );
}
