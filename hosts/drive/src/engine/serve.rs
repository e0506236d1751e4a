//! The server's thread.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, JoinHandle};

use seamwire::{Call, Listening, stop_signal};
use tokio::sync::oneshot;

use super::limits::seconds;
use super::shared::{Shared, now};

/// Dropping it stops the server cleanly, and waits until it has.
pub(super) struct ServerThread(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl ServerThread {
    pub(super) fn spawn(shared: Arc<Shared>, listening: Listening) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let signal = runtime.block_on(async { stop_signal() })?;
        let (stop, stopped) = oneshot::channel();
        let run = move || {
            runtime.block_on(async {
                tokio::spawn(quit_on_signal(Arc::clone(&shared), signal));
                serve(&shared, listening, stopped).await;
            });
            runtime.shutdown_background();
        };
        Ok(Self(Some((stop, thread::Builder::new().name("seamwire".to_owned()).spawn(run)?))))
    }
}

impl Drop for ServerThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            // A panic on that thread has been reported by the panic hook.
            let _ = thread.join();
        }
    }
}

/// A client that connects before the app has settled waits for its hello to be answered.
pub(super) async fn serve(shared: &Shared, listening: Listening, stop: impl Future) {
    let mut stop = std::pin::pin!(stop);
    tokio::select! {
        () = until_presentable(shared, &listening) => {}
        _ = &mut stop => return,
    }
    shared.stage().open(seconds(listening.limit("bootstrap_lease_seconds")), now());
    tokio::select! {
        served = listening.serve(stop) => served.unwrap_or_else(|error| eprintln!("drive: {error}")),
        () = watch_holders(shared) => {}
    }
}

async fn until_presentable(shared: &Shared, listening: &Listening) {
    until_warm(shared).await;
    if !shared.stage().is_observed() {
        // If this fails, frames are observed early, and serving says what is wrong.
        let _ = listening.until_client().await;
        shared.stage().expect_client();
        (shared.wake_host)();
        until_warm(shared).await;
    }
}

async fn until_warm(shared: &Shared) {
    let mut news = shared.news.subscribe();
    while !shared.stage().is_warm() && news.changed().await.is_ok() {}
}

/// Wakes the toolkit when a holder of input or time goes or falls silent, which a parked one would miss.
async fn watch_holders(shared: &Shared) {
    async fn gone(holder: Option<Call>) {
        let Some(holder) = holder else { return pending().await };
        holder.disconnected().await;
    }
    loop {
        let ([time, input], deadline) = {
            let stage = shared.stage();
            (stage.holders(), stage.deadline())
        };
        (shared.wake_host)();
        shared.news.send_replace(());
        tokio::select! {
            () = shared.submitted.notified() => {}
            () = gone(time) => {}
            () = gone(input) => {}
            () = tokio::time::sleep_until(deadline.unwrap_or_else(now).into()), if deadline.is_some() => {}
        }
    }
}

/// The first signal closes the app, which removes the socket. A second is for an app that hangs.
async fn quit_on_signal(shared: Arc<Shared>, first: impl Future) {
    first.await;
    let second = stop_signal();
    shared.must_quit.store(true, Ordering::SeqCst);
    (shared.wake_host)();
    if let Ok(second) = second {
        second.await;
        std::process::exit(130);
    }
}
