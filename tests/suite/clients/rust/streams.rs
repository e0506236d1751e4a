//! The cases about operations, events and exports.

use seamwire::TypedClient;
use seamwire_protocols::drive::{DriveClient, Selector, UiClickParams, UiFillParams, UiFindParams};
use seamwire_tests::rig::*;

use super::{Driver, failure};

async fn tick(rig: &RigClient, times: u32) {
    rig.rig_tick(RigTickParams { times }).await.unwrap();
}

impl Driver<'_> {
    pub(super) async fn streamed_reply(&self) {
        let rig = self.rig().await;
        let (mut running, mut items) = (rig.rig_count(RigCountParams { to: 100 }), Vec::new());
        while let Some(item) = running.next().await {
            items.push(item);
        }
        let (count, sent) = (items.len(), running.await.unwrap().sent);
        self.print(format!("{count} {} {sent}", items.into_iter().eq(0..100)));
        self.print(rig.rig_count(RigCountParams { to: 100 }).await.unwrap().sent);
    }

    pub(super) async fn slow_reader(&self) {
        let rig = self.rig().await;
        let (mut running, mut runs) = (rig.rig_count(RigCountParams { to: 100_000 }), 0);
        running.next().await.unwrap();
        for _ in 0..20 {
            runs = rig.rig_runs().await.unwrap();
        }
        self.print(runs <= 10);
        drop(running);
        rig.rig_await_cancel().await.unwrap();
        self.print("cancelled");
    }

    pub(super) async fn cancel(&self) {
        let rig = self.rig().await;
        let running = rig.rig_forever();
        while rig.rig_runs().await.unwrap() != 1 {}
        running.cancel();
        rig.rig_await_cancel().await.unwrap();
        self.print("cancelled");
    }

    pub(super) async fn lost_stream(&self) {
        let rig = self.rig().await;
        let mut running = rig.rig_count(RigCountParams { to: 100_000 });
        running.next().await.unwrap();
        rig.rig_cut().await.unwrap();
        while running.next().await.is_some() {}
        self.print_failure(running.await);
    }

    pub(super) async fn between_two_writes(&self) {
        let rig = self.rig().await;
        self.print_failure(rig.rig_two_writes().await);
        self.print(rig.rig_runs().await.unwrap());
    }

    pub(super) async fn events(&self) {
        let rig = self.rig().await;
        let (mut ticks, mut seen) =
            (rig.connection().watch::<RigTickedEvent>().await.unwrap(), Vec::new());
        tick(&rig, 20).await;
        while seen.len() < 40 {
            seen.push(ticks.next().await.unwrap().unwrap().n);
            if seen.len() == 3 {
                rig.rig_cut().await.unwrap();
                tick(&rig, 20).await;
            }
        }
        self.print(seen.into_iter().eq(1..=40));
    }

    pub(super) async fn stalled_subscriber(&self) {
        let rig = self.rig().await;
        let (mut ticks, mut seen) =
            (rig.connection().watch::<RigTickedEvent>().await.unwrap(), Vec::new());
        tick(&rig, 5000).await;
        self.print(rig.rig_bump().await.unwrap());
        let error = loop {
            match ticks.next().await.unwrap() {
                Ok(ticked) => seen.push(ticked.n),
                Err(error) => break error,
            }
        };
        self.print(seen.len() < 5000 && (1..).zip(seen).all(|(wanted, n)| wanted == n));
        self.print(failure(&error));
    }

    pub(super) async fn notifications(&self) {
        let rig = self.rig().await;
        rig.rig_poke(RigPokeNotification { n: 5 }).unwrap();
        let notice = rig.connection().notice().await.unwrap();
        self.print(notice.notification::<RigPokedNotification>().unwrap().unwrap().n);
    }

    pub(super) async fn exports(&self) {
        let rig = self.rig().await;
        tick(&rig, 3).await;
        self.print(rig.connection().read(exports::RIG_TICKS).await.unwrap().value);
        let sum = rig.connection().read_derived(exports::RIG_SUM).await.unwrap();
        self.print(format!("{} {}", sum.value, sum.dirty));
        let items = rig.connection().read_collection(exports::RIG_ITEMS).await.unwrap().value;
        self.print(format!("{} {:.4}", items.len(), items.last().unwrap()));
    }

    pub(super) async fn following(&self) {
        let rig = self.rig().await;
        let mut ticks = rig.connection().follow(exports::RIG_TICKS);
        let mut seen = vec![ticks.next().await.unwrap().unwrap().value];
        self.print(seen[0]);
        tick(&rig, 100).await;
        rig.rig_cut().await.unwrap();
        tick(&rig, 100).await;
        while seen.last() != Some(&200) {
            seen.push(ticks.next().await.unwrap().unwrap().value);
        }
        self.print(seen.is_sorted_by(|earlier, later| earlier < later));
    }

    pub(super) async fn demo(&self) {
        let app: DriveClient = self.connector().connect().await.unwrap();
        let exact = |text: &str| Some(text.parse().unwrap());
        let marked = |testid| Selector { testid: exact(testid), ..Selector::default() };
        let title = "Water the plants";
        app.ui_fill(UiFillParams::new(marked("draft"), title.to_owned())).await.unwrap();
        app.ui_click(UiClickParams::new(marked("add"))).await.unwrap();
        let task = Selector { role: exact("checkbox"), name: exact(title), ..Selector::default() };
        self.print(app.ui_find(UiFindParams::new(task)).await.unwrap().total);
        let png = app.ui_screenshot(Default::default()).await.unwrap().png;
        self.print(String::from_utf8_lossy(&png[1..4]));
    }
}
