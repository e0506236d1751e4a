//! `wire jsonrpc`: plain with `schemas/calc.seam`, and narrowed.

mod clients;
mod command;
mod leaving;
mod lsp;
mod plain;
pub(crate) mod profile;

use std::io;

use seamwire::jsonrpc::{Call, Peers, Server, Service};
use seamwire::{Answer, SchemaError};
use seamwire_tests::{calc, calc_headers};
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::sync::Notify;
use tokio::task::JoinHandle;

#[derive(Default)]
pub(crate) struct Calculator {
    peers: Peers,
    gate: Notify,
}

/// The two protocols differ only in their framing.
macro_rules! calculator {
    ($module:ident, $handler:ident) => {
        const _: () = {
            use $module::*;

            impl $handler for Calculator {
                async fn subtract(&self, _: Call, params: SubtractParams) -> Answer<i32> {
                    Ok(params.minuend - params.subtrahend)
                }

                async fn divide(&self, _: Call, params: DivideParams) -> Answer<i32, DivideError> {
                    match params.divisor {
                        0 => Err(ByZero { dividend: params.dividend }.into()),
                        13 => Err(Tired.with_detail("not today")),
                        divisor => Ok(params.dividend / divisor),
                    }
                }

                async fn set(&self, _: Call, SetParams { to }: SetParams) -> Answer {
                    self.peers.publish(&WhisperedEvent { what: "psst".to_owned() })?;
                    Ok(self.peers.publish(&ChangedEvent { to })?)
                }

                async fn wait(&self, _: Call) -> Answer {
                    self.gate.notified().await;
                    Ok(())
                }

                async fn open(&self, _: Call) -> Answer {
                    self.gate.notify_one();
                    Ok(())
                }

                async fn fill(&self, _: Call, params: FillParams) -> Answer<String> {
                    if params.bytes < 1 << 20 {
                        tokio::task::yield_now().await;
                    }
                    Ok("x".repeat(params.bytes as usize))
                }

                async fn crash(&self, _: Call) -> Answer {
                    panic!("this handler is broken on purpose");
                }

                async fn clone(&self, _: Call, params: CloneParams) -> Answer<CloneResult> {
                    Ok(CloneResult { self_: params.type_ })
                }

                async fn nudge(&self, call: Call, params: NudgeNotification) {
                    call.peer().send(&ChangedEvent { to: params.by }).unwrap();
                }
            }
        };
    };
}

calculator!(calc, CalcHandler);
calculator!(calc_headers, CalcHeadersHandler);

pub(crate) fn server_of<S: Service>(service: fn(Calculator) -> S) -> (Server<S>, Peers) {
    let calculator = Calculator::default();
    let peers = Clone::clone(&calculator.peers);
    (Server::new(service(calculator)).peers(&peers), peers)
}

fn server() -> Server<impl Service> {
    server_of(calc::CalcService::new).0
}

/// The client's end of a stream that `server` serves with no grants, and how that ends.
fn served(server: Server<impl Service>) -> (DuplexStream, JoinHandle<io::Result<()>>) {
    let (near, far) = duplex(4096);
    (near, tokio::spawn(async move { server.serve_stream(far, &[]).await }))
}

/// All that `server` sends to a client that sends `bytes` and no more.
async fn exchange(server: Server<impl Service>, bytes: &[u8]) -> Vec<u8> {
    let ((mut reading, mut writing), mut got) = (tokio::io::split(served(server).0), Vec::new());
    // The server may close before it has read everything.
    let send = async { drop((writing.write_all(bytes).await, writing.shutdown().await)) };
    tokio::join!(send, reading.read_to_end(&mut got)).1.unwrap();
    got
}
