//! The files that make a folder an npm package.

use seamwire_schema::{Schema, names};

use crate::{Files, NOTICE};

const NAME_BYTES: usize = 214;
const NAME_RULE: &str = "npm takes up to 214 lowercase letters, digits, `-`, `_` and `.`, which start with a letter \
                         or a digit, after an optional `@scope/`";

pub(super) fn add(
    files: &mut Files,
    schema: &Schema,
    name: Option<&str>,
) -> Result<(), &'static str> {
    let protocol = &schema[schema.own_layer()];
    let name = match name {
        Some(name) if is_fit(name) => name.to_owned(),
        Some(_) => return Err(NAME_RULE),
        None => names::snake(&protocol.decl.name).replace('_', "-") + "-client",
    };
    let version =
        protocol.version.clone() + if protocol.version.contains('.') { ".0" } else { ".0.0" };
    let fill = |template: &str| {
        let values = [
            ("notice", NOTICE),
            ("protocol", &protocol.decl.name),
            ("version", &version),
            ("name", &name),
        ];
        values.iter().fold(template.to_owned(), |text, (key, value)| {
            text.replace(&format!("{{{{{key}}}}}"), value)
        })
    };
    files.embed("package.json".to_owned(), &fill(include_str!("package/package.json.in")));
    files.embed("README.md".to_owned(), &fill(include_str!("package/README.md.in")));
    files.embed("tsconfig.json".to_owned(), include_str!("package/tsconfig.json.in"));
    files.add(".gitignore".to_owned(), "/dist\n/node_modules\n".to_owned());
    Ok(())
}

fn is_fit(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_part = |part: &str| {
        part.starts_with(is_plain) && part.chars().all(|c| is_plain(c) || "-_.".contains(c))
    };
    let scoped = name.strip_prefix('@').and_then(|rest| rest.split_once('/'));
    name.len() <= NAME_BYTES
        && name != "node_modules"
        && scoped.map_or_else(|| is_part(name), |(scope, name)| is_part(scope) && is_part(name))
}

#[cfg(test)]
mod tests {
    use super::is_fit;

    #[test]
    fn a_name_is_one_that_npm_takes() {
        assert_eq!(["lamp", "@home/lamp.client-2"].map(is_fit), [true; 2]);
        assert_eq!(
            ["", "Lamp", "a b", ".a", "a/b", "@a", "@a/b/c", "a\"", &"a".repeat(215)].map(is_fit),
            [false; 9]
        );
    }
}
