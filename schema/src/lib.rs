//! The Seamwire schema language: from `.seam` text to a checked [`Schema`].
//!
//! ```
//! let schema = seamwire_schema::compile_text(
//!     "clock.seam",
//!     "protocol clock 1 { wire session }  method clock.now() -> u64 requires read",
//! )?;
//! assert!(schema.digest().starts_with("sha256:"));
//! # Ok::<(), seamwire_schema::Diagnostics>(())
//! ```
//!
//! The steps are separate: `load` gathers the files, `syntax` parses each one, and `check` resolves
//! them into the `model`, which is all that a back end reads. That is hidden from these docs: it is for
//! Seamwire's own crates, and may change in any release.

mod bounds;
mod check;
mod diagnostic;
mod diff;
mod digest;
mod formatting;
mod load;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod names;
mod pattern;
mod reading;
mod sample;
mod source;
mod syntax;

use std::io;
use std::path::Path;

pub use diagnostic::Diagnostics;
pub use diff::{Breaks, Change, Diff, diff};
#[doc(hidden)]
pub use digest::EXPORT_DIGEST_LABEL;
pub use formatting::{Formatted, format, format_text};
#[doc(inline)]
pub use model::Schema;
#[doc(hidden)]
pub use reading::Misfit;

/// Compiles the schema at `path` and the files that it imports.
///
/// `seamwire:ldp`, `seamwire:waos`, `seamwire:hyprune` and `seamwire:session` name the schemas that
/// are embedded in this crate.
pub fn compile(path: impl AsRef<Path>) -> Result<Schema, Diagnostics> {
    check::check(load::load(path.as_ref(), None, None))
}

/// Compiles the sources that a server gives in `sys.describe`: its protocol's, then each extension's.
#[doc(hidden)]
pub fn compile_described(sources: &[&str]) -> Result<Vec<Schema>, Diagnostics> {
    let mut schemas: Vec<Schema> = Vec::new();
    for source in sources {
        let below =
            |base: &str| schemas.iter().find(|schema| schema[schema.own_layer()].decl.name == base);
        let chain = load::base_name(source)
            .and_then(|base| below(&base))
            .into_iter()
            .flat_map(|schema| &schema.protocols);
        let chain =
            chain.filter(|protocol| !protocol.built_in).map(|protocol| protocol.source.as_str());
        schemas.push(check::check(load::load_layers(chain.chain([*source])))?);
    }
    Ok(schemas)
}

/// Compiles `text` as if it were the contents of `path`.
pub fn compile_text(path: impl AsRef<Path>, text: &str) -> Result<Schema, Diagnostics> {
    check::check(load::load(path.as_ref(), Some(text), None))
}

/// Compiles the schema at `path`, with `read` in place of the file system: to take it from git, for one.
pub fn compile_with(
    path: impl AsRef<Path>,
    read: impl Fn(&Path) -> io::Result<Vec<u8>>,
) -> Result<Schema, Diagnostics> {
    check::check(load::load(path.as_ref(), None, Some(&read)))
}
