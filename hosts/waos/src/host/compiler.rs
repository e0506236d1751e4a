//! From bytes to something that can be started.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;
use wasmtime::component::{Component, Linker};
use wasmtime::{Cache, CacheConfig, Config, Engine, Store};
use wasmtime_wasi::{p2, p3};

use super::sandbox::Sandbox;
use crate::Outcome;

/// A compile takes much memory, and cannot be interrupted.
const COMPILES_AT_ONCE: usize = 4;
const COMPILED_BYTES: u64 = 1 << 30;

pub(super) struct Compiler {
    linker: Linker<Sandbox>,
    turns: Arc<Semaphore>,
}

/// A component whose imports are all here, by the entry that it has.
pub(super) enum Entry {
    Wasi3(p3::bindings::CommandPre<Sandbox>),
    Wasi2(p2::bindings::CommandPre<Sandbox>),
}

/// What came of bytes that are a component: its entry, or why it cannot run here.
pub(super) type Linked = Result<Entry, String>;

impl Compiler {
    pub(super) fn new(cache_folder: PathBuf) -> Outcome<Self> {
        let mut cache = CacheConfig::new();
        cache.with_directory(cache_folder).with_files_total_size_soft_limit(COMPILED_BYTES);
        // Packing it tighter later would keep an idle host busy for a minute.
        cache.with_optimized_compression_usage_counter_threshold(u64::MAX);
        let mut config = Config::new();
        config
            .cache(Some(Cache::new(cache)?))
            .epoch_interruption(true)
            .wasm_component_model_async(true);
        let mut linker = Linker::new(&Engine::new(&config)?);
        Sandbox::link(&mut linker)?;
        Ok(Self { linker, turns: Arc::new(Semaphore::new(COMPILES_AT_ONCE)) })
    }

    pub(super) fn engine(&self) -> &Engine {
        self.linker.engine()
    }

    /// Fails if the bytes are no component.
    pub(super) async fn compile(&self, bytes: Arc<Vec<u8>>) -> Outcome<Linked> {
        check_header(&bytes)?;
        let (turn, engine) =
            (Arc::clone(&self.turns).acquire_owned().await?, self.engine().clone());
        let compiled =
            tokio::task::spawn_blocking(move || (Component::from_binary(&engine, &bytes), turn).0)
                .await?;
        Ok(self.link(&compiled.map_err(|error| format!("the component does not load: {error:#}"))?))
    }

    fn link(&self, component: &Component) -> Linked {
        let linked = self.linker.instantiate_pre(component);
        let linked =
            linked.map_err(|error| format!("it needs what this host does not offer: {error:#}"))?;
        // A program built for 0.3 has the entry of 0.2 too, which is not the one that it means.
        if component.get_export_index(None, "wasi:cli/run@0.3.0").is_some() {
            return p3::bindings::CommandPre::new(linked)
                .map(Entry::Wasi3)
                .map_err(|error| format!("{error:#}"));
        }
        let no_entry = |error| {
            format!("it has no entry: export `wasi:cli/run` of WASI 0.3 or 0.2 ({error:#})")
        };
        p2::bindings::CommandPre::new(linked).map(Entry::Wasi2).map_err(no_entry)
    }
}

fn check_header(bytes: &[u8]) -> Result<(), &'static str> {
    match bytes {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            Err("it is a core module, not a component; build it for wasm32-wasip2")
        }
        [0, b'a', b's', b'm', ..] => Ok(()),
        _ => Err("it is not a WebAssembly component; give the `.wasm` file"),
    }
}

impl Entry {
    /// True if the program returns success.
    pub(super) async fn call(&self, mut store: Store<Sandbox>) -> wasmtime::Result<bool> {
        let returned = match self {
            Self::Wasi2(linked) => {
                linked
                    .instantiate_async(&mut store)
                    .await?
                    .wasi_cli_run()
                    .call_run(&mut store)
                    .await?
            }
            Self::Wasi3(linked) => {
                let command = linked.instantiate_async(&mut store).await?;
                store
                    .run_concurrent(async |access| command.wasi_cli_run().call_run(access).await)
                    .await??
            }
        };
        Ok(returned.is_ok())
    }
}
