//! The cases for a shell.
//!
//! Each case launches the shell against the fake daemon, and stands between the two. There it holds back,
//! drops and reorders frames, and judges the shell by what it sends.

mod audit;
mod cases;
mod line;
mod stage;
mod steps;

use std::ffi::OsString;
use std::path::Path;

use self::stage::Stage;
use super::report::Report;
use crate::Outcome;

pub(super) async fn run(command: &[OsString], user: Option<&Path>, report: &mut Report) -> Outcome {
    for (name, script) in report.choose(&[cases::CASES])? {
        let mut stage = Stage::launch(command, user)?;
        let (verdict, transcript) = (script(&mut stage).await, stage.transcript.clone());
        let caveat = stage.caveat;
        stage.close().await;
        report.add(name, &verdict, caveat, &transcript);
    }
    if user.is_none() {
        report.remark("Judged from the wire alone. With `--user`, the cases also press the shell's controls and check what it shows.");
    }
    Ok(())
}
