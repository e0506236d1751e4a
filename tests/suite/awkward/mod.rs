//! Random schemas that `check` accepts. The tests of each language put them through its compiler.
//!
//! `AWKWARD=0..60` picks other seeds than the usual three, and `target/tmp/awkward/` keeps their text.

mod declarations;
mod words;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use fastrand::Rng;
use seamwire_schema::{Schema, compile_text};

use self::declarations::Author;

const TRIES: usize = 120;

/// A schema grows by random declarations, and keeps those that are accepted.
fn grow(seed: u64) -> String {
    let mut author = Author::new(Rng::with_seed(seed), seed);
    let mut text = author.protocol();
    for _ in 0..TRIES {
        let (declaration, name) = author.declaration();
        let longer = format!("{text}{declaration}\n");
        if compile_text("awkward.seam", &longer).is_ok() {
            text = longer;
            author.learn(name);
        }
    }
    text
}

pub(crate) fn schemas() -> impl Iterator<Item = (String, Schema)> {
    static TEXTS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
        let seeds = env::var("AWKWARD").unwrap_or("0..3".to_owned());
        let (first, end) = seeds.split_once("..").expect("write AWKWARD like 0..60");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("awkward");
        fs::create_dir_all(&folder).unwrap();
        let kept = |seed| {
            let (name, text) = (format!("seed{seed}"), grow(seed));
            fs::write(folder.join(format!("{name}.seam")), &text).unwrap();
            (name, text)
        };
        (first.parse().unwrap()..end.parse().unwrap()).map(kept).collect()
    });
    TEXTS.iter().map(|(name, text)| (name.clone(), compile_text("awkward.seam", text).unwrap()))
}

#[test]
fn they_are_large_and_formatting_keeps_their_digests() {
    for (name, schema) in schemas() {
        let own = &schema[schema.own_layer()];
        assert!(own.source.lines().count() > 40, "{name} kept too little to test anything");
        let formatted = seamwire_schema::format_text("awkward.seam", &own.source).unwrap();
        assert_eq!(
            compile_text("awkward.seam", &formatted.text).unwrap().digest(),
            schema.digest()
        );
    }
}
