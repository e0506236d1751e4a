//! The cases about what a value comes to at the other end.

use seamwire::{CallError, TypedClient};
use seamwire_tests::rig::*;

use super::{Driver, failure, refusal};

impl Driver<'_> {
    pub(super) async fn wide_integers(&self) {
        let rig = self.rig().await;
        for big in [9_007_199_254_740_993, u64::MAX] {
            let echoed = rig.rig_echo(Values { big: Some(big), ..Values::default() }).await;
            self.print(echoed.unwrap().big.unwrap());
        }
        let echoed = rig.rig_echo(Values { least: Some(i64::MIN), ..Values::default() }).await;
        self.print(echoed.unwrap().least.unwrap());
    }

    pub(super) async fn three_states(&self) {
        let rig = self.rig().await;
        for state in [None, Some(None), Some(Some("x".to_owned()))] {
            let values = Values { state, ..Values::default() };
            self.print(rig.rig_see(values.clone()).await.unwrap());
            let state = rig.rig_echo(values).await.unwrap().state;
            self.print(state.as_ref().map_or("absent", |set| set.as_deref().unwrap_or("null")));
        }
    }

    pub(super) async fn zero_and_false(&self) {
        let (rig, values) =
            (self.rig().await, Values { number: Some(0), flag: false, ..Values::default() });
        self.print(rig.rig_see(values.clone()).await.unwrap());
        let echoed = rig.rig_echo(values).await.unwrap();
        self.print(format!("{} {}", echoed.number.unwrap(), echoed.flag));
    }

    pub(super) async fn empty_collections(&self) {
        let empty = RigSizesParams { items: Vec::new(), table: Default::default() };
        self.print(self.rig().await.rig_sizes(empty).await.unwrap());
    }

    pub(super) async fn not_finite(&self) {
        let rig = self.rig().await;
        let echoed = rig.rig_echo(Values { real: Some(f64::INFINITY), ..Values::default() }).await;
        for outcome in [rig.rig_nan().await, echoed.map(|values| values.real.unwrap())] {
            self.print(outcome.map_or_else(|error| failure(&error), |real| real.to_string()));
        }
    }

    pub(super) async fn constraints(&self) {
        let rig = self.rig().await;
        let echo =
            |note: &str| rig.rig_echo(Values { note: Some(note.to_owned()), ..Values::default() });
        self.print(echo("🦀🦀🦀").await.unwrap().note.unwrap());
        let error = echo("abcd").await.unwrap_err();
        self.print(format!("{} {}", failure(&error), error.to_string().contains("note")));
    }

    pub(super) async fn secrets(&self) {
        let values = Values { password: Some("hunter2".to_owned()), ..Values::default() };
        let echoed = self.rig().await.rig_echo(values.clone()).await.unwrap();
        self.print(format!("{} {}", echoed == values, format!("{echoed:?}").contains("hunter2")));
    }

    pub(super) async fn errors(&self) {
        let rig = self.rig().await;
        let error = rig.rig_refuse().await.unwrap_err();
        if let CallError::Thrown {
            error: RigRefuseError::RigRefused(fields),
            detail: Some(detail),
        } = &error
        {
            self.print(format!("{} {} {detail}", failure(&error), fields.why));
        }
        self.print_failure(rig.rig_forbidden().await);
    }

    pub(super) async fn random_values(&self) {
        let (rig, mut same) = (self.rig().await, 0);
        for seed in 0..100 {
            let value = rig.rig_random(RigRandomParams { seed }).await.unwrap();
            match rig.rig_compare(RigCompareParams { seed, value }).await.unwrap() {
                Some(difference) => self.print(difference),
                None => same += 1,
            }
        }
        self.print(same);
    }

    pub(super) async fn newer_server(&self) {
        let rig: RigClient = match self.connector().connect().await {
            Ok(rig) => rig,
            Err(error) => return self.print(refusal(&error)),
        };
        let RigReportResult { level, growing } = rig.rig_report().await.unwrap();
        let unknown =
            (matches!(level, Level::Unrecognized(_)), matches!(growing, Growing::Unrecognized(_)));
        self.print(format!("{} {}", unknown.0, unknown.1));
        self.print(rig.rig_name_level(RigNameLevelParams { level }).await.unwrap());
        let mut all =
            rig.connection().subscribe(Default::default(), seamwire::Start::Now).await.unwrap();
        rig.rig_tick(RigTickParams { times: 1 }).await.unwrap();
        loop {
            if let Some(ticked) = all.next().await.unwrap().unwrap().event::<RigTickedEvent>() {
                break self.print(ticked.unwrap().n);
            }
        }
        let error = rig.rig_bump().await.unwrap_err();
        let is_explained = error.to_string().contains("another version of the schema");
        self.print(format!("{} {is_explained}", failure(&error)));
    }
}
