//! What a client of LDP needs beside the generated `LdpClient` and `DriveClient`.

mod read;
mod selector;

pub use seamwire_protocols::{drive, ldp};

pub use self::read::{read_export, read_tree};
pub use self::selector::{BadSelector, selector};
