//! All that a program can reach: its output, its two folders, clocks, randomness and its windows.

use std::sync::Arc;
use std::time::Duration;

use seamwire_protocols::waos::{OutputStream, ProgramId};
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, ResourceLimiter, Store};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

pub(super) use self::bindings::seamwire::platform::events::{self, Event};
use self::bindings::seamwire::platform::windows::{self, Window};
use super::home::Home;
use super::program::Program;
use crate::Outcome;

#[allow(unreachable_pub)]
mod bindings {
    wasmtime::component::bindgen!({ world: "platform", imports: { "seamwire:platform/events": async } });
}

/// Open files, streams and the like.
const HANDLES: usize = 512;
/// Instances, memories and tables, each. A language's runtime is often some dozens of modules.
const PARTS: usize = 256;

pub(super) struct Sandbox {
    wasi: WasiCtx,
    handles: ResourceTable,
    memory: Budget,
    program: Arc<Program>,
}

impl Sandbox {
    /// WASI's sockets are linked, since language runtimes import them, and refuse every use.
    pub(super) fn link(linker: &mut Linker<Self>) -> wasmtime::Result<()> {
        wasmtime_wasi::p2::add_to_linker_async(linker)?;
        wasmtime_wasi::p3::add_to_linker(linker)?;
        bindings::Platform::add_to_linker::<_, HasSelf<Self>>(linker, |sandbox| sandbox)
    }

    pub(super) fn store(
        engine: &Engine,
        home: &Home,
        id: &ProgramId,
        program: Arc<Program>,
        memory: usize,
    ) -> Outcome<Store<Self>> {
        let mut wasi = WasiCtx::builder();
        wasi.arg(&**id).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        wasi.stdout(program.output.writer(OutputStream::Stdout))
            .stderr(program.output.writer(OutputStream::Stderr));
        for name in ["data", "cache"] {
            wasi.preopened_dir(home.folder(id, name)?, format!("/{name}"), FsPerms::ReadWrite)?;
        }
        let mut handles = ResourceTable::new();
        handles.set_max_capacity(HANDLES);
        let mut store = Store::new(
            engine,
            Self { wasi: wasi.build(), handles, memory: Budget { left: memory }, program },
        );
        store.limiter(|sandbox| &mut sandbox.memory);
        Ok(store)
    }
}

impl WasiView for Sandbox {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.handles }
    }
}

/// One allowance for all of a program's memories and tables.
struct Budget {
    left: usize,
}

impl Budget {
    fn take(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
        unit: usize,
    ) -> bool {
        let left = self.left.checked_sub(desired.saturating_sub(current).saturating_mul(unit));
        left.filter(|_| maximum.is_none_or(|maximum| desired <= maximum))
            .map(|left| self.left = left)
            .is_some()
    }
}

impl ResourceLimiter for Budget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.take(current, desired, maximum, 1))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.take(current, desired, maximum, size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        PARTS
    }

    fn tables(&self) -> usize {
        PARTS
    }

    fn memories(&self) -> usize {
        PARTS
    }
}

impl windows::Host for Sandbox {
    fn open(&mut self, title: String, width: u32, height: u32) -> Result<Window, String> {
        self.program.desktop.open(title, [width, height])
    }

    fn close(&mut self, window: Window) {
        self.program.desktop.close(window);
    }

    fn present(
        &mut self,
        window: Window,
        width: u32,
        height: u32,
        rgba: Vec<u8>,
    ) -> Result<(), String> {
        self.program.desktop.present(window, [width, height], rgba)
    }

    fn set_editing(&mut self, window: Window, editing: bool) {
        self.program.desktop.set_editing(window, editing);
    }

    fn set_hidden(&mut self, window: Window, hidden: bool) {
        self.program.desktop.set_hidden(window, hidden);
    }
}

impl events::Host for Sandbox {
    async fn next(&mut self, timeout_ms: Option<u32>) -> Option<Event> {
        let queued = self
            .program
            .desktop
            .next(timeout_ms.map(|ms| Duration::from_millis(ms.into())))
            .await?;
        Some(queued.into_event().await)
    }
}
