//! The line with which a client asks for a binary encoding, and the line with which the server agrees.

use super::OWN_EXTENSION;
use crate::Encoding;
use crate::codec::canonical;

pub(crate) struct Preface<'a> {
    pub(crate) encoding: Encoding,
    pub(crate) version: u32,
    /// The contract that the client was built from.
    pub(crate) digest: Option<&'a str>,
}

impl<'a> Preface<'a> {
    /// `None` if the line is not meant as one.
    pub(crate) fn read(line: &'a str) -> Option<Result<Self, String>> {
        let words: Vec<_> =
            line.starts_with("seamwire/").then(|| line.split_ascii_whitespace().take(5))?.collect();
        let shape = || format!("a preface is `{OWN_EXTENSION} ENCODING VERSION [DIGEST]`");
        let ([OWN_EXTENSION, name, version] | [OWN_EXTENSION, name, version, _]) = words[..] else {
            return Some(Err(shape()));
        };
        let Some(&encoding) = Encoding::BINARY.iter().find(|known| known.name() == name) else {
            let known: Vec<_> = Encoding::BINARY.iter().map(|known| known.name()).collect();
            return Some(Err(format!(
                "this server was built without `{name:.32}`; use JSON or {}",
                known.join(" or ")
            )));
        };
        let digest = words.get(3).copied();
        Some(canonical(version).map(|version| Self { encoding, version, digest }).ok_or_else(shape))
    }

    pub(crate) fn line(&self) -> String {
        let digest = self.digest.map(|digest| format!(" {digest}")).unwrap_or_default();
        format!("{OWN_EXTENSION} {} {}{digest}\n", self.encoding, self.version)
    }
}

/// Without its newline.
pub(crate) fn agreement(encoding: Encoding) -> String {
    format!("{OWN_EXTENSION} {encoding}")
}
