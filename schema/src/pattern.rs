//! The regular expressions that `@pattern` allows: those that mean the same in every target language.

use std::iter::Peekable;
use std::str::Chars;

use regex_lite::Regex;

use crate::bounds;

/// What is wrong with a pattern, and what to do about it.
pub(crate) type Flaw = (String, &'static str);

/// Just enough of a pattern's structure to write a string that it matches.
pub(crate) enum Pattern {
    /// One character of a set, or none for an anchor.
    Char(Option<char>),
    Sequence(Vec<Pattern>),
    Repeat(Box<Pattern>, u32, Option<u32>),
}

pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    Regex::new(pattern).is_ok_and(|regex| regex.is_match(text))
}

pub(crate) fn parse(pattern: &str) -> Result<Pattern, Flaw> {
    if pattern.len() > bounds::PATTERN_BYTES {
        return Err((format!("it is longer than {} bytes", bounds::PATTERN_BYTES), "shorten it"));
    }
    let mut reader = Reader { chars: pattern.chars().peekable() };
    let parsed = reader.alternatives(0)?;
    if reader.chars.next().is_some() {
        return Err(flaw("a `)` closes nothing", ESCAPE_IT));
    }
    Regex::new(pattern).map_err(|error| (error.to_string(), "simplify it"))?;
    Ok(parsed)
}

impl Pattern {
    /// Appends a likely match, with each repetition as near to `times` as it allows.
    pub(crate) fn sample(&self, times: u32, text: &mut String) {
        match self {
            Self::Char(c) => text.extend(c),
            Self::Sequence(parts) => parts.iter().for_each(|part| part.sample(times, text)),
            Self::Repeat(part, least, most) => {
                for _ in 0..times.clamp(*least, most.unwrap_or(u32::MAX)) {
                    let before = text.len();
                    part.sample(times, text);
                    if text.len() == before || text.len() > bounds::PATTERN_BYTES {
                        break;
                    }
                }
            }
        }
    }
}

const ESCAPE_IT: &str = "to match the character itself, put `\\\\` before it";

fn flaw(cause: &str, fix: &'static str) -> Flaw {
    (cause.to_owned(), fix)
}

struct Reader<'a> {
    chars: Peekable<Chars<'a>>,
}

