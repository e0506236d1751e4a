//! The cases for a daemon.

mod framing;
mod probe;
mod session;
mod state;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use self::probe::Probe;
use super::report::{Report, Stop, Verdict};
use super::transcript::Transcript;
use crate::Outcome;
use crate::contract::all_grants;
use crate::contract::name::{HELLO, SUBSCRIBE};
use crate::hyprune_fake::HypruneFakeClient;
use crate::launch::{FAKE_SOCKET, Inherited, connect};

/// How long a daemon has for what should take no time.
const PATIENCE: Duration = Duration::from_secs(5);
/// It is far beyond what any case needs, with a change that takes all of its time to commit.
const CASE_TIME: Duration = Duration::from_secs(120);

/// The daemon under test.
struct Subject {
    inherited: Inherited,
    control: Option<HypruneFakeClient>,
    transcript: Transcript,
    connections: usize,
}

pub(super) async fn run(
    inherited: Inherited,
    control: Option<PathBuf>,
    report: &mut Report,
) -> Outcome {
    let cases = report.choose(&[framing::CASES, session::CASES, state::CASES])?;
    connect(&inherited.socket).await?;
    let control = match control.or_else(|| std::env::var_os(FAKE_SOCKET).map(PathBuf::from)) {
        Some(socket) => Some(seamwire::jsonrpc::connect(socket).await?),
        None => None,
    };
    let mut subject = Subject { inherited, control, transcript: Transcript::new(), connections: 0 };
    for (name, script) in cases {
        (subject.transcript, subject.connections) = (Transcript::new(), 0);
        let verdict = tokio::time::timeout(CASE_TIME, script(&mut subject)).await;
        report.add(
            name,
            &verdict.unwrap_or_else(|_| Err("the case did not end".into())),
            None,
            &subject.transcript,
        );
    }
    Ok(())
}

impl Subject {
    async fn connect(&mut self) -> Verdict<Probe> {
        self.connections += 1;
        Ok(Probe::new(connect(&self.inherited.socket).await?, self.connections, &self.transcript))
    }

    async fn token(&self) -> Verdict<String> {
        let supply = self.inherited.tokens.as_ref().filter(|supply| supply.is_renewable);
        Ok(supply
            .ok_or(Stop::Skipped(
                "it needs renewable tokens; have the daemon's supervisor launch the suite",
            ))?
            .next()
            .await?)
    }

    /// For what only a compositor or an operator can bring about.
    fn control(&self) -> Verdict<HypruneFakeClient> {
        self.control
            .clone()
            .ok_or(Stop::Skipped("no request can bring it about; give `--control PATH`"))
    }

    /// The parameters of a hello that asks for every grant.
    fn hello(&self, token: Option<&str>) -> Value {
        let client = json!({ "id": self.inherited.client, "name": "Conformance suite" });
        let mut hello =
            json!({ "protocols": ["0.1"], "client": client, "capabilities": all_grants() });
        token.into_iter().for_each(|token| hello["token"] = token.into());
        hello
    }

    async fn greeted(&mut self, hello: Value) -> Verdict<Probe> {
        let mut probe = self.connect().await?;
        probe.succeeds(HELLO, hello).await?;
        Ok(probe)
    }

    async fn anonymous(&mut self) -> Verdict<Probe> {
        self.greeted(self.hello(None)).await
    }

    async fn authorised(&mut self) -> Verdict<Probe> {
        let hello = self.hello(Some(&self.token().await?));
        self.greeted(hello).await
    }

    async fn subscribed(&mut self) -> Verdict<Probe> {
        let mut probe = self.authorised().await?;
        probe.succeeds(SUBSCRIBE, topics()).await?;
        Ok(probe)
    }

    /// A subscriber that sees no lease, so that the last case's connections are known to be gone.
    async fn unleased(&mut self) -> Verdict<(Probe, Value)> {
        let mut probe = self.subscribed().await?;
        probe
            .until("no output is leased; stop other shells first", |state| {
                state.shell.leases.is_empty()
            })
            .await?;
        let output = json!(
            probe
                .state()?
                .runtime
                .outputs
                .first()
                .ok_or(Stop::Skipped("the daemon has no output"))?
        );
        Ok((probe, output))
    }
}

fn topics() -> Value {
    json!({ "topics": ["state"] })
}
