//! What the latest frames cost.

use std::collections::VecDeque;

use seamwire_protocols::drive::FrameCost;

/// As many as `ui.cost` can ask for.
const KEPT: usize = 256;

#[derive(Default)]
pub(super) struct Costs(VecDeque<FrameCost>);

impl Costs {
    pub(super) fn record(&mut self, cost: FrameCost) {
        if self.0.len() == KEPT {
            self.0.pop_front();
        }
        self.0.push_back(cost);
    }

    pub(super) fn latest(&self, count: usize) -> Vec<FrameCost> {
        self.0.iter().skip(self.0.len().saturating_sub(count)).cloned().collect()
    }
}
