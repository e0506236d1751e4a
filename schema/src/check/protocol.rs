//! The `protocol` blocks: names, versions, layers and wire options.

use super::{Checker, Declarations};
use crate::diagnostic::{Diagnostic, one_of};
use crate::load::Loaded;
use crate::model::{Decl, Layer, OptionKind, Protocol, Shape, WireKind, WireOption};
use crate::source::{FileId, Span};
use crate::syntax::ast::{self, Body, Keyword, ValueKind};

impl<'a> Checker<'a> {
    /// Builds the layers, and returns every other declaration with the layer that it is in.
    pub(super) fn protocols(&mut self, loaded: &'a Loaded) -> Declarations<'a> {
        let blocks: Vec<_> = loaded.layers.iter().map(|files| self.block(loaded, files)).collect();
        match blocks[0].and_then(body) {
            Some(base) => self.wire(base),
            None => self.complete = false,
        }
        let is_built_in = self.schema.wire.option("built_in").is_some();
        let mut layers: Vec<_> = loaded.layers.iter().cloned().zip(blocks).collect();
        if let Some(session) =
            loaded.session.filter(|_| self.schema.wire.kind == WireKind::Session && !is_built_in)
        {
            layers.insert(0, (vec![session], self.block(loaded, &[session])));
        }
        let mut declarations = Vec::new();
        for (index, (files, block)) in layers.into_iter().enumerate() {
            self.layer = Layer(index);
            let decl = match block {
                Some(block) => self.decl(&block.head, &["name"], "a protocol"),
                None => Decl { layer: self.layer, ..Decl::default() },
            };
            if let Some(block) = block {
                self.undotted(&block.head.name, "a protocol");
                self.place_in_stack(block);
            }
            let parsed = || files.iter().map(|file| &loaded.parsed[file.0 as usize]);
            let built_in = index == 0 && self.schema.wire.kind == WireKind::Session;
            let version =
                block.and_then(body).map_or_else(String::new, |block| self.version(&block.version));
            let source = parsed().map(|file| file.public_text()).collect();
            self.schema.protocols.push(Protocol {
                decl,
                version,
                built_in,
                extends_built_ins: false,
                takes_over: false,
                source,
            });
            let written = parsed().flat_map(|parsed| &parsed.file.declarations);
            declarations.extend(
                written
                    .filter(|each| each.keyword != Keyword::Protocol)
                    .map(|each| (self.layer, each)),
            );
        }
        declarations
    }

    fn block(&mut self, loaded: &'a Loaded, files: &[FileId]) -> Option<&'a ast::Declaration> {
        let declarations = &loaded.parsed[files[0].0 as usize].file.declarations;
        let mut blocks = declarations.iter().filter(|each| each.keyword == Keyword::Protocol);
        let Some(first) = blocks.next() else {
            // After a syntax error, the block may well be what was lost.
            if self.report.is_empty() {
                let error =
                    Diagnostic::new(Span::new(files[0], 0..0), "this file declares no protocol");
                self.error(error.help(
                    "add `protocol name 1 { wire session }`, or use the file that imports this one",
                ));
            }
            return None;
        };
        for again in blocks {
            let error = Diagnostic::new(again.head.name.span, "a file declares one protocol");
            self.error(
                error
                    .also(first.head.name.span, "the first one")
                    .help("move this one to a file of its own"),
            );
        }
        Some(first)
    }

    fn version(&mut self, version: &ast::Name) -> String {
        let is_number =
            |part: &str| part.parse::<u32>().is_ok_and(|number| number.to_string() == part);
        let parts = if self.schema.wire.kind == WireKind::JsonRpc { 2 } else { 1 };
        if !version.text.splitn(parts, '.').all(is_number) {
            let error = Diagnostic::new(version.span, "this is not a version");
            self.error(
                error
                    .help("write a whole number such as `1`; only `wire jsonrpc` also takes `0.1`"),
            );
        }
        version.text.clone()
    }

    fn place_in_stack(&mut self, block: &ast::Declaration) {
        let Some(written) = body(block) else { return };
        let name = &block.head.name;
        let below = self.schema.protocols.last().filter(|below| !below.built_in);
        let error = match (below.map(|below| &below.decl), &written.extends, &written.wire) {
            (None, Some(base), _)
                if self.complete || written.wire.is_none() && self.report.is_empty() =>
            {
                Diagnostic::new(base.span, format!("`{}` is not imported", base.text))
                    .help(format!("add `import \"{}.seam\"`", base.text))
            }
            (None, None, None) => {
                Diagnostic::new(name.span, format!("`{}` names no wire", name.text)).help(
                    "write `wire session` in its block; the others are `jsonrpc` and `messages`",
                )
            }
            (Some(below), None, _) => Diagnostic::new(
                name.span,
                format!("`{}` imports a protocol that it does not extend", name.text),
            )
            .also(below.span, "imported")
            .help(format!(
                "write `extends {}`, or import a file with no `protocol` block",
                below.name
            )),
            (Some(below), Some(base), _) if base.text != below.name => {
                Diagnostic::new(base.span, format!("`{}` is not the imported protocol", base.text))
                    .help(format!("write `extends {}`", below.name))
            }
            (Some(_), _, Some(wire)) => {
                Diagnostic::new(wire.span, "an extension uses the wire of its base")
                    .help("remove the `wire` line")
            }
            (Some(_), Some(base), _) if self.schema.wire.kind == WireKind::Messages => {
                Diagnostic::new(base.span, "a protocol on `wire messages` cannot be extended")
                    .help("add variants to its unions and raise its number")
            }
            (Some(_), Some(base), _) if self.schema.wire.kind == WireKind::JsonRpc => {
                Diagnostic::new(base.span, "a protocol on `wire jsonrpc` cannot be extended")
                    .help("declare the new methods in that protocol")
            }
            _ => return,
        };
        self.error(error);
    }

    fn wire(&mut self, base: &'a ast::Protocol) {
        let written = base.wire.as_ref();
        let Some(kind) = WireKind::ALL
            .into_iter()
            .find(|kind| written.is_some_and(|name| name.text == kind.name()))
        else {
            if let Some(name) = written {
                let names = WireKind::ALL.map(WireKind::name);
                let error = Diagnostic::new(name.span, format!("there is no wire `{}`", name.text));
                self.error(error.suggest(&name.text, names, format!("write {}", one_of(names))));
            }
            self.complete = false;
            return;
        };
        self.schema.wire.kind = kind;
        self.wire_options = &base.options;
        self.distinct_keys(&base.options);
        for (name, value) in &base.options {
            let Some(option) = kind.options().iter().find(|option| option.name == name.text) else {
                let names = || {
                    kind.options()
                        .iter()
                        .map(|option| option.name)
                        .filter(|name| *name != "built_in")
                };
                let message = format!("`wire {}` has no option `{}`", kind.name(), name.text);
                let help = format!("it takes {}", one_of(names()));
                self.error(Diagnostic::new(name.span, message).suggest(&name.text, names(), help));
                continue;
            };
            let is_default =
                |text: &String| matches!(option.kind, OptionKind::Word(words) if words[0] == text);
            if let Some(text) = self.option_value(option, value).filter(|text| !is_default(text)) {
                self.schema.wire.options.push((option, text));
            }
        }
        let given = |name: &str| base.options.iter().any(|(option, _)| option.text == name);
        if let Some(wire) =
            written.filter(|_| kind == WireKind::Messages && !(given("client") && given("server")))
        {
            let error = Diagnostic::new(wire.span, "`wire messages` needs a union for each side");
            self.error(error.help("write `wire messages { client: Request, server: Reply }`"));
        }
    }

    fn option_value(&mut self, option: &WireOption, value: &ast::Value) -> Option<String> {
        let is_variable = |text: &str| {
            text.starts_with(|c: char| !c.is_ascii_digit())
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let is_below = |path: &str| {
            path.contains('/')
                && path.split('/').all(|part| {
                    !matches!(part, "" | "." | "..") && !part.contains(char::is_control)
                })
        };
        let help = match (&option.kind, &value.kind) {
            (OptionKind::Word(words), ValueKind::Word(word)) if words.contains(&word.as_str()) => {
                return Some(word.clone());
            }
            (OptionKind::Method | OptionKind::Error | OptionKind::Union, ValueKind::Word(word)) => {
                return Some(word.clone());
            }
            (OptionKind::Variable, ValueKind::Text(text)) if is_variable(text) => {
                return Some(text.clone());
            }
            (OptionKind::SocketPath, ValueKind::Text(text)) if is_below(text) => {
                return Some(text.clone());
            }
            (OptionKind::Word(words), _) => format!("write {}", one_of(words.iter().copied())),
            (OptionKind::Method, _) => "name a method".to_owned(),
            (OptionKind::Error, _) => "name an error".to_owned(),
            (OptionKind::Union, _) => "name a union".to_owned(),
            (OptionKind::Variable, _) => {
                "write a variable's name in quotes, such as \"APP_CONTROL\"".to_owned()
            }
            (OptionKind::SocketPath, _) => {
                "write a folder and a file, such as \"app-{pid}/control.sock\"".to_owned()
            }
        };
        self.refuse(
            Diagnostic::new(value.span, format!("`{}` cannot have this value", option.name))
                .help(help),
        )
    }

    /// Checks the options that name a declaration, once those are known.
    pub(super) fn wire_references(&mut self) {
        self.layer = self.schema.base_layer();
        let (mut client, mut server) = (None, None);
        for (option, value) in self.wire_options {
            let ValueKind::Word(word) = &value.kind else { continue };
            let name = ast::Name { text: word.clone(), span: value.span };
            match (self.schema.wire.kind, option.text.as_str()) {
                (WireKind::JsonRpc, "opens_with") => {
                    let method = self.find_method(&name).map(|at| &self.schema.methods[at].decl);
                    self.respell("opens_with", method.map(|decl| decl.wire_name.clone()));
                }
                (WireKind::JsonRpc, "out_of_ids") => {
                    let error = self.find_error(&name).and_then(|id| self.schema.errors.get(id.0));
                    self.respell("out_of_ids", error.map(|error| error.decl.wire_name.clone()));
                }
                (WireKind::Messages, "client") => client = self.message_union(&name),
                (WireKind::Messages, "server") => server = self.message_union(&name),
                _ => {}
            }
        }
        self.schema.wire.unions = client.zip(server);
        self.check_conversations();
    }

    /// An option names a declaration as the schema does, and peers know it by its name on the wire.
    fn respell(&mut self, name: &str, wire_name: Option<String>) {
        let given = self.schema.wire.options.iter_mut().find(|(option, _)| option.name == name);
        if let Some(((_, value), wire_name)) = given.zip(wire_name) {
            *value = wire_name;
        }
    }

    fn message_union(&mut self, name: &ast::Name) -> Option<crate::model::TypeId> {
        let id = self.find_type(name).filter(|id| !self.damaged.contains(id))?;
        if matches!(self.schema[id].shape, Shape::Union(_)) {
            return Some(id);
        }
        let error = Diagnostic::new(name.span, format!("`{}` is not a union", name.text));
        self.refuse(
            error
                .also(self.schema[id].decl.span, "declared here")
                .help("each message is a variant of a union"),
        )
    }
}

fn body(block: &ast::Declaration) -> Option<&ast::Protocol> {
    match &block.body {
        Some(Body::Protocol(protocol)) => Some(protocol),
        _ => None,
    }
}
