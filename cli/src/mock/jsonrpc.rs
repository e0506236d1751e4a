//! The mock of `wire jsonrpc`.

use seamwire::__private::codec::AnyJson;
use seamwire::__private::jsonrpc::{Job, Request};
use seamwire::__private::untyped;
use seamwire::jsonrpc::{Peers, Server, Service};
use seamwire::registry::Kind;
use seamwire::{Answer, Endpoint, Invalid, Registry};
use seamwire_schema::Schema;
use seamwire_schema::model::{Side, TypeKind};

use super::{Callable, Mock, sample};
use crate::output::{Outcome, failed};
use crate::untyped::registry;

pub(super) fn serve(schema: &'static Schema, mock: &Mock, endpoint: &Endpoint) -> Outcome {
    let registry = registry::build(schema, schema.own_layer(), None);
    let events = schema.events.iter().map(|each| (Kind::Event, &each.decl, each.payload));
    let notifications = schema.notifications.iter().filter(|each| each.sender == Side::Server);
    let mut unasked = Vec::new();
    for (kind, decl, id) in
        events.chain(notifications.map(|each| (Kind::ServerNotification, &each.decl, each.params)))
    {
        let params = sample(schema, decl, &TypeKind::Named(id).into(), None)?;
        unasked.extend(registry.find(kind, &decl.wire_name).map(|entry| (entry, params)));
    }
    let service =
        Sampling { schema, registry, callables: Callable::all(schema, schema.own_layer())? };
    let peers = Peers::new();
    let server = Server::new(service).peers(&peers);
    mock.keep_sending(move || {
        let tell = |peer| {
            unasked.iter().try_for_each(|(entry, params)| untyped::tell(&peer, entry, params))
        };
        peers.all().into_iter().try_for_each(tell)
    })?;
    server.run(endpoint).map_err(failed)
}

struct Sampling {
    schema: &'static Schema,
    registry: &'static Registry,
    callables: &'static [Callable],
}

impl Service for Sampling {
    fn registry(&self) -> &'static Registry {
        self.registry
    }

    fn prepare(&self, request: Request<'_>) -> Result<Job, Invalid> {
        let Some(callable) = self.callables.get(request.index()) else { return request.unknown() };
        let fields =
            self.schema.record(&callable.params).into_iter().flat_map(|record| &record.fields);
        let names: Vec<_> = fields.map(|field| field.decl.wire_name.as_str()).collect();
        let params = callable.params_codec(self.schema);
        match callable.method {
            None => request.notification(&names, params, async |_, _| {}),
            Some(_) => request.method(&names, params, AnyJson, async |_, _| {
                Answer::<_>::Ok(callable.result.clone())
            }),
        }
    }
}
