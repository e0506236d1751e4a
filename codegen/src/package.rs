//! Clients in other languages, each a package that installs by itself.

use std::fmt;

use seamwire_schema::Schema;

use crate::{Files, go, python, typescript};

/// A language that has a generated client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// An npm package.
    TypeScript,
    /// A package for pip.
    Python,
    /// A Go module.
    Go,
}

/// The language does not allow a package's name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnfitName {
    name: String,
    rule: &'static str,
}

impl fmt::Display for UnfitName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} cannot name this package; {}", self.name, self.rule)
    }
}

impl std::error::Error for UnfitName {}

/// Generates a client's package. With no `name`, it is named after the protocol, which never fails.
pub fn package(
    schema: &Schema,
    language: Language,
    name: Option<&str>,
) -> Result<Files, UnfitName> {
    let generate = match language {
        Language::TypeScript => typescript::generate,
        Language::Python => python::generate,
        Language::Go => go::generate,
    };
    generate(schema, name)
        .map_err(|rule| UnfitName { name: name.unwrap_or_default().to_owned(), rule })
}
