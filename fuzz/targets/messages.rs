//! `wire messages`: a server, and a client that holds its server to the order of a conversation.
#![no_main]

use seamwire::messages::Connection;
use seamwire_fuzz::rig_talk_app::rig_talk::{Ask, Everything, RigTalkClient, Tell};
use seamwire_fuzz::script::{Framing, join, pipe, play};
use seamwire_fuzz::{block_on, rig_talk_app, seeds};

libfuzzer_sys::fuzz_target!(init: plant(), |input: &[u8]| {
    if let [mode, script @ ..] = input {
        block_on(run(mode & 1 == 0, script));
    }
});

fn plant() {
    let json = seeds::sample_json(&seeds::schema("rig_talk"), "Everything");
    let value: Everything = serde_json::from_str(&json).unwrap();
    let number = 7_u32.to_le_bytes().to_vec();
    let asks = [Ask::Count(2), Ask::Compare { seed: 1, value: value.clone() }];
    let asks = asks.map(|ask| join(0, &[number.clone(), postcard::to_stdvec(&ask).unwrap()]));
    let tells = [Tell::Line("a".to_owned()), Tell::Value(value), Tell::Done];
    let tells = tells.map(|tell| join(1, &[number.clone(), postcard::to_stdvec(&tell).unwrap()]));
    seeds::plant("messages", asks.into_iter().chain(tells));
}

async fn run(is_server: bool, script: &[u8]) {
    let (near, far) = pipe();
    let other_side = async {
        if is_server {
            return rig_talk_app::server().unwrap().serve_stream(far).await;
        }
        let mut replies = RigTalkClient::from(Connection::open(far).await?).count(2).await?;
        while replies.next().await?.is_some() {}
        Ok(())
    };
    drop(tokio::join!(play(script, Framing::LittleEndian, near), other_side));
}
