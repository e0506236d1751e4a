//! The blocking form of the client.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

/// Blocks the thread in place of `.await`: `counter.counter_add(params).wait()`.
///
/// It works on every future of a client that was opened with
/// [`connect_blocking`](crate::Connector::connect_blocking). Do not use it inside `async` code.
pub trait Wait: Future + Sized {
    /// Blocks until the future is done.
    fn wait(self) -> Self::Output {
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        let mut future = pin!(self);
        loop {
            match future.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(output) => return output,
                Poll::Pending => thread::park(),
            }
        }
    }
}

impl<F: Future> Wait for F {}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
