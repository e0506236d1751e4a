//! Random schedules of calls, cuts, duplicates, resumes, revocations and evictions.
//!
//! Each seed is one schedule, so a failure names the seed that repeats it.

use std::collections::{BTreeMap, HashSet};
use std::task::{Poll, Waker};
use std::time::Duration;

use fastrand::Rng;

use super::app::App;
use super::world::{TOKEN, World, app, feed};
use crate::client::machine::{Key, Machine, Settings, Style};
use crate::encoding::Body;
use crate::server::connection::Connection;
use crate::session::Filter;
use crate::state::fingerprint::Fingerprint;
use crate::state::ledger::Ledger;
use crate::wire::lines::Lines;
use crate::{CallError, ConnectionError, Hub, lock};

const SCHEDULES: u64 = 10_000;
const STEPS: usize = 160;

#[derive(Clone, Copy, PartialEq)]
enum Sabotage {
    None,
    /// The ledger forgets its newest ID whenever a connection is cut.
    Ledger,
    /// Operations change state without the commit guard.
    Fence,
}

/// How often each interesting thing happened, to show that the schedules reach it.
type Coverage = BTreeMap<&'static str, u64>;

/// A connection, with the bytes that are on their way in each direction.
struct Wire {
    server: Option<Connection>,
    up: Vec<u8>,
    down: Vec<u8>,
    lines: Lines,
}

struct Call {
    key: Key,
    nonce: u64,
    /// The effects that it has if it succeeds.
    effects: usize,
}

struct Client {
    machine: Machine,
    wire: Option<Wire>,
    calls: Vec<Call>,
    /// The requests that it has written, for the network to repeat.
    written: Vec<Vec<u8>>,
    watch: Key,
    last_tick: Option<u64>,
    was_told_of_loss: bool,
}

struct Schedule {
    world: World,
    random: Rng,
    sabotage: Sabotage,
    clients: Vec<Client>,
    /// Connections that their clients have given up on, and that the server still holds.
    half_open: Vec<Wire>,
    repeated: HashSet<Vec<u8>>,
    nonces: u64,
    coverage: Coverage,
}

fn text_after<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once(&format!("\"{key}\":\""))?.1.split('"').next()
}

impl Schedule {
    fn new(seed: u64, sabotage: Sabotage) -> Self {
        let mut random = Rng::with_seed(seed);
        let limits = [
            ("ledger_entries", random.u64(1..12)),
            ("stream_records", random.u64(2..24)),
            ("requests_in_flight", random.u64(1..6)),
            ("stream_credit_max", random.u64(1..4)),
        ];
        let world = World::new(
            App { ignores_fence: sabotage == Sabotage::Fence, ..app(Hub::new()) },
            &limits,
        );
        Self {
            world,
            random,
            sabotage,
            clients: Vec::new(),
            half_open: Vec::new(),
            repeated: HashSet::new(),
            nonces: 0,
            coverage: Coverage::new(),
        }
    }

    fn note(&mut self, what: &'static str, count: u64) {
        *self.coverage.entry(what).or_default() += count;
    }

    fn add_client(&mut self) -> Result<(), String> {
        let timeout = self.random.bool().then_some(Duration::from_secs(20));
        let settings = Settings {
            version: Some(1),
            encoding: crate::Encoding::Json,
            digest: None,
            name: None,
            timeout,
            reconnect_for: Duration::from_secs(3600),
            resume: None,
            keep_session: false,
            credit: None,
        };
        let mut machine = Machine::new(settings, self.world.now());
        let watch =
            machine.watch(Filter { classes: Some(vec!["tick".to_owned()]), names: None }, None);
        self.clients.push(Client {
            machine,
            wire: None,
            calls: Vec::new(),
            written: Vec::new(),
            watch,
            last_tick: None,
            was_told_of_loss: false,
        });
        self.carry_all(self.clients.len() - 1)
    }

