//! The floor: a tokio socket that moves as many bytes as postcard would, and encodes nothing.

use std::sync::LazyLock;
use std::time::Instant;

use anyhow::Result;
use harness::{BLOB_BYTES, Client, IN_FLIGHT};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use crate::types::{BLOB, NODES};

/// A request has this many bytes, and the first says what it asks for.
const SMALL: usize = 40;
const TREE: u8 = 1;
const BYTES: u8 = 2;

static ENCODED_TREE: LazyLock<Vec<u8>> =
    LazyLock::new(|| postcard::to_stdvec(&*NODES).unwrap_or_default());

pub async fn listen(socket: String) -> Result<impl Future<Output = Result<()>>> {
    let listener = UnixListener::bind(socket)?;
    Ok(async move {
        loop {
            tokio::spawn(answer(listener.accept().await?.0));
        }
    })
}

async fn answer(mut stream: UnixStream) -> Result<()> {
    let mut input = Vec::with_capacity(2 * SMALL * IN_FLIGHT);
    while stream.read_buf(&mut input).await? > 0 {
        let whole = input.len() - input.len() % SMALL;
        let reply = match input[0] {
            TREE if whole > 0 => &ENCODED_TREE,
            BYTES if whole > 0 => &BLOB,
            _ => &input[..whole],
        };
        stream.write_all(reply).await?;
        input.drain(..whole);
    }
    Ok(())
}

pub struct Bare(UnixStream, Vec<u8>);

pub async fn connect(socket: String) -> Result<Bare> {
    Ok(Bare(UnixStream::connect(socket).await?, Vec::new()))
}

impl Bare {
    async fn exchange(&mut self, request: &[u8], reply_bytes: usize) -> Result<usize> {
        self.1.resize(reply_bytes, 0);
        self.0.write_all(request).await?;
        Ok(self.0.read_exact(&mut self.1).await?)
    }
}

impl Client for Bare {
    async fn flip(&mut self, id: u64) -> Result<u64> {
        let mut request = [0; SMALL];
        request[1..9].copy_from_slice(&id.to_le_bytes());
        self.exchange(&request, SMALL).await?;
        Ok(u64::from_le_bytes(self.1[1..9].try_into()?))
    }

    async fn tree(&mut self) -> Result<usize> {
        Ok(self.exchange(&[TREE; SMALL], ENCODED_TREE.len()).await? * NODES.len()
            / ENCODED_TREE.len())
    }

    async fn blob(&mut self) -> Result<usize> {
        self.exchange(&[BYTES; SMALL], BLOB_BYTES).await
    }

    async fn pipeline(&mut self, until: Instant) -> Result<u64> {
        let mut calls = 0;
        while Instant::now() < until {
            calls += self.exchange(&[0; SMALL * IN_FLIGHT], SMALL * IN_FLIGHT).await? / SMALL;
        }
        Ok(calls as u64)
    }
}
