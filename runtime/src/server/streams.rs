//! A server with no socket of its own.

use std::sync::Arc;
use std::{fmt, io};

use tokio::io::{AsyncRead, AsyncWrite};

use super::listening::{GRACE, Stopping, drain};
use super::shared::{Counters, Shared};
use super::shell;
use crate::Credentials;
use crate::transport::pump::now;

/// Serves streams that the program brings, such as pipes or the connections of a listener of its own. They
/// share sessions, events and exports. Dropping the last clone stops it at once.
#[derive(Clone)]
pub struct StreamServer(Arc<Stopping>);

impl StreamServer {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self(Arc::new(Stopping(shared)))
    }

    /// Serves one connection until it ends. `credentials` are what the policy and the handlers are told.
    pub fn serve<S: AsyncRead + AsyncWrite>(
        &self,
        stream: S,
        credentials: Option<Credentials>,
    ) -> impl Future<Output = io::Result<()>> + use<S> {
        let shared = Arc::clone(&self.0.0);
        // No timer runs while nobody is connected, so what has expired goes when somebody is.
        shared.sweep(now());
        shell::serve_stream(shared, stream, credentials)
    }

    /// What it holds now, and has done.
    pub fn counters(&self) -> Counters {
        self.0.0.counters()
    }

    /// Sends `sys.shutdown`, cancels operations, and gives handlers two seconds to end.
    pub async fn stop(&self) {
        self.0.0.shut_down();
        drop(tokio::time::timeout(GRACE, drain(&self.0.0)).await);
    }
}

impl fmt::Debug for StreamServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamServer")
            .field("protocol", &self.0.0.routes.protocol().name())
            .finish_non_exhaustive()
    }
}
