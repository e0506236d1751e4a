//! `wire jsonrpc`: a server in each framing, the last with every narrowing option, and a client.
#![no_main]

use seamwire::jsonrpc::{TypedClient, open};
use seamwire_fuzz::calc_app::calc::CalcClient;
use seamwire_fuzz::script::{Framing, assert_json_lines, join, pipe, play};
use seamwire_fuzz::{block_on, calc_app, calc_headers_app, narrow_app, seeds};

libfuzzer_sys::fuzz_target!(init: plant(), |input: &[u8]| {
    if let [mode, script @ ..] = input {
        block_on(run(mode % 4, script));
    }
});

fn plant() {
    let mut all = Vec::new();
    for (mode, name) in (0..).zip(["calc", "calc_headers", "narrow"]) {
        let calls = seeds::calls(&seeds::schema(name)).into_iter().enumerate();
        let calls = Vec::from_iter(
            calls.map(|(id, call)| format!(r#"{{"jsonrpc":"2.0","id":"{id}",{call}}}"#)),
        );
        all.push(join(mode, &[format!("[{}]", calls.join(",")).into_bytes()]));
        all.push(join(mode, &Vec::from_iter(calls.into_iter().map(String::into_bytes))));
    }
    let told = [
        r#"{"jsonrpc":"2.0","id":1,"result":{"a":[1]}}"#,
        r#"{"jsonrpc":"2.0","method":"tick","params":{"count":1}}"#,
        r#"{"jsonrpc":"2.0","id":"x","method":"ask","params":[1]}"#,
        r#"{"jsonrpc":"2.0","id":2,"error":{"code":-32000,"message":"a: b","data":{}}}"#,
        "!Content-Length: 2\r\n\r\n{}",
    ];
    all.extend((0..4).map(|mode| join(mode, &told.map(|line| line.into()))));
    seeds::plant("jsonrpc", all);
}

async fn run(mode: u8, script: &[u8]) {
    let (near, far) = pipe();
    let framing =
        [Framing::Lines, Framing::Headers, Framing::BigEndian, Framing::Lines][usize::from(mode)];
    let other_side = async {
        match mode {
            0 => drop(calc_app::server().unwrap().serve_stream(far, &["write"]).await),
            1 => drop(calc_headers_app::server().unwrap().serve_stream(far, &["write"]).await),
            2 => drop(narrow_app::server().unwrap().serve_stream(far, &["look"]).await),
            _ => {
                let (client, params) = (open::<CalcClient>(far), "{}".parse().unwrap());
                for _ in 0..3 {
                    drop(client.connection().call_json("any", &params).await);
                }
            }
        }
    };
    let (heard, ()) = tokio::join!(play(script, framing, near), other_side);
    if framing == Framing::Lines {
        assert_json_lines(&heard);
    }
}
