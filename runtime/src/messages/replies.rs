//! The client's side of a conversation, which holds the server to the declared order.

use std::fmt;
use std::io::{self, ErrorKind};

use super::{Connection, Message, Receiver};

/// The enum of one conversation's replies. Generated code implements it.
pub trait Reply: fmt::Debug + Sized {
    /// All that the server can send.
    type Union: Message;

    /// The conversation starts at the first.
    const STAGES: &'static [Stage];

    /// The reply with its place in this enum, or else the message back.
    fn narrow(message: Self::Union) -> Result<(usize, Self), Self::Union>;
}

/// A point that a conversation can come to.
pub struct Stage {
    /// The server may close the connection here.
    pub may_end: bool,
    /// The place of each reply that may come next, and the stage that it leads to.
    pub next: &'static [(usize, usize)],
}

/// The replies of a conversation, as they come. Dropping this closes the connection.
pub struct Replies<R: Reply> {
    /// It keeps the stream open both ways. `None` once there is no more to read.
    receiver: Option<Receiver<R::Union>>,
    stage: &'static Stage,
}

impl<R: Reply> Replies<R> {
    /// The next reply, or `None` after the last or after an error. It is cancel-safe.
    ///
    /// A reply out of order is an error, and so is a close before the last.
    pub async fn next(&mut self) -> io::Result<Option<R>> {
        let Some(receiver) = &mut self.receiver else { return Ok(None) };
        let reply = receiver.receive().await.and_then(|message| self.follow(message));
        if !matches!(reply, Ok(Some(_))) || self.stage.next.is_empty() {
            self.receiver = None;
        }
        reply
    }

    fn follow(&mut self, message: Option<R::Union>) -> io::Result<Option<R>> {
        let out_of_order = |sent: &dyn fmt::Debug| {
            let sent = format!("{sent:?}");
            io::Error::new(
                ErrorKind::InvalidData,
                format!("the server sent {sent:.200}, which may not come here"),
            )
        };
        match message.map(R::narrow) {
            None if self.stage.may_end => Ok(None),
            None => Err(closed_early()),
            Some(Err(other)) => Err(out_of_order(&other)),
            Some(Ok((place, reply))) => {
                let next = self.stage.next.iter().find(|(allowed, _)| *allowed == place);
                self.stage = &R::STAGES[next.ok_or_else(|| out_of_order(&reply))?.1];
                Ok(Some(reply))
            }
        }
    }
}

impl<R: Reply> fmt::Debug for Replies<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replies").finish_non_exhaustive()
    }
}

fn closed_early() -> io::Error {
    io::Error::new(
        ErrorKind::UnexpectedEof,
        "the server closed the connection before its last reply",
    )
}

/// What a generated client does to open a conversation.
pub async fn ask<Out: Message, R: Reply>(
    mut connection: Connection<Out, R::Union>,
    request: Out,
) -> io::Result<Replies<R>> {
    connection.send(&request).await?;
    Ok(Replies { receiver: Some(connection.split().1), stage: &R::STAGES[0] })
}

/// The same, for one that always has one reply.
pub async fn ask_once<Out: Message, R: Reply>(
    connection: Connection<Out, R::Union>,
    request: Out,
) -> io::Result<R> {
    ask(connection, request).await?.next().await?.ok_or_else(closed_early)
}
