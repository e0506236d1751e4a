//! Tests that launch an app and use it as a person would.
//!
//! ```no_run
//! use seamwire_drive::testing::App;
//!
//! let app = App::launch("target/debug/seamwire-demo");
//! app.get("draft").fill("Water the plants");
//! app.by_role("button", "Add").click();
//! app.by_role("checkbox", "Water the plants").expect_visible();
//! app.expect_export("draft", &"");
//! ```
//!
//! Actions wait for their widget, and expectations try again until they hold. Whatever fails panics, and
//! says what was seen. A test that panics for any reason leaves a screenshot, an outline and the app's
//! output in a folder that it names.

mod app;
mod launch;
mod locator;
mod screenshot;

pub use seamwire_protocols::drive::{State, Widget};

pub use self::app::App;
pub use self::launch::Launch;
pub use self::locator::Locator;

/// Ends the test with the error as a sentence.
#[track_caller]
fn must<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