impl Reader<'_> {
    fn eat(&mut self, c: char) -> bool {
        self.chars.next_if_eq(&c).is_some()
    }

    /// Checks every alternative, and keeps the first.
    fn alternatives(&mut self, depth: usize) -> Result<Pattern, Flaw> {
        if depth > bounds::NESTING {
            return Err((format!("groups nest more than {} deep", bounds::NESTING), "simplify it"));
        }
        let first = self.sequence(depth)?;
        while self.eat('|') {
            self.sequence(depth)?;
        }
        Ok(first)
    }

    fn sequence(&mut self, depth: usize) -> Result<Pattern, Flaw> {
        let mut parts = Vec::new();
        while let Some(c) = self.chars.next_if(|&c| c != '|' && c != ')') {
            let atom = match c {
                '^' | '$' => {
                    parts.push(Pattern::Char(None));
                    continue;
                }
                '(' => self.group(depth)?,
                '[' => Pattern::Char(self.class()?),
                '\\' => Pattern::Char(Some(self.escape()?.0)),
                '.' => Pattern::Char(Some('a')),
                '*' | '+' | '?' | '{' => {
                    return Err((format!("`{c}` has nothing to repeat"), ESCAPE_IT));
                }
                ']' | '}' => return Err((format!("a `{c}` closes nothing"), ESCAPE_IT)),
                _ => Pattern::Char(Some(c)),
            };
            parts.push(self.repeated(atom)?);
        }
        Ok(Pattern::Sequence(parts))
    }

    fn group(&mut self, depth: usize) -> Result<Pattern, Flaw> {
        if self.eat('?') && !self.eat(':') {
            let cause = "flags, names and look-around differ between languages";
            return Err(flaw(cause, "use only `(…)` and `(?:…)`"));
        }
        let inner = self.alternatives(depth + 1)?;
        if self.eat(')') { Ok(inner) } else { Err(flaw("a `(` is never closed", "add `)`")) }
    }

    fn repeated(&mut self, atom: Pattern) -> Result<Pattern, Flaw> {
        let (least, most) = match self.chars.next_if(|c| "*+?{".contains(*c)) {
            None => return Ok(atom),
            Some('*') => (0, None),
            Some('+') => (1, None),
            Some('?') => (0, Some(1)),
            Some(_) => self.counts().ok_or_else(|| {
                let cause = format!("a count is malformed, or is above {}", bounds::PATTERN_REPEAT);
                (cause, "write `{n}`, `{n,}` or `{n,m}`")
            })?,
        };
        Ok(Pattern::Repeat(Box::new(atom), least, most))
    }

    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let least = self.count()?;
        let most = match self.eat(',') {
            false => Some(least),
            true if self.chars.peek() == Some(&'}') => None,
            true => Some(self.count().filter(|&most| most >= least)?),
        };
        self.eat('}').then_some((least, most))
    }

    fn count(&mut self) -> Option<u32> {
        let digits: String =
            std::iter::from_fn(|| self.chars.next_if(char::is_ascii_digit)).collect();
        digits.parse().ok().filter(|&count| count <= bounds::PATTERN_REPEAT)
    }

    /// A character that the escape matches, and whether it matches others too.
    fn escape(&mut self) -> Result<(char, bool), Flaw> {
        match self.chars.next() {
            Some('d') => Ok(('0', true)),
            Some('w') => Ok(('a', true)),
            Some('n') => Ok(('\n', false)),
            Some('r') => Ok(('\r', false)),
            Some('t') => Ok(('\t', false)),
            Some(c) if r"\.+*?()|[]{}^$-/".contains(c) => Ok((c, false)),
            Some(c) => Err((
                format!("`\\{c}` differs between languages"),
                "list the characters in a class, such as `[ \\t]`; only `\\d` and `\\w` are short for one",
            )),
            None => Err(flaw("it ends in a backslash", ESCAPE_IT)),
        }
    }

    /// Checks a class, and picks one character from it.
    fn class(&mut self) -> Result<Option<char>, Flaw> {
        let negated = self.eat('^');
        let mut ranges = Vec::new();
        while ranges.is_empty() || !self.eat(']') {
            let (low, is_set) = self.class_member()?;
            let mut ahead = self.chars.clone();
            let is_range = ahead.next() == Some('-') && ahead.next() != Some(']');
            let (high, high_is_set) =
                if is_range && self.eat('-') { self.class_member()? } else { (low, false) };
            if is_range && (is_set || high_is_set || high < low || high == '-') {
                return Err(flaw(
                    "a range does not run from one character up to another",
                    "write it as `a-z`",
                ));
            }
            ranges.push(low..=high);
        }
        let listed = |c: &char| ranges.iter().any(|range| range.contains(c));
        Ok(if negated { "a0_ .".chars().find(|c| !listed(c)) } else { Some(*ranges[0].start()) })
    }

    fn class_member(&mut self) -> Result<(char, bool), Flaw> {
        match self.chars.next() {
            None => Err(flaw("a `[` is never closed", "add `]`")),
            Some('\\') => self.escape(),
            Some(c @ ('[' | ']')) => {
                Err((format!("`{c}` in a class differs between languages"), ESCAPE_IT))
            }
            Some(c @ ('&' | '~' | '-' | '|')) if self.chars.peek() == Some(&c) => {
                Err((format!("`{c}{c}` in a class differs between languages"), "write it once"))
            }
            Some(c) => Ok((c, false)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn portable_patterns_match_their_own_samples() {
        for pattern in
            [r"^[a-z][a-z0-9-]*(\.[a-z]+)+$", r"^\d{2,3}(?:px|em)?$", "^[^a-z]{4}$", r"[\w.-]é", ""]
        {
            let mut sample = String::new();
            parse(pattern).unwrap().sample(1, &mut sample);
            assert!(matches(pattern, &sample), "{pattern} on {sample}");
        }
    }

    #[test]
    fn what_differs_between_languages_is_refused() {
        let refused = [
            "(?i)a",
            "(?=a)",
            r"(a)\1",
            r"\s",
            r"\b",
            r"\p{L}",
            "a*?",
            "a++",
            "[[:alpha:]]",
            "[a&&b]",
            "[]a]",
            "[z-a]",
            r"[\d-z]",
            "a{,3}",
            "a{1001}",
            "^*",
            "(a",
            "a)",
            "[a",
            "\\",
            "((a{1000}){1000}){1000}",
        ];
        for pattern in refused {
            assert!(parse(pattern).is_err(), "{pattern}");
        }
    }
}
