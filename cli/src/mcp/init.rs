//! `mcp init`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::Args;
use seamwire_schema::model::Value;

use super::Mcp;
use crate::files::replace_within;
use crate::output::{Outcome, failed, note, print};
use crate::server::path_flag;

#[derive(Args)]
pub(super) struct Init {
    /// Add it to this file, such as .mcp.json, .cursor/mcp.json or .vscode/mcp.json, and keep the rest
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,

    /// What the client calls it [default: the protocol's name, or seamwire]
    #[arg(long)]
    name: Option<String>,
}

impl Init {
    /// `flags` choose the server.
    pub(super) fn run(&self, mcp: &Mcp, flags: Vec<String>) -> Outcome {
        let name = self.name.as_deref().or(mcp.server.protocol()).unwrap_or("seamwire");
        let entry = entry(mcp, flags)?;
        let Some(file) = &self.write else {
            return print(&format!(
                "{:#}",
                Value::map([("mcpServers", Value::map([(name, entry)]))])
            ));
        };
        let mut settings = read(file)?;
        let is_vs_code = file.ends_with(".vscode/mcp.json") || settings.get("servers").is_some();
        let slot = member(&mut settings, if is_vs_code { "servers" } else { "mcpServers" })
            .and_then(|all| member(all, name));
        *slot.ok_or_else(|| {
            failed(format!("{} is no MCP configuration; name another file", file.display()))
        })? = entry;
        replace_within(file, format!("{settings:#}\n").as_bytes())?;
        note(&format!("wrote `{name}` to {}; restart the client to use it", file.display()));
        Ok(())
    }
}

fn entry(mcp: &Mcp, flags: Vec<String>) -> Outcome<Value> {
    let command = env::current_exe().map_err(failed)?;
    let arguments = (["mcp".to_owned()].into_iter().chain(flags))
        .chain(path_flag("--hello", mcp.hello.as_deref())?)
        .chain(mcp.all.then(|| "--all".to_owned()));
    let mut entry = vec![
        ("command", Value::Text(command.to_string_lossy().into())),
        ("args", Value::List(arguments.map(Value::Text).collect())),
    ];
    // Clients start it with few variables, and these say where servers leave their notes.
    let found =
        |name| Some((name, Value::Text(env::var(name).ok().filter(|value| !value.is_empty())?)));
    let folder = found("XDG_RUNTIME_DIR")
        .or_else(|| found("TMPDIR"))
        .filter(|_| mcp.server.protocol().is_some());
    entry.extend(folder.map(|variable| ("env", Value::map([variable]))));
    Ok(Value::map(entry))
}

fn read(file: &Path) -> Outcome<Value> {
    let text = match fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| failed(format!("cannot read {}: {error}", file.display())))?,
    };
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Value::Map(Vec::new())),
        json => serde_json::from_str(json).map_err(|error| {
            failed(format!(
                "{} is not plain JSON ({error}), so it is left as it is; leave out `--write`, and paste what is printed",
                file.display()
            ))
        }),
    }
}

/// The member of an object, which is made as `{}` if it is missing.
fn member<'a>(object: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    let Value::Map(entries) = object else { return None };
    if entries.iter().all(|(name, _)| name != key) {
        entries.push((key.to_owned(), Value::Map(Vec::new())));
    }
    entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
}
