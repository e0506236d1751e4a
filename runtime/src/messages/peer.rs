//! What a handler can learn of the other side.

use std::io::{self, ErrorKind};

use tokio::sync::watch;

/// The client of a conversation.
///
/// A handler is told when it goes, and is not dropped. So it can stop its work in its own way.
#[derive(Clone, Debug)]
pub struct Peer {
    /// Nothing is sent on either. Each says its piece when its sender is dropped.
    pub(super) open: watch::Receiver<()>,
    pub(super) serving: watch::Receiver<()>,
}

async fn dropped(receiver: &watch::Receiver<()>) {
    let _ = receiver.clone().changed().await;
}

impl Peer {
    /// Waits until the client has closed the connection or its own half of it, or has sent a bad frame.
    /// The handler can return the error.
    pub async fn disconnected(&self) -> io::Error {
        dropped(&self.open).await;
        io::Error::new(ErrorKind::UnexpectedEof, "the peer closed the connection")
    }

    /// Whether [`disconnected`](Self::disconnected) would wait.
    pub fn is_connected(&self) -> bool {
        self.open.has_changed().is_ok()
    }

    /// Waits until the server is told to stop. The conversation then has `shutdown_seconds` to end.
    pub async fn server_stopping(&self) {
        dropped(&self.serving).await;
    }
}
