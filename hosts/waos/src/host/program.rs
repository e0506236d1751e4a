//! One run of one component, on a thread of its own.

use std::sync::Arc;
use std::time::Duration;

use seamwire_protocols::waos::RunEnd;
use tokio::sync::SetOnce;
use wasmtime::{Engine, Store, UpdateDeadline};
use wasmtime_wasi::I32Exit;

use super::compiler::Entry;
use super::desktop::Desktop;
use super::output::Pipe;
use super::sandbox::Sandbox;

/// How often code that was told to stop is interrupted again, in case it missed the last time.
const NUDGE: Duration = Duration::from_millis(20);
/// What an error may take of a message. A program chooses the names in its own backtrace.
const ERROR_CHARS: usize = 4096;

pub(super) struct Program {
    pub(super) output: Pipe,
    pub(super) desktop: Desktop,
    /// Why it must stop, once it must.
    stop: SetOnce<RunEnd>,
    end: SetOnce<RunEnd>,
    engine: Engine,
}

impl Program {
    pub(super) fn new(engine: &Engine) -> Self {
        let (output, desktop) = Default::default();
        Self { output, desktop, stop: SetOnce::new(), end: SetOnce::new(), engine: engine.clone() }
    }

    pub(super) fn is_live(&self) -> bool {
        !self.stop.initialized() && !self.end.initialized()
    }

    pub(super) async fn ended(&self) -> RunEnd {
        self.end.wait().await.clone()
    }

    /// Compiled code looks at the engine's epoch in every loop. Nothing moves that while no program is
    /// being stopped, so an idle host does no work.
    pub(super) fn stop(self: &Arc<Self>, reason: RunEnd) {
        if self.stop.set(reason).is_ok() {
            let program = Arc::clone(self);
            tokio::spawn(async move {
                while !program.end.initialized() {
                    program.engine.increment_epoch();
                    drop(tokio::time::timeout(NUDGE, program.end.wait()).await);
                }
            });
        }
    }

    /// Runs the entry until it returns, fails or is stopped. It blocks its thread while the program computes.
    pub(super) async fn run(self: &Arc<Self>, entry: &Entry, mut store: Store<Sandbox>) -> RunEnd {
        let program = Arc::clone(self);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |_| {
            Ok(if program.stop.initialized() {
                UpdateDeadline::Interrupt
            } else {
                UpdateDeadline::Continue(1)
            })
        });
        let returned = tokio::select! {
            biased;
            reason = self.stop.wait() => return reason.clone(),
            returned = entry.call(store) => returned,
        };
        match (returned, self.stop.get()) {
            (Ok(success), _) => RunEnd::Returned { success },
            (Err(_), Some(reason)) => reason.clone(),
            (Err(error), None) => match error.downcast_ref() {
                Some(I32Exit(code)) => RunEnd::Returned { success: *code == 0 },
                None => failed(&describe(&error)),
            },
        }
    }

    pub(super) fn finish(&self, end: RunEnd) {
        // The first word on how it ended stands.
        let _ = self.end.set(end);
        self.output.close();
        self.desktop.shut();
    }
}

pub(super) fn failed(cause: &str) -> RunEnd {
    RunEnd::Failed(format!("{cause:.ERROR_CHARS$}"))
}

/// The cause first, and then where it arose.
fn describe(error: &wasmtime::Error) -> String {
    let mut causes: Vec<_> = error.chain().map(ToString::to_string).collect();
    causes.reverse();
    causes.join("\n")
}
