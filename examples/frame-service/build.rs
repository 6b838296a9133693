//! Generates three variants of `to_rgb`.

use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    let mut build = Build::new();
    for (name, radius) in [("sharp", "0"), ("soft", "1"), ("blurred", "8")] {
        let generator = Generator::python("to_rgb", "to_rgb.py");
        build = build.generator(generator.function_name(name).param("radius", radius));
    }
    build.compile()
}
