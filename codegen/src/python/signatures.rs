//! One method of a client: its parameters, its docs and its body.

use seamwire_schema::model::{
    Conversation, Field, GrantId, Method, Payload, Record, Role, Shape, Side, Type, TypeKind,
};

use super::annotations::{attribute, stored};
use super::calls::Call;
use super::classes::rules;
use super::client::Style;
use super::layout::{Block, Code};
use super::module::{Import, Module};
use super::text::{docs_of, paragraphs};
use super::values::Fallback;

/// What a method takes, and what it hands to its connection.
#[derive(Default)]
struct Inputs<'a> {
    record: Option<&'a Record>,
    parameters: Vec<Code>,
    arguments: Vec<Code>,
}

/// How a method gets its answer.
struct Output {
    /// The connection's method that makes the call.
    through: &'static str,
    annotation: String,
    /// It gives a handle at once, even under asyncio.
    is_handle: bool,
}

impl<'a> Module<'a> {
    pub(super) fn method(&self, body: &mut Block, call: Call<'a>, style: Style) {
        let (Inputs { record, parameters, arguments }, output) =
            (self.inputs(call), self.output(call, style));
        let is_coroutine = style == Style::Asyncio && !output.is_handle;
        let (def, wait) = if is_coroutine { ("async def", "await ") } else { ("def", "") };
        let head = Code::call(
            &format!("{def} {}", call.method_name()),
            ["self".into()].into_iter().chain(parameters),
        );
        let descriptor = self.path(Import::Wire, &call.descriptor_name()).into();
        self.mark_deprecated(body, 1, call.decl());
        body.statement(1, head.before(&format!(" -> {}:", output.annotation)));
        body.docstring(2, &self.method_docs(call, record));
        let through = format!("return {wait}self.connection.{}", output.through);
        body.statement(2, Code::call(&through, [descriptor].into_iter().chain(arguments)));
    }

    fn inputs(&self, call: Call<'a>) -> Inputs<'a> {
        let record = |ty: &Type| self.schema.record(self.schema.resolve(ty));
        match call {
            Call::Method(method) => self.keywords(record(&method.params)),
            Call::Notification(each) => self.keywords(record(&TypeKind::Named(each.params).into())),
            Call::Conversation(conversation) => self.opening(conversation).unwrap_or_default(),
        }
    }

    /// A conversation's method takes what its opening message carries.
    fn opening(&self, conversation: &Conversation) -> Option<Inputs<'a>> {
        let (schema, name) = (self.schema, &conversation.decl.name);
        let union = schema.wire.messages(Side::Client)?;
        let Shape::Union(choice) = &schema[union].shape else { return None };
        let inputs = match &choice.variant(name)?.payload {
            Payload::Type(ty) if !ty.is_constant() => Inputs {
                record: None,
                parameters: vec![format!("value: {}", self.annotation(ty)).into(), "/".into()],
                arguments: vec!["value".into()],
            },
            Payload::Fields(record) => self.keywords(Some(record)),
            _ => Inputs::default(),
        };
        let message = Code::call(&self.variant_class(union, name), inputs.arguments);
        Some(Inputs { arguments: vec![message], ..inputs })
    }

    fn keywords(&self, record: Option<&'a Record>) -> Inputs<'a> {
        let fields = record.into_iter().flat_map(stored);
        let (mut parameters, arguments): (Vec<_>, _) =
            fields.map(|field| self.keyword(field)).unzip();
        if !parameters.is_empty() {
            parameters.insert(0, "*".into());
        }
        Inputs { record, parameters, arguments }
    }

    fn keyword(&self, field: &Field) -> (Code, Code) {
        let name = attribute(field, Role::Params);
        let declared = || format!("{name}: {}", self.field_annotation(field));
        let (parameter, argument) = match self.fallback(field) {
            None => (declared().into(), name.as_str().into()),
            Some(Fallback::Shared(value)) => {
                (value.after(&(declared() + " = ")), name.as_str().into())
            }
            Some(Fallback::Fresh(value)) => {
                let absent = self.path(Import::Seamwire, "ABSENT");
                let parameter = format!("{name}: {} = {absent}", self.or_absent(&field.ty));
                (
                    parameter.into(),
                    self.call(Import::Values, "given_or", [name.as_str().into(), value]),
                )
            }
        };
        (parameter, Code::keyword(&name, argument))
    }

    fn output(&self, call: Call<'_>, style: Style) -> Output {
        let handle = |name: &str, of: &str| {
            format!("{}[{of}]", self.path(Import::Seamwire, &style.name(name)))
        };
        let (through, annotation, is_handle) = match call {
            Call::Method(Method { result, yields: Some(item), .. }) => {
                let of = format!("{}, {}", self.annotation(item), self.annotation(result));
                ("_start", handle("Operation", &of), true)
            }
            Call::Method(method) => ("_call", self.annotation(&method.result), false),
            Call::Notification(_) => ("_notify", "None".to_owned(), false),
            Call::Conversation(each) if each.has_one_reply() => {
                ("_ask", self.reply_annotation(each), false)
            }
            Call::Conversation(each) => (
                "_converse",
                self.opened(handle("Stream", &self.reply_annotation(each)), style),
                true,
            ),
        };
        Output { through, annotation, is_handle }
    }

    fn method_docs(&self, call: Call<'_>, record: Option<&Record>) -> String {
        let (terms, throws) = match call {
            Call::Method(method) => (self.terms(call, &method.grants), method.throws.as_slice()),
            Call::Notification(each) => (self.terms(call, &each.grants), &[][..]),
            Call::Conversation(each) => {
                (format!("Its replies are `{}`.", each.replies.spell(&str::to_owned)), &[][..])
            }
        };
        let parameters = record.into_iter().flat_map(stored);
        let parameters =
            parameters.map(|field| (attribute(field, Role::Params), docs_of(&field.decl)));
        let errors = throws.iter().map(|&id| {
            let (decl, class) = (
                &self.schema[id].decl,
                seamwire_schema::names::python::class(
                    &self.schema[self.schema[id].fields].decl.name,
                ),
            );
            (if self.is_built_in(decl) { format!("session.{class}") } else { class }, docs_of(decl))
        });
        paragraphs([
            docs_of(call.decl()),
            terms,
            record.map(|record| rules(record, Role::Params)).unwrap_or_default(),
            section("Args", parameters.filter(|(_, docs)| !docs.is_empty())),
            section("Raises", errors),
        ])
    }

    fn terms(&self, call: Call<'_>, grants: &[GrantId]) -> String {
        let grants: Vec<_> =
            grants.iter().map(|&id| format!("`{}`", self.schema[id].wire_name)).collect();
        let access = if grants.is_empty() {
            "is public".to_owned()
        } else {
            format!("requires {}", grants.join(" and "))
        };
        format!("`{}` {access}.", call.decl().wire_name)
    }
}

/// A section of a docstring in Google's style, which editors know.
fn section(title: &str, entries: impl Iterator<Item = (String, String)>) -> String {
    let entries =
        entries.map(|(name, docs)| format!("\n    {name}: {}", docs.replace('\n', "\n        ")));
    let entries: String = entries.collect();
    if entries.is_empty() { entries } else { format!("{title}:{entries}") }
}
