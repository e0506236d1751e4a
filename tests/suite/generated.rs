//! The generator's output as text: the same everywhere, with users' words kept as words.

use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag};
use seamwire_codegen::{Files, Target, generate};

use crate::support::repository;

fn generate_from(path: impl AsRef<std::path::Path>) -> Vec<Files> {
    let schema = seamwire_schema::compile(path).unwrap();
    let targets =
        [Target::Rust, Target::Markdown, Target::Proto, Target::JsonSchema, Target::OpenRpc];
    targets.into_iter().filter_map(|target| generate(&schema, target).ok()).collect()
}

#[test]
fn the_bytes_do_not_depend_on_the_folder_or_on_how_the_schema_was_saved() {
    let (original, folder) = (repository().join("tests/schemas"), tempfile::tempdir().unwrap());
    for name in ["probe.seam", "probe_more.seam", "prose.seam"] {
        let text = fs::read_to_string(original.join(name)).unwrap();
        fs::write(folder.path().join(name), format!("\u{feff}{}", text.replace('\n', "\r\n")))
            .unwrap();
    }
    for name in ["probe_more.seam", "prose.seam"] {
        assert_eq!(generate_from(original.join(name)), generate_from(folder.path().join(name)));
    }
}

#[test]
fn a_crlf_checkout_is_fresh_and_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    for files in generate_from("seamwire:waos") {
        let (name, text) = files.iter().next().unwrap();
        let (path, crlf) = (folder.path().join(name), text.replace('\n', "\r\n"));
        assert_eq!(files.stale_in(folder.path()), std::slice::from_ref(&path));
        fs::write(&path, &crlf).unwrap();
        files.write_to(folder.path()).unwrap();
        assert!(
            files.stale_in(folder.path()).is_empty() && fs::read_to_string(path).unwrap() == crlf
        );
    }
}

#[test]
fn awkward_docs_and_names_break_no_table_and_make_no_markup() {
    let [_, markdown, ..] = &generate_from(repository().join("tests/schemas/prose.seam"))[..]
    else {
        panic!()
    };
    let page = markdown.iter().next().unwrap().1;
    let (mut headings, mut text) = (0, String::new());
    for event in Parser::new_ext(page, Options::ENABLE_TABLES).skip(3) {
        match event {
            Event::Html(html) | Event::InlineHtml(html) => assert!(
                html.starts_with("<a id=\"") && !html.contains("fake") || &*html == "</a>",
                "{html}"
            ),
            Event::Start(Tag::Link { dest_url, .. }) => {
                assert!(dest_url.starts_with(['#', 'h']), "{dest_url}")
            }
            Event::Start(Tag::Image { .. }) => panic!("an image"),
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Start(Tag::TableCell) => text.push('¦'),
            Event::Text(words) | Event::Code(words) => text.push_str(&words),
            _ => {}
        }
    }
    assert_eq!(
        headings,
        page.lines().filter(|line| line.starts_with('#')).count(),
        "a fence swallowed a heading"
    );
    let cell = "¦A pipe | and code | with one, <script>alert(2)</script> over two lines \\¦old¦";
    for words in [
        "<script>alert(1)</script> and */ and \"\"\"",
        "¦pi|pe<script>¦string (matching ",
        cell,
        "Ends in a backslash \\",
    ] {
        assert!(text.contains(words), "{words}");
    }
}
