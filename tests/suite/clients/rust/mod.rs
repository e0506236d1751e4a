//! The driver of the Rust client. It has a function for each case, and runs in the test's own process.

mod others;
mod sessions;
mod streams;
mod values;

use std::cell::RefCell;
use std::fmt::{Debug, Display};
use std::path::Path;

use seamwire::{CallError, ConnectionError, Connector, Encoding, SchemaError};
use seamwire_tests::rig::RigClient;

use super::{cases, hold_to};
use crate::support::PATIENCE;

struct Driver<'a> {
    socket: &'a Path,
    encoding: Encoding,
    printed: RefCell<String>,
}

impl Driver<'_> {
    fn connector(&self) -> Connector {
        Connector::new(self.socket).encoding(self.encoding)
    }

    async fn rig(&self) -> RigClient {
        self.connector().connect().await.unwrap()
    }

    fn print(&self, line: impl Display) {
        *self.printed.borrow_mut() += &format!("{line}\n");
    }

    fn print_failure<T: Debug, E: SchemaError + Display>(&self, outcome: Result<T, CallError<E>>) {
        self.print(failure(&outcome.unwrap_err()));
    }

    async fn run(&self, case: &str) {
        macro_rules! one_of {
            ($($name:ident)*) => {
                match case {
                    $(stringify!($name) => self.$name().await,)*
                    _ => self.print("the driver lacks this case"),
                }
            };
        }
        one_of! {
            wide_integers three_states zero_and_false empty_collections not_finite constraints secrets errors
            random_values newer_server
            other_major wrong_token dead_socket long_path byte_by_byte large_reply pipelining random_disconnects
            lost_reply forgotten_outcome dead_reader restarted_server timeout keepalive closing
            streamed_reply slow_reader cancel lost_stream between_two_writes events stalled_subscriber
            notifications exports following demo
            rpc_calls rpc_byte_by_byte rpc_asked_back rpc_replica rpc_dead_reader rpc_lines rpc_profile
            talk_conversation talk_random_values talk_other_number talk_out_of_order waos_frames
        }
    }
}

fn failure<E: SchemaError + Display>(error: &CallError<E>) -> String {
    match error {
        CallError::Thrown { error, .. } => format!("thrown {error}"),
        CallError::Failed(fault) => format!("failed {}", fault.code),
        CallError::InvalidParams(_) => "invalid".to_owned(),
        CallError::NotSent(_) => "not_sent".to_owned(),
        CallError::OutcomeUnknown { .. } => "unknown".to_owned(),
        CallError::StreamLost(_) => "lost".to_owned(),
        other => other.to_string(),
    }
}

fn refusal(error: &ConnectionError) -> String {
    match error {
        ConnectionError::Refused(fault) => format!("refused {}", fault.code),
        ConnectionError::Io { .. } => "unreachable".to_owned(),
        ConnectionError::VersionMismatch { .. } => "mismatch".to_owned(),
        other => other.to_string(),
    }
}

fn check(encoding: Encoding) {
    let is_session =
        |name: &str| !["rpc_", "talk_", "waos_"].iter().any(|wire| name.starts_with(wire));
    let chosen = cases().filter(|case| encoding == Encoding::Json || is_session(case.name));
    hold_to(chosen, &encoding.to_string(), |case, socket| {
        let driver = Driver { socket, encoding, printed: RefCell::default() };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        if runtime
            .block_on(async { tokio::time::timeout(PATIENCE, driver.run(case)).await })
            .is_err()
        {
            driver.print("it hung");
        }
        driver.printed.into_inner()
    });
}

#[test]
fn json() {
    check(Encoding::Json);
}

#[test]
fn postcard() {
    check(Encoding::Postcard);
}

#[test]
fn protobuf() {
    check(Encoding::Protobuf);
}
