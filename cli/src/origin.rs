//! Where a new project's Seamwire crates come from.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::output::{Outcome, failed};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, PartialEq)]
pub(crate) enum Origin {
    Checkout(PathBuf),
    Git { url: String, commit: Option<String> },
    Registry,
}

impl Origin {
    /// What `--from` says, or else where this command came from.
    pub(crate) fn find(from: Option<&str>) -> Self {
        match from {
            Some(url) if url.contains("://") => Self::Git { url: url.to_owned(), commit: None },
            Some(path) => Self::Checkout(path.into()),
            None => Self::installed().unwrap_or_else(|| {
                Self::Checkout(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))
            }),
        }
    }

    /// `cargo install` keeps a record above its `bin` folder.
    fn installed() -> Option<Self> {
        let record = env::current_exe().ok()?.parent()?.with_file_name(".crates.toml");
        Self::recorded_in(&fs::read_to_string(record).ok()?)
    }

    fn recorded_in(record: &str) -> Option<Self> {
        let (_, source) = record.split_once(&format!("\"seamwire-cli {VERSION} ("))?;
        match source.split_once(")\"")?.0.split_once('+')? {
            ("git", place) => {
                let (url, commit) = place.rsplit_once('#')?;
                let url = url.split('?').next()?.to_owned();
                Some(Self::Git { url, commit: Some(commit.to_owned()) })
            }
            ("registry" | "sparse", _) => Some(Self::Registry),
            _ => None,
        }
    }

    /// The inline tables for `seamwire` and `seamwire-codegen`. A JSON string is a TOML string too.
    pub(crate) fn dependencies(&self) -> Outcome<[String; 2]> {
        let table = |folder: &str| match self {
            Self::Registry => Ok(format!("{{ version = \"{VERSION}\" }}")),
            Self::Git { url, commit } => {
                let pin =
                    commit.as_deref().map(|commit| format!(", rev = {}", Value::from(commit)));
                Ok(format!("{{ git = {}{} }}", Value::from(&**url), pin.unwrap_or_default()))
            }
            Self::Checkout(checkout) => match fs::canonicalize(checkout.join(folder)) {
                Ok(path) if path.join("Cargo.toml").is_file() => {
                    Ok(format!("{{ path = {} }}", Value::from(path.to_string_lossy())))
                }
                _ => Err(failed(format!(
                    "{} is not a Seamwire checkout; give `--from` its path, or a git URL with `://` in it",
                    checkout.display()
                ))),
            },
        };
        Ok([table("runtime")?, table("codegen")?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cargos_record_says_where_the_command_came_from() {
        let origin = |source: &str| {
            Origin::recorded_in(&format!(
                "[v1]\n\"seamwire-cli {VERSION} ({source})\" = [\"seamwire\"]\n"
            ))
        };
        let git = Origin::Git { url: "file:///a+b".to_owned(), commit: Some("c0ffee".to_owned()) };
        assert_eq!(origin("git+file:///a+b?branch=main#c0ffee"), Some(git));
        assert_eq!(origin("sparse+https://registry.example/"), Some(Origin::Registry));
        assert_eq!(origin("path+file:///checkout/cli"), None);
    }
}
