//! The Markdown reference: one page with everything that a protocol's peers can see.
//!
//! Each entry is a heading with its keyword and its wire name, then its facts as a list, then its docs.

mod entries;
mod samples;
mod types;

use std::collections::HashMap;

use seamwire_schema::model::{Decl, Layer, WireKind};
use seamwire_schema::{Schema, names};

use crate::docs::{self, code};
use crate::{Files, NOTICE};

pub(crate) fn generate(schema: &Schema) -> Files {
    let mut files = Files::default();
    files.add(format!("{}.md", schema[schema.own_layer()].decl.name), page(schema, HashMap::new()));
    files
}

/// `calls` has blocks to show under some of what a client can start, by its name in the schema.
pub(crate) fn page(schema: &Schema, calls: HashMap<String, String>) -> String {
    let mut page = Page { schema, blocks: Vec::new(), calls };
    let mut sections = Vec::new();
    for layer in schema.layers().rev() {
        let prefix = match layer {
            _ if layer == schema.own_layer() => String::new(),
            _ if schema[layer].built_in => "Built-in ".to_owned(),
            _ => format!("{} ", names::camel(&schema[layer].decl.name)),
        };
        for (title, write) in SECTIONS {
            write(&mut page, layer);
            let blocks = std::mem::take(&mut page.blocks);
            let title = if prefix.is_empty() {
                title.to_owned()
            } else {
                format!("{prefix}{}", title.to_lowercase())
            };
            sections.extend((!blocks.is_empty()).then_some((title, blocks)));
        }
    }
    page.introduction();
    let contents: Vec<_> = sections
        .iter()
        .map(|(title, _)| format!("[{title}](#{})", title.to_lowercase().replace(' ', "-")))
        .collect();
    page.add(contents.join(" · "));
    for (title, blocks) in sections {
        page.add(format!("## {title}"));
        page.blocks.extend(blocks);
    }
    page.blocks.join("\n\n") + "\n"
}

type Section = (&'static str, fn(&mut Page<'_>, Layer));

const SECTIONS: [Section; 9] = [
    ("Conversations", |page, layer| page.conversations(layer)),
    ("Methods", |page, layer| page.methods(layer)),
    ("Notifications", |page, layer| page.notifications(layer)),
    ("Events", |page, layer| page.events(layer)),
    ("Exports", |page, layer| page.exports(layer)),
    ("Grants", |page, layer| page.grants(layer)),
    ("Errors", |page, layer| page.errors(layer)),
    ("Limits", |page, layer| page.limits(layer)),
    ("Types", |page, layer| page.types(layer)),
];

struct Page<'a> {
    schema: &'a Schema,
    blocks: Vec<String>,
    calls: HashMap<String, String>,
}

impl Page<'_> {
    fn add(&mut self, block: String) {
        self.blocks.extend((!block.is_empty()).then_some(block));
    }

    fn call(&mut self, decl: &Decl) {
        self.blocks.extend(self.calls.remove(&decl.name));
    }

    fn introduction(&mut self) {
        let (schema, own) = (self.schema, self.schema.own_layer());
        let protocol = &schema[own];
        self.add(format!("<!-- {NOTICE} -->"));
        self.add(format!("# {} {}", docs::plain(&protocol.decl.wire_name), protocol.version));
        let options =
            schema.wire.options().filter(|(name, _)| !matches!(*name, "variable" | "socket"));
        let options: String = options
            .map(|(name, value)| format!(", {}", code(&format!("{name}: {value}"))))
            .collect();
        let mut facts = vec![
            format!("Wire: {}{options}", code(schema.wire.kind().name())),
            format!("Contract digest: {}", code(&schema.contract_digest(own))),
            format!("Schema digest: {}", code(&schema.schema_digest())),
        ];
        if schema.wire.kind() == WireKind::Session && !protocol.built_in {
            facts
                .push(format!("Export schema digest: {}", code(&schema.export_schema_digest(own))));
            let socket = format!("$XDG_RUNTIME_DIR/{}", schema.socket().replace("{pid}", "<pid>"));
            facts.push(format!(
                "Turned on by: {}, whose `on` listens at {}",
                code(&schema.variable()),
                code(&socket)
            ));
        }
        self.facts(facts);
        self.add(docs::block(&protocol.decl.docs));
    }

    fn facts(&mut self, facts: Vec<String>) {
        self.add(facts.iter().map(|fact| format!("- {fact}")).collect::<Vec<_>>().join("\n"));
    }

    /// Starts an entry. `space` and `name` make its anchor.
    fn entry(
        &mut self,
        keyword: &str,
        (space, name): (&str, &str),
        title: &str,
        decl: &Decl,
        mut facts: Vec<String>,
    ) {
        self.add(format!("### <a id=\"{}\"></a>{keyword} {}", anchor(space, name), code(title)));
        facts
            .extend(decl.deprecated.iter().map(|note| format!("Deprecated: {}", docs::line(note))));
        self.facts(facts);
        self.add(docs::block(&decl.docs));
    }

    fn table<const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) {
        let rows: Vec<_> = rows.map(|cells| format!("| {} |", cells.join(" | "))).collect();
        if !rows.is_empty() {
            self.add(format!(
                "| {} |\n|{}\n{}",
                headings.join(" | "),
                "---|".repeat(N),
                rows.join("\n")
            ));
        }
    }
}

/// A name in a schema is ASCII letters, digits, `_` and `.`, so it is safe in an attribute and a link.
fn anchor(space: &str, name: &str) -> String {
    format!("{space}-{}", names::snake(name))
}

fn link(space: &str, decl: &Decl) -> String {
    format!("[{}](#{})", code(&decl.wire_name), anchor(space, &decl.name))
}

/// Code in a table, where a pipe would end the cell.
fn cell_code(text: &str) -> String {
    code(text).replace('|', "\\|")
}

fn cell_docs(decl: &Decl) -> String {
    let deprecated = decl.deprecated.iter().map(|note| format!("Deprecated: {}", docs::line(note)));
    deprecated.chain([docs::line(&decl.docs)]).collect::<Vec<_>>().join(" ").trim().to_owned()
}
