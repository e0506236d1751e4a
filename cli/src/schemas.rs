//! `check`, `digest` and `gen`: the commands that need only a schema.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use seamwire_codegen::{Files, Language, Target, generate, package};
use seamwire_schema::Schema;

use crate::output::{Failure, Outcome, failed, print};

#[derive(Args)]
pub(crate) struct Check {
    /// The schemas, each with its own `protocol` block
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let refused: Vec<_> =
            self.files.iter().filter_map(|file| seamwire_schema::compile(file).err()).collect();
        if refused.is_empty() { Ok(()) } else { Err(Failure::Schemas(refused)) }
    }
}

#[derive(Args)]
pub(crate) struct Digest {
    /// The schema
    file: PathBuf,

    /// Print the text that is hashed, instead of its hash
    #[arg(long)]
    canonical: bool,
}

impl Digest {
    pub(crate) fn run(self) -> Outcome {
        let schema = seamwire_schema::compile(self.file)?;
        let layer = schema.own_layer();
        print(
            if self.canonical {
                schema.canonical_form(layer)
            } else {
                schema.contract_digest(layer)
            }
            .trim_end(),
        )
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  seamwire gen counter.seam --lang markdown --out docs")]
pub(crate) struct Generate {
    /// The schema
    file: PathBuf,

    /// What to write
    #[arg(long, value_name = "L")]
    lang: Lang,

    /// Another name for the npm package, the Python package or the Go module
    #[arg(long, value_name = "NAME")]
    package: Option<String>,

    /// The folder to write into
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Write nothing, and fail if the folder's files are missing or out of date
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Lang {
    /// A module with the types, the handler trait and the client
    Rust,
    /// The reference, as one page
    Markdown,
    /// The reference, as a static site
    Html,
    /// An npm package with a client
    Typescript,
    /// A Python package with a blocking and an asyncio client
    Python,
    /// A Go module with a client
    Go,
    /// The protobuf messages and envelope of `wire session`
    Proto,
    /// JSON Schema 2020-12
    Jsonschema,
    /// OpenRPC, for `wire jsonrpc`
    Openrpc,
}

impl Generate {
    fn files(&self, schema: &Schema) -> Outcome<Files> {
        let name = self.package.as_deref();
        let client = |language| {
            package(schema, language, name).map_err(|unfit| Failure::Usage(unfit.to_string()))
        };
        let target = match self.lang {
            Lang::Typescript => return client(Language::TypeScript),
            Lang::Python => return client(Language::Python),
            Lang::Go => return client(Language::Go),
            _ if name.is_some() => {
                return Err(Failure::Usage(
                    "`--package` is for typescript, python and go; leave it out".to_owned(),
                ));
            }
            Lang::Rust => Target::Rust,
            Lang::Markdown => Target::Markdown,
            Lang::Html => Target::Html,
            Lang::Proto => Target::Proto,
            Lang::Jsonschema => Target::JsonSchema,
            Lang::Openrpc => Target::OpenRpc,
        };
        generate(schema, target).map_err(failed)
    }

    pub(crate) fn run(self) -> Outcome {
        let files = self.files(&seamwire_schema::compile(&self.file)?)?;
        if !self.check {
            return files.write_to(&self.out).map_err(failed);
        }
        let stale: Vec<_> =
            files.stale_in(&self.out).iter().map(|path| path.display().to_string()).collect();
        if stale.is_empty() {
            return Ok(());
        }
        Err(failed(format!(
            "missing or out of date: {}; run this again without `--check`",
            stale.join(", ")
        )))
    }
}
