//! Random changes to random schemas. Whenever `diff` finds no break, values must cross between the two versions.

use std::fs;

use fastrand::Rng;
use seamwire_codegen::{Target, generate};
use seamwire_schema::model::{Side, Type, Value};
use seamwire_schema::{Schema, compile_text, diff};

use crate::support::process::{python, run};
use crate::support::random::edge_json;
use crate::support::repository;

/// Each row's types are near each other, and come with a default that they all take.
const TYPES: &[(&[&str], &str)] = &[
    (
        &[
            "u8",
            "u16",
            "u32",
            "i8",
            "i32",
            "u64",
            "u64 @number",
            "i64",
            "f32",
            "f64",
            "nullable<u8>",
            "json",
        ],
        "1",
    ),
    (
        &[
            "u8 @range(1, 5)",
            "u8 @range(0, 9)",
            "u32 @range(1, 5)",
            "i32 @range(-5, 5)",
            "u8",
            "Small",
        ],
        "2",
    ),
    (
        &[
            "f64 @range(0, 5)",
            "f64 @above(0)",
            "f64 @above(0) @below(5)",
            "f64 @range(1, _)",
            "f64",
        ],
        "1",
    ),
    (
        &[
            "string",
            "string @len(0, 2)",
            "string @len(1, 4)",
            "string @max_bytes(4)",
            "string @pattern(\"^a\")",
            "bytes",
            "\"a\"",
        ],
        "\"a\"",
    ),
    (
        &[
            "list<u8>",
            "list<u16>",
            "list<u8> @len(0, 2)",
            "list<u8> @unique",
            "[u8; 2]",
            "list<Small>",
            "nullable<list<u8>>",
        ],
        "[1, 2]",
    ),
    (&["Inner", "nullable<Inner>", "list<Inner>", "list<Inner> @unique", "map<Inner>", "json"], ""),
    (&["Mode", "list<Mode>", "nullable<Mode>", "string"], ""),
    (&["Shape", "map<Shape>", "list<Shape>"], ""),
];
const TAGS: [&str; 4] = ["", "", "@untagged", "@tag(\"kind\")"];

#[derive(Clone)]
struct Member {
    name: usize,
    family: usize,
    ty: usize,
    /// Required, optional, with a default, or reserved.
    presence: u8,
}

#[derive(Clone)]
struct Decl {
    is_open: bool,
    members: Vec<Member>,
    /// A rule of a struct, or the tagging of a union.
    option: usize,
}

/// `Outer` and `Inner` are structs, `Mode` is an enum and `Shape` a union.
#[derive(Clone)]
struct Plan {
    decls: [Decl; 4],
    small: u8,
    /// Whether `Outer` is sent to the server, and whether it is sent back.
    ways: (bool, bool),
}

fn member(dice: &mut Rng, name: usize, decl: usize) -> Member {
    let family = dice.usize(..[8, 5, 1, 6][decl]);
    let family = if decl == 0 && dice.bool() { dice.usize(5..8) } else { family };
    Member { name, family, ty: dice.usize(..TYPES[family].0.len()), presence: dice.u8(..3) }
}

impl Plan {
    fn new(dice: &mut Rng) -> Self {
        let decls = std::array::from_fn(|decl| {
            let members = (0..dice.usize(1..4)).map(|name| member(dice, name, decl)).collect();
            Decl { is_open: dice.u8(..4) == 0, members, option: dice.usize(..4) }
        });
        Self {
            decls,
            small: 5,
            ways: [(true, false), (false, true), (true, true)][dice.usize(..3)],
        }
    }

    fn mutate(&mut self, dice: &mut Rng) {
        let which = dice.usize(..4);
        let Decl { is_open, members, option } = &mut self.decls[which];
        let (at, fresh) = (dice.usize(..members.len()), dice.usize(10..10_000));
        match dice.u8(..13) {
            0 => members.push(member(dice, fresh, which)),
            1 => members.insert(at, member(dice, fresh, which)),
            2 if members.len() > 1 => drop(members.remove(at)),
            3 => members.swap(0, at),
            4 => members[at].name = fresh,
            5 | 6 => members[at].presence = dice.u8(..4),
            7 => *is_open = !*is_open,
            8 => *option = dice.usize(..4),
            9 => self.small = dice.u8(3..8),
            _ => members[at].ty = dice.usize(..TYPES[members[at].family].0.len()),
        }
    }

    fn text(&self, name: &str, wire: &str) -> String {
        let mut text = format!(
            "protocol {name} 1 {{ wire {wire} }}\ntype Small = u8 @range(1, {})\n",
            self.small
        );
        for (which, decl) in self.decls.iter().enumerate() {
            let spell = |member: &Member| {
                let (name, (types, default)) = (member.name, TYPES[member.family]);
                let (ty, attributes) = types[member.ty]
                    .split_at(types[member.ty].find(" @").unwrap_or(types[member.ty].len()));
                match (which, member.presence) {
                    (_, 3) => "reserved".to_owned(),
                    (2, _) | (3, 2) => format!("m{name}"),
                    (3, 0) => format!("m{name}({ty}{attributes})"),
                    (3, _) => format!("m{name} {{ x: {ty}{attributes} }}"),
                    (_, 1) => format!("m{name}?: {ty}{attributes}"),
                    (_, 2) if !default.is_empty() => {
                        format!("m{name}: {ty} = {default}{attributes}")
                    }
                    _ => format!("m{name}: {ty}{attributes}"),
                }
            };
            let mut members: Vec<_> = decl.members.iter().map(spell).collect();
            let optional: Vec<_> = decl
                .members
                .iter()
                .filter(|each| each.presence == 1)
                .map(|each| format!("m{}", each.name))
                .collect();
            if which < 2 && decl.option > 0 && optional.len() > 1 {
                members.push(format!(
                    "{} one of ({})",
                    ["", "exactly", "at most", "at least"][decl.option],
                    optional.join(", ")
                ));
            }
            let head = ["struct Outer", "struct Inner", "enum Mode", "union Shape"][which];
            let (open, tag) = (
                if decl.is_open { "open " } else { "" },
                if which == 3 { TAGS[decl.option] } else { "" },
            );
            text += &format!("{open}{head} {tag} {{ {} }}\n", members.join(", "));
        }
        let (params, result) =
            (if self.ways.0 { "...Outer" } else { "" }, if self.ways.1 { "-> Outer" } else { "" });
        text + &format!("method call({params}) {result} public\n")
    }
}

