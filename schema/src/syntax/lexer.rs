//! From text to tokens. Every byte lands in exactly one token.

use std::ops::Range;

use super::kind::{Kind, PUNCTUATION};
use crate::bounds;
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{FileId, Span};

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub(super) kind: Kind,
    pub(super) span: Span,
}

pub(super) fn lex(file: FileId, text: &str, report: &mut Report) -> Vec<Token> {
    let mut lexer = Lexer { file, text, at: 0, report };
    let mut tokens = Vec::new();
    while let Some(first) = lexer.rest().chars().next() {
        let (kind, len) = lexer.token(first);
        tokens.push(Token { kind, span: lexer.span(0..len) });
        lexer.at += len;
    }
    tokens.push(Token { kind: Kind::End, span: lexer.span(0..0) });
    tokens
}

struct Lexer<'a> {
    file: FileId,
    text: &'a str,
    at: usize,
    report: &'a mut Report,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.file, self.at + range.start..self.at + range.end)
    }

    fn error(&mut self, range: Range<usize>, message: impl Into<String>, help: impl Into<String>) {
        self.report.push(Diagnostic::new(self.span(range), message).help(help));
    }

    fn token(&mut self, first: char) -> (Kind, usize) {
        let rest = self.rest();
        let digit_at = |at| rest.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
        match first {
            _ if is_space(first) => (Kind::Space, length_while(rest, is_space)),
            '/' if rest.starts_with("//") => {
                let is_doc = rest.starts_with("///") && !rest.starts_with("////");
                let len = line(rest).len();
                self.refuse_invisible(len);
                (if is_doc { Kind::Doc } else { Kind::Comment }, len)
            }
            '/' if rest.starts_with("/*") => {
                self.error(0..2, "there are no block comments", "start each line with `//`");
                (Kind::Stray, rest[2..].find("*/").map_or(rest.len(), |end| end + 4))
            }
            '#' => {
                self.error(0..1, "`#` does not start a comment", "write `//`");
                (Kind::Stray, line(rest).len())
            }
            '"' | '\'' | '“' | '”' | '‘' | '’' => (Kind::Text, self.text(first)),
            _ if digit_at(0) || (first == '-' && digit_at(1)) => (Kind::Number, number(rest)),
            _ if first.is_alphabetic() || first == '_' => (Kind::Word, self.word()),
            _ => match PUNCTUATION.iter().find(|(symbol, _)| rest.starts_with(symbol)) {
                Some(&(symbol, kind)) => (kind, symbol.len()),
                None => (Kind::Stray, self.stray(first)),
            },
        }
    }

    /// A word may hold dots. It takes in hyphens and accents too, to refuse them as one mistake.
    fn word(&mut self) -> usize {
        let rest = self.rest();
        let is_letter = |c: char| c.is_alphanumeric() || c == '_';
        let mut len = length_while(rest, is_letter);
        while rest[len..].starts_with(['.', '-']) && rest[len + 1..].starts_with(is_letter) {
            len += 1 + length_while(&rest[len + 1..], is_letter);
        }
        let word = &rest[..len];
        if len > bounds::NAME_BYTES {
            let message = format!("this name is longer than {} bytes", bounds::NAME_BYTES);
            self.error(0..0, message, "shorten it");
        } else if let Some(odd) = word.chars().find(|&c| c == '-' || !c.is_ascii()) {
            self.error(
                0..len,
                format!("a name cannot hold `{odd}`"),
                format!(
                    "use ASCII letters, digits and `_`; `@name(\"{word}\")` keeps this on the wire"
                ),
            );
        }
        len
    }

    fn text(&mut self, quote: char) -> usize {
        let closers: &[char] = match quote {
            '"' => &['"'],
            '\'' | '‘' | '’' => &['\'', '’'],
            _ => &['"', '”', '“'],
        };
        let rest = self.rest();
        let mut escaped = false;
        let end = rest.char_indices().skip(1).find(|&(_, c)| {
            let ends = c == '\n' || (!escaped && closers.contains(&c));
            escaped = !escaped && c == '\\';
            ends
        });
        let closed = end.filter(|&(_, c)| c != '\n').map(|(at, c)| at + c.len_utf8());
        let len = closed.unwrap_or_else(|| line(rest).len());
        if quote != '"' {
            self.error(
                0..len,
                format!("text cannot start with `{quote}`"),
                "use plain double quotes: \"…\"",
            );
        } else if closed.is_none() {
            self.error(
                0..len,
                "this text has no closing quote",
                "end it with `\"` on the same line",
            );
        } else if let Err(at) = unescape(&rest[..len]) {
            self.error(
                at..at + 1,
                "this backslash starts no escape",
                r#"write `\\` for a backslash; the others are `\"`, `\n`, `\r`, `\t` and `\u{…}`"#,
            );
        }
        self.refuse_invisible(len);
        len
    }

    fn stray(&mut self, first: char) -> usize {
        let help = match first {
            _ if first.is_whitespace() => "replace it with a plain space",
            '.' if self.rest()[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                "write a digit before it, as in `0.5`"
            }
            '→' => "write `->`",
            '…' => "write `...`",
            '−' | '–' => "write `-`",
            _ => "remove it",
        };
        let len = length_while(self.rest(), |c| c == first);
        let shown = match first {
            _ if first.is_whitespace() || is_invisible(first) => {
                format!("U+{:04X}", u32::from(first))
            }
            _ => format!("`{first}`"),
        };
        self.error(0..first.len_utf8(), format!("unexpected character {shown}"), help);
        len
    }

    /// Such characters would reach generated code, pages and terminals, and change how they read.
    fn refuse_invisible(&mut self, len: usize) {
        if let Some((at, c)) =
            self.rest()[..len].char_indices().find(|&(_, c)| c != '\t' && is_invisible(c))
        {
            let code = u32::from(c);
            let help = match c {
                '\r' => "save the file with LF or CRLF line ends".to_owned(),
                _ => format!("remove it; inside quotes, write `\\u{{{code:x}}}`"),
            };
            self.error(at..at + c.len_utf8(), format!("invisible character U+{code:04X}"), help);
        }
    }
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

pub(crate) fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

fn length_while(text: &str, keep: impl Fn(char) -> bool) -> usize {
    text.find(|c| !keep(c)).unwrap_or(text.len())
}

/// The rest of the line, without its LF or CRLF.
fn line(text: &str) -> &str {
    text.lines().next().unwrap_or("")
}

/// Takes in all that looks like part of a number. The parser says whether it is one.
fn number(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |at: usize| match bytes[at] {
        b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte == b'_' || byte.is_ascii_alphanumeric(),
    };
    (1..bytes.len()).find(|&at| !continues(at)).unwrap_or(bytes.len())
}

/// The contents of a text token, or the offset of its first bad escape.
pub(super) fn unescape(token: &str) -> Result<String, usize> {
    let mut chars = token.char_indices().skip(1);
    let mut text = String::new();
    while let Some((at, c)) = chars.next() {
        text.push(match c {
            '"' | '\'' | '”' | '“' | '’' if at + c.len_utf8() == token.len() => break,
            '\\' => match chars.next().map(|(_, c)| c) {
                Some(c @ ('\\' | '"')) => c,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('u') if chars.next().is_some_and(|(_, c)| c == '{') => {
                    let digits: String =
                        chars.by_ref().map(|(_, c)| c).take_while(|&c| c != '}').collect();
                    u32::from_str_radix(&digits, 16).ok().and_then(char::from_u32).ok_or(at)?
                }
                _ => return Err(at),
            },
            _ => c,
        });
    }
    Ok(text)
}
