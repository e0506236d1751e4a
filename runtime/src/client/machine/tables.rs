//! Maps for keys that count up, which every call passes through. `BTreeMap` took a sixth of a pipelined call.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasherDefault, Hasher};

/// For keys that this client makes itself, so that no peer can make them collide.
pub(super) type Numbered<V> = HashMap<u64, V, BuildHasherDefault<Spread>>;

#[derive(Default)]
pub(super) struct Spread(u64);

impl Hasher for Spread {
    fn finish(&self) -> u64 {
        self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| hash.rotate_left(8) ^ u64::from(byte));
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}

/// In order of key. Entries come at the back, and mostly leave at the front.
#[derive(Clone)]
pub(super) struct Queue<V>(VecDeque<(u64, V)>);

impl<V> Default for Queue<V> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<V: Copy> Queue<V> {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn first(&self) -> Option<(u64, V)> {
        self.0.front().copied()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u64, V)> {
        self.0.iter().copied()
    }

    /// `key` must be above all that are here.
    pub(super) fn push(&mut self, key: u64, value: V) {
        self.0.push_back((key, value));
    }

    fn position(&self, key: u64) -> Option<usize> {
        if self.0.front()?.0 == key {
            Some(0)
        } else {
            self.0.binary_search_by_key(&key, |entry| entry.0).ok()
        }
    }

    pub(super) fn get(&self, key: u64) -> Option<V> {
        self.position(key).map(|at| self.0[at].1)
    }

    pub(super) fn remove(&mut self, key: u64) -> Option<V> {
        let at = self.position(key)?;
        if at == 0 { self.0.pop_front() } else { self.0.remove(at) }.map(|(_, value)| value)
    }
}
