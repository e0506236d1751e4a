//! Counts the commits under way in a session, so that a fence can wait for them without blocking.

use std::sync::Mutex;

use tokio::sync::Notify;

use crate::lock;

#[derive(Default)]
pub(super) struct Gate {
    inside: Mutex<usize>,
    emptied: Notify,
}

pub(super) struct Entered<'a>(&'a Gate);

impl Gate {
    pub(super) fn enter(&self) -> Entered<'_> {
        *lock(&self.inside) += 1;
        Entered(self)
    }

    pub(super) async fn until_empty(&self) {
        loop {
            let emptied = self.emptied.notified();
            if *lock(&self.inside) == 0 {
                return;
            }
            emptied.await;
        }
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        let mut inside = lock(&self.0.inside);
        *inside -= 1;
        if *inside == 0 {
            self.0.emptied.notify_waiters();
        }
    }
}
