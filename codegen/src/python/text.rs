//! Users' text, as literals and docstrings that it cannot break out of.

use seamwire_schema::model::Decl;

/// A string literal. It is ASCII, so its length is its width.
pub(super) fn string(text: &str) -> String {
    quoted(text.chars(), unicode_escape)
}

pub(super) fn bytes(data: &[u8]) -> String {
    let chars = data.iter().map(|&byte| char::from(byte));
    format!("b{}", quoted(chars, |c| format!("\\x{:02x}", u32::from(c))))
}

/// The formatter wants whichever quotes need fewer escapes.
fn quoted(chars: impl Iterator<Item = char> + Clone, escape: fn(char) -> String) -> String {
    let count = |quote| chars.clone().filter(|&c| c == quote).count();
    let quote = if count('"') > count('\'') { '\'' } else { '"' };
    let mut literal = String::from(quote);
    for c in chars {
        match c {
            '\n' => literal += "\\n",
            _ if c == quote || c == '\\' => literal.extend(['\\', c]),
            ' '..='~' => literal.push(c),
            _ => literal += &escape(c),
        }
    }
    literal.push(quote);
    literal
}

fn unicode_escape(c: char) -> String {
    match u32::from(c) {
        point @ ..=0xffff => format!("\\u{point:04x}"),
        point => format!("\\U{point:08x}"),
    }
}

/// A declaration's docs, and what to use in its place.
pub(super) fn docs_of(decl: &Decl) -> String {
    let deprecated = decl.deprecated.as_ref().map(|advice| format!("Deprecated: {advice}"));
    paragraphs([decl.docs.clone(), deprecated.unwrap_or_default()])
}

/// Joins those that are not empty.
pub(super) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.trim().is_empty()).collect();
    parts.join("\n\n")
}

/// A whole docstring with no indentation of its own, or nothing if there are no docs.
pub(super) fn docstring(docs: &str) -> String {
    let lines: Vec<_> = docs.trim().lines().map(docstring_line).collect();
    match lines.as_slice() {
        [] => String::new(),
        [only] => format!("\"\"\"{only}\"\"\""),
        [first, rest @ ..] => {
            let written = rest.iter().filter(|line| !line.is_empty());
            let margin =
                written.map(|line| line.len() - line.trim_start().len()).min().unwrap_or(0);
            let rest = rest.iter().flat_map(|line| [line.get(margin..).unwrap_or(""), "\n"]);
            format!("\"\"\"{first}\n{}\"\"\"", rest.collect::<String>())
        }
    }
}

fn docstring_line(line: &str) -> String {
    let line = line.trim_end();
    let mut safe = String::new();
    for (at, c) in line.char_indices() {
        match c {
            '\\' => safe += "\\\\",
            '"' if at == 0 || at + 1 == line.len() || line[at + 1..].starts_with('"') => {
                safe += "\\\""
            }
            _ if c.is_whitespace() => safe.push(' '),
            _ if is_invisible(c) => safe += &unicode_escape(c),
            _ => safe.push(c),
        }
    }
    // In Markdown the two are the same, and only the first starts a doctest.
    if safe.trim_start().starts_with(">>>") { safe.replacen(">>>", "> > >", 1) } else { safe }
}

fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::{bytes, docstring, string};

    #[test]
    fn text_cannot_end_its_literal() {
        assert_eq!(string("a\"'\\\né🦀"), r#""a\"'\\\n\u00e9\U0001f980""#);
        assert_eq!(string("\"a\""), "'\"a\"'");
        assert_eq!(bytes(b"a\xff"), r#"b"a\xff""#);
        assert_eq!(docstring(r#""a" """ \"#), r#""""\"a" \"\"" \\""""#);
    }

    #[test]
    fn docs_hold_no_doctest() {
        assert_eq!(docstring("a\n\n  >>> b\n   c"), "\"\"\"a\n\n> > > b\n c\n\"\"\"");
    }
}
