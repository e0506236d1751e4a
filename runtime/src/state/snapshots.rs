//! Versions of collections that are held still while a client reads their pages.

use std::time::Instant;

use super::Viewer;
use super::exports::Items;
use super::limits::Limits;
use crate::codec::canonical;

/// One version of one collection.
#[derive(Clone)]
pub(crate) struct Frozen {
    pub(crate) name: &'static str,
    pub(crate) version: u64,
    pub(crate) items: Items,
}

struct Held {
    number: u64,
    session: u64,
    account: u64,
    expires: Instant,
    /// Its last page was read, so it may give way to a new one before its time is up.
    read_through: bool,
    frozen: Frozen,
}

#[derive(Default)]
pub(crate) struct Snapshots {
    /// Oldest first.
    held: Vec<Held>,
    last_number: u64,
}

impl Snapshots {
    /// Returns the handle, or the name of the limit that is in the way.
    pub(crate) fn hold(
        &mut self,
        Viewer { session, account, .. }: Viewer,
        frozen: Frozen,
        limits: &Limits,
        now: Instant,
    ) -> Result<String, &'static str> {
        self.expire(now);
        while self.held.iter().filter(|held| held.session == session).count()
            >= limits.store_handles
        {
            self.release(|held| held.session == session).ok_or("store_handles")?;
        }
        while self.bytes(account) + frozen.items.json_bytes() > limits.store_snapshot_bytes {
            self.release(|held| held.account == account).ok_or("store_snapshot_bytes")?;
        }
        self.last_number += 1;
        let expires = now + limits.store_handle;
        self.held.push(Held {
            number: self.last_number,
            session,
            account,
            expires,
            read_through: false,
            frozen,
        });
        Ok(format!("store/{}", self.last_number))
    }

    fn bytes(&self, account: u64) -> usize {
        self.held
            .iter()
            .filter(|held| held.account == account)
            .map(|held| held.frozen.items.json_bytes())
            .sum()
    }

    fn release(&mut self, among: impl Fn(&Held) -> bool) -> Option<Held> {
        let oldest = self.held.iter().position(|held| held.read_through && among(held))?;
        Some(self.held.remove(oldest))
    }

    /// The version behind a handle, for a read of the items before `end`.
    pub(crate) fn read(
        &mut self,
        session: u64,
        handle: &str,
        end: usize,
        now: Instant,
    ) -> Option<Frozen> {
        self.expire(now);
        let number: u64 = canonical(handle.strip_prefix("store/")?)?;
        let held =
            self.held.iter_mut().find(|held| held.number == number && held.session == session)?;
        held.read_through |= end >= held.frozen.items.as_slice().len();
        Some(held.frozen.clone())
    }

    pub(crate) fn expire(&mut self, now: Instant) {
        self.held.retain(|held| now < held.expires);
    }

    pub(crate) fn forget(&mut self, session: u64) {
        self.held.retain(|held| held.session != session);
    }
}