    fn step(&mut self) -> Result<(), String> {
        let live: Vec<_> = (0..self.clients.len())
            .filter(|&at| self.clients[at].machine.ending().is_none())
            .collect();
        let Some(&at) = self.random.choice(&live).filter(|_| live.len() >= 2) else {
            return self.add_client();
        };
        let bytes = if self.random.bool() { usize::MAX } else { self.random.usize(1..200) };
        match self.random.u32(..1000) {
            0..200 => self.call(at),
            200..430 => self.carry_up(at, bytes),
            430..630 => self.carry_down(at, bytes),
            630..780 => self.world.poll_task(|count| self.random.usize(..count)),
            780..840 => return self.take_ticks(at, 2),
            840..890 => self.cut(at),
            890..920 => self.repeat(at),
            920..945 => self.disturb_half_open(bytes),
            945..965 => {
                let client = &mut self.clients[at];
                self.random
                    .choice(&client.calls)
                    .iter()
                    .for_each(|call| client.machine.cancel(call.key));
            }
            965..970 => self.revoke(at, live[0]),
            970..996 => self.world.pass(Duration::from_millis(60)),
            996..999 => self.world.pass(Duration::from_secs(31)),
            _ => {
                self.world.pass(Duration::from_secs(601));
                self.world.shared.sweep(self.world.now());
            }
        }
        Ok(())
    }

