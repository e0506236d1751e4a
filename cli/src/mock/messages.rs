//! The mock of `wire messages`. Each conversation takes its longest way.

use std::collections::HashMap;
use std::io::{self, ErrorKind};

use seamwire::__private::messages as private;
use seamwire::Endpoint;
use seamwire::messages::{Done, Peer, Sender, Server, Service};
use seamwire_schema::Schema;
use seamwire_schema::model::Type;

use super::required;
use crate::output::{Outcome, failed, note};
use crate::untyped::frames::{Frame, Unions};
use crate::untyped::postcard;

pub(super) fn serve(schema: &'static Schema, endpoint: &Endpoint) -> Outcome {
    let Unions { request, reply, replies: choice, .. } = Unions::of(schema)?;
    let mut replies = HashMap::new();
    for conversation in &schema.conversations {
        let frame = |name| {
            let value = required(&conversation.decl, schema.sample_variant(choice, name))?;
            postcard::write(schema, &reply, &value).map(Frame).map_err(failed)
        };
        let frames = conversation.replies.longest_way().into_iter().map(frame);
        replies.insert(conversation.decl.name.as_str(), frames.collect::<Outcome<_>>()?);
    }
    Server::new(Sampling { schema, request, replies }).run(endpoint).map_err(failed)
}

struct Sampling {
    schema: &'static Schema,
    request: Type,
    /// By the variant that opens the conversation.
    replies: HashMap<&'static str, Vec<Frame>>,
}

impl Service for Sampling {
    type Request = Frame;
    type Reply = Frame;

    async fn converse(
        &self,
        _: Peer,
        request: Frame,
        mut sender: Sender<Frame>,
    ) -> io::Result<Done> {
        let request = postcard::read(self.schema, &self.request, &request.0).map_err(|cause| {
            // The wire has no way to tell the client.
            note(&format!("refused a request: {cause}"));
            io::Error::new(ErrorKind::InvalidData, cause)
        })?;
        let Some(replies) = request.as_variant().and_then(|(name, _)| self.replies.get(name))
        else {
            return private::no_conversation();
        };
        for reply in replies {
            sender.send(reply).await?;
        }
        Ok(private::done())
    }
}
