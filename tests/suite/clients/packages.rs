//! The generated packages: they pass their languages' checkers, install outside the checkout, and pass the cases.

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::{env, fs, thread};

use seamwire_codegen::{Language, package};

use super::{SCHEMAS, cases, hold_to};
use crate::awkward;
use crate::support::calls::program_of_calls;
use crate::support::process::{Served, run};
use crate::support::{PATIENCE, repository};

/// What a driver prints. If it fails or hangs, that is added.
fn drive(driver: &Path, case: &str, socket: &Path) -> String {
    let (mut output, input) = std::io::pipe().unwrap();
    let mut child = Command::new(driver)
        .arg(case)
        .arg(socket)
        .stdin(Stdio::null())
        .stdout(input.try_clone().unwrap())
        .stderr(input)
        .spawn()
        .unwrap();
    let (ended, end) = mpsc::channel::<()>();
    let reader = thread::spawn(move || {
        let (_ended, mut printed) = (ended, String::new());
        output.read_to_string(&mut printed).unwrap();
        printed
    });
    if end.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
        child.kill().unwrap();
    }
    let (status, printed) = (child.wait().unwrap(), reader.join().unwrap());
    if status.success() { printed } else { format!("{printed}{status}\n") }
}

/// `tests/clients/<folder>/build` checks the packages in its folder's `packages/`, and makes its `drivers/`.
/// It compiles the site's calls in `calls/`, and makes `example` from the first program of the language's page.
fn check(language: Language, folder: &str) {
    let outside = tempfile::tempdir().unwrap();
    let written = SCHEMAS.map(|path| {
        let schema = seamwire_schema::compile(repository().join(format!("{path}.seam"))).unwrap();
        (path.rsplit('/').next().unwrap().to_owned(), schema)
    });
    for (name, schema) in written.into_iter().chain(awkward::schemas()) {
        let place = outside.path().join("packages").join(name);
        package(&schema, language, None).unwrap().write_to(&place).unwrap();
        let (file, program) = program_of_calls(&schema, language);
        let file = outside.path().join("calls").join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, program).unwrap();
    }
    let build = repository().join("tests/clients").join(folder).join("build");
    run(Command::new(build).current_dir(outside.path())).success();
    let page = fs::read_to_string(repository().join(format!("docs/{folder}.md"))).unwrap();
    let shown = page.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    let counter = Served::counter("read,write");
    assert_eq!(
        run(Command::new(outside.path().join("example")).arg(&counter.socket)).success(),
        shown
    );

    let drivers: Vec<_> = fs::read_dir(outside.path().join("drivers")).unwrap().collect();
    assert!(!drivers.is_empty());
    for driver in drivers.into_iter().map(|entry| entry.unwrap().path()) {
        hold_to(cases(), "json", |case, socket| drive(&driver, case, socket));
    }
}

#[test]
fn typescript() {
    check(Language::TypeScript, "typescript");
}

#[test]
fn python() {
    check(Language::Python, "python");
}

#[test]
fn go() {
    check(Language::Go, "go");
}

#[test]
#[ignore = "for writing a client: it runs the driver in DRIVER, on the cases whose names have CASE"]
fn any_driver() {
    let (driver, part) = (env::var("DRIVER").unwrap(), env::var("CASE").unwrap_or_default());
    let chosen = cases().filter(|case| case.name.contains(&part));
    hold_to(chosen, "json", |case, socket| drive(driver.as_ref(), case, socket));
}
