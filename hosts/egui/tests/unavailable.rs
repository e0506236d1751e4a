//! A build without the feature `drive`.

#![cfg(not(ldp))]

use std::process::Command;

const NAME: &str = "a_build_without_ldp_refuses_to_be_driven";

/// The test runs itself again, since that is the safe way to set a variable.
#[test]
fn a_build_without_ldp_refuses_to_be_driven() {
    if std::env::var_os("LURPIC_DRIVE").is_some() {
        let ran = seamwire_egui::run_native(
            "App",
            Default::default(),
            Box::new(|_| panic!("the app started")),
        );
        return println!("{}", ran.unwrap_err());
    }
    let mut again = Command::new(std::env::current_exe().unwrap());
    let output = again.args([NAME, "--nocapture"]).env("LURPIC_DRIVE", "on").output().unwrap();
    assert!(String::from_utf8(output.stdout).unwrap().contains("drive unavailable"));
}
