//! Generates `despeckle`.

use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    Build::new()
        .generator(Generator::cpp("despeckle", "despeckle.cpp"))
        .compile()
}
