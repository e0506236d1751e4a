//! Whatever is read as a value with every kind of type in it comes back the same through postcard and JSON.
#![no_main]

use seamwire_fuzz::rig_app::rig::Everything;
use seamwire_fuzz::seeds;

libfuzzer_sys::fuzz_target!(init: plant(), |input: &[u8]| {
    run(input)
});

fn plant() {
    let json = seeds::sample_json(&seeds::schema("rig"), "Everything");
    let binary = postcard::to_stdvec(&serde_json::from_str::<Everything>(&json).unwrap()).unwrap();
    seeds::plant("values", [json.into_bytes(), binary]);
}

fn run(input: &[u8]) {
    if let Ok(value) = serde_json::from_slice::<Everything>(input) {
        let json = serde_json::to_vec(&value).unwrap();
        assert_eq!(serde_json::from_slice::<Everything>(&json).unwrap(), value);
    } else if let Ok(value) = postcard::from_bytes::<Everything>(input) {
        // By their bytes, since NaN is not equal to itself.
        let bytes = postcard::to_stdvec(&value).unwrap();
        assert_eq!(
            postcard::to_stdvec(&postcard::from_bytes::<Everything>(&bytes).unwrap()).unwrap(),
            bytes
        );
    }
}
