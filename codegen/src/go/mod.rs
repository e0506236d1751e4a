//! The Go back end.

use seamwire_schema::Schema;

use crate::Files;

/// `name` is the user's choice for the package. An error says what a name must be like.
pub(crate) fn generate(_schema: &Schema, _name: Option<&str>) -> Result<Files, &'static str> {
    Err("this back end is not written yet")
}
