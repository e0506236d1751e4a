//! `mock`: the real runtime, over handlers that only check parameters and answer with samples.

mod jsonrpc;
mod messages;
mod session;

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use seamwire::__private::codec::{AnyJson, Codec};
use seamwire::__private::untyped;
use seamwire::{Endpoint, Invalid, Json};
use seamwire_schema::Schema;
use seamwire_schema::model::{Decl, Layer, Method, Side, Type, TypeKind, Value, ValueId, WireKind};

use crate::output::{Outcome, failed, note};

#[derive(Args)]
#[command(after_help = "Example:\n  seamwire mock counter.seam --socket /tmp/mock/c.sock")]
pub(crate) struct Mock {
    /// The schema
    file: PathBuf,

    /// Where to listen
    #[arg(long, value_name = "PATH")]
    socket: PathBuf,

    /// How often to send each event, or 0s for never
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = humantime::parse_duration)]
    events_every: Duration,

    /// How long an operation runs, and so can be cancelled
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration)]
    operations_take: Duration,
}

impl Mock {
    pub(crate) fn run(self) -> Outcome {
        let schema: &'static Schema = Box::leak(Box::new(seamwire_schema::compile(&self.file)?));
        let grants = schema.grants.iter().map(|grant| grant.wire_name.as_str());
        let endpoint = Endpoint::fixed(&self.socket).grants(grants);
        match schema.wire.kind() {
            WireKind::Session => session::serve(schema, &self, &endpoint),
            WireKind::JsonRpc => jsonrpc::serve(schema, &self, &endpoint),
            WireKind::Messages => messages::serve(schema, &endpoint),
        }
    }

    /// Runs `send` again and again on a thread of its own, until it fails.
    fn keep_sending(&self, send: impl Fn() -> Result<(), Invalid> + Send + 'static) -> Outcome {
        let pause = self.events_every;
        let repeat = move || {
            while !pause.is_zero() {
                std::thread::sleep(pause);
                if let Err(invalid) = send() {
                    return note(&format!("no more events are sent: {invalid}"));
                }
            }
        };
        std::thread::Builder::new().spawn(repeat).map(drop).map_err(failed)
    }
}

/// Something that a client can send, with its answers.
struct Callable {
    params: Type,
    /// `None` for a notification.
    method: Option<&'static Method>,
    result: Json,
    item: Option<Json>,
}

impl Callable {
    fn method(schema: &Schema, method: &'static Method) -> Outcome<Self> {
        let item = method.yields.as_ref().map(|item| sample(schema, &method.decl, item, None));
        Ok(Self {
            params: method.params.clone(),
            method: Some(method),
            result: sample(schema, &method.decl, &method.result, method.example_result)?,
            item: item.transpose()?,
        })
    }

    /// Those of one layer, in the order of its registry.
    fn all(schema: &'static Schema, layer: Layer) -> Outcome<&'static [Self]> {
        let is_own = |decl: &Decl, sender| decl.layer == layer && sender == Side::Client;
        let methods = schema.methods.iter().filter(|each| is_own(&each.decl, each.sender));
        let notifications =
            schema.notifications.iter().filter(|each| is_own(&each.decl, each.sender));
        let notifications = notifications.map(|each| {
            let params = TypeKind::Named(each.params).into();
            Ok(Self { params, method: None, result: Json::default(), item: None })
        });
        let all = methods.map(|method| Self::method(schema, method)).chain(notifications);
        Ok(all.collect::<Outcome<Vec<_>>>()?.leak())
    }

    /// It refuses what generated code would.
    fn params_codec(&'static self, schema: &'static Schema) -> impl Codec<Value = Json> {
        AnyJson.check(move |json| {
            let read = schema.from_json(&self.params, &json.to()?, Side::Server);
            read.map(drop).map_err(|misfit| untyped::invalid(&misfit.path, &misfit.cause))
        })
    }
}

fn sample(schema: &Schema, owner: &Decl, ty: &Type, example: Option<ValueId>) -> Outcome<Json> {
    let value = required(owner, schema.example_or_sample(ty, example))?;
    Json::new(&complete(schema, ty, &value)?).map_err(failed)
}

/// As JSON, with the defaults that an example leaves out and that a server always writes.
fn complete(schema: &Schema, ty: &Type, value: &Value) -> Outcome<Value> {
    let read = schema.from_json(ty, &schema.to_json(ty, value), Side::Server).map_err(failed)?;
    Ok(schema.to_json(ty, &read))
}

fn required(owner: &Decl, sample: Option<Value>) -> Outcome<Value> {
    sample.ok_or_else(|| {
        failed(format!(
            "no sample fits the constraints of `{}`; give the tightest of its types an `@example(…)`",
            owner.wire_name
        ))
    })
}
