//! One page's Markdown as HTML. Markup in it becomes text, but for an anchor at the start of a heading.

use std::collections::HashSet;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

use super::{LANGUAGES, Page, Site, escape, to_root};

pub(super) struct Rendered {
    /// From the site's root.
    pub(super) url: String,
    pub(super) html: String,
    pub(super) sections: Vec<Section>,
}

/// A heading, and the text under it.
#[derive(Default)]
pub(super) struct Section {
    pub(super) level: usize,
    /// It is an entry of a reference, whose title is a keyword and a name.
    pub(super) is_entry: bool,
    pub(super) id: String,
    pub(super) title: String,
    pub(super) text: String,
}

impl Rendered {
    pub(super) fn title(&self) -> &str {
        self.sections.first().map_or(&self.url, |first| &first.title)
    }
}

fn url_of(path: &str) -> String {
    match path.strip_suffix("README.md") {
        Some(folder) => format!("{folder}index.html"),
        None => format!("{}.html", path.trim_end_matches(".md")),
    }
}

pub(super) fn page(site: &Site, page: &Page) -> Rendered {
    let mut writer =
        Writer { site, page, out: Vec::new(), sections: Vec::new(), ids: HashSet::new() };
    let mut events = Parser::new_ext(&page.markdown, Options::ENABLE_TABLES);
    while let Some(event) = events.next() {
        writer.event(event, &mut events);
    }
    let mut html = String::new();
    html::push_html(&mut html, writer.out.into_iter());
    Rendered { url: url_of(&page.path), html, sections: writer.sections }
}

struct Writer<'a> {
    site: &'a Site,
    page: &'a Page,
    out: Vec<Event<'a>>,
    sections: Vec<Section>,
    ids: HashSet<String>,
}

fn until<'a>(events: &mut dyn Iterator<Item = Event<'a>>, end: TagEnd) -> Vec<Event<'a>> {
    events.take_while(|event| *event != Event::End(end)).collect()
}

fn text_of(events: &[Event<'_>]) -> String {
    events
        .iter()
        .filter_map(|event| {
            if let Event::Text(text) | Event::Code(text) = event { Some(&**text) } else { None }
        })
        .collect()
}

impl<'a> Writer<'a> {
    fn html(&mut self, html: impl Into<String>) {
        self.out.push(Event::Html(html.into().into()));
    }

    fn all(&mut self, events: Vec<Event<'a>>) {
        let mut events = events.into_iter();
        while let Some(event) = events.next() {
            self.event(event, &mut events);
        }
    }

    fn event(&mut self, event: Event<'a>, rest: &mut dyn Iterator<Item = Event<'a>>) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                self.heading(level as usize, until(rest, TagEnd::Heading(level)))
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let language =
                    if let CodeBlockKind::Fenced(language) = &kind { language } else { "" };
                self.code(language, &text_of(&until(rest, TagEnd::CodeBlock)));
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                let (url, inside) = (self.resolve(&dest_url), until(rest, TagEnd::Link));
                url.iter().for_each(|url| self.html(format!("<a href=\"{}\">", escape(url))));
                self.all(inside);
                url.iter().for_each(|_| self.html("</a>"));
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                let (url, alt) = (
                    self.resolve(&dest_url).unwrap_or_default(),
                    text_of(&until(rest, TagEnd::Image)),
                );
                self.html(format!("<img src=\"{}\" alt=\"{}\">", escape(&url), escape(&alt)));
            }
            // So that a wide table scrolls by itself.
            Event::Start(Tag::Table(_)) => {
                self.out.extend([Event::Html("<div class=\"table\">".into()), event])
            }
            Event::End(TagEnd::Table) => self.out.extend([event, Event::Html("</div>\n".into())]),
            Event::Html(comment) if comment.starts_with("<!--") => {}
            Event::Html(text) | Event::InlineHtml(text) => self.out.push(Event::Text(text)),
            _ => {
                if let Some(section) = self.sections.last_mut() {
                    section.text += match &event {
                        Event::Text(text) | Event::Code(text) => text,
                        Event::SoftBreak
                        | Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::TableCell) => " ",
                        _ => "",
                    };
                }
                self.out.push(event);
            }
        }
    }

    fn heading(&mut self, level: usize, mut inside: Vec<Event<'a>>) {
        let anchor = match &inside[..] {
            [Event::InlineHtml(open), Event::InlineHtml(_), ..] => {
                open.strip_prefix("<a id=\"").and_then(|id| id.strip_suffix("\">"))
            }
            _ => None,
        };
        let title = text_of(&inside);
        // GitHub's rule, so that a link works there and here.
        let slug = || {
            title
                .to_lowercase()
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        };
        let (stem, skipped) = anchor.map_or_else(|| (slug(), 0), |id| (id.to_owned(), 2));
        let numbered =
            (0..).map(|nth| if nth == 0 { stem.clone() } else { format!("{stem}-{nth}") });
        let id = numbered.into_iter().find(|id| self.ids.insert(id.clone())).unwrap_or_default();
        self.html(format!("<h{level} id=\"{0}\"><a href=\"#{0}\">", escape(&id)));
        let is_plain = |event: &Event<'_>| matches!(event, Event::Text(_) | Event::Code(_));
        self.out.extend(inside.drain(skipped..).filter(is_plain));
        self.html(format!("</a></h{level}>\n"));
        self.sections.push(Section {
            level,
            is_entry: skipped > 0,
            id,
            title,
            text: String::new(),
        });
    }

    fn code(&mut self, language: &str, code: &str) {
        let call = language.strip_prefix("call-").filter(|language| LANGUAGES.contains(language));
        let open = if call == LANGUAGES.first().copied() { "<div class=\"calls\">" } else { "" };
        let close = if call == LANGUAGES.last().copied() { "</div>" } else { "" };
        let label =
            call.map(|language| format!(" data-language=\"{language}\"")).unwrap_or_default();
        self.html(format!(
            "{open}<pre{label}><code>{}</code></pre>{close}\n",
            escape(code.trim_end())
        ));
    }

    /// Where a link leads on the site, if anywhere.
    fn resolve(&self, link: &str) -> Option<String> {
        if link.contains(':') || link.starts_with(['#', '/']) {
            return ["#", "https://", "http://"]
                .iter()
                .any(|start| link.starts_with(start))
                .then(|| link.to_owned());
        }
        let (file, fragment) = link.split_at(link.find('#').unwrap_or(link.len()));
        let mut parts: Vec<_> = self.page.path.split('/').collect();
        for part in [".."].into_iter().chain(file.split('/')) {
            match part {
                ".." => drop(parts.pop()),
                "." | "" => {}
                _ => parts.push(part),
            }
        }
        let (path, root) = (parts.join("/"), to_root(&self.page.path));
        if self.site.pages.iter().any(|page| page.path == path) {
            Some(format!("{root}{}{fragment}", url_of(&path)))
        } else if self.site.assets.contains(&path) {
            Some(format!("{root}{path}"))
        } else {
            self.site.source_url.as_ref().map(|source| format!("{source}/{path}{fragment}"))
        }
    }
}
