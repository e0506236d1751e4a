//! A registry for a schema that was read at run time.

use seamwire::__private::{Additions, Contents};
use seamwire::Registry;
use seamwire::registry::{Entry, Kind};
use seamwire_codegen::registry as facts;
use seamwire_schema::Schema;
use seamwire_schema::model::Layer;

/// One for each protocol that is not built in, the base first.
pub(crate) fn of_each_layer(schema: &'static Schema) -> Vec<(Layer, &'static Registry)> {
    let (mut all, mut below) = (Vec::new(), None);
    for layer in schema.layers() {
        if schema[layer].built_in {
            below = Some(&seamwire::session::REGISTRY);
        } else {
            all.push((layer, *below.insert(build(schema, layer, below))));
        }
    }
    all
}

pub(crate) fn build(
    schema: &'static Schema,
    layer: Layer,
    below: Option<&'static Registry>,
) -> &'static Registry {
    let protocol = &schema[layer];
    let options = facts::options(schema).into_iter().map(|(name, value)| (name, &*value.leak()));
    let added = |built_in| leak(schema.added_to(built_in).map(|field| &*field.decl.wire_name));
    let additions = match protocol.extends_built_ins {
        false => Additions::NONE,
        true => Additions {
            any: true,
            stamp: added("Stamp"),
            receipt: added("Receipt"),
            status: added("Status"),
            taken_over: leak(schema.taken_over(layer).map(|method| &*method.decl.wire_name)),
        },
    };
    Box::leak(Box::new(Registry::new(Contents {
        name: &protocol.decl.wire_name,
        version: &protocol.version,
        wire: schema.wire.kind().name(),
        options: leak(options),
        contract_digest: schema.contract_digest(layer).leak(),
        schema_digest: schema.schema_digest().leak(),
        source: &protocol.source,
        openrpc: facts::openrpc(schema).leak(),
        below,
        built_in: false,
        additions,
        entries: leak(facts::entries(schema, layer).into_iter().map(entry)),
    })))
}

fn leak<T>(items: impl Iterator<Item = T>) -> &'static [T] {
    Vec::from_iter(items).leak()
}

fn entry(facts: facts::Entry<'static>) -> Entry {
    let kind = match facts.kind {
        facts::Kind::Method => Kind::Method,
        facts::Kind::Operation => Kind::Operation,
        facts::Kind::ClientNotification => Kind::ClientNotification,
        facts::Kind::ServerNotification => Kind::ServerNotification,
        facts::Kind::ServerMethod => Kind::ServerMethod,
        facts::Kind::Event => Kind::Event,
        facts::Kind::Export => Kind::Export,
        facts::Kind::Conversation => Kind::Conversation,
        facts::Kind::Grant => Kind::Grant,
        facts::Kind::Error => Kind::Error,
        facts::Kind::Limit => Kind::Limit,
    };
    let mut entry = Entry::new(kind, &facts.decl.wire_name, &facts.decl.docs)
        .requires(facts.grants.leak())
        .throws(facts.errors.leak());
    entry.number = facts.number;
    let entry = if facts.concurrent { entry.concurrent() } else { entry };
    if facts.reported { entry.reported() } else { entry }
}
