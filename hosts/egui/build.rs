//! Decides whether LDP is compiled in, which the rest of the crate asks as `cfg(ldp)`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(ldp)");
    let is_android = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "android");
    let is_debug = env::var_os("CARGO_CFG_DEBUG_ASSERTIONS").is_some();
    if env::var_os("CARGO_FEATURE_DRIVE").is_some() && (is_debug || !is_android) {
        println!("cargo::rustc-cfg=ldp");
    }
}
