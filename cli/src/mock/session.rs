//! The mock of `wire session`.

use std::fmt;
use std::time::Duration;

use seamwire::__private::codec::AnyJson;
use seamwire::__private::{self as private, Job, Request, untyped};
use seamwire::export::{self, Export, Handle};
use seamwire::session::Fault;
use seamwire::{
    Answer, Call, Encoding, Endpoint, Hub, Invalid, Json, Registry, SchemaError, Server, Service,
};
use seamwire_schema::Schema;
use seamwire_schema::model::{self, ExportKind, Method, Presence, Type, TypeKind, Value};

use super::{Callable, Mock, sample};
use crate::output::{Outcome, failed};
use crate::untyped::registry;

/// How many times an operation yields its sample.
const ITEMS: usize = 3;

pub(super) fn serve(schema: &'static Schema, mock: &Mock, endpoint: &Endpoint) -> Outcome {
    let mut server: Option<Server> = None;
    for (layer, registry) in registry::of_each_layer(schema) {
        let taken_over = schema.taken_over(layer).map(|method| Callable::method(schema, method));
        let service = Sampling {
            schema,
            registry,
            callables: Callable::all(schema, layer)?,
            taken_over: taken_over.collect::<Outcome<Vec<_>>>()?.leak(),
            first_taken_over: seamwire_codegen::registry::entries(schema, layer).len(),
            operations_take: mock.operations_take,
        };
        server = Some(match server {
            Some(server) => server.extension(service),
            None => Server::new(service),
        });
    }
    let server =
        server.ok_or_else(|| failed("this schema has only the built-ins; give one of your own"))?;
    let hub = hub(schema)?;
    let events =
        schema.events.iter().filter(|event| !schema[event.decl.layer].built_in).map(|event| {
            Ok((
                &*event.decl.wire_name,
                sample(schema, &event.decl, &TypeKind::Named(event.payload).into(), None)?,
            ))
        });
    let (events, publisher) = (events.collect::<Outcome<Vec<_>>>()?, hub.clone());
    mock.keep_sending(move || {
        events.iter().try_for_each(|(name, payload)| untyped::publish(&publisher, name, payload))
    })?;
    server.hub(&hub).run(endpoint).map_err(failed)
}

fn hub(schema: &'static Schema) -> Outcome<Hub> {
    let hub = Hub::new();
    for export in &schema.exports {
        let value = sample(schema, &export.decl, &export.ty, None)?;
        match export.kind {
            ExportKind::Value => register::<export::Value<_>>(&hub, schema, export)?.set(&value),
            ExportKind::Derived => {
                register::<export::Derived<_>>(&hub, schema, export)?.set(&value)
            }
            ExportKind::Collection => {
                register::<export::Collection<_>>(&hub, schema, export)?.push(&value)
            }
        }
        .map_err(failed)?;
    }
    let mut stamp = vec![("cut", Json::new(&"1").map_err(failed)?)];
    for field in schema.added_to("Stamp") {
        stamp.push((&field.decl.wire_name, sample(schema, &field.decl, &field.ty, None)?));
    }
    if stamp.len() > 1 {
        hub.batch()
            .commit_stamped(&std::collections::BTreeMap::from_iter(stamp))
            .map_err(failed)?;
    }
    Ok(hub)
}

fn register<H: Handle<Item = Json>>(
    hub: &Hub,
    schema: &'static Schema,
    export: &'static model::Export,
) -> Outcome<H> {
    let grants = Vec::from_iter(export.grants.iter().map(|&id| &*schema[id].wire_name));
    let declared = Export::declared(
        &export.decl.wire_name,
        &export.label,
        |json: &Json| Ok(json.clone()),
        str::parse,
    )
    .requires(grants.leak())
    .budget(export.max_bytes);
    hub.export(if export.is_view { declared.view() } else { declared }).map_err(failed)
}

struct Sampling {
    schema: &'static Schema,
    registry: &'static Registry,
    callables: &'static [Callable],
    /// The built-ins that the protocol adds to.
    taken_over: &'static [Callable],
    first_taken_over: usize,
    operations_take: Duration,
}

impl Service for Sampling {
    fn registry(&self) -> &'static Registry {
        self.registry
    }

    fn prepare(&self, request: Request<'_>) -> Result<Job, Invalid> {
        let Self { schema, operations_take, .. } = *self;
        if request.encoding() != Encoding::Json {
            return Err(untyped::invalid(&[], "a mock speaks only JSON; connect in that"));
        }
        let taken_over =
            || self.taken_over.get(request.index().checked_sub(self.first_taken_over)?);
        let Some(callable) = self.callables.get(request.index()).or_else(taken_over) else {
            return request.unknown();
        };
        let params = callable.params_codec(schema);
        match callable.method {
            None => request.notification(params, async |_, _| {}),
            Some(method) if method.is_operation => {
                request.operation(params, AnyJson, async move |operation, _| {
                    let mut items = Request::items(&operation, |item, encoding| {
                        private::write(item, encoding, AnyJson)
                    });
                    for item in callable.item.iter().cycle().take(ITEMS) {
                        items.send(item).await?;
                    }
                    operation.unless_cancelled(tokio::time::sleep(operations_take)).await?;
                    Answer::<_>::Ok(callable.result.clone())
                })
            }
            Some(method) if method.extensible => {
                request.method(params, AnyJson, async move |call, params| {
                    built_in(schema, method, &call, &params)
                        .transpose()
                        .unwrap_or_else(|| Ok(callable.result.clone()))
                })
            }
            Some(_) => request
                .method(params, AnyJson, async |_, _| Answer::<_>::Ok(callable.result.clone())),
        }
    }
}

/// The wire's own answer, with samples of what the protocol adds to it. `None` if the call uses an addition.
fn built_in(
    schema: &Schema,
    method: &Method,
    call: &Call,
    params: &Json,
) -> Answer<Option<Json>, Passed> {
    let given: Value = params.to()?;
    let mut fields = schema.record(&method.params).into_iter().flat_map(|record| &record.fields);
    if fields.any(|field| {
        !schema[field.decl.layer].built_in && given.get(&field.decl.wire_name).is_some()
    }) {
        return Ok(None);
    }
    let mut result: Value = call.built_in(&method.decl.wire_name, params)?;
    add_samples(schema, &method.result, &mut result);
    Ok(Some(Json::new(&result)?))
}

fn add_samples(schema: &Schema, ty: &Type, json: &mut Value) {
    let ty = schema.resolve(ty);
    match (schema.record(ty), ty.inner(), json) {
        (Some(record), _, Value::Map(entries)) => {
            for field in &record.fields {
                match entries.iter_mut().find(|(key, _)| *key == field.decl.wire_name) {
                    Some((_, json)) => add_samples(schema, &field.ty, json),
                    None if field.presence != Presence::Required => {}
                    None => entries.extend(schema.sample(&field.ty).map(|value| {
                        (field.decl.wire_name.clone(), schema.to_json(&field.ty, &value))
                    })),
                }
            }
        }
        (_, Some(item), Value::List(items)) => {
            items.iter_mut().for_each(|json| add_samples(schema, item, json))
        }
        _ => {}
    }
}

/// Whatever error a built-in gave.
#[derive(Debug)]
struct Passed(Fault);

impl fmt::Display for Passed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Passed {}

impl SchemaError for Passed {
    fn to_fault(&self) -> Result<Fault, Invalid> {
        Ok(self.0.clone())
    }

    fn from_fault(fault: &Fault) -> Option<Self> {
        Some(Self(fault.clone()))
    }
}
