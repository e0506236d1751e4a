//! What runs under each ID.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use seamwire_protocols::waos::{ProgramId, RunEnd};
use tokio::runtime::Handle;

use super::compiler::{Compiler, Entry, Linked};
use super::home::Home;
use super::program::{Program, failed};
use super::sandbox::Sandbox;
use crate::{Outcome, lock, note};

const PROGRAMS: usize = 32;
/// How much is kept of the output of a program that no client follows.
const LOG_BYTES: usize = 1 << 20;

pub(super) struct Programs {
    compiler: Compiler,
    home: Home,
    memory: usize,
    table: Arc<Mutex<Table>>,
    last_ticket: AtomicU64,
}

#[derive(Default)]
struct Table {
    /// An entry stays until its program has ended.
    running: HashMap<ProgramId, Running>,
    /// For each ID that a `Run` is being compiled for, the highest ticket that has started meanwhile.
    newest: HashMap<ProgramId, Weak<AtomicU64>>,
    is_stopping: bool,
}

impl Table {
    fn follow_newest(&mut self, id: &ProgramId) -> Arc<AtomicU64> {
        self.newest.retain(|_, newest| newest.strong_count() > 0);
        let newest = self.newest.get(id).and_then(Weak::upgrade).unwrap_or_default();
        self.newest.insert(id.clone(), Arc::downgrade(&newest));
        newest
    }
}

struct Running {
    program: Arc<Program>,
    /// A `Run` started it, and not an `Open`.
    is_run: bool,
}

/// A program that a client has asked for. Dropping this stops it.
pub(super) struct Run(Arc<Program>);

impl Deref for Run {
    type Target = Program;

    fn deref(&self) -> &Program {
        &self.0
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        self.0.stop(RunEnd::Stopped);
    }
}

impl Programs {
    pub(super) fn new(home: Home, memory: usize) -> Outcome<Self> {
        let compiler = Compiler::new(home.compiled())?;
        Ok(Self { compiler, home, memory, table: Arc::default(), last_ticket: AtomicU64::new(0) })
    }

    /// Bytes that are no component leave an earlier run of the ID alone.
    pub(super) async fn run(&self, id: &ProgramId, component: Vec<u8>) -> Outcome<Run> {
        let ticket = self.last_ticket.fetch_add(1, Ordering::Relaxed);
        let (newest, component) = (lock(&self.table).follow_newest(id), Arc::new(component));
        let linked = self.compiler.compile(Arc::clone(&component)).await?;
        let mut table = lock(&self.table);
        if newest.fetch_max(ticket, Ordering::Relaxed) > ticket {
            // A later run was quicker to compile.
            let overtaken = Program::new(self.compiler.engine());
            overtaken.finish(RunEnd::Replaced);
            return Ok(Run(Arc::new(overtaken)));
        }
        self.start(&mut table, id, linked, Some(component)).map(Run)
    }

    pub(super) async fn open(&self, id: &ProgramId, files: Vec<String>) -> Outcome {
        if let Some(relative) = files.iter().find(|file| !Path::new(file).is_absolute()) {
            return Err(format!("the path {relative:.200} is not absolute").into());
        }
        let live = |table: &Table| {
            table
                .running
                .get(id)
                .map(|running| Arc::clone(&running.program))
                .filter(|program| program.is_live())
        };
        let already = live(&lock(&self.table));
        if let Some(program) = already {
            return program.desktop.open_files(files);
        }
        let (home, owned_id) = (self.home.clone(), id.clone());
        let component = tokio::task::spawn_blocking(move || home.installed(&owned_id)).await??;
        let entry = self.compiler.compile(Arc::new(component)).await??;
        let mut table = lock(&self.table);
        // Something may have started it during the compile.
        let program =
            live(&table).map_or_else(|| self.start(&mut table, id, Ok(entry), None), Ok)?;
        program.desktop.open_files(files)
    }

    pub(super) fn live_run(&self, id: &ProgramId) -> Option<Arc<Program>> {
        let table = lock(&self.table);
        let running =
            table.running.get(id).filter(|running| running.is_run && running.program.is_live());
        running.map(|running| Arc::clone(&running.program))
    }

