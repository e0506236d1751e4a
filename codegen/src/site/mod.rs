//! Static sites: a schema's reference, or any set of Markdown pages.
//!
//! A site needs no server. Its links are relative, and its search index is a script.

#![allow(missing_docs)]

mod frame;
mod render;

use seamwire_schema::Schema;

use self::render::Rendered;
use crate::{Files, example, go, markdown, python, rust, typescript};

/// The languages that a call is shown in. A fence of `call-<language>` holds one.
const LANGUAGES: [&str; 4] = ["Rust", "TypeScript", "Python", "Go"];

/// A call in Rust, TypeScript, Python and Go.
#[derive(Debug)]
pub struct Call {
    /// As the schema has it.
    pub name: String,
    pub code: [String; 4],
}

#[derive(Debug)]
pub struct Page {
    /// Such as `docs/go.md`. A `README.md` is its folder's index.
    pub path: String,
    pub markdown: String,
}

#[derive(Debug, Default)]
pub struct Site {
    pub title: String,
    pub pages: Vec<Page>,
    /// The paths of files that are copied beside the pages.
    pub assets: Vec<String>,
    /// Where any other file that a page links to can be seen. With none, such a link is only text.
    pub source_url: Option<String>,
}

pub fn calls(schema: &Schema) -> Vec<Call> {
    let examples = example::all(schema);
    let others = python::example::calls(schema, &examples)
        .into_iter()
        .zip(go::example::calls(schema, &examples));
    let call = |(example, (python, go)): (&example::Example<'_>, _)| Call {
        name: example.decl.name.clone(),
        code: [
            rust::example::call(schema, example),
            typescript::example::call(schema, example),
            python,
            go,
        ],
    };
    examples.iter().zip(others).map(call).collect()
}

/// The Markdown reference, with each call in each language.
pub fn reference(schema: &Schema) -> String {
    let fences = |call: Call| {
        let fence = |(language, code): (&str, String)| {
            crate::docs::fenced(&format!("call-{language}"), &code)
        };
        (call.name, Vec::from_iter(LANGUAGES.into_iter().zip(call.code).map(fence)).join("\n\n"))
    };
    markdown::page(schema, calls(schema).into_iter().map(fences).collect())
}

pub(crate) fn generate(schema: &Schema) -> Files {
    let pages = vec![Page { path: "README.md".to_owned(), markdown: reference(schema) }];
    Site { title: schema[schema.own_layer()].decl.wire_name.clone(), pages, ..Site::default() }
        .files()
}

impl Site {
    pub fn files(&self) -> Files {
        let rendered: Vec<Rendered> =
            self.pages.iter().map(|page| render::page(self, page)).collect();
        let mut files = Files::default();
        for page in &rendered {
            files.add(page.url.clone(), frame::document(self, &rendered, page));
        }
        files.add("search.js".to_owned(), frame::search_index(&rendered));
        files.embed("site.css".to_owned(), include_str!("site.css"));
        files.embed("site.js".to_owned(), include_str!("site.js"));
        files
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// The way from the page at `url` to the site's root.
fn to_root(url: &str) -> String {
    "../".repeat(url.matches('/').count())
}
