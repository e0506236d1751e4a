fn main() {
    seamwire_codegen::build("../bench.seam");
}
