//! A class for each error that the schema declares.

use seamwire_schema::model::{ErrorDef, Shape};

use super::text::{block, comment, list, object, quoted};
use super::types::Place;
use super::{Home, Package};

impl Package<'_> {
    /// The built-in ones have no fields and no class. They are told apart by their `code`.
    pub(super) fn own_errors(&self) -> impl Iterator<Item = &ErrorDef> {
        self.schema.errors.iter().filter(|error| self.home(&error.decl) == Home::Own)
    }

    pub(super) fn errors(&self) -> String {
        let classes: Vec<_> = self.own_errors().map(|error| self.error_class(error)).collect();
        if classes.is_empty() {
            return String::new();
        }
        format!(
            "import {{ DeclaredError }} from \"./runtime/errors.js\";\n\n{}",
            classes.join("\n")
        )
    }

    fn error_class(&self, ErrorDef { decl, fields, .. }: &ErrorDef) -> String {
        let (name, ty) = (self.type_name(*fields), self.reference(*fields, Place::READ));
        let is_empty = matches!(&self.schema[*fields].shape, Shape::Struct(record) if record.fields.is_empty());
        let body = block([format!("super({}, fields, detail);\n", quoted(&decl.wire_name))]);
        let default = if is_empty { " = {}" } else { "" };
        let constructor = format!("constructor(fields: {ty}{default}, detail?: string) {body}\n");
        format!(
            "{}export class {name} extends DeclaredError<{ty}> {}\n",
            comment(decl, &[]),
            block([constructor])
        )
    }

    /// The `errors` of a contract.
    pub(super) fn error_entries(&self) -> String {
        let entries = self.own_errors().map(|error| {
            object([
                ("name", Some(quoted(&error.decl.wire_name))),
                ("number", error.code.map(|code| code.to_string())),
                ("fields", Some(self.shape_of(error.fields))),
                ("type", Some(format!("errors.{}", self.type_name(error.fields)))),
            ])
        });
        list("[", entries, "]")
    }
}
