//! Valid inputs to start from. A target writes its own into its corpus as it starts.

use std::fs;
use std::path::{Path, PathBuf};

use seamwire::Encoding;
use seamwire_schema::Schema;
use seamwire_schema::model::TypeKind;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::exercise::exercise;
use crate::script::pipe;

fn beside(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn plant(target: &str, seeds: impl IntoIterator<Item = Vec<u8>>) {
    let corpus = beside("corpus").join(target);
    fs::create_dir_all(&corpus).unwrap();
    for (nth, seed) in seeds.into_iter().enumerate() {
        fs::write(corpus.join(format!("seed-{nth}")), seed).unwrap();
    }
}

/// The tests' schemas, good and bad. One with no `protocol` block gets one.
pub fn schemas() -> impl Iterator<Item = Vec<u8>> {
    let folders = ["../tests/schemas", "../schema/tests/ui/errors", "../examples/counter"];
    let paths = folders.into_iter().flat_map(|folder| fs::read_dir(beside(folder)).unwrap());
    let paths = paths
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension() == Some("seam".as_ref()));
    paths.filter_map(|path| fs::read_to_string(path).ok()).map(|text| {
        match text.contains("protocol ") {
            true => text.into_bytes(),
            false => format!("protocol app 1 {{ wire jsonrpc }}\n{text}").into_bytes(),
        }
    })
}

pub fn schema(name: &str) -> Schema {
    seamwire_schema::compile(beside(&format!("../tests/schemas/{name}.seam"))).unwrap()
}

/// Each method's name and sample parameters, as two members of a request.
pub fn calls(schema: &Schema) -> Vec<String> {
    let calls = schema.methods.iter().filter_map(|method| {
        let params = schema.example_or_sample(&method.params, method.example_params)?;
        Some(format!(
            r#""method":"{}","params":{}"#,
            method.decl.wire_name,
            schema.to_json(&method.params, &params)
        ))
    });
    calls.collect()
}

pub fn sample_json(schema: &Schema, name: &str) -> String {
    let (id, _) = schema.type_defs().find(|(_, def)| def.decl.name == name).unwrap();
    let ty = TypeKind::Named(id).into();
    schema.to_json(&ty, &schema.sample(&ty).unwrap()).to_string()
}

async fn tap(mut from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) -> Vec<u8> {
    let (mut all, mut passed) = (Vec::new(), 0);
    while from.read_buf(&mut all).await.is_ok_and(|count| count > 0)
        && to.write_all(&all[passed..]).await.is_ok()
    {
        passed = all.len();
    }
    drop(to.shutdown().await);
    all
}

fn pieces(bytes: &[u8], encoding: Encoding) -> Vec<Vec<u8>> {
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    if encoding == Encoding::Json {
        return lines.map(|line| line.trim_ascii_end().to_vec()).collect();
    }
    let preface = lines.next().unwrap();
    let (mut pieces, mut frames) = (vec![[b"!", preface].concat()], &bytes[preface.len()..]);
    while let Some((count, rest)) = frames.split_first_chunk() {
        let (frame, rest) = rest.split_at(u32::from_le_bytes(*count) as usize);
        pieces.push(frame.to_vec());
        frames = rest;
    }
    pieces
}

/// What the real client sends and what the real server answers, in pieces.
pub fn recorded(encoding: Encoding) -> [Vec<Vec<u8>>; 2] {
    crate::block_on(async {
        let server = crate::rig_app::server().unwrap().for_streams(&["read"]).unwrap();
        let ((client_end, near), (far, server_end)) = (pipe(), pipe());
        let (near, far) = (tokio::io::split(near), tokio::io::split(far));
        let (sent, answered, ..) = tokio::join!(
            tap(near.0, far.1),
            tap(far.0, near.1),
            exercise(client_end, encoding),
            server.serve(server_end, None)
        );
        [sent, answered].map(|bytes| pieces(&bytes, encoding))
    })
}
