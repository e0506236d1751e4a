//! Generated handlers and clients, over streams that are no sockets.

use std::io::ErrorKind::{InvalidData, TimedOut, UnexpectedEof};
use std::time::Duration;

use seamwire::messages::Connection;
use seamwire_tests::talk::{Ask, CountReply, FromReply, TalkClient, Tell};
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio::time::Instant;

use super::{NUMBER, assert_fails, client_and_bytes, frame, server};

async fn client() -> TalkClient {
    let (near, far) = duplex(16);
    tokio::spawn(async { server().serve_stream(far).await });
    Connection::open(near).await.unwrap().into()
}

/// How the server's side ends when a client sends `bytes` after its number, and what it sent after its own.
async fn served(bytes: &[u8]) -> (std::io::Result<()>, Vec<u8>) {
    let ((mut near, far), mut got) = (duplex(4096), Vec::new());
    near.write_all(&[&NUMBER, bytes].concat()).await.and(near.shutdown().await).unwrap();
    let ended = server().serve_stream(far).await;
    near.read_to_end(&mut got).await.unwrap();
    (ended, got.split_off(NUMBER.len()))
}

#[tokio::test]
async fn replies_come_typed_and_in_order() {
    let mut replies = client().await.count(100).await.unwrap();
    for number in 1..=100 {
        assert_eq!(replies.next().await.unwrap(), Some(CountReply::Line(number.to_string())));
    }
    assert_eq!(replies.next().await.unwrap(), Some(CountReply::Done));
    assert_eq!(replies.next().await.unwrap(), None);

    let (mut replies, mut all) = (client().await.from(vec![Ask::Tail]).await.unwrap(), Vec::new());
    while let Some(reply) = replies.next().await.unwrap() {
        all.push(reply);
    }
    let send = FromReply::Send { value: 0, self_: false };
    assert_eq!(all, [FromReply::Line("Tail".to_owned()), send, FromReply::Done]);
}

#[tokio::test]
async fn the_client_holds_a_server_to_the_declared_order() {
    let (line, send) = (Tell::Line(String::new()), Tell::Send { value: 1, self_: true });
    let cases = [
        (vec![send.clone()], InvalidData, "sent Send {"),
        (vec![line.clone(), line.clone()], InvalidData, "sent Line(\"\"), which may not come here"),
        (vec![Tell::Stray], InvalidData, "sent Stray"),
        (vec![line, send], UnexpectedEof, "before its last reply"),
    ];
    for (sent, kind, saying) in cases {
        let (connection, mut far) = client_and_bytes().await;
        let client: TalkClient = connection.into();
        let mut replies = client.from(Vec::new()).await.unwrap();
        far.write_all(&sent.iter().flat_map(frame).collect::<Vec<_>>()).await.unwrap();
        far.shutdown().await.unwrap();
        for _ in 0..sent.len() - usize::from(kind == InvalidData) {
            replies.next().await.unwrap().unwrap();
        }
        assert_fails(replies.next().await, kind, saying);
        assert_eq!(replies.next().await.unwrap(), None);
    }
}

#[tokio::test]
async fn a_handler_learns_that_its_peer_has_closed() {
    let (ended, got) = served(&[frame(&Ask::Tail), frame(&Ask::Count(1))].concat()).await;
    ended.unwrap();
    let lines = ["waiting", "you left"].map(|line| frame(&Tell::Line(line.to_owned())));
    assert_eq!(got, lines.concat());
}

#[tokio::test]
async fn a_request_that_opens_nothing_gets_no_reply() {
    let (ended, got) = served(&frame(&Ask::Aside)).await;
    assert_fails(ended, InvalidData, "opens no conversation");
    let (unread, more) = served(&[1, 0, 0, 0, 99]).await;
    assert_fails(unread, InvalidData, "no message");
    let (unasked, rest) = served(&[]).await;
    unasked.unwrap();
    assert_eq!([got, more, rest].concat(), b"");
}

#[tokio::test(start_paused = true)]
async fn a_client_has_request_seconds_to_ask() {
    let ((mut near, far), began) = (duplex(64), Instant::now());
    near.write_all(&[&NUMBER[..], &[9, 0, 0, 0, 1]].concat()).await.unwrap();
    assert_fails(server().serve_stream(far).await, TimedOut, "`request_seconds`");
    assert_eq!(began.elapsed(), Duration::from_secs(30));
}
