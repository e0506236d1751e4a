//! What the targets share. A target fails by panicking, even where the runtime would catch the panic.

pub mod exercise;
pub mod script;
pub mod seeds;

include!(concat!(env!("OUT_DIR"), "/apps.rs"));

/// On a simulated clock, so that every timeout passes at once. What outlasts them all has hung.
pub fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    let day = std::time::Duration::from_secs(24 * 3600);
    runtime.unwrap().block_on(async { tokio::time::timeout(day, work).await.expect("it hangs") })
}

/// No import is read from the disk.
pub fn compile(bytes: &[u8]) -> Result<seamwire_schema::Schema, seamwire_schema::Diagnostics> {
    seamwire_schema::compile_with("fuzz.seam", |path| match path.to_str() {
        Some("fuzz.seam") => Ok(bytes.to_vec()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    })
}
