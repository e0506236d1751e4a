//! `wire messages`, with the protocol of `schemas/talk.seam`.

mod conversations;
mod frames;
mod listener;

use std::io::{self, ErrorKind};

use seamwire::messages::{Connection, Done, Peer, Server};
use seamwire_tests::talk::{
    Ask, CloneResponder, CountResponder, FromResponder, TailResponder, TalkHandler, TalkService,
    Tell, TypeResponder,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};

/// The first frame of either side.
const NUMBER: [u8; 8] = [4, 0, 0, 0, 7, 0, 0, 0];

struct Talker;

impl TalkHandler for Talker {
    async fn count(&self, _: Peer, to: u32, mut reply: CountResponder) -> io::Result<Done> {
        for number in 1..=to {
            reply.line(number.to_string()).await?;
        }
        reply.done().await
    }

    async fn tail(&self, peer: Peer, mut reply: TailResponder) -> io::Result<Done> {
        reply.line("waiting".to_owned()).await?;
        let news = tokio::select! {
            _ = peer.disconnected() => "you left",
            () = peer.server_stopping() => "stopping",
        };
        reply.line(news.to_owned()).await?;
        Ok(reply.into())
    }

    /// It never ends.
    async fn type_(
        &self,
        _: Peer,
        _: String,
        value: u8,
        flag: bool,
        reply: TypeResponder,
    ) -> io::Result<Done> {
        let _reply = reply.send(value, flag).await?;
        std::future::pending().await
    }

    async fn from(&self, _: Peer, asks: Vec<Ask>, mut reply: FromResponder) -> io::Result<Done> {
        for ask in asks {
            reply = reply.line(format!("{ask:?}")).await?.send(0, false).await?;
        }
        reply.done().await
    }

    async fn clone(&self, _: Peer, _: Vec<u8>, _: CloneResponder) -> io::Result<Done> {
        panic!("this handler is broken on purpose");
    }
}

fn server() -> Server<TalkService<Talker>> {
    Server::new(TalkService::new(Talker))
}

/// A client's connection, and the bytes of its other end after the handshake.
async fn client_and_bytes() -> (Connection<Ask, Tell>, DuplexStream) {
    let (near, mut far) = duplex(64);
    far.write_all(&NUMBER).await.unwrap();
    let connection = Connection::open(near).await.unwrap();
    let mut first = [0; 8];
    far.read_exact(&mut first).await.unwrap();
    assert_eq!(first, NUMBER);
    (connection, far)
}

fn frame(message: &impl serde::Serialize) -> Vec<u8> {
    let body = postcard::to_stdvec(message).unwrap();
    [&(body.len() as u32).to_le_bytes()[..], &body].concat()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: io::Result<T>, kind: ErrorKind, saying: &str) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(saying), "{error:?}");
}
