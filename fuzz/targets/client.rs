//! The Rust client of `wire session`, against a server that says anything. Every call must end.
#![no_main]

use seamwire_fuzz::exercise::{ENCODINGS, exercise};
use seamwire_fuzz::script::{Framing, join, pipe, play};
use seamwire_fuzz::{block_on, seeds};

libfuzzer_sys::fuzz_target!(init: plant(), |input: &[u8]| {
    if let [mode, script @ ..] = input {
        block_on(run(usize::from(mode % 3), script));
    }
});

fn plant() {
    seeds::plant(
        "client",
        (0..).zip(ENCODINGS).map(|(mode, encoding)| join(mode, &seeds::recorded(encoding)[1])),
    );
}

async fn run(mode: usize, script: &[u8]) {
    let ((near, far), framing) =
        (pipe(), if mode == 0 { Framing::Lines } else { Framing::LittleEndian });
    tokio::join!(exercise(near, ENCODINGS[mode]), play(script, framing, far));
}
