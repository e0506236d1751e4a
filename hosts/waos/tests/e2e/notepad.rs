//! `examples/notepad`: a Python interpreter of 20 MB, with the entry of WASI 0.3.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;

use crate::machine::{Machine, eventually};

const ID: &str = "dev.example.notepad";
const INDIGO: [u8; 4] = [79, 70, 229, 255];
const TEAL: [u8; 4] = [13, 148, 136, 255];
const INK: [u8; 4] = [24, 28, 42, 255];

fn build(machine: &Machine) -> Vec<u8> {
    let out = machine.path("notepad.wasm");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/notepad");
    let built = Command::new(script).arg(&out).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    fs::read(out).unwrap()
}

/// The colour of the corner, and how many pixels are ink.
fn look(machine: &Machine) -> ([u8; 4], usize) {
    let path = format!("target/waos/screenshots/{ID}/window-1.png");
    let taken = machine.ask(&format!("screenshot --id {ID}"));
    assert_eq!(taken.success(), format!("{path}  window 1 \"Notepad\" 480x140\n"));
    let png = Cursor::new(fs::read(machine.path(&path)).unwrap());
    let (mut reader, mut rgba) =
        (png::Decoder::new(png).read_info().unwrap(), vec![0; 480 * 140 * 4]);
    reader.next_frame(&mut rgba).unwrap();
    assert!(reader.info().srgb.is_some());
    let pixels = rgba.as_chunks::<4>().0;
    (pixels[0], pixels.iter().filter(|pixel| **pixel == INK).count())
}

/// The large files under a folder, each with the time that it was written.
fn large_files(folder: &Path) -> Vec<(PathBuf, std::time::SystemTime)> {
    let entries = fs::read_dir(folder).unwrap().flatten();
    let found = entries.flat_map(|entry| match entry.metadata() {
        Ok(about) if about.is_dir() => large_files(&entry.path()),
        Ok(about) if about.len() > 1 << 20 => vec![(entry.path(), about.modified().unwrap())],
        _ => Vec::new(),
    });
    found.collect()
}

#[test]
fn a_real_program_is_run_seen_driven_replaced_and_opened() {
    let (machine, host) = Machine::with_host();
    let component = build(&machine);
    assert!(component.len() > 5 << 20);
    let ask = |line: &str| machine.ask(&format!("{line} --id {ID}"));
    let mut first = machine.run(ID, &component);
    first.prints("ready with ''");
    assert_eq!(look(&machine), (INDIGO, 0));
    let compiled = large_files(&machine.path("seamwire-waos/compiled"));

    ask("type early").is(1, "nothing in the window is being edited");
    ask("tap --at 480,0").is(1, "outside the window, which is 480x140");
    ask("tap --at 0,0 --window 2").is(1, "has no window 2; its windows number 1");
    ask("key cmd+f13").is(1, "\"cmd+f13\" names no key");
    // A busy machine may take longer to draw than the host waits, so each look may be repeated.
    ask("tap --at 479.5,0").success();
    eventually(|| look(&machine) == (TEAL, 0));
    ask("scroll --at 5,5 --by 0,-40").success();
    ask("tap --at 100,80").success();
    let caret = 2 * 32;
    eventually(|| look(&machine) == (INDIGO, caret));
    ask("type -héllo").success();
    eventually(|| look(&machine).1 > caret);
    for chord in ["backspace", "SHIFT+1", "space", "A", "ctrl+b", "cmd+s"] {
        ask(&format!("key {chord}")).success();
    }
    first.prints("saved '-héll! a'");
    fs::write(machine.path("todo.md"), "Water the plants\nand more").unwrap();
    machine.ask(&format!("open todo.md --program {ID}")).success();
    first.prints("opened todo.md: 'Water the plants'");

    let mut second = machine.run(ID, &component);
    second.prints("ready with '-héll! a'");
    first.end().is(1, "was replaced by a later run");
    second.signal(Signal::INT).is(130, "");
    eventually(|| host.programs().is_empty());
    assert_eq!(compiled.len(), 1);
    assert_eq!(large_files(&machine.path("seamwire-waos/compiled")), compiled);

    machine.ask(&format!("open todo.md --program {ID}")).success();
    let log = machine.path(&format!("seamwire-waos/programs/{ID}/output.log"));
    eventually(|| fs::read_to_string(&log).is_ok_and(|log| log.contains("opened todo.md")));
    ask("screenshot").is(1, "no `run` is running");
    ask("tap --at 0,0").is(1, "no `run` is running");
}
