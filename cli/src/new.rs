//! `new`

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use seamwire_schema::model::WireKind;
use seamwire_schema::{Schema, names};

use crate::files::replace_within;
use crate::origin::Origin;
use crate::output::{Failure, Outcome, failed, note};

/// Names that cargo or the generated code has other uses for.
const TAKEN: [&str; 7] =
    ["build", "deps", "examples", "incremental", "seamwire", "seamwire_codegen", "std"];

#[derive(Args)]
#[command(after_help = "Examples:\n  seamwire new greeter\n  seamwire new jobs --schema jobs.seam")]
pub(crate) struct New {
    /// The folder to make. The crate and its program are named after it
    dir: PathBuf,

    /// Start from a copy of this schema, with handlers that answer with samples
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,

    /// Where the Seamwire crates come from [default: where this command was built from]
    #[arg(long, value_name = "PATH_OR_GIT_URL")]
    from: Option<String>,
}

/// The files that differ between a project that starts from a schema and one that does not.
struct Start {
    schema: Schema,
    /// The schema's files by their paths in the project, its own first.
    sources: Vec<(PathBuf, Vec<u8>)>,
    lib: String,
    /// What its test and its README call.
    test: &'static str,
    call: &'static str,
}

impl New {
    pub(crate) fn run(self) -> Outcome {
        let name = self.crate_name()?;
        if fs::read_dir(&self.dir).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(failed(format!("{} is not empty; name a new folder", self.dir.display())));
        }
        let [runtime, codegen] = Origin::find(self.from.as_deref()).dependencies()?;
        let start = self.schema.as_deref().map_or_else(|| greeter(&name), from_schema)?;
        let schema = &start.schema;
        let protocol = &schema[schema.base_layer()].decl;
        let (features, readme, test) = match schema.wire.kind() {
            WireKind::Messages => (
                r#", features = ["messages"] }"#,
                include_str!("templates/messages-README.md.in"),
                include_str!("templates/messages-serve.rs.in"),
            ),
            WireKind::JsonRpc => (
                r#", features = ["jsonrpc"] }"#,
                include_str!("templates/jsonrpc-README.md.in"),
                include_str!("templates/jsonrpc-serve.rs.in"),
            ),
            WireKind::Session => (
                " }",
                include_str!("templates/README.md.in"),
                include_str!("templates/serve.rs.in"),
            ),
        };
        let runtime = runtime.strip_suffix(" }").unwrap_or_default().to_owned() + features;
        let grants: Vec<_> = schema
            .grants
            .iter()
            .map(|grant| &*grant.wire_name)
            .filter(|&grant| grant != "admin" || schema.wire.kind() != WireKind::Session)
            .collect();
        let schema_path = start.sources[0].0.display().to_string();
        let slots = [
            ("{{name}}", name.as_str()),
            ("{{runtime}}", &runtime),
            ("{{codegen}}", &codegen),
            ("{{schema}}", &schema_path),
            ("{{schema_literal}}", &format!("{schema_path:?}")),
            ("{{variable}}", &schema.variable()),
            ("{{module}}", &names::rust::value(&protocol.name)),
            ("{{client}}", &names::client(&protocol.name)),
            (
                "{{granted}}",
                &grants.first().map(|_| format!(":{}", grants.join(","))).unwrap_or_default(),
            ),
            ("{{grants}}", &grants.join(",")),
            ("{{call}}", start.call),
        ];
        let fill = |template: &str| {
            slots.iter().fold(template.to_owned(), |text, (slot, value)| text.replace(slot, value))
        };
        let generated = [
            ("Cargo.toml", fill(include_str!("templates/Cargo.toml.in"))),
            ("README.md", fill(readme)),
            (".gitignore", "/target\n".to_owned()),
            ("build.rs", fill(include_str!("templates/build.rs.in"))),
            ("src/main.rs", fill(include_str!("templates/main.rs.in"))),
            ("src/lib.rs", start.lib.clone()),
            ("tests/serve.rs", fill(&test.replace("{{test}}", start.test))),
        ];
        let generated = generated.map(|(path, text)| (PathBuf::from(path), text.into_bytes()));
        self.write(&Vec::from_iter(start.sources.iter().chain(&generated)))?;
        // rustfmt comes with Rust. Without it the code is only laid out a little differently.
        let sources = ["src/lib.rs", "tests/serve.rs"].map(|path| self.dir.join(path));
        let _ = std::process::Command::new("rustfmt")
            .args(["--edition", "2024"])
            .args(sources)
            .output();
        note(&format!("made {}; its README.md says how to run it and call it", self.dir.display()));
        Ok(())
    }

    /// A failure leaves the folder empty, so that the command can be run again.
    fn write(&self, files: &[&(PathBuf, Vec<u8>)]) -> Outcome {
        let written =
            files.iter().try_for_each(|(path, bytes)| replace_within(&self.dir.join(path), bytes));
        if written.is_err() {
            for (path, _) in files {
                drop(fs::remove_file(self.dir.join(path)));
                let folders =
                    path.ancestors().skip(1).filter(|folder| folder.file_name().is_some());
                folders.for_each(|folder| drop(fs::remove_dir(self.dir.join(folder))));
            }
        }
        written
    }

    fn crate_name(&self) -> Outcome<String> {
        let folder = std::path::absolute(&self.dir).map_err(failed)?;
        let folder = folder.file_name().unwrap_or_default().to_string_lossy();
        let name: String = folder
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() || c == '_' { c } else { '-' })
            .collect();
        let name = name.trim_matches('-').to_owned();
        if !name.starts_with(|c: char| c.is_ascii_alphabetic())
            || name.len() > 64
            || TAKEN.contains(&&*names::snake(&name))
        {
            return Err(Failure::Usage(format!(
                "`{folder}` cannot name a crate; choose a folder such as `my-daemon`"
            )));
        }
        Ok(name)
    }
}

