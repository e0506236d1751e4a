//! Pieces of TypeScript source.

use std::collections::BTreeSet;

use seamwire_schema::model::{Decl, Value};

use crate::docs;

/// A list that is longer than this gets a line for each item.
const LIST_WIDTH: usize = 80;

pub(super) fn quoted(text: &str) -> String {
    json(&Value::from(text))
}

/// `${` is escaped, since linters take it for a slip.
pub(super) fn json(value: &Value) -> String {
    value
        .to_string()
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
        .replace("${", "\\u0024{")
}

pub(super) fn indent(text: &str) -> String {
    let line =
        |line: &str| if line.trim().is_empty() { "\n".to_owned() } else { format!("  {line}") };
    text.split_inclusive('\n').map(line).collect()
}

/// Lines between braces. Each part ends in a line break.
pub(super) fn block(parts: impl IntoIterator<Item = String>) -> String {
    let body: String = parts.into_iter().collect();
    if body.is_empty() { "{}".to_owned() } else { format!("{{\n{}}}", indent(&body)) }
}

/// Items between brackets, with commas.
pub(super) fn list(
    open: &str,
    items: impl IntoIterator<Item = impl Into<String>>,
    close: &str,
) -> String {
    let items: Vec<String> = items.into_iter().map(Into::into).collect();
    let (line, pad) = (items.join(", "), if open == "{" && !items.is_empty() { " " } else { "" });
    if line.len() <= LIST_WIDTH && !line.contains('\n') {
        format!("{open}{pad}{line}{pad}{close}")
    } else {
        format!("{open}\n{}{close}", indent(&(items.join(",\n") + ",\n")))
    }
}

/// An object with those of the members that have a value.
pub(super) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    list(
        "{",
        members.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?))),
        "}",
    )
}

pub(super) fn flag(is_set: bool) -> Option<String> {
    is_set.then(|| "true".to_owned())
}

/// A `Map` from names on the wire.
pub(super) fn table<'a>(of: &str, entries: impl Iterator<Item = (&'a Decl, String)>) -> String {
    let entries = entries.map(|(decl, value)| format!("[{}, {value}]", quoted(&decl.wire_name)));
    format!("new Map<string, {of}>({})", list("[", entries, "]"))
}

/// The comment of a declaration, or nothing. `notes` are paragraphs of Markdown that is already safe.
pub(super) fn comment(decl: &Decl, notes: &[String]) -> String {
    let paragraphs = [docs::block(&decl.docs)].into_iter().chain(notes.iter().cloned());
    let deprecated =
        decl.deprecated.iter().map(|why| format!("@deprecated {}", inert(&docs::plain(why))));
    let paragraphs: Vec<_> = paragraphs
        .filter(|text| !text.is_empty())
        .map(|text| inert(&text))
        .chain(deprecated)
        .collect();
    match paragraphs.join("\n\n") {
        text if text.is_empty() => text,
        text if !text.contains('\n') => format!("/** {text} */\n"),
        text => {
            let lines: String = text
                .lines()
                .map(|line| format!(" * {line}").trim_end().to_owned() + "\n")
                .collect();
            format!("/**\n{lines} */\n")
        }
    }
}

/// Keeps Markdown from ending its comment, and from being read as a tag or as an order to the compiler.
fn inert(markdown: &str) -> String {
    let (mut safe, mut is_code) = (String::new(), false);
    for c in markdown.chars() {
        let last = safe.chars().next_back().unwrap_or(' ');
        let starts_tag = c == '@' && !is_code && (last.is_whitespace() || "{*/".contains(last));
        if starts_tag || (c == '/' && last == '*') {
            safe.push('\\');
        }
        is_code = c != '\n' && is_code != (c == '`');
        safe.push(c);
    }
    safe
}

/// Each word of generated code that a dot follows, outside comments and strings.
pub(super) fn namespaces_in(code: &str) -> BTreeSet<String> {
    let (mut found, mut word) = (BTreeSet::new(), String::new());
    for line in code.lines().filter(|line| !line.trim_start().starts_with(['/', '*'])) {
        let mut chars = line.chars();
        while let Some(c) = chars.next() {
            match c {
                '.' => drop(found.insert(std::mem::replace(&mut word, c.into()))),
                '"' => {
                    while let Some(c) = chars.next().filter(|&c| c != '"') {
                        (c == '\\').then(|| chars.next());
                    }
                }
                _ if c.is_ascii_alphanumeric() || "_#".contains(c) => word.push(c),
                _ => word.clear(),
            }
        }
        word.clear();
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{inert, namespaces_in};

    #[test]
    fn docs_cannot_end_their_comment_or_give_orders() {
        assert_eq!(
            inert("@ts-expect-error `a */ @b` me@host\n{@link x}"),
            "\\@ts-expect-error `a *\\/ @b` me@host\n{\\@link x}"
        );
    }

    #[test]
    fn only_code_asks_for_an_import() {
        let found =
            namespaces_in("/** a.b */\nf(t.u8, \"\\\" session.x\", this.#errors.y, shapes.A.b)");
        let named: Vec<_> = found.iter().filter(|word| !word.starts_with('.')).collect();
        assert_eq!(named, ["shapes", "t", "this"]);
    }
}
