//! What waits to be written. A large body is not copied in: the ledger and the connection share it.

use crate::encoding::{Buffer, Shared};

#[derive(Default)]
pub(crate) struct Output {
    /// All but the shared bodies.
    pub(crate) own: Vec<u8>,
    /// Each with the place in `own` that it comes before.
    shared: Vec<(usize, Shared)>,
    shared_bytes: usize,
}

impl Output {
    pub(crate) fn len(&self) -> usize {
        self.own.len() + self.shared_bytes
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn clear(&mut self) {
        self.own.clear();
        self.shared.clear();
        self.shared_bytes = 0;
    }

    pub(crate) fn push(&mut self, body: &Buffer) {
        match body {
            Buffer::Own(bytes) => self.own.extend_from_slice(bytes),
            Buffer::Shared(bytes) => {
                self.shared.push((self.own.len(), bytes.clone()));
                self.shared_bytes += bytes.len();
            }
        }
    }

    /// The bytes in order, but for the first `skipped`. No piece is empty.
    pub(crate) fn pieces(&self, mut skipped: usize) -> impl Iterator<Item = &[u8]> {
        let last = self.shared.last().map_or(0, |(at, _)| *at);
        let pairs = self.shared.iter().scan(0, |start, (at, body)| {
            Some([&self.own[std::mem::replace(start, *at)..*at], body])
        });
        pairs.flatten().chain([&self.own[last..]]).filter_map(move |piece| {
            let gone = skipped.min(piece.len());
            skipped -= gone;
            (gone < piece.len()).then(|| &piece[gone..])
        })
    }

    /// What `fill` puts in a new one.
    #[cfg(test)]
    pub(crate) fn taken_from(fill: impl FnOnce(&mut Self)) -> Vec<u8> {
        let mut output = Self::default();
        fill(&mut output);
        output.pieces(0).flatten().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writing_can_go_on_from_any_byte() {
        let mut output = Output::default();
        for (at, part) in ["", "ab", "cd", "", "e", "fg", "", "h"].into_iter().enumerate() {
            output.push(&if at % 2 == 1 {
                Buffer::Shared(Vec::from(part).into())
            } else {
                Buffer::Own(part.into())
            });
        }
        for skipped in 0..=output.len() {
            assert_eq!(Vec::from_iter(output.pieces(skipped)).concat(), b"abcdefgh"[skipped..]);
        }
    }
}
