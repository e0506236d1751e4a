//! LDP end to end: real apps, headless and in a window, and real clients.
//!
//! It has a harness of its own for two reasons. The last test needs to know what all the others did. And
//! the program is also an app, which must have the main thread.

mod clicks;
mod command_line;
mod control;
mod coverage;
mod extension;
mod input;
mod plans;
mod reads;
mod streams;
mod support;
mod test_api;
mod traps;
mod window;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// Declares a module's tests, and lists them as `TESTS`.
#[macro_export]
macro_rules! tests {
    ($(fn $name:ident() $body:block)*) => {
        $(fn $name() $body)*
        pub(crate) const TESTS: &[(&str, fn())] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}

type Test = (&'static str, fn());

fn trials(tests: &[&[Test]]) -> Vec<Trial> {
    let trial = |(name, test): Test| {
        Trial::test(name.trim_start_matches("e2e::"), move || {
            test();
            Ok(())
        })
    };
    tests.concat().into_iter().map(trial).collect()
}

fn main() -> ExitCode {
    if std::env::var_os(traps::VARIABLE).is_some() {
        return traps::main();
    }
    let arguments = Arguments::from_args();
    let all = [
        clicks::TESTS,
        command_line::TESTS,
        control::TESTS,
        extension::TESTS,
        input::TESTS,
        plans::TESTS,
        reads::TESTS,
        streams::TESTS,
        test_api::TESTS,
        window::TESTS,
    ];
    let ran = libtest_mimic::run(&arguments, trials(&all));
    if ran.has_failed() || ran.num_filtered_out > 0 || ran.num_passed == 0 {
        return ran.exit_code();
    }
    libtest_mimic::run(&arguments, trials(&[coverage::TESTS])).exit_code()
}
