//! The README and the docs: their links lead somewhere, and their schemas compile.

use std::fs;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use crate::support::repository;

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["", "docs", "docs/reference"]
        .map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks in one language.
pub(crate) fn blocks(page: &str, language: &str) -> Vec<String> {
    let events: Vec<_> = pulldown_cmark::TextMergeStream::new(Parser::new(page)).collect();
    let texts = events.windows(2).filter_map(|pair| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(found))), Event::Text(text)]
            if &**found == language =>
        {
            Some(text.to_string())
        }
        _ => None,
    });
    texts.collect()
}

fn has_anchor(page: &str, anchor: &str) -> bool {
    let mut headings = page.lines().filter(|line| line.starts_with('#'));
    page.contains(&format!("<a id=\"{anchor}\">"))
        || headings.any(|line| {
            line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-") == anchor
        })
}

#[test]
fn every_link_leads_somewhere() {
    for (path, page) in pages() {
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url, .. }) = event else { continue };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_found = if anchor.is_empty() {
                target.exists()
            } else {
                has_anchor(&fs::read_to_string(target).unwrap(), anchor)
            };
            assert!(is_found, "{} links to {dest_url}", path.display());
        }
    }
}

#[test]
fn every_schema_in_the_docs_compiles() {
    let schemas: Vec<_> = pages().iter().flat_map(|(_, page)| blocks(page, "seam")).collect();
    assert!(schemas.len() > 5);
    for schema in schemas {
        let header =
            if schema.contains("protocol ") { "" } else { "protocol example 1 { wire session }\n" };
        seamwire_schema::compile_text("example.seam", &format!("{header}{schema}")).unwrap();
    }
}

#[test]
fn the_counter_takes_under_a_hundred_lines() {
    let lines = ["src/main.rs", "build.rs"].map(|file| {
        fs::read_to_string(repository().join("examples/counter").join(file))
            .unwrap()
            .lines()
            .count()
    });
    assert!(lines.iter().sum::<usize>() < 100, "{lines:?}");
}
