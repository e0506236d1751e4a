//! One Go file as it is being written, and how it spells the schema's types.

use std::cell::RefCell;
use std::collections::BTreeSet;

use seamwire_schema::Schema;
use seamwire_schema::model::{Float, Int, Shape, Type, TypeId, TypeKind, Value};

use super::{Module, header, names};

/// The package that a file is in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Root,
    Session,
    /// In a user's own program.
    Outside,
}

pub(super) struct Source<'a> {
    pub(super) module: &'a Module<'a>,
    pub(super) schema: &'a Schema,
    pub(super) place: Place,
    /// The package's doc comment, which one of its files has.
    pub(super) about: String,
    imports: RefCell<BTreeSet<&'static str>>,
    declarations: Vec<String>,
}

impl<'a> Source<'a> {
    pub(super) fn new(module: &'a Module<'a>, place: Place) -> Self {
        let (about, imports, declarations) = Default::default();
        Self { module, schema: module.schema, place, about, imports, declarations }
    }

    pub(super) fn add(&mut self, declaration: String) {
        self.declarations.push(declaration);
    }

    /// Imports a package, and gives its name back.
    pub(super) fn import(&self, package: &'static str) -> &'static str {
        self.imports.borrow_mut().insert(package);
        package
    }

    pub(super) fn finish(self) -> String {
        let (mut standard, mut own) = (BTreeSet::new(), BTreeSet::new());
        for package in self.imports.into_inner() {
            match package {
                "context" | "iter" => standard.insert(package.to_owned()),
                "json" => standard.insert("encoding/json".to_owned()),
                "slog" => standard.insert("log/slog".to_owned()),
                "seamwire" | "session" => own.insert(format!("{}/{package}", self.module.path)),
                _ => own.insert(format!("{}/internal/{package}", self.module.path)),
            };
        }
        let groups = [standard, own].into_iter().filter(|group| !group.is_empty());
        let groups: Vec<String> = groups
            .map(|group| group.iter().map(|path| format!("\t\"{path}\"\n")).collect())
            .collect();
        let package = if self.place == Place::Root { &self.module.package } else { "session" };
        let mut parts = vec![format!("{}{}package {package}", header(), self.about)];
        parts.extend((!groups.is_empty()).then(|| format!("import (\n{})", groups.join("\n"))));
        parts.extend(self.declarations);
        parts.join("\n\n") + "\n"
    }

    /// The name of a type in the package that declares it.
    pub(super) fn declared_name(&self, id: TypeId) -> String {
        let decl = &self.schema[id].decl;
        let is_lent = self.module.place_of(id) == Place::Session && !self.module.is_built_in(decl);
        if is_lent { names::lent(&decl.name) } else { names::item(&decl.name) }
    }

    /// The name of a type in this file.
    pub(super) fn name(&self, id: TypeId) -> String {
        let decl = &self.schema[id].decl;
        match self.place {
            Place::Session => self.declared_name(id),
            Place::Root | Place::Outside if self.module.is_built_in(decl) => {
                format!("{}.{}", self.import("session"), names::item(&decl.name))
            }
            Place::Root => names::item(&decl.name),
            Place::Outside => format!("{}.{}", self.module.package, names::item(&decl.name)),
        }
    }

    pub(super) fn go_type(&self, ty: &Type) -> String {
        match &ty.kind {
            TypeKind::Named(id) => self.name(*id),
            TypeKind::Array(..) if self.constant(ty).is_some() => "struct{}".to_owned(),
            TypeKind::Empty | TypeKind::Literal(_) => "struct{}".to_owned(),
            TypeKind::Bool => "bool".to_owned(),
            TypeKind::Int(int) => int_type(*int).to_owned(),
            TypeKind::Float(Float::F32) => "float32".to_owned(),
            TypeKind::Float(Float::F64) => "float64".to_owned(),
            TypeKind::String => "string".to_owned(),
            TypeKind::Bytes => "[]byte".to_owned(),
            TypeKind::Json => format!("{}.RawMessage", self.import("json")),
            TypeKind::List(item) => format!("[]{}", self.go_type(item)),
            TypeKind::Array(item, len) => format!("[{len}]{}", self.go_type(item)),
            TypeKind::Map(item) => format!("map[string]{}", self.go_type(item)),
            TypeKind::Nullable(inner) => self.with_nil(inner),
        }
    }

    /// The type, behind a pointer unless it has a nil of its own.
    pub(super) fn with_nil(&self, ty: &Type) -> String {
        let has_nil = match self.schema.resolve(ty).kind {
            TypeKind::Bytes | TypeKind::Json | TypeKind::List(_) | TypeKind::Map(_) => true,
            _ => self.is_union(ty),
        };
        format!("{}{}", if has_nil { "" } else { "*" }, self.go_type(ty))
    }

    pub(super) fn is_union(&self, ty: &Type) -> bool {
        let TypeKind::Named(id) = self.schema.resolve(ty).kind else { return false };
        matches!(self.schema[id].shape, Shape::Union(_))
    }

    /// The value of a type that has only one, which is therefore not stored.
    pub(super) fn constant(&self, ty: &Type) -> Option<Value> {
        match &self.schema.resolve(ty).kind {
            TypeKind::Literal(value) => Some(value.clone()),
            TypeKind::Array(item, len) => Some(Value::List(vec![self.constant(item)?; *len])),
            _ => None,
        }
    }
}

fn int_type(int: Int) -> &'static str {
    match int {
        Int::U8 => "uint8",
        Int::U16 => "uint16",
        Int::U32 => "uint32",
        Int::U64 => "uint64",
        Int::I8 => "int8",
        Int::I16 => "int16",
        Int::I32 => "int32",
        Int::I64 => "int64",
    }
}

/// A string literal. It is raw where that spares escapes.
pub(super) fn quote(text: &str) -> String {
    let is_plain = |c: char| c == ' ' || c.is_ascii_graphic() || c.is_alphanumeric();
    if text.contains(['"', '\\']) && text.chars().all(|c| is_plain(c) && c != '`') {
        return format!("`{text}`");
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if is_plain(c) => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Each line of `text`, one tab further in.
pub(super) fn indent(text: &str) -> String {
    let indented =
        |line: &str| if line.is_empty() { "\n".to_owned() } else { format!("\t{line}\n") };
    text.lines().map(indented).collect()
}

/// A function, whose `head` is all that stands between `func` and the body.
pub(super) fn function(comment: &str, head: &str, body: &str) -> String {
    // `gofmt` opens even an empty body once the line would pass 100 columns.
    if body.is_empty() && head.len() < 90 {
        return format!("{comment}func {head} {{}}");
    }
    format!("{comment}func {head} {{\n{}}}", indent(body))
}

/// A field or a constant.
pub(super) struct Row {
    pub(super) comment: String,
    pub(super) name: String,
    pub(super) rest: String,
}

/// Rows as `gofmt` aligns them. One that has a comment stands apart, so that it aligns with no other.
pub(super) fn aligned(rows: &[Row]) -> String {
    let runs = rows.chunk_by(|a, b| a.comment.is_empty() && b.comment.is_empty()).map(|run| {
        let width = run.iter().map(|row| row.name.len()).max().unwrap_or_default();
        let line = |Row { comment, name, rest }: &Row| format!("{comment}{name:width$} {rest}\n");
        run.iter().map(line).collect::<String>()
    });
    indent(&runs.collect::<Vec<_>>().join("\n"))
}
