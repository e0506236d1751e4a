//! A server on `wire session`, in all three encodings, with one-liners on.
#![no_main]

use seamwire_fuzz::exercise::ENCODINGS;
use seamwire_fuzz::script::{Framing, assert_json_lines, join, pipe, play};
use seamwire_fuzz::{block_on, rig_app, seeds};

libfuzzer_sys::fuzz_target!(init: plant(), |input: &[u8]| {
    if let [mode, script @ ..] = input {
        block_on(run(*mode, script));
    }
});

fn plant() {
    let recorded = ENCODINGS.map(|encoding| seeds::recorded(encoding)[0].clone());
    let request = |call| format!(r#"{{"v":1,"id":"1",{call}}}"#).into_bytes();
    let calls = seeds::calls(&seeds::schema("rig")).into_iter().map(request);
    let retried = calls.map(|call| join(0, &[recorded[0][0].clone(), call.clone(), call]));
    seeds::plant(
        "session",
        retried.chain([0, 1, 1].into_iter().zip(&recorded).map(|(mode, sent)| join(mode, sent))),
    );
}

async fn run(mode: u8, script: &[u8]) {
    let server = rig_app::server().unwrap().one_liners().for_streams(&["read", "admin"]).unwrap();
    let framing = if mode & 1 == 0 { Framing::Lines } else { Framing::LittleEndian };
    let (near, far) = pipe();
    let (heard, _) = tokio::join!(play(script, framing, near), server.serve(far, None));
    if !heard.starts_with(b"seamwire/") {
        assert_json_lines(&heard);
    }
    assert_eq!(server.counters().connections, 0);
}
