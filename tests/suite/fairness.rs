//! A connection that floods gives the thread up, so that the others get their turns.

use std::io;

use seamwire_tests::calc;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};

use crate::jsonrpc::server_of;
use crate::support::probe::parts;

const FLOOD: usize = 50_000;

/// How many lines a server has answered when another task first gets to run. Its stream never makes it wait.
async fn answered_in_one_turn<Serving>(
    opening: &str,
    serve: impl FnOnce(DuplexStream) -> Serving,
) -> usize
where
    Serving: Future<Output = io::Result<()>> + Send + 'static,
{
    let (mut near, far) = duplex(64 << 20);
    near.write_all((opening.to_owned() + &"junk\n".repeat(FLOOD)).as_bytes()).await.unwrap();
    tokio::spawn(serve(far));
    let mut answers = Vec::with_capacity(64 << 20);
    near.read_buf(&mut answers).await.unwrap();
    answers.iter().filter(|&&byte| byte == b'\n').count()
}

#[tokio::test]
async fn on_wire_session() {
    let server = parts().0.for_streams(&["read"]).unwrap();
    let hello =
        r#"{"v":3,"id":"1","method":"sys.hello","params":{"token":"","create_session":true}}"#;
    let answered = answered_in_one_turn(&format!("{hello}\n"), |far| server.serve(far, None)).await;
    assert!((10..FLOOD / 10).contains(&answered), "{answered}");
}

#[tokio::test]
async fn on_wire_jsonrpc() {
    let server = server_of(calc::CalcService::new).0;
    let answered =
        answered_in_one_turn("", |far| async move { server.serve_stream(far, &[]).await }).await;
    assert!((10..FLOOD / 10).contains(&answered), "{answered}");
}
