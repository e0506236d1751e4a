//! Lays pieces out in lines. A group goes on one line if it fits, and otherwise breaks at each of its own breaks.

const WIDTH: usize = 100;
const INDENT: &str = "  ";

pub(super) enum Piece {
    Text(String),
    /// A comment at the end of the last line that has text. It may pass the width.
    Remark(String),
    Space,
    /// A new line in a broken group, and otherwise a space if `spaced`.
    Break {
        spaced: bool,
    },
    /// A new line if what comes next does not fit, and otherwise a space.
    Fill,
    /// It breaks every group that it is in.
    Newline,
    Blank,
    /// In a broken group only.
    TrailingComma,
    /// The same.
    TrailingBlank,
    Group,
    EndGroup,
    Indent,
    Dedent,
}

#[derive(Default)]
struct Printer {
    out: String,
    column: usize,
    depth: usize,
    /// White space is owed until there is text to follow it, so that a remark can get in before it.
    owed_newlines: usize,
    owes_space: bool,
    ends_in_comment: bool,
}

pub(super) fn print(pieces: &[Piece]) -> String {
    let (mut printer, mut broken) = (Printer::default(), vec![true]);
    for (at, piece) in pieces.iter().enumerate() {
        let is_broken = broken.last() == Some(&true);
        let fits = |groups| fits(&pieces[at + 1..], groups, printer.next_column());
        match piece {
            Piece::Text(text) => printer.write(text),
            Piece::Remark(text) => printer.remark(text),
            Piece::Break { .. } if is_broken => printer.owe(1),
            Piece::Fill if is_broken && !fits_after_space(&pieces[at + 1..], &printer) => {
                printer.owe(1)
            }
            Piece::Space | Piece::Fill | Piece::Break { spaced: true } => printer.owes_space = true,
            Piece::Newline => printer.owe(1),
            Piece::Blank => printer.owe(2),
            Piece::TrailingComma if is_broken => printer.write(","),
            Piece::TrailingBlank if is_broken => printer.owe(2),
            Piece::Break { .. } | Piece::TrailingComma | Piece::TrailingBlank => {}
            Piece::Group => broken.push(is_broken && !fits(1)),
            Piece::EndGroup => drop(broken.pop()),
            Piece::Indent => printer.depth += 1,
            Piece::Dedent => printer.depth -= 1,
        }
    }
    if printer.out.is_empty() { printer.out } else { printer.out + "\n" }
}

fn fits_after_space(pieces: &[Piece], printer: &Printer) -> bool {
    fits(pieces, 0, printer.next_column() + 1)
}

/// Whether the `open` groups fit flat, along with what follows them up to the first place for a new line.
fn fits(pieces: &[Piece], mut open: usize, mut column: usize) -> bool {
    for piece in pieces {
        match piece {
            Piece::Break { .. } | Piece::Fill | Piece::Newline | Piece::Blank if open == 0 => break,
            Piece::Newline | Piece::Blank => return false,
            Piece::Text(text) => column += text.chars().count(),
            Piece::Space | Piece::Fill | Piece::Break { spaced: true } => column += 1,
            Piece::TrailingComma if open == 0 => column += 1,
            Piece::Group if open > 0 => open += 1,
            Piece::EndGroup if open > 0 => open -= 1,
            _ => {}
        }
        if column > WIDTH {
            return false;
        }
    }
    true
}

impl Printer {
    fn owe(&mut self, newlines: usize) {
        self.owed_newlines = if self.out.is_empty() { 0 } else { self.owed_newlines.max(newlines) };
    }

    fn next_column(&self) -> usize {
        match self.owed_newlines {
            0 => self.column + usize::from(self.owes_space),
            _ => self.depth * INDENT.len(),
        }
    }

    fn write(&mut self, text: &str) {
        self.column = self.next_column() + text.chars().count();
        match std::mem::take(&mut self.owed_newlines) {
            0 if self.owes_space => self.out.push(' '),
            0 => {}
            newlines => self.out += &("\n".repeat(newlines) + &INDENT.repeat(self.depth)),
        }
        self.out += text;
        (self.owes_space, self.ends_in_comment) = (false, text.starts_with("//"));
    }

    fn remark(&mut self, text: &str) {
        if self.ends_in_comment {
            return self.write(text);
        }
        self.out += &format!(" {text}");
        self.ends_in_comment = true;
    }
}
