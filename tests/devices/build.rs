//! Builds each test pipeline for the CPU and for each back end, in a module of that name.

use std::env;

use halide_sys_build::{Build, Error, Generator, Sdk};

const POINT_TYPES: [&str; 5] = ["uint8", "int16", "int32", "float32", "uint64"];
const STENCIL_TYPES: [&str; 3] = ["uint8", "int32", "float32"];
const OTHERS: &str = "mixed on_host totals sparse any_layout rgbx fixed_rows threshold staged";

fn main() -> Result<(), Error> {
    let sdk = Sdk::find()?;
    let (release, ..) = sdk.version();
    println!("cargo::rustc-env=HALIDE_RELEASE={release}");
    println!("cargo::rustc-check-cfg=cfg(vulkan)");

    let mut build = Build::new().sdk(sdk);
    let mut modules = vec!["cpu", "opencl"];
    if release >= 19 {
        println!("cargo::rustc-cfg=vulkan");
        modules.push("vulkan");
    }
    match env::var_os("CARGO_FEATURE_CUDA") {
        Some(_) => modules.push("cuda"),
        None => build = build.generator(typed("cuda", "point", "uint8")),
    }
    for module in modules {
        let points = POINT_TYPES.map(|element| typed(module, "point", element));
        let stencils = STENCIL_TYPES.map(|element| typed(module, "stencil", element));
        let others = OTHERS.split(' ').map(|name| generator(module, name, name));
        let tiled = |function| generator(module, "staged", function).param("tiled", "true");
        let staged = [
            tiled("staged_tiles").param("third_on_host", "true"),
            tiled("staged_without_memory"),
        ];
        let all = points
            .into_iter()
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
    // One variant each keeps the build short.
    Generator::cpp(name, "halide/generators.cpp")
        .function_name(&format!("{module}::{function}"))
        .target(if module == "cpu" { "" } else { module })
}
