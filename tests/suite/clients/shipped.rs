//! The committed packages and descriptions of the shipped protocols.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use seamwire_codegen::{Files, Language, Target, generate, package};

use crate::support::process::{host, run};
use crate::support::repository;

/// Every file below `folder`, but for what installing a package leaves there.
fn read_all(folder: &Path, found: &mut BTreeMap<PathBuf, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_file() {
            found.insert(path.clone(), fs::read_to_string(path).unwrap());
        } else if !["node_modules", "dist", "__pycache__"].iter().any(|name| path.ends_with(name)) {
            read_all(&path, found);
        }
    }
}

#[test]
fn what_is_committed_is_fresh() {
    let generated = repository().join("generated");
    let compile = |name| seamwire_schema::compile(format!("seamwire:{name}")).unwrap();
    let mut wanted = BTreeMap::new();
    let mut want = |folder: &str, files: Files| {
        let place = generated.join(folder);
        wanted.extend(files.iter().map(|(path, text)| (place.join(path), text.to_owned())));
    };
    for name in ["ldp", "drive", "waos", "hyprune"] {
        for (folder, language) in [
            ("typescript", Language::TypeScript),
            ("python", Language::Python),
            ("go", Language::Go),
        ] {
            want(&format!("{folder}/{name}"), package(&compile(name), language, None).unwrap());
        }
    }
    want("proto", generate(&compile("ldp"), Target::Proto).unwrap());
    want("proto", generate(&compile("drive"), Target::Proto).unwrap());
    want("openrpc", generate(&compile("hyprune"), Target::OpenRpc).unwrap());
    for name in ["testing.py", "pytest_plugin.py"] {
        let text = fs::read_to_string(repository().join("hosts/drive/python").join(name)).unwrap();
        wanted.insert(generated.join("python/drive/drive_client").join(name), text);
    }

    let mut found = BTreeMap::new();
    for folder in ["typescript", "python", "go", "proto", "openrpc"] {
        read_all(&generated.join(folder), &mut found);
    }
    let stale =
        wanted.keys().chain(found.keys()).find(|path| wanted.get(*path) != found.get(*path));
    assert_eq!(stale, None, "run scripts/generate");
}

#[test]
fn the_manuals_pytest_example_and_the_python_layer_drive_the_demo() {
    let script = repository().join("tests/clients/python/demo");
    run(Command::new(script).arg(host("seamwire-demo"))).success();
}

#[test]
fn the_terminal_shell_conforms() {
    let script = repository().join("tests/clients/typescript/shell");
    let ran = run(Command::new(script).arg(host("seamwire-hyprune")));
    assert!(ran.success().contains("15 passed"), "{}", ran.stdout);
}
