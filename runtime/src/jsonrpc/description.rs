//! `rpc.describe` and `rpc.discover`, with which a server hands a tool its schema.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::client::reach;
use super::envelope::{self, Told};
use super::framing::{FrameReader, Framing};
use super::profile::Profile;
use super::{Peer, RpcError};
use crate::{Json, lock};

const DESCRIBE: &str = "rpc.describe";
const DISCOVER: &str = "rpc.discover";

/// What a server says of itself.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// Its schema, as one file.
    pub source: String,
    /// Those that a new connection has.
    pub grants: Vec<String>,
}

/// `None` for any other method, and for a protocol that says nothing before its own hello.
pub(super) fn answer(method: &str, peer: &Peer) -> Option<Result<Json, RpcError>> {
    let protocol = &peer.0.profile.protocol.0;
    let answer = match method {
        _ if peer.0.profile.opens_with.is_some() => return None,
        DESCRIBE => {
            Json::new(&json!({ "source": protocol.source, "grants": *lock(&peer.0.grants) }))
        }
        DISCOVER => protocol.openrpc.parse(),
        _ => return None,
    };
    Some(answer.map_err(|invalid| RpcError::new(RpcError::INTERNAL, invalid)))
}

/// Asks the server at `socket`, in each framing in turn. One that has no answer gives the kind `Unsupported`.
///
/// It has no deadline of its own.
pub async fn describe(socket: impl AsRef<Path>) -> io::Result<Description> {
    let socket = socket.as_ref();
    for framing in [Framing::Lines, Framing::LengthPrefix, Framing::ContentLength] {
        if let Some(description) = ask(reach(socket).await?, Profile::unknown(framing)).await {
            return Ok(description);
        }
    }
    Err(io::Error::new(
        ErrorKind::Unsupported,
        format!("{} does not answer `{DESCRIBE}`", socket.display()),
    ))
}

async fn ask(mut stream: crate::transport::Stream, profile: Profile) -> Option<Description> {
    let mut request = Vec::new();
    profile.framing.write(
        &envelope::request(Some(1), DESCRIBE, &"{}".parse().ok()?, &profile).ok()?,
        &mut request,
    );
    stream.write_all(&request).await.ok()?;
    // A server of another framing would otherwise wait for the rest.
    stream.shutdown().await.ok()?;
    let mut frames = FrameReader::new(stream, profile);
    let result: Value = loop {
        let text = envelope::parse(frames.next().await.ok()??, &profile).ok()?;
        if let Told::Reply { outcome, .. } = envelope::read_told(text)? {
            break outcome.ok()?.to().ok()?;
        }
    };
    let grants = serde_json::from_value(result.get("grants")?.clone()).ok()?;
    Some(Description { source: result.get("source")?.as_str()?.to_owned(), grants })
}
