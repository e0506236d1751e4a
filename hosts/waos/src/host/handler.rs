//! The conversations of `waos.seam`.

use std::io;
use std::time::Duration;

use seamwire::messages::{Done, Peer};
use seamwire::registry::Kind;
use seamwire_protocols::waos::{
    self, Input, InputResponder, OpenResponder, ProgramId, RunAfterStarted, RunResponder,
    ScreenshotResponder, Unreached, WaosHandler,
};

use super::desktop::Picture;
use super::program::Program;
use super::programs::Programs;

impl WaosHandler for Programs {
    async fn run(
        &self,
        peer: Peer,
        id: ProgramId,
        component: Vec<u8>,
        reply: RunResponder,
    ) -> io::Result<Done> {
        let started = tokio::select! {
            started = self.run(&id, component) => started,
            closed = peer.disconnected() => return Err(closed),
            () = peer.server_stopping() => Err("the host is stopping".into()),
        };
        // However this ends, dropping the run stops the program.
        let run = match started {
            Ok(run) => run,
            Err(reason) => return reply.refused(reason.to_string()).await,
        };
        tokio::select! {
            done = async { follow(&run, reply.started().await?).await } => done,
            closed = peer.disconnected() => Err(closed),
        }
    }

    async fn open(
        &self,
        _: Peer,
        id: ProgramId,
        files: Vec<String>,
        reply: OpenResponder,
    ) -> io::Result<Done> {
        match self.open(&id, files).await {
            Ok(()) => reply.opened().await,
            Err(reason) => reply.refused(reason.to_string()).await,
        }
    }

    async fn screenshot(
        &self,
        _: Peer,
        id: ProgramId,
        reply: ScreenshotResponder,
    ) -> io::Result<Done> {
        let Some(program) = self.live_run(&id) else {
            return reply.unreached(Unreached::NotRunByCargoWaos).await;
        };
        let pictures = program.desktop.pictures();
        let encoded = tokio::task::spawn_blocking(|| {
            pictures.into_iter().map(Picture::encode).collect::<Result<_, _>>()
        });
        match encoded.await? {
            Ok(windows) => reply.screenshots(windows).await,
            Err(error) => reply.refused(format!("cannot make a PNG: {error}")).await,
        }
    }

    async fn input(
        &self,
        _: Peer,
        id: ProgramId,
        window: u32,
        input: Input,
        reply: InputResponder,
    ) -> io::Result<Done> {
        let Some(program) = self.live_run(&id) else {
            return reply.unreached(Unreached::NotRunByCargoWaos).await;
        };
        let seconds =
            waos::REGISTRY.find(Kind::Limit, "picture_wait_seconds").and_then(|limit| limit.number);
        let patience = Duration::from_secs(seconds.unwrap_or_default().unsigned_abs());
        match program.desktop.send(window, input, patience).await {
            Ok(new_picture) => reply.input_done(new_picture).await,
            Err(unreached) => reply.unreached(unreached).await,
        }
    }
}

/// A client that does not read holds this up, and so the program once its pipe is full.
async fn follow(program: &Program, mut reply: RunAfterStarted) -> io::Result<Done> {
    while let Some((stream, bytes)) = program.output.next().await {
        reply.output(stream, bytes).await?;
    }
    reply.ended(program.ended().await).await
}
