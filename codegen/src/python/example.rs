//! A call, as a user writes it.

use seamwire_schema::Schema;
use seamwire_schema::model::Role;
use seamwire_schema::names::python;

use super::layout::{self, Block, Code};
use super::module::{Module, Place};
use super::usage::Usage;
use crate::example::{Answer, Argument, Example};

pub(crate) fn calls(schema: &Schema, examples: &[Example<'_>]) -> Vec<String> {
    let usage = Usage::of(schema);
    let module = Module::new(schema, &usage, Place::Outside);
    examples.iter().map(|example| call(&module, example)).collect()
}

fn call(module: &Module<'_>, example: &Example<'_>) -> String {
    let arguments = match &example.argument {
        Argument::Struct(_, record, given) | Argument::Fields(_, record, given) => {
            module.arguments(record, given, Role::Params)
        }
        Argument::Value(ty, given) if !ty.is_constant() => vec![module.expression(ty, given)],
        Argument::Value(..) | Argument::None => Vec::new(),
    };
    let call = Code::call(&format!("client.{}", python::method(&example.decl.name)), arguments);
    let (before, after, body): (_, _, &[_]) = match example.answer {
        Answer::None | Answer::Blank => ("", "", &[]),
        Answer::Result => ("result = ", "", &[]),
        Answer::Reply => ("reply = ", "", &[]),
        Answer::Items => (
            "with ",
            " as running:",
            &["for item in running:", "    print(item)", "result = running.result()"],
        ),
        Answer::Replies => ("for reply in ", ":", &["print(reply)"]),
    };
    let mut block = Block::of(call.after(before).before(after));
    body.iter().for_each(|line| block.statement(1, *line));
    layout::join([block])
}
