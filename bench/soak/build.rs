fn main() {
    seamwire_codegen::build("soak.seam");
}
