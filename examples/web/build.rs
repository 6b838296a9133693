//! The same for WebAssembly as for any other target.

use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    if cfg!(not(feature = "halide")) {
        return Ok(());
    }
    Build::new()
        .generator(Generator::cpp("sharpen", "sharpen.cpp"))
        .compile()
}
