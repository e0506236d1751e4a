//! Small components, each a few lines inside `frame.wat`.

pub(crate) const SAY: &str = "(call $say (call $stdout))";
pub(crate) const SLEEP: &str = "(call $sleep)";
pub(crate) const SPIN: &str = "(loop $again (br $again))";

pub(crate) struct Program {
    pub(crate) text: String,
    pub(crate) body: String,
    pub(crate) import: &'static str,
    pub(crate) exports: &'static str,
}

/// One with the entry of WASI 0.2.
pub(crate) fn program(text: &str, body: &[&str]) -> Program {
    let exports = r#"(export "wasi:cli/run@0.2.0" (instance $wasi2))"#;
    Program { text: text.to_owned(), body: body.join("\n"), import: "", exports }
}

impl Program {
    /// As Rust builds one for WASI 0.3: beside its entry is one of 0.2, which must not be called.
    pub(crate) fn on_wasi3(self) -> Self {
        let exports = r#"(export "wasi:cli/run@0.2.0" (instance $decoy))
                         (export "wasi:cli/run@0.3.0" (instance $wasi3))"#;
        Self { exports, ..self }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let text: String = self.text.bytes().map(|byte| format!("\\{byte:02x}")).collect();
        let source = include_str!("frame.wat")
            .replace("{TEXT}", &text)
            .replace("{LENGTH}", &self.text.len().to_string())
            .replace("{BODY}", &self.body)
            .replace("{IMPORT}", self.import)
            .replace("{EXPORTS}", self.exports);
        wat::parse_str(source).unwrap()
    }
}