fn greeter(name: &str) -> Outcome<Start> {
    let protocol = names::snake(name);
    let fill = |template: &str| {
        (template
            .replace("{{protocol}}", &protocol)
            .replace("{{module}}", &names::rust::value(&protocol)))
        .replace("{{handler}}", &names::handler(&protocol))
        .replace("{{service}}", &names::service(&protocol))
    };
    let (path, text) = (
        PathBuf::from(format!("{protocol}.seam")),
        fill(include_str!("templates/greeter.seam.in")),
    );
    Ok(Start {
        schema: seamwire_schema::compile_text(&path, &text)?,
        sources: vec![(path, text.into_bytes())],
        lib: fill(include_str!("templates/greeter.rs.in")),
        test: include_str!("templates/greeter-test.rs.in"),
        call: "greet '{\"name\": \"you\"}'",
    })
}

fn from_schema(file: &Path) -> Outcome<Start> {
    let schema = seamwire_schema::compile(file)?;
    let base = &schema[schema.base_layer()];
    if base.built_in || base.extends_built_ins || schema.paths.is_empty() {
        return Err(failed(
            "a project can start only from a schema file that does not use `extend`; `seamwire gen` writes the types of any",
        ));
    }
    if let Some(protocol) = schema
        .protocols
        .iter()
        .find(|each| matches!(&*names::snake(&each.decl.name), "std" | "seamwire"))
    {
        let name = &protocol.decl.name;
        return Err(failed(format!(
            "a module `{name}` would hide that crate; rename the protocol, and keep its wire name with `@name`"
        )));
    }
    let unreadable = |error| failed(format!("cannot copy the schema: {error}"));
    let paths: Vec<_> =
        schema.paths.iter().map(fs::canonicalize).collect::<Result<_, _>>().map_err(unreadable)?;
    // Imports are relative, so the files keep their places below the folder that holds them all.
    let root = paths[0]
        .ancestors()
        .skip(1)
        .find(|folder| paths.iter().all(|path| path.starts_with(folder)))
        .unwrap_or(Path::new("/"));
    let copy = |path: &PathBuf| {
        Ok((
            path.strip_prefix(root).unwrap_or(path).to_owned(),
            fs::read(path).map_err(unreadable)?,
        ))
    };
    let sources = paths.iter().map(copy).collect::<Outcome<_>>()?;
    Ok(Start {
        lib: seamwire_codegen::sample_server(&schema),
        schema,
        sources,
        test: "",
        call: "sys.ping",
    })
}
