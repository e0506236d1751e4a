//! Lines of Python, laid out as `ruff format` would leave them.
//!
//! What does not fit on a line gets a line for each item and a trailing comma, which the formatter
//! takes as a wish to keep it so.

use std::fmt;

pub(super) const WIDTH: usize = 120;
const INDENT: &str = "    ";

/// An expression or a statement's head: text, and then perhaps items in brackets.
#[derive(Clone)]
pub(super) struct Code {
    head: String,
    items: Vec<Code>,
    tail: String,
    is_tuple: bool,
}

impl<T: Into<String>> From<T> for Code {
    fn from(text: T) -> Self {
        Self { head: text.into(), items: Vec::new(), tail: String::new(), is_tuple: false }
    }
}

impl Code {
    pub(super) fn brackets(open: &str, items: impl IntoIterator<Item = Self>, close: &str) -> Self {
        Self { items: items.into_iter().collect(), tail: close.to_owned(), ..open.into() }
    }

    pub(super) fn call(function: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        Self::brackets(&format!("{function}("), arguments, ")")
    }

    pub(super) fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        Self { is_tuple: true, ..Self::brackets("(", items, ")") }
    }

    pub(super) fn dict(entries: impl IntoIterator<Item = (String, Self)>) -> Self {
        let entries = entries.into_iter().map(|(key, value)| value.after(&format!("{key}: ")));
        Self::brackets("{", entries, "}")
    }

    /// The keyword argument `name=value`.
    pub(super) fn keyword(name: &str, value: impl Into<Self>) -> Self {
        value.into().after(&format!("{name}="))
    }

    pub(super) fn after(mut self, prefix: &str) -> Self {
        self.head.insert_str(0, prefix);
        self
    }

    pub(super) fn before(mut self, suffix: &str) -> Self {
        self.tail.push_str(suffix);
        self
    }

    fn lay_out(&self, depth: usize, end: &str, lines: &mut Vec<String>) {
        let indent = INDENT.repeat(depth);
        let flat = format!("{indent}{self}{end}");
        if flat.len() <= WIDTH || self.items.is_empty() {
            return lines.push(flat);
        }
        lines.push(format!("{indent}{}", self.head));
        self.items.iter().for_each(|item| item.lay_out(depth + 1, ",", lines));
        lines.push(format!("{indent}{}{end}", self.tail));
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.head)?;
        for (index, item) in self.items.iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        let comma = if self.is_tuple && self.items.len() == 1 { "," } else { "" };
        write!(f, "{comma}{}", self.tail)
    }
}

/// Statements that belong together at the top of a module, such as one class.
#[derive(Default)]
pub(super) struct Block {
    lines: Vec<String>,
}

impl Block {
    pub(super) fn of(statement: impl Into<Code>) -> Self {
        let mut block = Self::default();
        block.statement(0, statement);
        block
    }

    /// `target = a | b | c`
    pub(super) fn union(target: &str, members: &[String]) -> Self {
        let (mut block, flat) = (Self::default(), members.join(" | "));
        if target.len() + " = ".len() + flat.len() <= WIDTH || members.len() == 1 {
            return Self::of(format!("{target} = {flat}"));
        }
        let fits = INDENT.len() + flat.len() <= WIDTH;
        let inside = if fits { flat } else { members.join(&format!("\n{INDENT}| ")) };
        block
            .add(format!("{target} = (\n{INDENT}{inside}\n)").lines().map(str::to_owned).collect());
        block
    }

    pub(super) fn statement(&mut self, depth: usize, code: impl Into<Code>) {
        let mut lines = Vec::new();
        code.into().lay_out(depth, "", &mut lines);
        self.add(lines);
    }

    /// How the formatter would break a line that is still too long is not worth foreseeing.
    fn add(&mut self, mut lines: Vec<String>) {
        if lines.iter().any(|line| line.len() > WIDTH) {
            lines.last_mut().into_iter().for_each(|last| last.push_str("  # fmt: skip"));
        }
        self.lines.extend(lines);
    }

    /// Adds nothing if there are no docs.
    pub(super) fn docstring(&mut self, depth: usize, docs: &str) {
        let indent = INDENT.repeat(depth);
        let indented =
            |line: &str| if line.is_empty() { String::new() } else { indent.clone() + line };
        self.lines.extend(super::text::docstring(docs).lines().map(indented));
    }

    pub(super) fn documented(mut self, docs: &str) -> Self {
        self.docstring(0, docs);
        self
    }

    pub(super) fn blank_line(&mut self) {
        self.lines.push(String::new());
    }

    /// The head of a class, its docs, and then `body`.
    pub(super) fn class(&mut self, name: &str, base: Option<String>, docs: &str, body: Self) {
        let head = format!("class {name}");
        let based = |base: String| Code::call(&head, [base.into()]);
        self.statement(0, base.map_or(head.as_str().into(), based).before(":"));
        self.docstring(1, docs);
        match (docs.trim().is_empty(), body.lines.is_empty()) {
            (true, true) => self.statement(1, "pass"),
            (false, false) => self.blank_line(),
            _ => {}
        }
        self.lines.extend(body.lines);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    fn is_definition(&self) -> bool {
        let starts =
            |line: &String| ["@", "class ", "def "].iter().any(|word| line.starts_with(word));
        self.lines.first().is_some_and(starts)
    }
}

/// A module's text.
pub(super) fn join(blocks: impl IntoIterator<Item = Block>) -> String {
    let (mut text, mut follows_definition) = (String::new(), false);
    for block in blocks.into_iter().filter(|block| !block.is_empty()) {
        if !text.is_empty() {
            text += if follows_definition || block.is_definition() { "\n\n" } else { "\n" };
        }
        text.extend(block.lines.iter().flat_map(|line| [line, "\n"]));
        follows_definition = block.is_definition();
    }
    text
}
