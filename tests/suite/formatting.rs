//! `seamwire fmt`

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use seamwire_schema::{compile_text, format_text};

use crate::support::process::{run, seamwire};
use crate::support::repository;

fn schemas_in(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let is_skipped = ["target", "node_modules", ".git", "schema/tests"]
            .iter()
            .any(|name| path.ends_with(name));
        if path.is_dir() && !is_skipped {
            schemas_in(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "seam") {
            found.push(path);
        }
    }
}

fn our_schemas() -> Vec<PathBuf> {
    let mut found = Vec::new();
    schemas_in(repository(), &mut found);
    assert!(found.len() > 20);
    found.sort();
    found
}

#[test]
fn our_own_schemas_are_formatted() {
    assert_eq!(run(seamwire(["fmt", "--check"]).args(our_schemas())).success(), "");
}

/// Words, strings, comments and marks. Doc comments keep their line breaks.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let is_word = |c: char| c.is_alphanumeric() || "_.-+".contains(c);
        let len = match first {
            '/' => text.find('\n').map_or(text.len(), |at| at + 1),
            '"' => {
                let mut is_escaped = false;
                2 + text[1..]
                    .find(|c| {
                        !std::mem::replace(&mut is_escaped, false)
                            && (c == '"' || {
                                is_escaped = c == '\\';
                                false
                            })
                    })
                    .unwrap()
            }
            _ if text.starts_with("->") => 2,
            _ if is_word(first) => text.find(|c| !is_word(c)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        all.push(&text[..len]);
        text = &text[len..];
    }
    all
}

/// The same tokens, with other white space between them, and now and then a comment.
fn scatter(text: &str, dice: &mut Rng, comments_in: u32) -> String {
    let mut out = String::new();
    for (at, token) in tokens(text).into_iter().enumerate() {
        let follows_docs =
            out.trim_end().rsplit('\n').next().unwrap().trim_start().starts_with("///");
        // An attribute that stands apart, on top of the next declaration, is an error.
        if dice.u32(..comments_in) == 0 && !follows_docs && !out.ends_with('@') && token != "@" {
            out += &format!("{}// remark {at}\n", [" ", "\n", "\n\n"][dice.usize(..3)]);
        }
        let gaps = if token.starts_with('/') || follows_docs {
            &["\n"][..]
        } else {
            &[" ", " ", "  \t", "\n"]
        };
        out += if out.ends_with('@') || (follows_docs && out.ends_with('\n')) {
            ""
        } else {
            gaps[dice.usize(..gaps.len())]
        };
        out += token;
    }
    out
}

#[test]
fn whatever_the_layout_the_comments_and_the_digest_are_kept_and_once_is_enough() {
    let mut dice = Rng::with_seed(9);
    let meaning = |text: &str| {
        Vec::from_iter(
            tokens(text)
                .into_iter()
                .filter(|token| *token != ",")
                .map(|token| token.trim().to_owned()),
        )
    };
    let without_blanks = |text: &str| {
        Vec::from_iter(text.lines().filter(|line| !line.is_empty()).map(str::to_owned))
    };
    for path in our_schemas() {
        let original = fs::read_to_string(&path).unwrap();
        let digest = |text: &str| {
            compile_text(&path, text).ok().map(|schema| schema.contract_digest(schema.own_layer()))
        };
        for comments_in in [u32::MAX, 40, 3] {
            let messy = scatter(&original, &mut dice, comments_in);
            let once = format_text(&path, &messy).unwrap_or_else(|errors| panic!("{errors}")).text;
            assert_eq!(meaning(&once), meaning(&messy), "{path:?}");
            assert_eq!(digest(&once), digest(&original), "{path:?}");
            let twice = format_text(&path, &once).unwrap().text;
            assert_eq!(once.lines().zip(twice.lines()).find(|(a, b)| a != b), None, "{path:?}");
            assert!(once == twice && !once.contains(" \n"), "{path:?}");
            let has_remarks = original
                .lines()
                .any(|line| line.contains(" // ") && !line.trim_start().starts_with("//"));
            if comments_in == u32::MAX && !has_remarks {
                let (once, original) = (without_blanks(&once), without_blanks(&original));
                assert_eq!(
                    once.iter().zip(&original).find(|(a, b)| a != b),
                    None,
                    "there is one style"
                );
            }
        }
    }
}

const MESSY: &str =
    "protocol a 1{wire session}// first\nstruct  P{x:u8,y?:list<u8>@len(1,2,),}\n\n\n\n// last";
const TIDY: &str = "protocol a 1 {\n  wire session\n} // first\n\nstruct P { x: u8, y?: list<u8> @len(1, 2) }\n\n// last\n";

#[test]
fn the_command_rewrites_in_place_and_leaves_a_file_with_errors_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let fmt = |arguments: &[&str]| run(seamwire(["fmt"]).args(arguments).current_dir(&folder));
    let files = [
        ("a é.seam", MESSY.to_owned(), TIDY.to_owned()),
        (
            "windows.seam",
            format!("\u{feff}{}", MESSY.replace('\n', "\r\n")),
            TIDY.replace('\n', "\r\n"),
        ),
        ("part.seam", "struct Q{p:Elsewhere}".to_owned(), "struct Q { p: Elsewhere }\n".to_owned()),
    ];
    files.iter().for_each(|(name, messy, _)| fs::write(path(name), messy).unwrap());
    fs::set_permissions(path("a é.seam"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("a é.seam", path("link.seam")).unwrap();

    let checked = fmt(&["--check", "a é.seam"]);
    checked.fails(1, "run this again without `--check`");
    assert_eq!(
        (checked.stdout, fs::read_to_string(path("a é.seam")).unwrap()),
        ("a é.seam\n".to_owned(), MESSY.to_owned())
    );

    let broken = [
        ("syntax.seam", "protocol a 1{wire session}struct P{x u8}"),
        ("names.seam", "protocol a 1{wire session}struct P{x:Nope}"),
    ];
    broken.iter().for_each(|(name, text)| fs::write(path(name), text).unwrap());
    let ran = fmt(&[
        "syntax.seam",
        "link.seam",
        "names.seam",
        "windows.seam",
        "part.seam",
        "missing.seam",
    ]);
    ["syntax.seam:1:", "`Nope`", "cannot read `missing.seam`"]
        .iter()
        .for_each(|saying| ran.fails(1, saying));
    broken
        .iter()
        .for_each(|(name, text)| assert_eq!(fs::read_to_string(path(name)).unwrap(), *text));
    files
        .iter()
        .for_each(|(name, _, tidy)| assert_eq!(fs::read_to_string(path(name)).unwrap(), *tidy));
    assert!(path("link.seam").is_symlink());
    assert_eq!(fs::metadata(path("a é.seam")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 6, "no draft is left");

    fs::write(path("input"), MESSY).unwrap();
    assert_eq!(
        run(seamwire(["fmt", "-"]).stdin(fs::File::open(path("input")).unwrap())).success(),
        TIDY
    );
}
