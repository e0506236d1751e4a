//! The one public module of constants that each wire has.

use seamwire_schema::model::{Export, ExportKind, Method, Side, Type, TypeKind, WireKind};
use seamwire_schema::names::python;

use super::codecs::Codecs;
use super::layout::{Block, Code};
use super::module::{Import, Module};
use super::text::{docs_of, string};

impl Module<'_> {
    /// The module's name and its text.
    pub(super) fn constants(self) -> (&'static str, String) {
        let codecs = Codecs::complete(&self);
        let (name, docs, body) = match self.schema.wire.kind() {
            WireKind::Session => (
                "exports",
                "The state that a connection can `read` and `follow`.",
                self.schema.exports.iter().map(|export| self.export(export, &codecs)).collect(),
            ),
            WireKind::JsonRpc => {
                let asked =
                    self.usage.methods.iter().filter(|method| method.sender == Side::Server);
                let body = asked.map(|method| self.request(method, &codecs)).collect();
                ("requests", "The server's own requests, which a connection can `answer`.", body)
            }
            WireKind::Messages => (
                "frames",
                "The frames of each side, for a program that carries them itself.",
                [Side::Client, Side::Server].map(|side| self.frames(side)).into(),
            ),
        };
        (name, self.finish(docs, body))
    }

    fn constant(&self, name: &str, class: &str, of: &str, value: Code) -> Block {
        Block::of(value.after(&format!(
            "{}: {}[{of}] = ",
            python::constant(name),
            self.path(Import::Seamwire, class)
        )))
    }

    fn export(&self, export: &Export, codecs: &Codecs<'_>) -> Block {
        let whole: Type = match export.kind {
            ExportKind::Collection => TypeKind::List(export.ty.clone().into()).into(),
            ExportKind::Value | ExportKind::Derived => export.ty.clone(),
        };
        let derived = (export.kind == ExportKind::Derived).then(|| "is_derived=True".into());
        let secret = self.holds_secret(&whole).then(|| "is_secret=True".into());
        let arguments = [string(&export.decl.wire_name).into(), codecs.of(&whole)];
        let value = self.call(
            Import::Seamwire,
            "Export",
            arguments.into_iter().chain(derived).chain(secret),
        );
        self.constant(&export.decl.name, "Export", &self.annotation(&whole), value)
            .documented(&docs_of(&export.decl))
    }

    fn request(&self, Method { decl, params, result, .. }: &Method, codecs: &Codecs<'_>) -> Block {
        let arguments = [string(&decl.wire_name).into(), codecs.of(params), codecs.of(result)];
        let of = format!("{}, {}", self.annotation(params), self.annotation(result));
        self.constant(&decl.name, "Request", &of, self.call(Import::Seamwire, "Request", arguments))
            .documented(&docs_of(decl))
    }

    fn frames(&self, side: Side) -> Block {
        let union = self.class(self.schema.wire.messages(side).unwrap_or_default());
        let value = self.path(Import::Wire, &format!("protocol.{}", side.name()));
        self.constant(side.name(), "Frames", &union, value.into())
            .documented(&format!("What the {} sends.", side.name()))
    }
}
