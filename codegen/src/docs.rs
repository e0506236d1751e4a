//! Users' Markdown, made safe to put inside other Markdown.
//!
//! It is parsed and written again. Emphasis, lists, quotes, code and web links stay. HTML becomes text,
//! headings become bold, and every code block becomes a closed `text` fence, which is no doctest.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

/// The docs as blocks.
pub(crate) fn block(docs: &str) -> String {
    Writer::default().run(docs)
}

/// The docs on one line, fit for a table's cell.
pub(crate) fn line(docs: &str) -> String {
    Writer { one_line: true, ..Writer::default() }.run(docs)
}

/// `text` as inline code, whatever backticks it holds.
pub(crate) fn code(text: &str) -> String {
    let text = text.replace(is_invisible, "\u{fffd}");
    let ticks = "`".repeat(longest_tick_run(&text) + 1);
    let pad =
        if text.is_empty() || text.starts_with('`') || text.ends_with('`') { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// `text` as a fenced block, whatever backticks it holds.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let ticks = "`".repeat(longest_tick_run(text).max(2) + 1);
    format!("{ticks}{language}\n{}\n{ticks}", text.trim_end_matches('\n').replace('\t', "    "))
}

/// `text` with nothing in it that Markdown would act on.
pub(crate) fn plain(text: &str) -> String {
    let (mut escaped, text) = match text.trim_start() {
        trimmed if trimmed.len() < text.len() => (" ".to_owned(), trimmed),
        whole => (String::new(), whole),
    };
    let digits = text.chars().take_while(char::is_ascii_digit).count();
    for (at, c) in text.chars().enumerate() {
        let starts_block =
            (at == 0 && "#+-=".contains(c)) || (at == digits && at > 0 && ".)".contains(c));
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if c.is_control() && c.is_whitespace() => escaped.push(' '),
            _ if is_invisible(c) => escaped.push('\u{fffd}'),
            _ if starts_block || "\\`*_[]~|".contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// An entity such as `&#x202e;` can bring back what the lexer keeps out.
fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[derive(Default)]
struct Writer {
    one_line: bool,
    out: String,
    /// What each line starts with, for each list item and quote that is open.
    indents: Vec<String>,
    /// For each open list, the number of its next item.
    lists: Vec<Option<u64>>,
    /// For each open link, where it goes if that is the web.
    links: Vec<Option<String>>,
    code: Option<String>,
    /// Line breaks that are owed before the next text.
    breaks: usize,
    /// Nothing has been written since a list item or a quote opened.
    fresh: bool,
}

impl Writer {
    fn run(mut self, docs: &str) -> String {
        for event in TextMergeStream::new(Parser::new(docs)) {
            match (event, &mut self.code) {
                (Event::Text(text), Some(code)) => code.push_str(&text),
                (Event::Start(tag), _) => self.start(tag),
                (Event::End(tag), _) => self.end(tag),
                (Event::Code(text), _) => self.code_span(&text),
                (Event::Text(text) | Event::InlineHtml(text), _) => self.write(&plain(&text)),
                (Event::Html(text), _) => {
                    self.write(&plain(text.trim()));
                    self.gap(1);
                }
                (Event::SoftBreak | Event::HardBreak, _) => self.gap(1),
                _ => self.gap(2),
            }
        }
        self.out
    }

    fn gap(&mut self, breaks: usize) {
        if !self.out.is_empty() && !self.fresh {
            self.breaks = self.breaks.max(breaks);
        }
    }

    fn write(&mut self, text: &str) {
        // Four spaces at the start of a line would make it code.
        let starts_line = self.breaks > 0 || self.fresh || self.out.is_empty();
        let text = if starts_line { text.trim_start() } else { text };
        if text.is_empty() {
            return;
        }
        let (indent, breaks) = (self.indents.concat(), std::mem::take(&mut self.breaks));
        match breaks {
            0 => {}
            _ if self.one_line => self.out.push(' '),
            1 => self.out.push_str(&format!("\n{indent}")),
            _ => self.out.push_str(&format!("\n{}\n{indent}", indent.trim_end())),
        }
        self.out.push_str(&text.replace('\n', &format!("\n{indent}")));
        self.fresh = false;
    }

    fn code_span(&mut self, text: &str) {
        let span = code(text);
        self.write(&if self.one_line { span.replace('|', "\\|") } else { span });
    }

    fn open(&mut self, marker: &str, indent: String) {
        if !self.one_line {
            self.write(marker);
        }
        self.indents.push(indent);
        self.fresh = !self.one_line;
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => self.write("*"),
            Tag::Strong => self.write("**"),
            Tag::Heading { .. } => {
                self.gap(2);
                self.write("**");
            }
            Tag::CodeBlock(_) => self.code = Some(String::new()),
            Tag::BlockQuote(_) => {
                self.gap(2);
                self.open("> ", "> ".to_owned());
            }
            Tag::List(first) => {
                self.gap(if self.lists.is_empty() { 2 } else { 1 });
                // Only a list that starts at 1 can follow text with no blank line between.
                self.lists.push(
                    first.map(|first| if self.lists.is_empty() { first.min(999_999) } else { 1 }),
                );
            }
            Tag::Item => {
                self.gap(1);
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                let marker = number.map_or_else(|| "- ".to_owned(), |number| format!("{number}. "));
                self.open(&marker, " ".repeat(marker.len()));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                let is_tame = |c: char| c.is_ascii_graphic() && !"<>()\\|\"`".contains(c);
                let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
                self.links
                    .push((is_web && dest_url.chars().all(is_tame)).then(|| dest_url.to_string()));
                if self.links.last().is_some_and(Option::is_some) {
                    // After a `!`, the link would be an image.
                    self.write(if self.out.ends_with('!') { " [" } else { "[" });
                }
            }
            _ => self.gap(2),
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis => self.write("*"),
            TagEnd::Strong => self.write("**"),
            TagEnd::Heading(_) => {
                self.write("**");
                self.gap(2);
            }
            TagEnd::CodeBlock => {
                let text = self.code.take().unwrap_or_default();
                self.gap(2);
                if self.one_line {
                    self.code_span(&text.trim().replace(['\n', '\t'], " "))
                } else {
                    self.write(&fenced("text", &text))
                }
                self.gap(2);
            }
            TagEnd::BlockQuote(_) | TagEnd::Item => {
                self.indents.pop();
                self.fresh = false;
                self.gap(if tag == TagEnd::Item { 1 } else { 2 });
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.gap(if self.lists.is_empty() { 2 } else { 1 });
            }
            TagEnd::Link | TagEnd::Image => {
                if let Some(url) = self.links.pop().flatten() {
                    self.write(&format!("]({url})"));
                }
            }
            _ => self.gap(2),
        }
    }
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{CodeBlockKind, Options};

    use super::*;

    #[test]
    fn ordinary_markdown_is_kept() {
        let docs = "Some *care* and **more**, `a | b`,\nand [a page](https://example.com/a).\n\n- one\n  1. two\n- three\n\n> Said.";
        assert_eq!(block(docs), docs);
        assert_eq!(line("One `a | b`.\n\n- Two | 2\n- three"), "One `a \\| b`. Two \\| 2 three");
    }

    #[test]
    fn whatever_is_written_stays_text() {
        let pieces = [
            "\n",
            "\n\n",
            "    ",
            "\t",
            "```",
            "```rust",
            "~~~",
            "`",
            "<script>",
            "</script>",
            "<!--",
            "<a href=x>",
            "- ",
            "1. ",
            "> ",
            "# ",
            "===",
            "|",
            "[a]",
            "(javascript:x)",
            "(https://a.b)",
            "[a]: /x",
            "!",
            "\\",
            "*/",
            "\"\"\"",
            "*",
            "word",
            " ",
            "&lt;",
            "&#9;",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let docs: String =
                (0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let page =
                format!("{}\n\n| a | b |\n|---|---|\n| {} | END |\n", block(&docs), line(&docs));
            let events: Vec<_> = Parser::new_ext(&page, Options::ENABLE_TABLES).collect();
            for event in &events {
                let is_harmless = match event {
                    Event::Html(_)
                    | Event::InlineHtml(_)
                    | Event::Start(Tag::Heading { .. } | Tag::Image { .. }) => false,
                    Event::Start(Tag::CodeBlock(kind)) => {
                        *kind == CodeBlockKind::Fenced("text".into())
                    }
                    Event::Start(Tag::Link { dest_url, .. }) => dest_url.starts_with("https://"),
                    _ => true,
                };
                assert!(is_harmless, "{docs:?} gave {event:?} in {page:?}");
            }
            let last_cell = &events[events.len() - 5..events.len() - 3];
            assert_eq!(
                last_cell,
                [Event::Start(Tag::TableCell), Event::Text("END".into())],
                "{docs:?} gave {page:?}"
            );
        }
    }
}
