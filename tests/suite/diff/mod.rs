//! `seamwire diff`

mod mutations;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::clients::SCHEMAS;
use crate::support::process::{run, seamwire};
use crate::support::repository;

/// A row is `whom it breaks :: a schema :: what is said`. In the schema, `«a/b»` is `a` in the old version and `b` in the new.
fn rows(table: &str) -> impl Iterator<Item = (&str, [String; 2], &str)> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let [whom, text, saying] = line.split(" :: ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let head = if text.contains("protocol ") { "" } else { "protocol p 1 { wire session } " };
        let version = |side: usize| {
            let parts = text.split(['«', '»']).enumerate();
            head.to_owned()
                + &parts
                    .map(
                        |(at, part)| {
                            if at % 2 == 0 { part } else { part.split('/').nth(side).unwrap() }
                        },
                    )
                    .collect::<String>()
        };
        (whom.trim(), [version(0), version(1)], saying)
    })
}

fn hold_to(table: &str, status: i32) {
    let (folder, mut failures) = (tempfile::tempdir().unwrap(), String::new());
    for (whom, [old, new], saying) in rows(table) {
        fs::write(folder.path().join("old.seam"), &old).unwrap();
        fs::write(folder.path().join("new.seam"), &new).unwrap();
        let diff = |flags: &[&str]| {
            run(seamwire(["diff", "old.seam", "new.seam"]).args(flags).current_dir(&folder))
        };
        let (words, json) = (diff(&[]), diff(&["--json"]));
        let report: Value = serde_json::from_str(&json.stdout).unwrap_or_default();
        let changes = || report["changes"].as_array().into_iter().flatten();
        let broken = ["json", "binary", "source"]
            .into_iter()
            .filter(|who| changes().any(|change| change["breaks"][who] == true));
        let broken = Vec::from_iter(broken).join(",");
        if [words.status, json.status] != [Some(status); 2]
            || broken != whom.trim_start_matches('-')
            || !words.stdout.contains(saying)
        {
            failures += &format!(
                "{old}\n{new}\nwanted {whom} and `{saying}`, got {broken}:\n{}{}\n",
                words.stdout, words.stderr
            );
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn safe_changes_exit_with_0() {
    hold_to(include_str!("safe.txt"), 0);
}

#[test]
fn breaking_changes_exit_with_1() {
    hold_to(include_str!("breaking.txt"), 1);
}

#[test]
fn no_schema_differs_from_itself() {
    for path in SCHEMAS {
        let schema =
            || seamwire_schema::compile(repository().join(format!("{path}.seam"))).unwrap();
        assert_eq!(seamwire_schema::diff(&schema(), &schema()).to_string(), "No change.", "{path}");
    }
}

#[test]
fn the_old_version_may_be_a_git_revision_with_its_own_imports() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let git = |line: &str| {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ]);
        run(git.args(line.split(' ')).current_dir(&folder)).success();
    };
    fs::create_dir(folder.path().join("api")).unwrap();
    write(
        "api/lamp.seam",
        "import \"../types.seam\" protocol lamp 1 { wire session } method dim(level: Level) public",
    );
    write("types.seam", "type Level = u8");
    ["init -q", "add .", "commit -qm first", "tag v1"].into_iter().for_each(git);
    write("types.seam", "type Level = u8 @range(0, 99)");

    let diff = |at: &str, arguments: &[&str]| {
        run(seamwire(["diff"]).args(arguments).current_dir(folder.path().join(at)))
    };
    for (at, old, new) in [
        (".", "v1", "api/lamp.seam"),
        ("api", "HEAD", "lamp.seam"),
        ("api", "v1:api/lamp.seam", "lamp.seam"),
        ("api", "v1:./lamp.seam", "lamp.seam"),
    ] {
        let ran = diff(at, &[old, new, "--json"]);
        let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
        assert_eq!((ran.status, &report["allowed"]), (Some(1), &json!(false)));
        assert_eq!(report["changes"][0]["place"], "type Level");
    }
    diff("api", &["v2", "lamp.seam"]).fails(2, "`v2` is no file, and no git revision");
    diff("api", &["v1:gone.seam", "lamp.seam"]).fails(1, "is no file, so it was asked of git");
    diff("api", &["gone.seam", "lamp.seam"]).fails(1, "cannot read `gone.seam`");
    diff("api", &["--", "--batch", "lamp.seam"]).fails(2, "`--batch` is no file");
}
