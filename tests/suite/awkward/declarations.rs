//! Random declarations, many of which the checker refuses.

use fastrand::Rng;

use super::words::{DOCS, NAMES, PROTOCOLS, TEXTS};

const WIRES: [&str; 3] = ["session", "jsonrpc", "messages { client: Ask, server: Tell }"];

/// What later declarations can refer to.
pub(super) enum Declared {
    Type(String),
    Error(String),
    Grant(String),
    Nothing,
}

pub(super) struct Author {
    dice: Rng,
    seed: usize,
    types: Vec<String>,
    errors: Vec<String>,
    grants: Vec<String>,
}

impl Author {
    pub(super) fn new(dice: Rng, seed: u64) -> Self {
        Self {
            dice,
            seed: seed as usize,
            types: Vec::new(),
            errors: Vec::new(),
            grants: Vec::new(),
        }
    }

    pub(super) fn learn(&mut self, declared: Declared) {
        match declared {
            Declared::Type(name) => self.types.push(name),
            Declared::Error(name) => self.errors.push(name),
            Declared::Grant(name) => self.grants.push(name),
            Declared::Nothing => {}
        }
    }

    fn pick(&mut self, among: &[impl AsRef<str>]) -> String {
        self.dice.choice(among).map_or("", AsRef::as_ref).to_owned()
    }

    fn maybe(&mut self, one_in: u8, write: impl FnOnce(&mut Self) -> String) -> String {
        if self.dice.u8(..one_in) == 0 { write(self) } else { String::new() }
    }

    fn several(&mut self, least: usize, mut write: impl FnMut(&mut Self) -> String) -> String {
        (0..self.dice.usize(least..4)).map(|_| write(self) + ",\n").collect()
    }

    fn name(&mut self) -> String {
        self.pick(&Vec::from_iter(NAMES.split_whitespace()))
    }

    fn dotted(&mut self) -> String {
        self.name() + &self.maybe(4, |it| format!(".{}", it.name()))
    }

    fn text(&mut self) -> String {
        format!("\"{}\"", self.pick(&TEXTS))
    }

    fn docs(&mut self) -> String {
        self.maybe(3, |it| format!("/// {}\n", it.pick(&DOCS)))
    }

    fn marks(&mut self) -> String {
        self.maybe(8, |it| format!(" @name({})", it.text()))
            + &self.maybe(12, |it| format!(" @deprecated({})", it.text()))
    }

    /// No two seeds give one name, since their packages are installed together.
    pub(super) fn protocol(&mut self) -> String {
        let names = Vec::from_iter(PROTOCOLS.split_whitespace());
        let round = Some(self.seed / names.len()).filter(|round| *round > 0);
        let name = format!(
            "{}{}",
            names[self.seed % names.len()],
            round.map_or(String::new(), |round| format!("r{round}"))
        );
        let head =
            format!("{}protocol {name} 1 {{ wire {} }}\n", self.docs(), WIRES[self.seed % 3]);
        let attempts = std::iter::repeat_with(|| head.clone() + &self.conversations()).take(500);
        attempts
            .into_iter()
            .find(|text| seamwire_schema::compile_text("awkward.seam", text).is_ok())
            .expect(&head)
    }

    fn conversations(&mut self) -> String {
        if !WIRES[self.seed % 3].starts_with("messages") {
            return String::new();
        }
        let [one, other, a, b, c] = [(); 5].map(|()| self.name());
        let [ask, tell] = [&[&one, &other][..], &[&a, &b, &c]].map(|names| {
            String::from_iter(
                names
                    .iter()
                    .map(|name| format!("{}{name}{},\n", self.docs(), self.payload("Tell"))),
            )
        });
        let flow = self.pick(&[
            format!("{a}* then {b}"),
            format!("{a} | {b} then ({a} | {c})*"),
            format!("{a} then {b} then {c}"),
        ]);
        format!(
            "union Ask {{\n{ask}}}\nunion Tell {{\n{tell}}}\nconversation {one} -> {flow}\nconversation {other} -> {c}\n"
        )
    }

    /// With a default that fits it, if one is known.
    fn ty(&mut self, own: &str, depth: usize) -> (String, Option<String>) {
        const SCALARS: [(&str, &str); 12] = [
            ("bool", "true"),
            ("u8", "255"),
            ("i32", "-2147483648"),
            ("u64", "18446744073709551615"),
            ("i64", "-1"),
            ("f32", "3.14159"),
            ("f64", "-0.0"),
            ("bytes", "\"AAE=\""),
            ("json", "{ a: [null] }"),
            ("null", "null"),
            ("true", "true"),
            ("7", "7"),
        ];
        match self.dice.u8(..if depth < 4 { 14 } else { 9 }) {
            0..=3 => {
                let (ty, value) = SCALARS[self.dice.usize(..SCALARS.len())];
                (ty.to_owned(), Some(value.to_owned()))
            }
            4 => ("string".to_owned(), Some(self.text())),
            5 => (self.text(), None),
            6 if !own.is_empty() => (own.to_owned(), None),
            6..=8 if !self.types.is_empty() => (self.pick(&self.types.clone()), None),
            6..=8 => ("u32".to_owned(), Some("0".to_owned())),
            holder => {
                let (mut item, value) = self.ty(own, depth + 1);
                item += &self.constraint(&item);
                match holder {
                    9 | 10 => {
                        (format!("list<{item}>"), Some(format!("[{}]", value.unwrap_or_default())))
                    }
                    11 => (format!("nullable<{item}>"), value.or(Some("null".to_owned()))),
                    12 => (
                        format!("map<{item}>"),
                        value.map(|value| format!("{{ {}: {value} }}", self.text())),
                    ),
                    _ => (format!("[{item}; {}]", self.pick(&["1", "2", "33"])), None),
                }
            }
        }
    }

