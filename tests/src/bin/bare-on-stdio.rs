//! Serves `bare.seam`, which has only the built-ins, on stdio.

use seamwire::{Server, StartError};
use seamwire_tests::bare::{BareHandler, BareService};

struct Bare;

impl BareHandler for Bare {}

fn main() -> Result<(), StartError> {
    Server::new(BareService::new(Bare)).one_liners().run_on_stdio(&["read"])
}
