//! Compiles the schema of the daemon's control socket.

fn main() {
    seamwire_codegen::build("hyprune_fake.seam");
}
