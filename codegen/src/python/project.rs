//! What makes the modules one package: `__init__.py` and `pyproject.toml`.

use seamwire_schema::Schema;
use seamwire_schema::model::Shape;

use super::aliases::replies_name;
use super::layout::{self, Block, Code, WIDTH};
use super::module::{Module, heading};
use super::text::{docs_of, paragraphs, string};
use crate::NOTICE;

const START: &str = "Start with `connect` or `connect_async`. `seamwire` has the failures and handles that every protocol shares.";

impl Module<'_> {
    /// `__init__.py`. `modules` are the generated ones that are public.
    pub(super) fn front(self, modules: &[&str]) -> String {
        let mut modules = [modules, &["seamwire"]].concat();
        modules.sort_unstable();
        let mut names: Vec<_> = self.schema.conversations.iter().map(replies_name).collect();
        for id in self.declared() {
            names.push(self.class(id));
            if let Shape::Union(choice) = &self.schema[id].shape {
                names.extend(
                    choice
                        .variants
                        .iter()
                        .map(|variant| self.variant_class(id, &variant.decl.name)),
                );
            }
        }
        let mut imports = Block::of(format!("from . import {}", modules.join(", ")));
        imports.statement(0, format!("from ._client import {}", super::client::NAMES.join(", ")));
        if !names.is_empty() {
            imports.statement(0, "from ._types import *");
        }
        names.extend(modules.into_iter().chain(super::client::NAMES).map(str::to_owned));
        names.sort_by_cached_key(|name| place_in_all(name));
        let all = Code::brackets("__all__ = [", names.iter().map(|name| string(name).into()), "]");
        let docs =
            paragraphs([docs_of(&self.schema[self.schema.own_layer()].decl), START.to_owned()]);
        layout::join([heading(&docs), imports, Block::of(all)])
    }
}

/// `ruff check` wants names in capitals, then classes, then the rest, and numbers by their value.
fn place_in_all(name: &str) -> (u8, Vec<(u8, usize, String)>) {
    let group = match name.starts_with(|c: char| c.is_ascii_uppercase()) {
        true if name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase()) => 0,
        true => 1,
        false => 2,
    };
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    let key = |run: &[u8]| match run[0] {
        // Digits after a leading zero compare as those of a fraction do.
        b'1'..=b'9' => (b'1', run.len(), String::from_utf8_lossy(run).into_owned()),
        first => (first, 0, String::from_utf8_lossy(run).into_owned()),
    };
    (group, runs.map(key).collect())
}

pub(super) fn pyproject(schema: &Schema, name: &str) -> String {
    let protocol = &schema[schema.own_layer()];
    let (title, version) = (&protocol.decl.name, &protocol.version);
    format!(
        r#"# {NOTICE}

[project]
name = "{name}"
version = "{version}"
description = "A client of the protocol {title}"
requires-python = ">=3.11"
classifiers = ["Typing :: Typed"]

[build-system]
requires = ["flit_core>=3.4,<5"]
build-backend = "flit_core.buildapi"

[tool.ruff]
line-length = {WIDTH}
"#
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn all_is_in_the_order_that_ruff_wants() {
        let wanted = ["V2", "V10", "A", "Ring01", "Ring2", "Ring10", "RingA", "Ring_A", "connect"];
        assert!(wanted.is_sorted_by_key(|name| super::place_in_all(name)));
    }
}
