//! What is at the socket of each case.

use std::any::Any;
use std::io::Write;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::{io, thread};

use seamwire::{Endpoint, Server, jsonrpc};
use seamwire_tests::calc::CalcService;

use super::rig::{self, Strings};
use super::rig_others::{next, rpc, talk};
use crate::support::probe::parts;
use crate::support::process::Served;
use crate::support::proxy::{Controls, Plan, Proxy};
use crate::support::{private_folder, repository};

const NUMBER_7: &[u8] = &[4, 0, 0, 0, 7, 0, 0, 0];
const NUMBER_258: &[u8] = &[4, 0, 0, 0, 2, 1, 0, 0];
/// `Line("1")`
const LINE: &[u8] = &[3, 0, 0, 0, 0, 1, b'1'];

pub(crate) struct Stage {
    pub(crate) socket: PathBuf,
    /// The connections that a flaky stage has cut.
    flaky: Option<Arc<Controls>>,
    running: Vec<Box<dyn Any>>,
    folder: tempfile::TempDir,
}

impl Stage {
    pub(crate) fn set(name: &str) -> Self {
        let folder = private_folder();
        let socket = folder.path().join("server.sock");
        let mut stage = Self { socket, flaky: None, running: Vec::new(), folder };
        let trickle = |_| Plan { byte_by_byte: true, ..Plan::default() };
        match name {
            "rig" => drop(stage.rig(&[], |_| Plan::default())),
            "forgetful" => drop(stage.rig(&[("ledger_bytes", 1)], |_| Plan::default())),
            "trickling" => drop(stage.rig(&[], trickle)),
            "flaky" => stage.flaky = Some(stage.rig(&[], flaky())),
            "next" => stage.session(next::server(), &stage.socket.clone()),
            "probe" => stage.session(parts().0, &stage.socket.clone()),
            "rpc" => stage.jsonrpc(rpc::server()),
            "rpc_trickling" => {
                stage.jsonrpc(rpc::server());
                stage.proxy(trickle);
            }
            "calc" => stage.jsonrpc(crate::jsonrpc::server_of(CalcService::new).0),
            "narrow" => stage.jsonrpc(crate::jsonrpc::profile::server()),
            "talk" => stage.keep(
                talk::server().listen(&Endpoint::unix(&stage.socket)).unwrap().spawn().unwrap(),
            ),
            "other_number" => stage.recite(NUMBER_258.to_vec()),
            "disorderly" => stage.recite([NUMBER_7, LINE, &stray_value()].concat()),
            "demo" => {
                let demo = Served::demo();
                stage.socket = demo.socket.clone();
                stage.keep(demo);
            }
            "dead" => drop(UnixListener::bind(&stage.socket).unwrap()),
            "long" => stage.socket.set_file_name("é".repeat(60)),
            "none" => stage.socket = repository().join("tests/suite/data/waos-vectors.json"),
            _ => panic!("there is no stage `{name}`"),
        }
        stage
    }

    /// A case proves nothing if its stage did not play its part.
    pub(super) fn check(&self) {
        if let Some(proxy) = &self.flaky {
            assert!(proxy.connections.load(Ordering::SeqCst) > 5, "too few connections were cut");
        }
    }

    fn keep(&mut self, running: impl Any) {
        self.running.insert(0, Box::new(running));
    }

    fn session(&mut self, server: Server, socket: &Path) {
        self.keep(server.listen(&Endpoint::unix(socket)).unwrap().spawn().unwrap());
    }

    fn jsonrpc(&mut self, server: jsonrpc::Server<impl jsonrpc::Service>) {
        let endpoint = Endpoint::unix(&self.socket).grants([""; 0]);
        self.keep(server.limit("shutdown_seconds", 1).listen(&endpoint).unwrap().spawn().unwrap());
    }

    fn proxy(&mut self, plan: impl FnMut(usize) -> Plan + Send + 'static) -> Arc<Controls> {
        let proxy = Proxy::start(&self.socket, plan);
        let [real, shown] =
            [&self.socket, &proxy.socket].map(|path| path.with_added_extension("token"));
        if real.exists() {
            std::fs::hard_link(real, shown).unwrap();
        }
        self.socket = proxy.socket.clone();
        let controls = Arc::clone(&proxy.controls);
        self.keep(proxy);
        controls
    }

    fn rig(
        &mut self,
        limits: &[(&str, u64)],
        plan: impl FnMut(usize) -> Plan + Send + 'static,
    ) -> Arc<Controls> {
        let (strings, restarted) = (Strings::default(), self.folder.path().join("restarted.sock"));
        let limited = |server: Server, (name, value): &(&str, u64)| server.limit(name, *value);
        // A busy machine must not make the server give up on a client.
        let patient = rig::server(Arc::clone(&strings)).limit("write_seconds", 60);
        self.session(limits.iter().fold(patient, limited), &self.socket.clone());
        self.session(next::server(), &restarted);
        let controls = self.proxy(plan);
        strings.get_or_init(|| (Arc::clone(&controls), restarted));
        controls
    }

    /// Sends these bytes to one client, whatever it says.
    fn recite(&self, bytes: Vec<u8>) {
        let listener = UnixListener::bind(&self.socket).unwrap();
        thread::spawn(move || {
            let (mut client, _) = listener.accept()?;
            client.write_all(&bytes)?;
            io::copy(&mut client, &mut io::sink())
        });
    }
}

/// The first connection lasts past its welcome. Later ones are cut anywhere, in either direction.
fn flaky() -> impl FnMut(usize) -> Plan {
    let mut dice = fastrand::Rng::with_seed(8);
    move |number| {
        let least = if number % 3 == 0 { 1100 } else { 1 };
        let bytes = Some(dice.usize(least..1300));
        if dice.bool() {
            Plan { up: bytes, ..Plan::default() }
        } else {
            Plan { down: bytes, ..Plan::default() }
        }
    }
}

/// A reply that `Count` does not allow.
fn stray_value() -> Vec<u8> {
    let body = postcard::to_stdvec(&seamwire_tests::rig_talk::Tell::Value(rig::random(0))).unwrap();
    [&(body.len() as u32).to_le_bytes()[..], &body].concat()
}
