//! A call's parameters, as a user gives them.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use seamwire::Json;

use crate::files;
use crate::output::{Failure, Outcome};

/// More than any server takes by default, so that the server's own limit is the one that is named.
const READ_MIB: usize = 256;

/// `-` stands for stdin.
pub(crate) fn from_argument(text: &str) -> Outcome<Json> {
    if text == "-" { read(Ok(io::stdin()), "stdin") } else { parse(text) }
}

pub(crate) fn from_file(path: &Path) -> Outcome<Json> {
    read(File::open(path), &path.display().to_string())
}

fn read(source: io::Result<impl Read>, name: &str) -> Outcome<Json> {
    let unreadable = |cause: &dyn Display| {
        Failure::Usage(format!("cannot read the parameters from {name}: {cause}"))
    };
    let mut bytes = Vec::new();
    let read =
        source.and_then(|source| source.take((READ_MIB << 20) as u64).read_to_end(&mut bytes));
    if read.map_err(|error| unreadable(&error))? == READ_MIB << 20 {
        return Err(unreadable(&format!("they must be under {READ_MIB} MiB")));
    }
    parse(&files::text(bytes).map_err(|cause| unreadable(&cause))?)
}

fn parse(text: &str) -> Outcome<Json> {
    let advice = match text.contains(['“', '”', '‘', '’']) {
        true => "replace the curly quotes with plain ones",
        false => "write an object, in single quotes for the shell: '{\"name\": \"value\"}'",
    };
    match text.trim_start_matches('\u{feff}').parse::<Json>() {
        Ok(json) if json.as_str().starts_with('{') => Ok(json),
        Ok(_) => Err(Failure::Usage(format!("the parameters are not an object; {advice}"))),
        Err(invalid) => {
            Err(Failure::Usage(format!("the parameters are not JSON: {invalid}; {advice}")))
        }
    }
}