    pub(super) fn stop_all(&self) {
        let mut table = lock(&self.table);
        table.is_stopping = true;
        table.running.values().for_each(|running| running.program.stop(RunEnd::Stopped));
    }

    /// Only a `Run` has a `component`.
    fn start(
        &self,
        table: &mut Table,
        id: &ProgramId,
        linked: Linked,
        component: Option<Arc<Vec<u8>>>,
    ) -> Outcome<Arc<Program>> {
        if table.is_stopping {
            return Err("the host is stopping".into());
        }
        if table.running.len() >= PROGRAMS && !table.running.contains_key(id) {
            return Err(
                format!("{PROGRAMS} programs are running, which is the most; stop one").into()
            );
        }
        let (program, is_run) =
            (Arc::new(Program::new(self.compiler.engine())), component.is_some());
        let earlier = table.running.get(id).map(|running| Arc::clone(&running.program));
        let life = Life {
            id: id.clone(),
            program: Arc::clone(&program),
            earlier: earlier.clone(),
            component,
            home: self.home.clone(),
            engine: self.compiler.engine().clone(),
            memory: self.memory,
            table: Arc::clone(&self.table),
        };
        let runtime = Handle::current();
        std::thread::Builder::new()
            .name("program".to_owned())
            .spawn(move || life.live(linked, &runtime))?;
        earlier.iter().for_each(|earlier| earlier.stop(RunEnd::Replaced));
        table.running.insert(id.clone(), Running { program: Arc::clone(&program), is_run });
        if !is_run {
            tokio::spawn(keep_log(id.clone(), Arc::clone(&program), self.home.log(id)));
        }
        Ok(program)
    }
}

/// What a program's thread needs.
struct Life {
    id: ProgramId,
    program: Arc<Program>,
    /// The one that it replaces, which must be gone from their folders first.
    earlier: Option<Arc<Program>>,
    /// To keep for a later `Open`.
    component: Option<Arc<Vec<u8>>>,
    home: Home,
    engine: wasmtime::Engine,
    memory: usize,
    table: Arc<Mutex<Table>>,
}

impl Life {
    fn live(mut self, linked: Linked, runtime: &Handle) {
        let live = async {
            if let Some(earlier) = self.earlier.take() {
                earlier.ended().await;
            }
            self.run(&linked?).await
        };
        let end = catch_unwind(AssertUnwindSafe(|| runtime.block_on(live)));
        let end = end.unwrap_or_else(|_| Err("the host panicked while running it".into()));
        let mut table = lock(&self.table);
        if table
            .running
            .get(&self.id)
            .is_some_and(|running| Arc::ptr_eq(&running.program, &self.program))
        {
            table.running.remove(&self.id);
        }
        drop(table);
        self.program.finish(end.unwrap_or_else(|error| failed(&error.to_string())));
    }

    async fn run(&mut self, entry: &Entry) -> Outcome<RunEnd> {
        if let Some(component) = self.component.take() {
            self.home.install(&self.id, &component)?;
        }
        let store = Sandbox::store(
            &self.engine,
            &self.home,
            &self.id,
            Arc::clone(&self.program),
            self.memory,
        )?;
        Ok(self.program.run(entry, store).await)
    }
}

async fn keep_log(id: ProgramId, program: Arc<Program>, path: PathBuf) {
    // The program runs whether or not its log can be written.
    let (mut log, mut room) = (File::create(path).ok(), LOG_BYTES);
    while let Some((_, bytes)) = program.output.next().await {
        let kept = &bytes[..bytes.len().min(room)];
        room -= kept.len();
        log.take_if(|log| log.write_all(kept).is_err());
    }
    if let RunEnd::Failed(error) = program.ended().await {
        let failure = format!("{id} failed: {error}");
        note(&failure);
        // A host that `run` started has no stderr.
        drop(log.map(|mut log| writeln!(log, "\n{failure}")));
    }
}
