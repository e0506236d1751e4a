//! The server of `probe.seam`, on a thread of the test's own process.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use seamwire::export::{Collection, Derived, Value};
use seamwire::{
    Answer, Background, Call, Connector, Counters, Endpoint, Hub, Items, Operation, SchemaError,
    Server,
};
use seamwire_tests::probe::*;
use seamwire_tests::probe_more::{MoreEchoError, MoreEchoParams, ProbeMoreHandler};

use super::raw::Raw;
use super::{PATIENCE, private_folder};

#[derive(Default)]
pub(crate) struct App {
    runs: AtomicU64,
    changed: (Mutex<()>, Condvar),
    releases: Arc<Releases>,
    pub(crate) items_sent: AtomicU64,
}

struct Releases(tokio::sync::Semaphore);

impl Default for Releases {
    fn default() -> Self {
        Self(tokio::sync::Semaphore::new(0))
    }
}

impl Releases {
    async fn take(&self) {
        self.0.acquire().await.unwrap().forget();
    }
}

impl App {
    fn bump(&self) -> u64 {
        let _guard = self.changed.0.lock().unwrap();
        self.changed.1.notify_all();
        self.runs.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub(crate) fn runs(&self) -> u64 {
        self.runs.load(Ordering::SeqCst)
    }

    #[track_caller]
    pub(crate) fn await_runs(&self, count: u64) {
        let waited =
            self.changed.1.wait_timeout_while(self.changed.0.lock().unwrap(), PATIENCE, |()| {
                self.runs() < count
            });
        assert!(!waited.unwrap().1.timed_out(), "there were only {} runs", self.runs());
    }

    /// Lets this many waiting handlers go on.
    pub(crate) fn release(&self, count: usize) {
        self.releases.0.add_permits(count);
    }

    async fn hold(&self) -> u64 {
        self.bump();
        self.releases.take().await;
        self.bump()
    }
}

pub(crate) struct Handlers(pub(crate) Arc<App>);

impl ProbeHandler for Handlers {
    async fn probe_bump(&self, _: Call) -> Answer<ProbeBumpResult> {
        Ok(ProbeBumpResult { count: self.0.bump() })
    }

    async fn probe_echo(&self, _: Call, params: Values) -> Answer<Values> {
        Ok(params)
    }

    async fn probe_hold(&self, _: Call) -> Answer<ProbeHoldResult> {
        Ok(ProbeHoldResult { count: self.0.hold().await })
    }

    async fn probe_hold_aside(&self, _: Call) -> Answer<ProbeHoldAsideResult> {
        Ok(ProbeHoldAsideResult { count: self.0.hold().await })
    }

    async fn probe_refuse(&self, _: Call) -> Answer<(), ProbeRefuseError> {
        self.0.bump();
        Err(ProbeRefused { why: "because".to_owned() }.with_detail("as asked"))
    }

    async fn probe_panic(&self, _: Call, params: ProbePanicParams) -> Answer {
        if params.after_waiting {
            tokio::task::yield_now().await;
        }
        std::panic::resume_unwind(Box::new("a private message"))
    }

    async fn probe_nan(&self, _: Call) -> Answer<f64> {
        Ok(f64::NAN)
    }

    async fn probe_text(&self, _: Call, params: ProbeTextParams) -> Answer<String> {
        Ok("aé世🦀".chars().cycle().take(params.chars as usize).collect())
    }

    async fn probe_limit(&self, call: Call) -> Answer<Option<u64>> {
        assert_eq!(
            ["write", "secret", "unknown"].map(|grant| call.has_grant(grant)),
            [true, false, false]
        );
        Ok(call.limit("probes"))
    }

    async fn probe_steps(&self, operation: Operation) -> Answer<ProbeStepsResult> {
        operation.commit(|| self.0.bump())?;
        // It does not listen for cancellation here, so only the commit guard can stop it.
        self.0.releases.take().await;
        Ok(ProbeStepsResult { count: operation.commit(|| self.0.bump())? })
    }

    async fn probe_long_commit(&self, operation: Operation) -> Answer {
        let app = Arc::clone(&self.0);
        let commit = move || operation.commit(|| seamwire::Wait::wait(app.hold()));
        tokio::task::spawn_blocking(commit).await.unwrap()?;
        Ok(())
    }

