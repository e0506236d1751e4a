//! The formatter changes only white space and commas, keeps the digest, and is done in one pass.
#![no_main]

use seamwire_fuzz::{compile, seeds};
use seamwire_schema::format_text;

libfuzzer_sys::fuzz_target!(init: seeds::plant("format", seeds::schemas()), |input: &[u8]| {
    run(input)
});

fn substance(text: &str) -> String {
    text.replace(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}', "")
}

fn run(input: &[u8]) {
    // It would read an import from the disk.
    let Some(text) = str::from_utf8(input).ok().filter(|text| !text.contains("import")) else {
        return;
    };
    // With no `protocol` block only the syntax has to be right, so more gets through.
    for text in [text, &text.replace("protocol", "// protocol")] {
        let Ok(once) = format_text("fuzz.seam", text) else { continue };
        assert_eq!(substance(&once.text), substance(text));
        assert_eq!(format_text("fuzz.seam", &once.text).unwrap().text, once.text);
        let digest = |text: &str| compile(text.as_bytes()).ok().map(|schema| schema.digest());
        assert_eq!(digest(&once.text), digest(text));
    }
}