    fn call(&mut self, at: usize) {
        self.nonces += 1;
        let (nonce, count) = (self.nonces, self.random.usize(0..4));
        let (method, style, effects) = if self.random.bool() {
            ("bump", Style::Method, 1)
        } else {
            ("climb", Style::Operation, count)
        };
        let key = self.clients[at].machine.submit(
            method,
            Body::json(format!(r#"{{"with":[{nonce},{count}]}}"#)),
            style,
        );
        self.clients[at].calls.extend(key.map(|key| Call { key, nonce, effects }));
    }

    fn revoke(&mut self, by: usize, victim: usize) {
        if let Some(session) =
            self.clients[victim].machine.credentials().map(|known| known.session_id.clone())
        {
            let params = format!(r#"{{"session_id":"{session}","reason":"policy"}}"#);
            drop(self.clients[by].machine.submit(
                "session.revoke",
                Body::json(params),
                Style::Method,
            ));
        }
    }

    /// Has the server take bytes from `wire`, and notes the fences that its answers set.
    fn serve(world: &World, wire: &mut Wire, bytes: usize) {
        let Some(server) = &mut wire.server else { return };
        let output = world.exchange(server, &mut wire.up, bytes);
        for line in str::from_utf8(&output).unwrap().lines() {
            let resumed =
                text_after(line, "connection_generation").zip(text_after(line, "session_id"));
            let fence = resumed.map(|(generation, session)| (generation.parse().unwrap(), session));
            if let Some((generation, session)) =
                fence.or_else(|| Some((u64::MAX, text_after(line, "session")?)))
            {
                let mut record = lock(&world.app.record);
                let known = record.fences.entry(session.to_owned()).or_default();
                *known = generation.max(*known);
            }
        }
        wire.down.extend(output);
        wire.server.take_if(|server| server.is_closed());
    }

    fn carry_up(&mut self, at: usize, bytes: usize) {
        let client = &mut self.clients[at];
        if client.machine.needs_connection() {
            client.wire = Some(Wire {
                server: Some(self.world.accept()),
                up: Vec::new(),
                down: Vec::new(),
                lines: Lines::default(),
            });
            client.machine.handle_connected(TOKEN.to_owned());
        }
        let output = crate::wire::output::Output::taken_from(|empty| {
            client.machine.poll_output(self.world.now(), empty)
        });
        let requests =
            output.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"]}}\n"));
        client.written.extend(requests.map(<[u8]>::to_vec));
        if let Some(wire) = &mut client.wire {
            wire.up.extend(output);
            Self::serve(&self.world, wire, bytes);
        }
    }

    fn carry_down(&mut self, at: usize, mut bytes: usize) {
        let Client { machine, wire: Some(wire), .. } = &mut self.clients[at] else { return };
        while let fed @ 1.. = feed(&mut wire.lines, &mut wire.down, bytes) {
            machine.handle_input(&mut wire.lines, self.world.now());
            bytes -= fed;
        }
        if (wire.server.is_none() && wire.down.is_empty()) || machine.ending().is_some() {
            machine.handle_disconnected(ConnectionError::Dropped, self.world.now());
            self.clients[at].wire = None;
        }
    }

    fn carry_all(&mut self, at: usize) -> Result<(), String> {
        self.carry_up(at, usize::MAX);
        self.carry_down(at, usize::MAX);
        self.take_ticks(at, usize::MAX)
    }

    /// Whatever is on its way stops at the byte where it is. The server may not notice.
    fn cut(&mut self, at: usize) {
        let Some(wire) = self.clients[at].wire.take() else { return };
        self.clients[at].machine.handle_disconnected(ConnectionError::Dropped, self.world.now());
        self.half_open.extend(self.random.bool().then_some(wire));
        self.note("cuts", 1);
        if self.sabotage == Sabotage::Ledger {
            self.forget_newest_ids();
        }
    }

    fn forget_newest_ids(&self) {
        for session in lock(&self.world.shared.sessions).values() {
            let mut state = session.state();
            let old = std::mem::replace(&mut state.ledger, Ledger::new());
            (2..old.next_id()).for_each(|_| {
                state.ledger.admit(
                    Fingerprint::new("", None),
                    Default::default(),
                    Default::default(),
                )
            });
        }
    }

    fn repeat(&mut self, at: usize) {
        let client = &mut self.clients[at];
        if let Some((line, wire)) = self.random.choice(&client.written).zip(client.wire.as_mut()) {
            wire.up.extend(line);
            self.repeated.insert(line.clone());
        }
    }

    fn disturb_half_open(&mut self, bytes: usize) {
        if let Some(mut wire) = self.half_open.pop().filter(|_| self.random.u8(..4) > 0) {
            Self::serve(&self.world, &mut wire, bytes);
            self.half_open.insert(0, wire);
        }
    }

    fn take_ticks(&mut self, at: usize, count: usize) -> Result<(), String> {
        let client = &mut self.clients[at];
        for _ in 0..count {
            let Poll::Ready(taken) = client.machine.poll_record(client.watch, Waker::noop()) else {
                break;
            };
            let Ok(record) = taken else {
                client.was_told_of_loss = true;
                break;
            };
            let tick: u64 = record.data.events[0].payload.to().unwrap();
            if let Some(last) = client
                .last_tick
                .replace(tick)
                .filter(|last| last + 1 != tick || client.was_told_of_loss)
            {
                return Err(format!("a stream gave tick {tick} after {last}"));
            }
        }
        Ok(())
    }

    /// Lets everything arrive and finish, until a few rounds in a row change nothing.
    fn settle(&mut self) -> Result<(), String> {
        self.half_open.clear();
        let (mut quiet, mut before) = (0, None);
        for _ in 0..1000 {
            self.world.pass(Duration::from_millis(60));
            (0..self.clients.len()).try_for_each(|at| self.carry_all(at))?;
            let tasks = lock(&self.world.platform.tasks).len();
            (0..tasks).for_each(|_| self.world.poll_task(|_| 0));
            let now = (
                self.world.shared.counters(),
                self.clients.iter().map(|client| client.last_tick).collect::<Vec<_>>(),
            );
            quiet =
                if before.replace(now.clone()) == Some(now) && tasks == 0 { quiet + 1 } else { 0 };
            if quiet == 3 {
                return Ok(());
            }
        }
        Err("it never settles".to_owned())
    }

    fn judge(mut self) -> Result<Coverage, String> {
        let record = std::mem::take(&mut *lock(&self.world.app.record));
        for mut client in std::mem::take(&mut self.clients) {
            for Call { key, nonce, effects } in client.calls {
                let had = record.effects.iter().filter(|&&effect| effect == nonce).count();
                let mark = format!("[{nonce},");
                let was_repeated = || {
                    self.repeated.iter().any(|line| str::from_utf8(line).unwrap().contains(&mark))
                };
                let what = match client.machine.poll_outcome(key, Waker::noop()) {
                    Poll::Ready(Ok(result))
                        if result.bytes.split(|&byte| byte == b',').next()
                            == Some(nonce.to_string().as_bytes())
                            && had == effects =>
                    {
                        "acknowledged calls"
                    }
                    Poll::Ready(Err(CallError::NotSent(_)))
                        if !record.runs.contains_key(&nonce) || was_repeated() =>
                    {
                        "unsent calls"
                    }
                    Poll::Ready(Err(CallError::Failed(fault)))
                        if fault.code == "operation.cancelled" && had <= effects =>
                    {
                        "cancelled calls"
                    }
                    Poll::Ready(Err(CallError::OutcomeUnknown {
                        cause: ConnectionError::Refused(fault),
                        ..
                    })) if fault.code == "request.expired" => "evicted outcomes",
                    Poll::Ready(Err(CallError::OutcomeUnknown { .. })) => "other unknown outcomes",
                    outcome => {
                        return Err(format!(
                            "call {nonce} had {had} of {effects} effects, and its caller got {outcome:?}"
                        ));
                    }
                };
                self.note(what, 1);
            }
            match client.last_tick {
                _ if client.was_told_of_loss => self.note("announced losses", 1),
                Some(last) if last != record.effects.len() as u64 => {
                    return Err(format!("a stream stopped at {last} without a word"));
                }
                _ => self.note("whole streams", 1),
            }
        }
        let fences = |revoked: bool| {
            record
                .fences
                .values()
                .filter(|&&fence| fence > 1 && (fence == u64::MAX) == revoked)
                .count() as u64
        };
        self.note("resumed sessions", fences(false));
        self.note("revoked sessions", fences(true));
        self.note("refused commits", record.commits_refused.into());
        self.note("replays", self.world.shared.counters().replayed);
        Ok(self.coverage)
    }

    fn check_record(&self) -> Result<(), String> {
        let record = lock(&self.world.app.record);
        match record.runs.iter().find(|(_, runs)| **runs > 1) {
            Some((nonce, _)) => Err(format!("call {nonce} ran twice")),
            None if record.commits_after_fence > 0 => {
                Err("an operation committed after its fence".to_owned())
            }
            None => Ok(()),
        }
    }
}

fn run(seed: u64, sabotage: Sabotage) -> Result<Coverage, String> {
    let mut schedule = Schedule::new(seed, sabotage);
    let ran = (0..STEPS).try_for_each(|_| schedule.step()).and_then(|()| schedule.settle());
    schedule.check_record().and(ran).and_then(|()| schedule.judge())
}

/// Half of the seeds, so that two cores share them.
fn run_half(half: u64) {
    let mut total = Coverage::new();
    for seed in (half..SCHEDULES).step_by(2) {
        let coverage = run(seed, Sabotage::None)
            .unwrap_or_else(|violation| panic!("seed {seed}: {violation}"));
        coverage.into_iter().for_each(|(what, count)| *total.entry(what).or_default() += count);
    }
    println!("{total:#?}");
    assert!(
        total.len() == 12 && total.values().all(|&count| count >= 500),
        "the schedules miss something"
    );
}

#[test]
fn every_guarantee_holds_in_the_even_schedules() {
    run_half(0);
}

#[test]
fn every_guarantee_holds_in_the_odd_schedules() {
    run_half(1);
}

#[test]
fn a_broken_ledger_or_fence_is_caught() {
    for (sabotage, violation) in
        [(Sabotage::Ledger, "ran twice"), (Sabotage::Fence, "committed after its fence")]
    {
        assert!(
            (0..200).any(|seed| run(seed, sabotage).is_err_and(|found| found.contains(violation))),
            "{violation}"
        );
    }
}
