//! Users' Markdown as doc comments that `gofmt` leaves alone and that no tool takes for a directive.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use seamwire_schema::model::Decl;

/// A comment that starts with `summary`, if that is not empty, and has a declaration's docs and `notes`.
pub(super) fn describe(summary: &str, decl: &Decl, notes: &[String]) -> String {
    let mut blocks = vec![Block::Paragraph(summary.to_owned())];
    blocks.extend(parse(&decl.docs));
    blocks.extend(notes.iter().cloned().map(Block::Paragraph));
    let deprecation = decl.deprecated.iter().map(|note| format!("Deprecated: {note}"));
    blocks.extend(deprecation.map(Block::Paragraph));
    render(&blocks)
}

/// A comment of plain paragraphs.
pub(super) fn plain(text: &str) -> String {
    render(&text.split("\n\n").map(|text| Block::Paragraph(text.to_owned())).collect::<Vec<_>>())
}

enum Block {
    Paragraph(String),
    /// Nested lists are flattened.
    List(Vec<String>),
    Code(String),
}

fn parse(docs: &str) -> Vec<Block> {
    let (mut blocks, mut lists, mut links) = (Vec::new(), 0, Vec::new());
    for event in Parser::new(docs) {
        let text = match event {
            Event::Start(Tag::List(_)) => {
                blocks.extend((lists == 0).then(|| Block::List(Vec::new())));
                lists += 1;
                continue;
            }
            Event::End(TagEnd::List(_)) => {
                lists -= 1;
                continue;
            }
            Event::Start(Tag::Item) => {
                if let Some(Block::List(items)) = blocks.last_mut() {
                    items.push(String::new());
                }
                continue;
            }
            Event::Start(Tag::CodeBlock(_)) if lists == 0 => {
                blocks.push(Block::Code(String::new()));
                continue;
            }
            Event::Start(Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock) if lists == 0 => {
                blocks.push(Block::Paragraph(String::new()));
                continue;
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                links.push(dest_url);
                continue;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => match links.pop() {
                Some(url) if url.starts_with("https://") || url.starts_with("http://") => {
                    format!(" ({url})")
                }
                _ => continue,
            },
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => text.to_string(),
            Event::Code(text) => format!("`{text}`"),
            Event::SoftBreak | Event::HardBreak => "\n".to_owned(),
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) => " ".to_owned(),
            _ => continue,
        };
        match blocks.last_mut() {
            Some(Block::Paragraph(so_far) | Block::Code(so_far)) => so_far.push_str(&text),
            Some(Block::List(items)) => {
                items.last_mut().into_iter().for_each(|item| *item += &text)
            }
            None => {}
        }
    }
    blocks
}

fn render(blocks: &[Block]) -> String {
    let mut written: Vec<Vec<String>> = Vec::new();
    for block in blocks {
        // Go would join two indented blocks, and take the indentation off one that came first.
        let may_indent = written.last().is_some_and(|last| !last[0].starts_with(['\t', ' ']));
        let mut lines = match block {
            Block::Code(text) if may_indent && starts_as_code(text) => code(text),
            Block::List(items) if may_indent => bullets(items, "  - "),
            Block::List(items) => bullets(items, "- "),
            Block::Paragraph(text) | Block::Code(text) => prose(text.lines()),
        };
        // A lone line with no full stop would be made a heading.
        if let [line] = &mut lines[..]
            && !written.is_empty()
            && line.starts_with(char::is_uppercase)
            && line.ends_with(char::is_alphanumeric)
        {
            line.push('.');
        }
        written.extend((!lines.is_empty()).then_some(lines));
    }
    let comment = |line: &String| match line.is_empty() || line.starts_with('\t') {
        true => format!("//{line}\n"),
        false => format!("// {line}\n"),
    };
    let blocks: Vec<String> =
        written.iter().map(|lines| lines.iter().map(comment).collect()).collect();
    blocks.join("//\n")
}

fn prose<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let tamed = lines.map(|line| {
        let mut line = inert(&line.split_whitespace().collect::<Vec<_>>().join(" "));
        // These would become curly quotes, or the definition of a link.
        for (special, parted) in [("``", "` `"), ("''", "' '"), ("]:", "] :")] {
            while line.contains(special) {
                line = line.replace(special, parted);
            }
        }
        line
    });
    tamed.filter(|line| !line.is_empty()).collect()
}

fn bullets(items: &[String], marker: &str) -> Vec<String> {
    prose(items.iter().map(String::as_str)).iter().map(|item| format!("{marker}{item}")).collect()
}

/// Go takes an indented block for a list if it starts like one.
fn starts_as_code(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_graphic() && !c.is_ascii_digit() && !"-*+".contains(c))
}

fn code(text: &str) -> Vec<String> {
    let indented =
        |line: &str| format!("\t{}", inert(&line.replace('\t', "    "))).trim_end().to_owned();
    text.trim_end().lines().map(indented).collect()
}

/// `line` with no build constraint, and no character that the compiler refuses or that hides text.
fn inert(line: &str) -> String {
    let is_unfit = |c: char| {
        c.is_control()
            || matches!(c, '\u{feff}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    line.replace(is_unfit, "\u{fffd}").replace("+build", "+ build").replace("go:build", "go: build")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_becomes_a_go_comment() {
        let docs = "Some *care*, `a`.\n\n- one\n  - two\n\n# Then\n\n```\nrun()\n```\n\n+build ''x";
        let wanted = "// Some care, `a`.\n//\n//   - one\n//   - two\n//\n// Then.\n//\n//\trun()\n//\n// + build ' 'x\n";
        assert_eq!(render(&parse(docs)), wanted);
    }
}
