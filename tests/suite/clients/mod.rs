//! Every client against one table of cases, `tests/clients/cases.txt`.

mod packages;
mod rig;
mod rig_others;
mod rust;
mod shipped;
mod stage;

use std::path::Path;

pub(crate) use self::stage::Stage;

/// What every generator must cope with.
pub(crate) const SCHEMAS: [&str; 19] = [
    "tests/schemas/bare",
    "tests/schemas/calc",
    "tests/schemas/chatty",
    "tests/schemas/lsp",
    "tests/schemas/names",
    "tests/schemas/narrow",
    "tests/schemas/probe_more",
    "tests/schemas/prose",
    "tests/schemas/recursion",
    "tests/schemas/rig",
    "tests/schemas/rig_rpc",
    "tests/schemas/rig_talk",
    "tests/schemas/shapes",
    "tests/schemas/stamped",
    "tests/schemas/talk",
    "schema/drive",
    "schema/hyprune",
    "schema/waos",
    "examples/counter/counter",
];

struct Case {
    name: &'static str,
    stage: &'static str,
    text: &'static str,
}

fn cases() -> impl Iterator<Item = Case> {
    include_str!("../../clients/cases.txt").split("\n== ").skip(1).map(|text| {
        let (name, stage) = text.lines().next().unwrap().split_once(' ').unwrap();
        Case { name, stage, text }
    })
}

impl Case {
    fn expected(&self, encoding: &str) -> String {
        let marked = self.text.lines().filter_map(|line| line.split_once("> "));
        let wanted = marked.filter(|(mark, _)| mark.is_empty() || *mark == encoding);
        wanted.map(|(_, line)| format!("{line}\n")).collect()
    }
}

/// `drive` takes the steps of a case against a socket, and gives what it printed.
fn hold_to(
    cases: impl Iterator<Item = Case>,
    encoding: &str,
    drive: impl Fn(&str, &Path) -> String,
) {
    let (mut failures, mut count) = (String::new(), 0);
    for case in cases {
        let (stage, expected) = (Stage::set(case.stage), case.expected(encoding));
        let printed = drive(case.name, &stage.socket);
        if printed != expected {
            failures += &format!("== {}\nwanted:\n{expected}got:\n{printed}\n", case.name);
        }
        stage.check();
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "of {count} cases, these failed:\n{failures}");
}
