//! Smoothing the position between deltas. It only ever moves towards what the daemon has said.

const SECONDS: f64 = 0.07;

pub(super) struct Glide {
    from: [f64; 3],
    to: [f64; 3],
    since: f64,
}

impl Glide {
    pub(super) fn resting_at(position: [f64; 3]) -> Self {
        Self { from: position, to: position, since: f64::NEG_INFINITY }
    }

    /// Where to show the user at `now`, in seconds.
    pub(super) fn towards(&mut self, target: [f64; 3], now: f64) -> [f64; 3] {
        if target != self.to {
            *self = Self { from: self.at(now), to: target, since: now };
        }
        self.at(now)
    }

    fn at(&self, now: f64) -> [f64; 3] {
        let share = ((now - self.since) / SECONDS).clamp(0.0, 1.0);
        std::array::from_fn(|axis| self.from[axis] * (1.0 - share) + self.to[axis] * share)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_arrives_in_70_ms_and_turns_from_where_it_is() {
        let mut glide = Glide::resting_at([0.0; 3]);
        let mut x = |target, ms: f64| glide.towards([target, 0.0, 0.0], ms / 1000.0)[0].round();
        assert_eq!(
            [x(100.0, 0.0), x(100.0, 35.0), x(0.0, 35.0), x(0.0, 70.0), x(0.0, 900.0)],
            [0.0, 50.0, 50.0, 25.0, 0.0]
        );
    }
}
