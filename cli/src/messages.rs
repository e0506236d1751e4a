//! A server on `wire messages`. Its messages are given and shown as JSON.

use std::path::PathBuf;

use seamwire::Json;
use seamwire::messages::{self, Connection};
use seamwire_schema::Schema;
use seamwire_schema::model::{Conversation, Payload, Side, Stage, Value};

use crate::output::{Outcome, failed};
use crate::untyped::frames::{Frame, Unions};
use crate::untyped::postcard;

pub(crate) struct Messages {
    pub(crate) schema: &'static Schema,
    pub(crate) unions: Unions,
    socket: PathBuf,
}

impl Messages {
    pub(crate) fn new(socket: PathBuf, schema: Schema) -> Outcome<Self> {
        let schema = Box::leak(Box::new(schema));
        Ok(Self { schema, unions: Unions::of(schema)?, socket })
    }

    /// `params` are the fields of the opening message, or what it carries as `value`.
    pub(crate) async fn open(&self, name: &str, params: &Json) -> Outcome<Replies<'_>> {
        let all = &self.schema.conversations;
        let conversation = all.iter().find(|each| each.decl.name == name).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|each| each.decl.name.as_str()).collect();
            failed(format!("there is no conversation `{name}`; there are: {}", names.join(", ")))
        })?;
        let request = self.request(name, params.to().map_err(failed)?)?;
        let frame = postcard::write(self.schema, &self.unions.request, &request).map_err(failed)?;
        let mut connection = messages::connect(&self.socket).await.map_err(failed)?;
        connection.send(&Frame(frame)).await.map_err(failed)?;
        Ok(Replies { server: self, conversation, stage: &conversation.stages[0], connection })
    }

    fn request(&self, name: &str, params: Value) -> Outcome<Value> {
        let payload = self.unions.requests.variant(name).map(|variant| &variant.payload);
        let read = match (payload, &params) {
            (Some(Payload::Fields(record)), _) => {
                self.schema.fields_from_json(record, &params, Side::Server)
            }
            (Some(Payload::Type(ty)), Value::Map(given)) => match &given[..] {
                [(key, value)] if key == "value" => self.schema.from_json(ty, value, Side::Server),
                _ => return Err(failed(format!("`{name}` takes one parameter, `value`"))),
            },
            (_, Value::Map(given)) if given.is_empty() => return Ok(name.into()),
            _ => return Err(failed(format!("`{name}` takes no parameters"))),
        };
        Ok(Value::map([(name, read.map_err(failed)?)]))
    }
}

pub(crate) struct Replies<'a> {
    server: &'a Messages,
    conversation: &'a Conversation,
    stage: &'a Stage,
    connection: Connection<Frame, Frame>,
}

impl Replies<'_> {
    /// It holds the server to the declared order.
    pub(crate) async fn next(&mut self) -> Outcome<Option<Value>> {
        let Messages { schema, unions, .. } = self.server;
        if self.stage.next.is_empty() {
            return Ok(None);
        }
        let reply = match self.connection.receive().await.map_err(failed)? {
            Some(frame) => postcard::read(schema, &unions.reply, &frame.0).map_err(failed)?,
            None if self.stage.may_end => return Ok(None),
            None => return Err(failed("the server closed the connection before its last reply")),
        };
        let name = reply.as_variant().map_or("", |(name, _)| name);
        let next = self.stage.next.iter().find(|(allowed, _)| allowed == name);
        let (_, stage) = next
            .ok_or_else(|| failed(format!("the server sent `{name}`, which may not come here")))?;
        self.stage = &self.conversation.stages[*stage];
        Ok(Some(schema.to_json(&unions.reply, &reply)))
    }
}
