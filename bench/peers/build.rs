fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../bench.proto");
    // As `Bytes`, a client copies a large reply once less.
    Ok(tonic_prost_build::configure()
        .bytes(".")
        .compile_fds(protox::compile(["bench.proto"], [".."])?)?)
}
