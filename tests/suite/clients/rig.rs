//! The server of `rig.seam`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

use seamwire::export::Value;
use seamwire::{Answer, Call, Hub, Items, Operation, SchemaError, Server};
use seamwire_schema::Schema;
use seamwire_schema::model::TypeKind;
use seamwire_tests::rig::*;
use tokio::sync::Notify;

use crate::support::proxy::Controls;
use crate::support::random::random_json;
use crate::support::repository;

/// What stands between the rig and its client, and where a restarted server listens.
pub(super) type Strings = Arc<OnceLock<(Arc<Controls>, PathBuf)>>;

struct Rig {
    runs: AtomicU32,
    ticked: AtomicU64,
    cancelled: Notify,
    hub: Hub,
    ticks: Value<u64>,
    strings: Strings,
}

pub(super) fn server(strings: Strings) -> Server {
    let hub = Hub::new();
    let (ticks, sum) =
        (hub.export(exports::RIG_TICKS).unwrap(), hub.export(exports::RIG_SUM).unwrap());
    ticks.set(&0).unwrap();
    sum.set(&7).unwrap();
    sum.mark_dirty();
    let items: Vec<_> = (0..600).map(|n| format!("{n:04}{:2000}", "")).collect();
    hub.export(exports::RIG_ITEMS).unwrap().set(&items).unwrap();
    let (runs, ticked, cancelled) = Default::default();
    let rig = Rig { runs, ticked, cancelled, hub: hub.clone(), ticks, strings };
    Server::new(RigService::new(rig)).hub(&hub)
}

pub(super) fn text(chars: u32) -> String {
    "aé世🦀".chars().cycle().take(chars as usize).collect()
}

/// The `Everything` of this seed.
pub(super) fn random<T: serde::de::DeserializeOwned>(seed: u32) -> T {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
        seamwire_schema::compile(repository().join("tests/schemas/rig.seam")).unwrap()
    });
    let (id, _) = SCHEMA.type_defs().find(|(_, def)| def.decl.name == "Everything").unwrap();
    serde_json::from_str(&random_json(&SCHEMA, &TypeKind::Named(id).into(), seed.into())).unwrap()
}

pub(super) fn difference<T: serde::de::DeserializeOwned + serde::Serialize>(
    seed: u32,
    given: &T,
) -> Option<String> {
    let [wanted, given] = [&random(seed), given].map(|value| serde_json::to_value(value).unwrap());
    let (name, wanted) = wanted.as_object()?.iter().find(|(name, part)| **part != given[name])?;
    Some(format!("seed {seed}, `{name}`: wanted {wanted}, got {}", given[name]))
}

impl Rig {
    fn bump(&self) -> u32 {
        self.runs.fetch_add(1, Ordering::SeqCst) + 1
    }

    fn proxy(&self) -> &Controls {
        &self.strings.get().unwrap().0
    }
}

impl RigHandler for Rig {
    async fn rig_echo(&self, _: Call, values: Values) -> Answer<Values> {
        Ok(values)
    }

    async fn rig_see(&self, _: Call, values: Values) -> Answer<String> {
        let state =
            values.state.map_or("absent".to_owned(), |set| set.unwrap_or("null".to_owned()));
        let number = values.number.map_or("absent".to_owned(), |number| number.to_string());
        Ok(format!("state={state} number={number} flag={}", values.flag))
    }

    async fn rig_sizes(&self, _: Call, params: RigSizesParams) -> Answer<String> {
        Ok(format!("{} {}", params.items.len(), params.table.len()))
    }

    async fn rig_nan(&self, _: Call) -> Answer<f64> {
        Ok(f64::NAN)
    }

    async fn rig_refuse(&self, _: Call) -> Answer<(), RigRefuseError> {
        Err(RigRefused { why: "because".to_owned() }.with_detail("as asked"))
    }

    async fn rig_forbidden(&self, _: Call) -> Answer {
        Ok(())
    }

    async fn rig_text(&self, _: Call, params: RigTextParams) -> Answer<String> {
        Ok(text(params.chars))
    }

    async fn rig_report(&self, _: Call) -> Answer<RigReportResult> {
        Ok(RigReportResult { level: Level::Info, growing: Growing::Bare })
    }

    async fn rig_name_level(&self, _: Call, params: RigNameLevelParams) -> Answer<String> {
        Ok(params.level.to_string())
    }

    async fn rig_random(&self, _: Call, params: RigRandomParams) -> Answer<Everything> {
        Ok(random(params.seed))
    }

    async fn rig_compare(&self, _: Call, params: RigCompareParams) -> Answer<Option<String>> {
        Ok(difference(params.seed, &params.value))
    }

    async fn rig_bump(&self, _: Call) -> Answer<u32> {
        Ok(self.bump())
    }

    async fn rig_runs(&self, _: Call) -> Answer<u32> {
        Ok(self.runs.load(Ordering::SeqCst))
    }

    async fn rig_cut(&self, _: Call) -> Answer<u32> {
        self.proxy().cut();
        Ok(self.bump())
    }

    async fn rig_hang(&self, call: Call) -> Answer {
        self.bump();
        call.disconnected().await;
        Ok(())
    }

    async fn rig_vanish(&self, _: Call) -> Answer {
        self.proxy().server.lock().unwrap().set_file_name("nowhere");
        self.proxy().cut();
        Ok(())
    }

    async fn rig_restart(&self, _: Call) -> Answer {
        let (proxy, restarted) = self.strings.get().unwrap();
        let old = std::mem::replace(&mut *proxy.server.lock().unwrap(), restarted.clone());
        std::fs::copy(restarted.with_added_extension("token"), old.with_added_extension("token"))
            .unwrap();
        proxy.cut();
        Ok(())
    }

    async fn rig_listen(&self, call: Call) -> Answer {
        let heard = call.last_heard();
        while call.last_heard() == heard && call.is_connected() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    async fn rig_count(
        &self,
        _: Operation,
        params: RigCountParams,
        mut items: Items<u32>,
    ) -> Answer<RigCountResult> {
        for n in 0..params.to {
            items.send(&n).await.inspect_err(|_| self.cancelled.notify_one())?;
            self.bump();
        }
        Ok(RigCountResult { sent: params.to })
    }

    async fn rig_two_writes(&self, operation: Operation) -> Answer {
        operation.commit(|| self.bump())?;
        self.proxy().cut();
        operation.disconnected().await;
        operation.commit(|| self.bump())?;
        Ok(())
    }

    async fn rig_forever(&self, operation: Operation) -> Answer {
        self.bump();
        let stopped = operation.unless_cancelled(std::future::pending()).await;
        self.cancelled.notify_one();
        Ok(stopped?)
    }

    async fn rig_await_cancel(&self, _: Call) -> Answer {
        self.cancelled.notified().await;
        Ok(())
    }

    async fn rig_poke(&self, call: Call, params: RigPokeNotification) {
        call.notify(&RigPokedNotification { n: params.n }).unwrap();
    }

    async fn rig_tick(&self, _: Call, params: RigTickParams) -> Answer {
        for _ in 0..params.times {
            let n = self.ticked.fetch_add(1, Ordering::SeqCst) + 1;
            self.hub.publish(&RigTickedEvent { n })?;
            self.ticks.set(&n)?;
            tokio::task::yield_now().await;
        }
        Ok(())
    }
}