    fn constraint(&mut self, ty: &str) -> String {
        let fitting: &[&str] = match ty.split('<').next().unwrap() {
            "u8" | "i32" => &["@range(0, _)", "@range(_, 255)", "@range(1, 1)"],
            "u64" | "i64" => &["@number", "@range(0, _)"],
            "f32" | "f64" => &["@above(-1)", "@range(_, 1e30)"],
            "string" => &["@len(0, 9)", "@max_bytes(20)", r#"@pattern("^[^/\"`]*$|\\d{2}")"#],
            "list" => &["@unique", "@len(_, 2)"],
            "map" | "bytes" => &["@len(0, _)", "@len(1, 5)"],
            _ => &["@secret"],
        };
        self.maybe(4, |it| format!(" {}", it.pick(fitting)))
            + &self.maybe(20, |_| " @secret".to_owned())
    }

    fn bare_type(&mut self, own: &str) -> String {
        let (ty, _) = self.ty(own, 0);
        format!("{ty}{}", self.constraint(&ty))
    }

    fn fields(&mut self, own: &str) -> String {
        let mut optional = Vec::new();
        let fields = self.several(0, |it| {
            let (docs, name, (ty, value)) = (it.docs(), it.name(), it.ty(own, 0));
            let typed = match (it.dice.u8(..20), value) {
                (0, _) => return "reserved".to_owned(),
                (1, _) => return format!("...{}", it.pick(&it.types.clone())),
                (2..=7, _) => {
                    optional.push(name.clone());
                    format!("?: {ty}")
                }
                (8..=13, Some(value)) => format!(": {ty} = {value}"),
                _ => format!(": {ty}"),
            };
            format!("{docs}{name}{typed}{}{}", it.constraint(&ty), it.marks())
        });
        let rule = |it: &mut Self| {
            format!(
                "{} one of ({}),\n",
                it.pick(&["exactly", "at most", "at least"]),
                optional.join(", ")
            )
        };
        format!(
            "\n{fields}{}",
            if optional.len() > 1 { self.maybe(2, rule) } else { String::new() }
        )
    }

    fn payload(&mut self, own: &str) -> String {
        match self.dice.u8(..3) {
            0 => String::new(),
            1 => format!("({})", self.bare_type(own)),
            _ => format!(" {{{}}}", self.fields(own)),
        }
    }

    fn result(&mut self) -> String {
        if self.dice.bool() { self.bare_type("") } else { format!("{{{}}}", self.fields("")) }
    }

    fn access(&mut self) -> String {
        match self.grants.is_empty() || self.dice.bool() {
            true => " public".to_owned(),
            false => format!(" requires {}", self.pick(&self.grants.clone())),
        }
    }

    fn throws(&mut self) -> String {
        let error = self.pick(&self.errors.clone());
        if error.is_empty() { error } else { self.maybe(2, |_| format!(" throws {error}")) }
    }

    fn type_declaration(&mut self, name: &str) -> String {
        let open = self.maybe(4, |_| "open ".to_owned());
        let (mut number, is_numeric) = (-2, self.dice.u8(..3) == 0);
        match self.dice.u8(..6) {
            0 => format!("type {name} = {}", self.bare_type(name)),
            1 | 2 => format!("{open}struct {name} {{{}}}", self.fields(name)),
            3 => {
                let variants = self.several(1, |it| {
                    number += 1;
                    let mark = if is_numeric { format!(" = {number}") } else { it.marks() };
                    format!("{}{}{mark}", it.docs(), it.dotted())
                });
                format!("{open}enum {name} {{\n{variants}}}")
            }
            _ => {
                let tag = format!(" @tag({})", self.text());
                let tagging = self.pick(&["", "", " @untagged", " @tag(\"kind\")", &tag]);
                let variants = self.several(1, |it| {
                    format!("{}{}{}{}", it.docs(), it.dotted(), it.payload(name), it.marks())
                });
                format!("{open}union {name}{tagging} {{\n{variants}}}")
            }
        }
    }

    pub(super) fn declaration(&mut self) -> (String, Declared) {
        let (docs, name) = (self.docs(), self.dotted());
        let head = format!("{name}{}", self.marks());
        let (text, declared) = match self.dice.u8(..20) {
            0..=8 => {
                let name = self.name();
                (self.type_declaration(&name), Declared::Type(name))
            }
            9 => (format!("grant {head}"), Declared::Grant(name)),
            10 | 11 => (format!("error {head} {{{}}}", self.fields("")), Declared::Error(name)),
            kind => (self.entry(kind, &head), Declared::Nothing),
        };
        (docs + &text, declared)
    }

    fn entry(&mut self, kind: u8, head: &str) -> String {
        let (fields, result, access, throws) =
            (self.fields(""), self.result(), self.access(), self.throws());
        match kind {
            12..=14 => format!("method {head} ({fields}) -> {result}{access}{throws}"),
            15 => format!(
                "operation {head} ({fields}) yields {} -> {result}{access}{throws}",
                self.result()
            ),
            16 => format!(
                "notification {head} ({fields}) from {}",
                self.pick(&["client public", "server"])
            ),
            17 => format!("event {head} {{{fields}}}{access}"),
            18 => format!("method {head} ({fields}) -> {result} from server{throws}"),
            _ if self.dice.bool() => format!("export {head}: {result}{access}"),
            _ => format!("export {head}: list<{}>{access} @collection", self.bare_type("")),
        }
    }
}
