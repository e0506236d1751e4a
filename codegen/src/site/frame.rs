//! What surrounds a page: the head, the navigation and the search index.

use seamwire_schema::model::Value;

use super::render::{Rendered, Section};
use super::{Site, escape, to_root};
use crate::NOTICE;

/// Even a fault in the escaping could run nothing and fetch nothing.
const POLICY: &str = "default-src 'none'; script-src 'self' file:; style-src 'self' file:; img-src 'self' file: data:";

pub(super) fn document(site: &Site, all: &[Rendered], page: &Rendered) -> String {
    let (root, name, content) = (to_root(&page.url), escape(&site.title), &page.html);
    let title = if page.title().starts_with(&site.title) {
        escape(page.title())
    } else {
        format!("{} · {name}", escape(page.title()))
    };
    let item = |other: &Rendered| match other.url == page.url {
        true => format!(
            "<li><a href=\"#\" aria-current=\"page\">{}</a>{}</li>\n",
            escape(page.title()),
            outline(page)
        ),
        false => format!(
            "<li><a href=\"{root}{}\">{}</a></li>\n",
            escape(&other.url),
            escape(other.title())
        ),
    };
    let pages: String = all.iter().map(item).collect();
    format!(
        r##"<!doctype html>
<!-- {NOTICE} -->
<html lang="en" data-root="{root}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{root}site.css">
<script src="{root}site.js"></script>
<script src="{root}search.js" defer></script>
</head>
<body>
<a class="skip" href="#site:content">Skip to the content</a>
<header>
<button type="button" class="menu" aria-expanded="false">Menu</button>
<a class="name" href="{root}index.html">{name}</a>
<input type="search" placeholder="Search (press /)" aria-label="Search" autocomplete="off">
<button type="button" class="theme">Theme</button>
<ol class="results" aria-label="Results" aria-live="polite" hidden></ol>
</header>
<nav aria-label="Contents"><ul>
{pages}</ul></nav>
<main id="site:content">
{content}</main>
</body>
</html>
"##
    )
}

/// The page's sections, each with its entries folded away.
fn outline(page: &Rendered) -> String {
    let link = |section: &Section, text: &str| {
        format!("<a href=\"#{}\">{}</a>", escape(&section.id), escape(text))
    };
    let group = |group: &[Section]| match group {
        [section] if section.level == 2 => format!("<li>{}</li>\n", link(section, &section.title)),
        [section, entries @ ..] if section.level == 2 => {
            let entries = entries.iter().filter(|entry| entry.level == 3);
            let entries: String =
                entries.map(|entry| format!("<li>{}</li>\n", link(entry, entry.name()))).collect();
            format!(
                "<li><details><summary>{}</summary><ul>\n{entries}</ul></details></li>\n",
                escape(&section.title)
            )
        }
        _ => String::new(),
    };
    format!(
        "<ul>\n{}</ul>",
        page.sections.chunk_by(|_, next| next.level > 2).map(group).collect::<String>()
    )
}

impl Section {
    /// Without the keyword that starts an entry of a reference.
    fn name(&self) -> &str {
        self.title.split_once(' ').filter(|_| self.is_entry).map_or(&self.title, |(_, name)| name)
    }
}

pub(super) fn search_index(pages: &[Rendered]) -> String {
    let mut entries = String::new();
    for page in pages {
        for section in &page.sections {
            let url = format!("{}#{}", page.url, section.id);
            let entry = [
                ("name", section.name()),
                ("title", &section.title),
                ("page", page.title()),
                ("url", &url),
                ("text", section.text.trim()),
            ];
            entries += &format!("{},\n", Value::map(entry.map(|(key, text)| (key, text.into()))));
        }
    }
    format!("// {NOTICE}\nglobalThis.searchIndex = [\n{entries}];\n")
}