/// Pairs that compile and differ, with the changes that `diff` finds.
fn pairs(
    seed: u64,
    wire: &'static str,
) -> impl Iterator<Item = ([Plan; 2], [Schema; 2], seamwire_schema::Diff)> {
    let mut dice = Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let old = Plan::new(&mut dice);
        let mut new = old.clone();
        (0..dice.u8(1..3)).for_each(|_| new.mutate(&mut dice));
        let [before, after] =
            [&old, &new].map(|plan| compile_text("p.seam", &plan.text("p", wire)).ok());
        let (before, after) = before.zip(after)?;
        let found = diff(&before, &after);
        found.moves_digest.then_some(([old, new], [before, after], found))
    })
    .flatten()
}

fn call(schema: &Schema, reader: Side) -> &Type {
    let method = schema.methods.last().unwrap();
    if reader == Side::Server { &method.params } else { &method.result }
}

/// Whether two readings of one message agree in all that both of them have.
fn agree(meant: &Value, read: &Value) -> bool {
    match (meant, read) {
        (Value::Map(meant), Value::Map(_)) => {
            meant.iter().all(|(key, meant)| read.get(key).is_none_or(|read| agree(meant, read)))
        }
        (Value::List(meant), Value::List(read)) => {
            meant.len() == read.len() && meant.iter().zip(read).all(|(a, b)| agree(a, b))
        }
        (Value::Int(whole), Value::Float(real)) | (Value::Float(real), Value::Int(whole)) => {
            *whole as f64 == *real
        }
        _ => meant == read,
    }
}

/// The first value of the writer's that the reader gets wrong.
fn misread(writer: &Schema, reader: &Schema, side: Side) -> Option<String> {
    let (written_as, read_as) = (call(writer, side), call(reader, side));
    (0..40).filter_map(|seed| edge_json(writer, written_as, seed)).find_map(|json| {
        let meant =
            writer.to_json(written_as, &writer.from_json(written_as, &json, Side::Server).ok()?);
        // A server writes its defaults out, and a client need not.
        let sent = if side == Side::Client { &meant } else { &json };
        match reader.from_json(read_as, sent, side).map(|read| reader.to_json(read_as, &read)) {
            Ok(read) if agree(&meant, &read) => None,
            read => Some(format!("{sent} is read by the {} as {read:?}", side.name())),
        }
    })
}

#[test]
fn with_no_break_for_json_clients_json_is_read_as_it_was_meant() {
    let (mut compatible, mut breaking, mut shown_to_break) = (0, 0, 0);
    for (plans, [old, new], found) in pairs(1, "jsonrpc { params: object }").take(2500) {
        let fault = misread(&old, &new, Side::Server).or_else(|| misread(&new, &old, Side::Client));
        if found.is_allowed() {
            let [old, new] = plans.map(|plan| plan.text("p", "jsonrpc"));
            assert!(fault.is_none(), "{old}\n{new}\n{found}\n{}", fault.unwrap());
            compatible += usize::from(
                found.changes.iter().any(|change| change.place.starts_with("struct Outer")),
            );
        } else {
            breaking += 1;
            shown_to_break += usize::from(fault.is_some());
        }
    }
    // Neither answer is given to be on the safe side.
    assert!(
        compatible > 150 && shown_to_break * 3 > breaking * 2,
        "{compatible}, {shown_to_break} of {breaking}"
    );
}

#[test]
fn with_no_break_for_binary_clients_googles_runtime_reads_the_same_fields() {
    let folder = tempfile::tempdir().unwrap();
    let is_of_use = |found: &seamwire_schema::Diff| {
        found.changes.iter().any(|change| change.place.starts_with("struct Outer"))
    };
    let chosen =
        pairs(2, "session").enumerate().filter(|(at, (.., found))| at % 8 == 0 || is_of_use(found));
    let (mut files, mut list) = (Vec::new(), String::new());
    for (at, (plans, _, found)) in chosen.take(200) {
        for (plan, version) in plans.iter().zip(["old", "new"]) {
            let schema =
                compile_text("p.seam", &plan.text(&format!("{version}{at}"), "session")).unwrap();
            generate(&schema, Target::Proto).unwrap().write_to(folder.path()).unwrap();
            files.push(format!("{version}{at}.proto"));
        }
        let is_compatible = found.changes.iter().all(|change| !change.breaks.binary);
        list += &format!("{at} {is_compatible} {} {}\n", plans[0].ways.0, plans[0].ways.1);
    }
    fs::write(folder.path().join("pairs"), list).unwrap();
    run(python(folder.path())
        .args(["-m", "grpc_tools.protoc", "--proto_path=.", "--descriptor_set_out=set"])
        .args(files))
    .success();
    let script = repository().join("tests/python/protobuf_versions.py");
    assert_eq!(run(python(folder.path()).arg(script)).success(), "agreed\n");
}
