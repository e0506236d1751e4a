//! The compiler on large schemas, beside protoc.

use std::fs;
use std::process::Command;
use std::time::Instant;

use anyhow::Result;

use crate::figures::{interleave, print_table, rounds, row, short};
use crate::programs::{build, figure, output, private_folder, program};

/// Each method has documented parameters, a result, and a struct of its own in that.
fn schema(methods: usize) -> String {
    let method = |n| {
        format!(
            "/// Item {n}.\nstruct Item{n} {{ id: u64, name: string, tags: list<string>, mode: Mode }}\n\
             /// Does thing {n}.\nmethod thing{n}(id: u64, label: string, count?: u32) -> {{ item: Item{n}, done: bool }} requires read\n"
        )
    };
    "protocol large 1 { wire session }\nenum Mode { first, second }\n".to_owned()
        + &(0..methods).map(method).collect::<String>()
}

fn proto(methods: usize) -> String {
    let messages = |n| {
        format!(
            "// Item {n}.\nmessage Item{n} {{ uint64 id = 1; string name = 2; repeated string tags = 3; Mode mode = 4; }}\n\
             message Thing{n}Params {{ uint64 id = 1; string label = 2; optional uint32 count = 3; }}\n\
             message Thing{n}Result {{ Item{n} item = 1; bool done = 2; }}\n"
        )
    };
    let call =
        |n| format!("// Does thing {n}.\nrpc Thing{n}(Thing{n}Params) returns (Thing{n}Result);\n");
    let (messages, calls): (String, String) = (0..methods).map(|n| (messages(n), call(n))).unzip();
    format!(
        "syntax = \"proto3\";\nenum Mode {{ FIRST = 0; SECOND = 1; }}\n{messages}service Large {{\n{calls}}}\n"
    )
}

pub fn report() -> Result<()> {
    build(&["compiler"])?;
    let mut peaks = [0.0; 2];
    let times = interleave(&[Some(0), Some(1), None], rounds(3), |&size| {
        let (folder, mut command) =
            (private_folder()?, size.map_or(Ok(Command::new("protoc")), |_| program("compiler"))?);
        let (name, text) = size.map_or_else(
            || ("large.proto", proto(1000)),
            |size| ("large.seam", schema([1000, 10_000][size])),
        );
        fs::write(folder.path().join(name), text)?;
        let (start, command) = (Instant::now(), command.current_dir(&folder).arg(name));
        match size {
            Some(size) => peaks[size] = figure(command.arg("."))?,
            None => drop(output(command.args(["--cpp_out=.", "--python_out=."]))?),
        }
        Ok(start.elapsed().as_secs_f64())
    })?;
    let protoc = output(Command::new("protoc").arg("--version"))?;
    print_table(&[
        row("Writing every target", ["Seconds", "Peak MiB"]),
        row("1,000 methods", [times[0].to_string(), short(peaks[0])]),
        row(
            &format!("Against {} writing C++ and Python", protoc.trim()),
            [times[0].over(&times[2]).to_string(), String::new()],
        ),
        row(
            "10,000 methods, against 1,000",
            [times[1].over(&times[0]).to_string(), short(peaks[1] / peaks[0])],
        ),
    ]);
    Ok(())
}
