//! The handshake and the frames, against a peer that writes bytes by hand.

use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof, Unsupported};
use std::time::Duration;

use seamwire::messages::{Connection, NumberMismatch};
use seamwire_tests::talk::{Ask, Tell};
use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokio::time::timeout;

use super::{NUMBER, assert_fails, client_and_bytes, frame};

/// What opening comes to when the peer sends `first` and closes, and all that the peer got.
async fn open_against(first: &[u8]) -> (std::io::Result<()>, Vec<u8>) {
    let ((near, mut far), mut got) = (duplex(64), Vec::new());
    far.write_all(first).await.and(far.shutdown().await).unwrap();
    let opened = Connection::<Ask, Tell>::open(near).await.map(drop);
    far.read_to_end(&mut got).await.unwrap();
    (opened, got)
}

#[tokio::test]
async fn another_number_is_refused_with_both_and_nothing_more_is_sent() {
    let (opened, got) = open_against(&[4, 0, 0, 0, 2, 1, 0, 0]).await;
    let mismatch = opened.as_ref().unwrap_err().get_ref().unwrap();
    let NumberMismatch { ours, theirs, .. } = *mismatch.downcast_ref().unwrap();
    assert_eq!((ours, theirs, &got[..]), (7, 258, &NUMBER[..]));
    assert_fails(opened, Unsupported, "talk protocol 7 and the other side 258");
}

#[tokio::test]
async fn a_first_frame_that_is_no_number_is_refused() {
    assert_fails(open_against(b"{\"id\":1}\n").await.0, InvalidData, "does not speak `talk`");
    assert_fails(open_against(b"").await.0, UnexpectedEof, "before it sent its number");
    assert_fails(open_against(&NUMBER[..6]).await.0, UnexpectedEof, "2 of the 4 bytes");
}

#[tokio::test]
async fn a_bad_frame_finishes_both_halves() {
    let done = frame(&Tell::Done);
    let cases: [(&[u8], _, _); 5] = [
        (&[1, 4, 0, 0], InvalidData, "1025 bytes is over the 1024 of `frame_bytes`"),
        (&[1, 0], UnexpectedEof, "2 of the 4 bytes of a frame's count"),
        (&[9, 0, 0, 0, 0], UnexpectedEof, "1 of the 9 bytes of a frame's body"),
        (&[&[0, 0, 0, 0], &done[..]].concat(), InvalidData, "no message"),
        (&[&[1, 0, 0, 0, 99], &done[..]].concat(), InvalidData, "no message"),
    ];
    for (bytes, kind, saying) in cases {
        let (connection, mut far) = client_and_bytes().await;
        let (mut sender, mut receiver) = connection.split();
        far.write_all(bytes).await.unwrap();
        if kind == UnexpectedEof {
            far.shutdown().await.unwrap();
        }
        assert_fails(receiver.receive().await, kind, saying);
        assert_fails(receiver.receive().await, kind, "is finished");
        assert_fails(sender.send(&Ask::Tail).await, kind, "is finished");
    }
}

#[tokio::test]
async fn a_frame_of_exactly_the_limit_passes_and_nothing_of_a_larger_one_is_sent() {
    let (mut connection, mut far) = client_and_bytes().await;
    let sized = |bytes: usize| Ask::Clone { value: vec![1; bytes - 3] };
    let send = async move {
        connection.send(&sized(1024)).await.unwrap();
        assert_fails(connection.send(&sized(1025)).await, InvalidInput, "1025 bytes");
    };
    let mut got = Vec::new();
    tokio::join!(send, far.read_to_end(&mut got)).1.unwrap();
    assert_eq!((got.len(), &got), (1028, &frame(&sized(1024))));

    let (mut connection, mut far) = client_and_bytes().await;
    let line = Tell::Line("x".repeat(1021));
    let bytes = frame(&line);
    assert_eq!(tokio::join!(connection.receive(), far.write_all(&bytes)).0.unwrap(), Some(line));
}

#[tokio::test]
async fn a_message_that_breaks_its_schema_is_not_sent_and_leaves_the_connection_whole() {
    let (near, far) = duplex(64);
    let opened = tokio::try_join!(Connection::open(near), Connection::open(far));
    let (mut server, mut client): (Connection<Tell, Ask>, Connection<Ask, Tell>) = opened.unwrap();
    assert_fails(server.send(&Tell::Line("x".repeat(2001))).await, InvalidInput, "2000");
    server.send(&Tell::Done).await.unwrap();
    drop(server);
    assert_eq!(client.receive().await.unwrap(), Some(Tell::Done));
    assert_eq!(client.receive().await.unwrap(), None);
}

#[tokio::test(start_paused = true)]
async fn sending_and_receiving_may_be_dropped_at_any_byte() {
    let (mut connection, mut far) = client_and_bytes().await;
    let (moment, line) = (Duration::from_secs(1), Tell::Line("in pieces".to_owned()));
    for byte in frame(&line) {
        timeout(moment, connection.receive()).await.unwrap_err();
        far.write_all(&[byte]).await.unwrap();
    }
    assert_eq!(connection.receive().await.unwrap(), Some(line));

    let (large, mut got) = (Ask::Clone { value: vec![5; 500] }, Vec::new());
    timeout(moment, connection.send(&large)).await.unwrap_err();
    let send = async move { connection.send(&Ask::Tail).await };
    tokio::try_join!(send, far.read_to_end(&mut got)).unwrap();
    assert_eq!(got, [frame(&large), frame(&Ask::Tail)].concat());
}

#[tokio::test]
async fn no_frame_makes_the_reader_panic() {
    let (mut random, mut read) = (fastrand::Rng::with_seed(5), 0);
    let deep = [[3, 1].repeat(500), vec![1]].concat();
    let made = (0..2000).map(|_| (0..random.usize(..12)).map(|_| random.u8(..6)).collect());
    for body in made.chain([deep, vec![3, 255, 255, 255, 255, 15]]) {
        let (mut connection, mut far) = client_and_bytes().await;
        let bytes = [(body.len() as u32).to_le_bytes().to_vec(), body].concat();
        match tokio::join!(connection.receive(), far.write_all(&bytes)).0 {
            Ok(message) => read += usize::from(message.is_some() && bytes.len() < 100),
            Err(error) => assert_eq!(error.kind(), InvalidData),
        }
    }
    assert!((100..1900).contains(&read), "{read}");
}
