//! The messages of the peers that use serde.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use zlink::introspect::Type;

pub static NODES: LazyLock<Vec<Node>> = LazyLock::new(|| harness::nodes!(Node));
pub static BLOB: LazyLock<Vec<u8>> = LazyLock::new(harness::blob);

#[derive(Clone, Debug, Serialize, Deserialize, Type)]
pub struct Mark {
    pub id: u64,
    pub label: String,
    pub x: f64,
    pub y: f64,
}

impl Mark {
    pub fn flipped(self) -> Self {
        Self { x: self.y, y: self.x, ..self }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, Type)]
pub struct Node {
    id: u32,
    parent: Option<u32>,
    role: String,
    name: String,
    x: f32,
    y: f32,
    width: f32,
    height: f32,
    enabled: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, Type)]
pub struct Tree {
    pub nodes: Vec<Node>,
}

/// Bytes in JSON. As an array of numbers they would be several times slower.
#[derive(Clone, Debug, Serialize, Deserialize, Type)]
pub struct Base64 {
    data: String,
}

impl Base64 {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self { data: BASE64_STANDARD.encode(bytes) }
    }

    pub fn into_bytes(self) -> anyhow::Result<Vec<u8>> {
        Ok(BASE64_STANDARD.decode(self.data)?)
    }
}
