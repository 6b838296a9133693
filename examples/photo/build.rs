//! Builds each generator for 8-bit and for 16-bit pixels, on the CPU and on a GPU.

use halide_sys_build::{Build, Error, Generator};

fn main() -> Result<(), Error> {
    let mut build = Build::new();
    for (name, generator) in [
        ("sharpen", Generator::cpp("sharpen", "halide/sharpen.cpp")),
        ("tone", Generator::python("tone", "halide/tone.py")),
    ] {
        for bits in ["8", "16"] {
            let typed = (generator.clone())
                .param("input.type", &format!("uint{bits}"))
                .param("output.type", &format!("uint{bits}"));
            let on_gpu = typed.clone().target("opencl");
            build = build
                .generator(typed.function_name(&format!("{name}{bits}")))
                .generator(on_gpu.function_name(&format!("gpu::{name}{bits}")));
        }
    }
    build.compile()
}
