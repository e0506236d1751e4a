//! The cases about connecting, and about sockets that fail.

use std::collections::BTreeSet;
use std::time::Duration;

use seamwire::{ConnectionError, Connector, TypedClient};
use seamwire_tests::rig::*;

use super::{Driver, refusal};

async fn turned_away(connector: Connector) -> ConnectionError {
    connector.connect::<RigClient>().await.unwrap_err()
}

async fn bump_at_once(rig: &RigClient, calls: usize) -> BTreeSet<u32> {
    let (replies, mut results) =
        ((0..calls).map(|_| rig.rig_bump()).collect::<Vec<_>>(), BTreeSet::new());
    for reply in replies {
        results.insert(reply.await.unwrap());
    }
    results
}

impl Driver<'_> {
    pub(super) async fn other_major(&self) {
        self.print(refusal(&turned_away(self.connector()).await));
    }

    pub(super) async fn wrong_token(&self) {
        self.print(refusal(&turned_away(self.connector().token("wrong")).await));
    }

    pub(super) async fn dead_socket(&self) {
        let error = turned_away(self.connector()).await;
        self.print(format!(
            "{} {}",
            refusal(&error),
            error.to_string().contains(self.socket.to_str().unwrap())
        ));
    }

    pub(super) async fn long_path(&self) {
        let (error, path) = (turned_away(self.connector()).await, self.socket.to_str().unwrap());
        let limit = if cfg!(target_os = "linux") { "107" } else { "103" };
        let has = [path, &path.len().to_string(), limit]
            .map(|part| error.to_string().contains(part).to_string());
        self.print(format!("{} {}", refusal(&error), has.join(" ")));
    }

    pub(super) async fn byte_by_byte(&self) {
        self.print(self.rig().await.rig_text(RigTextParams { chars: 8 }).await.unwrap());
    }

    pub(super) async fn large_reply(&self) {
        let rig = self.rig().await;
        self.print(rig.rig_text(RigTextParams { chars: 1_600_000 }).await.unwrap().len());
        self.print_failure(
            rig.rig_text(RigTextParams { chars: 2_000_000 }).await.map(|text| text.len()),
        );
        self.print(rig.rig_bump().await.unwrap());
    }

    pub(super) async fn pipelining(&self) {
        let results = bump_at_once(&self.rig().await, 200).await;
        self.print(format!("{} {}", results.len(), results.last().unwrap()));
    }

    pub(super) async fn random_disconnects(&self) {
        let (rig, mut results) = (self.rig().await, BTreeSet::new());
        for _ in 0..20 {
            results.extend(bump_at_once(&rig, 10).await);
        }
        self.print(format!("{} {}", results.len(), rig.rig_runs().await.unwrap()));
    }

    pub(super) async fn lost_reply(&self) {
        let rig = self.rig().await;
        self.print(rig.rig_cut().await.unwrap());
        self.print(rig.rig_runs().await.unwrap());
    }

    pub(super) async fn forgotten_outcome(&self) {
        let rig = self.rig().await;
        self.print_failure(rig.rig_cut().await);
        self.print(rig.rig_runs().await.unwrap());
    }

    pub(super) async fn dead_reader(&self) {
        let hasty = self.connector().reconnect_for(Duration::from_millis(200));
        let rig: RigClient = hasty.connect().await.unwrap();
        for reply in [rig.rig_hang(), rig.rig_hang(), rig.rig_vanish()] {
            self.print_failure(reply.await);
        }
        self.print_failure(rig.rig_bump().await);
    }

    pub(super) async fn restarted_server(&self) {
        let rig = self.rig().await;
        self.print_failure(rig.rig_restart().await);
        self.print_failure(rig.rig_bump().await);
    }

    pub(super) async fn timeout(&self) {
        let rig: RigClient =
            self.connector().timeout(Duration::from_secs(1)).connect().await.unwrap();
        self.print_failure(rig.rig_hang().await);
        self.print(self.rig().await.rig_runs().await.unwrap());
    }

    pub(super) async fn keepalive(&self) {
        self.rig().await.rig_listen().await.unwrap();
        self.print("heard");
    }

    pub(super) async fn closing(&self) {
        let mut last = 0;
        for _ in 0..40 {
            let rig = self.rig().await;
            last = rig.rig_bump().await.unwrap();
            rig.connection().close().await;
        }
        self.print(last);
    }
}
