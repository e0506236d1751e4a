//! The link to the server, which is made again whenever it is lost.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, watch};

use super::Mcp;
use super::tools::Catalogue;
use crate::output::{Outcome, note};
use crate::server::{Server, refuse_flags};

/// Between looks for a server that is not running.
const LOOK_EVERY: Duration = Duration::from_millis(500);

const NOTICES: [Option<&str>; 3] = [
    None,
    Some(
        "Note: the connection to the app was lost, and is new. The app may have restarted, so check its state.",
    ),
    Some(
        "Note: the app has restarted since the last call. What you saw of its state may no longer hold.",
    ),
];

pub(super) struct Link {
    pub(super) server: Server,
    pub(super) catalogue: Catalogue,
}

impl Link {
    async fn open(options: &Mcp) -> Outcome<Self> {
        let server = options.server.open().await?;
        let catalogue = match &server {
            Server::Session(connection) => {
                refuse_flags(&[("--hello", options.hello.is_some())], "session")?;
                let schemas = options.server.schemas(connection).await?;
                Catalogue::of_session(&schemas, &connection.welcome().grants, options.all)?
            }
            Server::JsonRpc(server) => {
                server.greet(options.hello.as_deref()).await?;
                Catalogue::of_jsonrpc(server)
            }
            Server::Messages(server) => Catalogue::of_messages(server),
        };
        Ok(Self { server, catalogue })
    }

    async fn ended(&self) {
        match &self.server {
            Server::Session(connection) => drop(connection.ended().await),
            Server::JsonRpc(server) => server.closed().await,
            Server::Messages(_) => pending().await,
        }
    }

    pub(super) async fn has_ended(&self) -> bool {
        tokio::select! {
            biased;
            () = self.ended() => true,
            () = async {} => false,
        }
    }

    fn instance(&self) -> Option<&str> {
        if let Server::Session(connection) = &self.server {
            Some(&connection.welcome().instance_id)
        } else {
            None
        }
    }
}

pub(super) struct Bridge {
    options: Mcp,
    /// The latest link, even if it has ended.
    latest: watch::Sender<Option<Arc<Link>>>,
    opening: Mutex<()>,
    /// The place in `NOTICES` of what the agent has yet to be told.
    notice: AtomicU8,
}

impl Bridge {
    pub(super) fn new(options: Mcp) -> Self {
        Self {
            options,
            latest: watch::Sender::new(None),
            opening: Mutex::new(()),
            notice: AtomicU8::new(0),
        }
    }

    pub(super) fn latest(&self) -> Option<Arc<Link>> {
        self.latest.borrow().clone()
    }

    /// Hears of each new link, whose tools may differ.
    pub(super) fn changes(&self) -> watch::Receiver<Option<Arc<Link>>> {
        self.latest.subscribe()
    }

    pub(super) fn take_notice(&self) -> Option<&'static str> {
        NOTICES[usize::from(self.notice.swap(0, Ordering::Relaxed))]
    }

    /// A link that has not ended.
    pub(super) async fn link(&self) -> Outcome<Arc<Link>> {
        let _one_at_a_time = self.opening.lock().await;
        let last = self.latest();
        if let Some(last) = &last
            && !last.has_ended().await
        {
            return Ok(Arc::clone(last));
        }
        let link = Arc::new(Link::open(&self.options).await?);
        let notice = last.map_or(0, |last| if last.instance() == link.instance() { 1 } else { 2 });
        self.notice.fetch_max(notice, Ordering::Relaxed);
        self.latest.send_replace(Some(Arc::clone(&link)));
        Ok(link)
    }

    pub(super) async fn keep_linked(&self) -> ! {
        let mut last_cause = String::new();
        loop {
            match self.link().await.map_err(|failure| failure.into_message()) {
                Ok(link) => {
                    last_cause.clear();
                    link.ended().await;
                }
                Err(cause) if cause == last_cause => {}
                Err(cause) => {
                    note(&format!("waiting for the server: {cause}"));
                    last_cause = cause;
                }
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub(super) async fn close(&self) {
        if let Some(Link { server: Server::Session(connection), .. }) = self.latest().as_deref() {
            connection.close().await;
        }
    }
}
