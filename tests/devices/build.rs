//! Builds each test pipeline for the CPU and for each back end, in a module of that name.

use std::env;

use halide_sys_build::{Build, Error, Generator, Sdk};

const POINT_TYPES: [&str; 4] = ["uint8", "int16", "int32", "float32"];
const STENCIL_TYPES: [&str; 3] = ["uint8", "int32", "float32"];
const OTHERS: &str =
    "mixed on_host totals sparse any_layout rgbx fixed_rows threshold staged embedded";

fn main() -> Result<(), Error> {
    let sdk = Sdk::find()?;
    let (release, ..) = sdk.version();
    println!("cargo::rustc-env=HALIDE_RELEASE={release}");
    println!("cargo::rustc-check-cfg=cfg(from_halide_19)");

    let mut build = Build::new().sdk(sdk);
    let mut modules = vec!["cpu", "opencl"];
    if release >= 19 {
        println!("cargo::rustc-cfg=from_halide_19");
        modules.push("vulkan");
        // It runs on `fake::webgpu`, so the warning that it has no library can be ignored.
        build = build.generator(typed("webgpu", "point", "uint8"));
    }
    match env::var_os("CARGO_FEATURE_CUDA") {
        Some(_) => modules.push("cuda"),
        None => {
            build = build.generator(typed("cuda", "point", "uint8"));
            build = build.generator(generator("cuda", "totals", "totals"));
        }
    }
    for module in modules {
        let points = POINT_TYPES.map(|element| typed(module, "point", element));
        let stencils = STENCIL_TYPES.map(|element| typed(module, "stencil", element));
        let others = OTHERS.split(' ').map(|name| generator(module, name, name));
        let tiled = |function| generator(module, "staged", function).param("tiled", "true");
        let staged = [
            tiled("staged_tiles").param("third_on_host", "true"),
            tiled("staged_without_memory"),
            generator(module, "staged_on_device", "device_stage_last"),
            generator(module, "staged_on_device", "device_stage_first").param("is_last", "false"),
        ];
        // Halide 14 has no name for this type.
        let wide = (release >= 19).then(|| typed(module, "point", "uint64"));
        let all = points
            .into_iter()
            .chain(wide)
            .chain(stencils)
            .chain(others)
            .chain(staged);
        build = all.fold(build, Build::generator);
    }
    build
        .generator(generator("opencl", "texture", "texture"))
        .compile()
}

fn typed(module: &str, name: &str, element: &str) -> Generator {
    generator(module, name, &format!("{name}_{element}")).param("input.type", element)
}

fn generator(module: &str, name: &str, function: &str) -> Generator {
    let mut generator = Generator::cpp(name, "halide/generators.cpp")
        .function_name(&format!("{module}::{function}"));
    if name == "sparse" {
        generator = generator.define("WITH_UNDEF", None);
    }
    match module {
        "cpu" => generator,
        gpu => generator.feature(gpu),
    }
}
