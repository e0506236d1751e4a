use std::sync::mpsc;
use std::time::Duration;

use tokio::time::sleep;

use super::*;

const GAP: Duration = Duration::from_millis(34);

#[derive(Clone, Debug, Default, PartialEq)]
struct Cells([u8; 4]);

impl Diff for Cells {
    type Changes = Vec<(usize, u8)>;

    fn changes_since(&self, earlier: &Self) -> Self::Changes {
        self.0.into_iter().enumerate().filter(|&(at, cell)| earlier.0[at] != cell).collect()
    }

    fn apply(&mut self, changes: Self::Changes) {
        changes.into_iter().for_each(|(at, cell)| self.0[at] = cell);
    }
}

fn set(source: &Revisioned<Cells>, at: usize, cell: u8) -> Result<u64, ()> {
    source.change(|cells| {
        cells.0[at] = cell;
        if cell == u8::MAX { Err(()) } else { Ok(()) }
    })
}

#[tokio::test(start_paused = true)]
async fn deltas_wait_for_their_snapshot_and_are_merged_to_the_rate() {
    let (source, (sent, deltas)) = (Revisioned::new(Cells::default()), mpsc::channel());
    let (first, subscription) = source.subscribe(GAP, move |delta| sent.send(delta).unwrap());
    let after = async |wait| {
        sleep(wait).await;
        deltas
            .try_iter()
            .map(|delta| (delta.base, delta.revision, delta.changes))
            .collect::<Vec<_>>()
    };
    let revisions = [(0, 1), (0, 1), (1, u8::MAX), (2, 5)].map(|(at, cell)| set(&source, at, cell));
    assert_eq!((first.revision, revisions), (0, [Ok(1), Ok(1), Err(()), Ok(2)]));
    assert_eq!(after(GAP * 9).await, []);
    subscription.resume();
    assert_eq!(after(GAP / 4).await, [(0, 2, vec![(0, 1), (2, 5)])]);
    set(&source, 3, 1).and(set(&source, 3, 2)).unwrap();
    assert_eq!(after(GAP / 2).await, []);
    assert_eq!(after(GAP / 2).await, [(2, 4, vec![(3, 2)])]);

    set(&source, 3, 3).unwrap();
    assert_eq!(subscription.rebase().revision, 5);
    set(&source, 3, 4).unwrap();
    assert_eq!(after(GAP * 9).await, []);
    subscription.resume();
    assert_eq!(after(GAP * 9).await, [(5, 6, vec![(3, 4)])]);
    set(&source, 3, 5).unwrap();
    drop(subscription);
    assert_eq!(after(GAP * 9).await, []);
}

#[tokio::test(start_paused = true)]
async fn a_replica_that_misses_deltas_never_holds_a_state_that_the_source_did_not() {
    let (mut random, (sent, deltas)) = (fastrand::Rng::with_seed(6), mpsc::channel());
    let (source, mut history) = (Revisioned::new(Cells::default()), vec![Cells::default()]);
    let (first, subscription) = source.subscribe(GAP, move |delta| sent.send(delta).unwrap());
    let (mut replica, mut seen) = (Replica::new((*first).clone()), Vec::new());
    subscription.resume();
    for _ in 0..5000 {
        let revision = set(&source, random.usize(..4), random.u8(..9)).unwrap();
        history.resize(revision as usize + 1, source.snapshot().state.clone());
        sleep(Duration::from_millis(random.u64(..40))).await;
        seen.extend(
            deltas.try_iter().filter(|_| random.u8(..10) > 0).map(|delta| replica.receive(delta)),
        );
        if replica.is_behind() && random.bool() {
            replica.resynchronise((*subscription.rebase()).clone());
            subscription.resume();
        }
        assert_eq!(replica.snapshot().state, history[replica.snapshot().revision as usize]);
    }
    for kind in [Received::Applied, Received::Ignored, Received::Gap] {
        assert!(seen.iter().filter(|each| **each == kind).count() > 50, "{kind:?}");
    }
}
