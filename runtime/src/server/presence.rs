//! What a handler can learn of its caller's connection, so that it can lend it something for a while.

use std::time::Instant;

use super::Call;

impl Call {
    /// Which of its session's connections made the call: 1, and one more after each resume.
    pub fn generation(&self) -> u64 {
        self.caller.generation
    }

    /// Whether that connection is open and still has its session.
    pub fn is_connected(&self) -> bool {
        self.caller.link.is_current()
    }

    /// Waits until [`is_connected`](Self::is_connected) is false.
    pub async fn disconnected(&self) {
        self.caller.link.retired().await;
    }

    /// When that connection last sent a well-formed line, a keepalive included, by tokio's clock.
    pub fn last_heard(&self) -> Instant {
        self.caller.link.last_heard()
    }

    /// Cancels the operations of that connection, and leaves it open.
    pub fn cancel_operations(&self, reason: &'static str) {
        let mut state = self.caller.session.state();
        if state.generation == self.caller.generation {
            state.cancel_operations(reason);
        }
    }
}