    async fn probe_refuse_at_once(&self, _: Operation) -> Answer<(), ProbeRefuseAtOnceError> {
        Err(ProbeRefused { why: "at once".to_owned() }.into())
    }

    async fn probe_count(
        &self,
        _: Operation,
        params: ProbeCountParams,
        mut items: Items<u32>,
    ) -> Answer<ProbeCountResult> {
        for n in 0..params.to {
            items.send(&n).await?;
            self.0.items_sent.fetch_add(1, Ordering::SeqCst);
        }
        Ok(ProbeCountResult { sent: params.to })
    }

    async fn probe_poke(&self, call: Call, params: ProbePokeNotification) {
        assert!(call.notify(&ProbePokedNotification { n: params.n }).unwrap());
    }
}

impl ProbeMoreHandler for Handlers {
    async fn more_echo(&self, _: Call, params: MoreEchoParams) -> Answer<Values, MoreEchoError> {
        Ok(params.values)
    }
}

pub(crate) struct Exports {
    pub(crate) items: Collection<String>,
    pub(crate) sum: Derived<u32>,
    pub(crate) small: Value<String>,
    pub(crate) hidden: Value<u32>,
}

/// A server that has not started, with all its exports registered.
pub(crate) fn parts() -> (Server, Arc<App>, Hub, Exports) {
    let (app, hub) = (Arc::<App>::default(), Hub::new());
    let handles = Exports {
        items: hub.export(exports::PROBE_ITEMS).unwrap(),
        sum: hub.export(exports::PROBE_SUM).unwrap(),
        small: hub.export(exports::PROBE_SMALL).unwrap(),
        hidden: hub.export(exports::PROBE_HIDDEN).unwrap(),
    };
    handles.sum.set(&0).unwrap();
    handles.small.set(&String::new()).unwrap();
    handles.hidden.set(&0).unwrap();
    hub.export(exports::PROBE_HIDDEN_ITEMS).unwrap();
    hub.export(exports::PROBE_HIDDEN_SUM).unwrap().set(&0).unwrap();
    (Server::new(ProbeService::new(Handlers(Arc::clone(&app)))).hub(&hub), app, hub, handles)
}

pub(crate) struct Probe {
    pub(crate) running: Option<Background>,
    pub(crate) app: Arc<App>,
    pub(crate) hub: Hub,
    pub(crate) exports: Exports,
    pub(crate) socket: PathBuf,
    pub(crate) counters: Box<dyn Fn() -> Counters + Sync>,
    _folder: tempfile::TempDir,
}

impl Probe {
    pub(crate) fn start() -> Self {
        Self::with_limits(&[])
    }

    pub(crate) fn with_limits(limits: &[(&str, u64)]) -> Self {
        Self::with("read,write,admin", |server, _| {
            limits.iter().fold(server, |server, (name, value)| server.limit(name, *value))
        })
    }

    pub(crate) fn with(grants: &str, adjust: impl FnOnce(Server, &Hub) -> Server) -> Self {
        let ((server, app, hub, exports), folder) = (parts(), private_folder());
        let socket = folder.path().join("probe.sock");
        // A busy machine must not make the server give up on a test's raw client.
        let server = server
            .limit("write_seconds", PATIENCE.as_secs())
            .limit("idle_line_seconds", 10 * PATIENCE.as_secs());
        let listening = adjust(server, &hub)
            .listen(&Endpoint::unix(&socket).grants(grants.split(',')))
            .unwrap();
        let counters = Box::new(listening.counters());
        Self {
            running: Some(listening.spawn().unwrap()),
            app,
            hub,
            exports,
            socket,
            counters,
            _folder: folder,
        }
    }

    /// A connection that has not said hello.
    pub(crate) fn connect(&self) -> Raw {
        Raw::connect(&self.socket, 3)
    }

    pub(crate) fn session(&self) -> Raw {
        self.connect().greeted()
    }

    pub(crate) fn client(&self) -> ProbeClient {
        Connector::new(&self.socket).connect_blocking().unwrap()
    }

    pub(crate) fn tick(&self, n: u64) {
        self.hub.publish(&ProbeTickedEvent::new(n)).unwrap();
    }
}

/// No handler is left holding the server's thread up.
impl Drop for Probe {
    fn drop(&mut self) {
        self.app.release(1000);
    }
}
