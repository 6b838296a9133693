//! Compiles the C++ side against the SDK's `HalideBuffer.h`.

use std::env;
use std::path::Path;

fn main() {
    println!("cargo::rerun-if-env-changed=HALIDE_ROOT");
    println!("cargo::rerun-if-changed=src/reference.cpp");
    let root = env::var_os("HALIDE_ROOT").expect("set HALIDE_ROOT to a Halide SDK's folder");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .debug(false)
        .extra_warnings(false)
        .define("NDEBUG", None)
        .include(Path::new(&root).join("include"))
        .file("src/reference.cpp")
        .compile("reference");
}
