//! Generates `motion_blur`.

use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    Build::new()
        .generator(Generator::python("motion_blur", "motion_blur.py"))
        .compile()
}
