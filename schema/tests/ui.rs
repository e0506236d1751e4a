//! One test for each `.seam` file under `ui/`, against the file beside it.
//!
//! A file in `ui/errors/` is held against its full diagnostics, and one in `ui/valid/` against its
//! canonical form. `SNAPSHOTS=overwrite` rewrites the expectations.

use std::path::{Path, PathBuf};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use snapbox::{Assert, Data};

fn main() {
    env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ui")).unwrap();
    let errors = trials("errors", "stderr", |path| {
        format!("{}\n", seamwire_schema::compile(path).expect_err("it should be refused"))
    });
    let valid = trials("valid", "canonical", |path| {
        let schema = seamwire_schema::compile(path).unwrap();
        let layer = schema.own_layer();
        format!("{}\n{}", schema.contract_digest(layer), schema.canonical_form(layer))
    });
    libtest_mimic::run(&Arguments::from_args(), errors.chain(valid).collect()).exit();
}

fn trials(folder: &str, extension: &str, run: fn(&Path) -> String) -> impl Iterator<Item = Trial> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == "seam"));
    paths.sort();
    paths.into_iter().map(move |path| {
        let expected = path.with_extension(extension);
        Trial::test(path.display().to_string(), move || {
            let check = Assert::new().action_env("SNAPSHOTS");
            check.eq(run(&path), Data::read_from(&expected, None).raw());
            Ok(())
        })
    })
}
