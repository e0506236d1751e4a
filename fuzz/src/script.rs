//! An input is what one side of a connection sends, in pieces.
//!
//! The harness frames each piece, so that a mutation which changes its length still reaches the decoder. One that
//! starts with `!` goes as it is, for the sake of the framing itself.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

const BREAK: &[u8] = b"\xfe\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Lines,
    LittleEndian,
    BigEndian,
    Headers,
}

impl Framing {
    fn wrap(self, piece: &[u8]) -> Vec<u8> {
        let len = piece.len() as u32;
        match (self, piece) {
            (_, [b'!', raw @ ..]) => raw.to_vec(),
            (Self::Lines, _) => [piece, b"\n"].concat(),
            (Self::LittleEndian, _) => [&len.to_le_bytes(), piece].concat(),
            (Self::BigEndian, _) => [&len.to_be_bytes(), piece].concat(),
            (Self::Headers, _) => {
                [format!("Content-Length: {len}\r\n\r\n").as_bytes(), piece].concat()
            }
        }
    }
}

pub fn join(mode: u8, pieces: &[Vec<u8>]) -> Vec<u8> {
    [vec![mode], pieces.join(BREAK)].concat()
}

fn split(mut script: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while let Some(at) = script.windows(BREAK.len()).position(|window| window == BREAK) {
        pieces.push(&script[..at]);
        script = &script[at + BREAK.len()..];
    }
    pieces.push(script);
    pieces
}

/// Sends each piece once the other side has come to rest, then hangs up. It returns what that side said.
pub async fn play(script: &[u8], framing: Framing, stream: DuplexStream) -> Vec<u8> {
    let ((mut reading, mut writing), mut heard) = (tokio::io::split(stream), Vec::new());
    let speak = async {
        for piece in split(script) {
            tokio::time::sleep(Duration::from_millis(1)).await;
            writing.write_all(&framing.wrap(piece)).await?;
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
        writing.shutdown().await
    };
    drop(tokio::join!(speak, reading.read_to_end(&mut heard)));
    heard
}

/// Small, so that writes have to wait.
pub fn pipe() -> (DuplexStream, DuplexStream) {
    tokio::io::duplex(4096)
}

#[track_caller]
pub fn assert_json_lines(heard: &[u8]) {
    for line in heard.split_inclusive(|&byte| byte == b'\n') {
        serde_json::from_slice::<&serde_json::value::RawValue>(line)
            .expect("it sent what is no JSON");
    }
}
