//! A running app.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use seamwire::{CallError, Connection, Json, Wait};
use seamwire_protocols::drive::*;
use seamwire_protocols::ldp::session::Address;
use seamwire_protocols::ldp::{
    self, Execute, FrameRunParams, LdpClient, Mode, Tail, TimeAdvanceParams, TimeModeParams,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::launch::Process;
use super::{Launch, Locator, must};
use crate::client::{read_export, selector};

const FRAME: Duration = Duration::from_nanos(16_666_667);
/// The most that a plan may run.
const PLAN_FRAMES: u32 = 4096;

/// An app that a test has launched. Dropping it kills the app.
#[derive(Debug)]
pub struct App {
    connection: Connection,
    process: Process,
    pub(super) launch: Launch,
}

impl App {
    /// Starts the program at this path with the defaults of [`Launch`].
    #[track_caller]
    pub fn launch(program: impl AsRef<OsStr>) -> Self {
        Launch::new(program).start()
    }

    #[track_caller]
    pub(super) fn new(process: Process, connection: Connection, launch: Launch) -> Self {
        let app = Self { connection, process, launch };
        if app.launch.is_virtual {
            must(app.ldp().time_mode(TimeModeParams { mode: Mode::Virtual }).wait());
        }
        app
    }

    /// The widgets that a [selector](crate::client::selector) finds. A bare word is a test ID.
    #[track_caller]
    pub fn get(&self, written: &str) -> Locator<'_> {
        Locator::new(self, must(selector(written)))
    }

    /// The widgets with this role and this name.
    #[track_caller]
    pub fn by_role(&self, role: &str, name: &str) -> Locator<'_> {
        let (role, name) = (Some(must(role.parse())), Some(must(name.parse())));
        Locator::new(self, Selector { role, name, ..Selector::default() })
    }

    /// The widgets with this name.
    #[track_caller]
    pub fn by_text(&self, name: &str) -> Locator<'_> {
        Locator::new(self, Selector { name: Some(must(name.parse())), ..Selector::default() })
    }

    /// Types into the widget that has focus.
    #[track_caller]
    pub fn type_text(&self, text: &str) {
        must(self.drive().ui_type(UiTypeParams { text: text.to_owned() }).wait());
    }

    /// Presses a key or a chord, such as `enter` or `primary+z`.
    #[track_caller]
    pub fn press(&self, chord: &str) {
        must(self.drive().ui_keys(UiKeysParams { chords: vec![must(chord.parse())] }).wait());
    }

    /// Resizes the window's inside.
    #[track_caller]
    pub fn resize(&self, width: u32, height: u32) {
        must(
            self.drive()
                .ui_resize(UiResizeParams { width, height, timeout_ms: self.timeout() })
                .wait(),
        );
    }

    /// Runs a command, and waits until its jobs have committed.
    #[track_caller]
    pub fn execute(&self, command: &str, version: u64) {
        let params = Execute { name: command.to_owned(), version };
        if self.launch.is_virtual {
            let steps = vec![ldp::Step::CmdExecute { params }];
            must(self.ldp().frame_run(FrameRunParams { steps, ..plan() }).wait());
        } else {
            must(self.ldp().cmd_execute(params).wait());
        }
    }

    /// Lets at least this much [virtual time](Launch::virtual_time) pass, at 60 frames a second.
    #[track_caller]
    pub fn advance(&self, time: Duration) {
        let mut left = time.as_nanos().div_ceil(FRAME.as_nanos());
        while left > 0 {
            let frames = left.min(PLAN_FRAMES.into()) as u32;
            must(
                self.ldp()
                    .frame_run(FrameRunParams { advance: Some(Tail::Frames(frames)), ..plan() })
                    .wait(),
            );
            left -= u128::from(frames);
        }
    }

    /// Reads an export of any kind, now. A collection comes as the list of its items.
    #[track_caller]
    pub fn read<T: DeserializeOwned>(&self, export: &str) -> T {
        let address = Address { name: Some(export.to_owned()), ..Address::default() };
        must(must(read_export(&self.connection, address).wait()).to())
    }

    /// Waits until an export has this value.
    #[track_caller]
    pub fn expect_export(&self, export: &str, value: &impl Serialize) {
        self.expect_export_at(export, "", value);
    }

    /// The same for a part of it, such as `/0/title`.
    #[track_caller]
    pub fn expect_export_at(&self, export: &str, pointer: &str, value: &impl Serialize) {
        self.expect(Condition::Export {
            name: export.to_owned(),
            at: pointer.to_owned(),
            equals: must(Json::new(value)),
        });
    }

    /// Waits until nothing is animating and no job is pending.
    #[track_caller]
    pub fn expect_idle(&self) {
        self.expect(Condition::Idle);
    }

    /// Waits until the window looks like the PNG at `path`.
    ///
    /// With `SEAMWIRE_SCREENSHOTS=overwrite` it writes that file instead, once the app is idle.
    #[track_caller]
    pub fn expect_screenshot(&self, path: impl AsRef<Path>) {
        self.compare_screenshot(None, path.as_ref());
    }

    /// The window as a PNG, now.
    #[track_caller]
    pub fn screenshot(&self) -> Vec<u8> {
        must(self.drive().ui_screenshot(UiScreenshotParams::default()).wait()).png
    }

    /// The widgets as indented text, now. Each line starts with a selector.
    #[track_caller]
    pub fn outline(&self) -> String {
        must(self.drive().ui_outline(UiOutlineParams::default()).wait()).text
    }

    /// The last lines that the app wrote to stderr.
    pub fn log(&self) -> String {
        self.process.log()
    }

    /// Where other clients can connect.
    pub fn socket(&self) -> &Path {
        &self.process.socket
    }

    /// The test's own session, for all that is not here.
    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    fn ldp(&self) -> LdpClient {
        self.connection.client()
    }

    pub(super) fn drive(&self) -> DriveClient {
        self.connection.client()
    }

    #[track_caller]
    pub(super) fn timeout(&self) -> Timeout {
        must(Timeout::new(self.launch.timeout.as_millis().try_into().unwrap_or(u32::MAX)))
    }

    #[track_caller]
    pub(super) fn expect(&self, until: Condition) {
        must(self.wait_for(until));
    }

    /// A wait runs no frame, so on virtual time this runs them, for as long as the timeout.
    pub(super) fn wait_for(&self, until: Condition) -> Result<(), CallError<UiWaitError>> {
        let wait = |timeout_ms| {
            self.drive().ui_wait(UiWaitParams { until: until.clone(), timeout_ms }).wait()
        };
        if !self.launch.is_virtual {
            return wait(self.timeout());
        }
        let mut passed = Duration::ZERO;
        loop {
            match wait(must(Timeout::new(0))) {
                Err(CallError::Thrown { error: UiWaitError::WaitTimeout, .. })
                    if passed < self.launch.timeout =>
                {
                    passed += self.step();
                }
                Err(CallError::Thrown { error, detail }) => {
                    let detail = detail.map(|seen| {
                        seen.replacen("0 ms", &format!("{} ms", passed.as_millis()), 1)
                    });
                    return Err(CallError::Thrown { error, detail });
                }
                outcome => return outcome,
            }
        }
    }

    /// Runs one frame of virtual time, and returns its length.
    #[track_caller]
    pub(super) fn step(&self) -> Duration {
        must(
            self.ldp()
                .time_advance(TimeAdvanceParams { duration_ns: plan().step_duration_ns })
                .wait(),
        );
        FRAME
    }

    /// It cannot fail, since it runs while the test is failing already.
    fn leave_evidence(&self) {
        let (folder, drive) = (self.launch.failure_folder(), self.drive());
        let screenshot =
            drive.ui_screenshot(UiScreenshotParams::default()).wait().map(|shot| shot.png);
        let outline =
            drive.ui_outline(UiOutlineParams::default()).wait().map(|outline| outline.text.into());
        let files = [
            ("screenshot.png", screenshot.ok()),
            ("outline.txt", outline.ok()),
            ("stderr.txt", Some(self.log().into())),
        ];
        let written = fs::create_dir_all(&folder).and_then(|()| {
            files.into_iter().try_for_each(|(name, bytes)| match bytes {
                Some(bytes) => fs::write(folder.join(name), bytes),
                // The app has gone, and an earlier run's file would mislead.
                None => fs::remove_file(folder.join(name)).or(Ok(())),
            })
        });
        match written {
            Ok(()) => eprintln!("what the app last showed and wrote is in {}", folder.display()),
            Err(error) => eprintln!("cannot write to {}: {error}", folder.display()),
        }
    }
}

/// One that does nothing yet, at 60 frames a second and with the largest budget.
fn plan() -> FrameRunParams {
    FrameRunParams::new(must(ldp::Duration::new(FRAME.as_nanos() as u64)), PLAN_FRAMES)
}

impl Drop for App {
    fn drop(&mut self) {
        if thread::panicking() {
            self.leave_evidence();
        }
    }
}
