//! Builds each pipeline twice: as a user would for Rust, and for `host` for the C caller, which
//! is a program of its own with a stock runtime.

#[allow(dead_code)]
#[path = "src/cases.rs"]
mod cases;

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use cases::{CASES, Case, Group};
use halide_sys_build::{Build, Generator, Sdk};

fn generator(case: &Case) -> Generator {
    let bytes = |it: Generator| {
        it.param("input.type", "uint8")
            .param("output.type", "uint8")
    };
    match case.name {
        "sharpen" => bytes(Generator::cpp(
            "sharpen",
            "../../examples/photo/halide/sharpen.cpp",
        )),
        "tone" => bytes(Generator::python(
            "tone",
            "../../examples/photo/halide/tone.py",
        )),
        "minimal" => Generator::cpp("minimal", "halide/all.cpp"),
        name if case.group == Group::Gpu => Generator::cpp("image", "halide/all.cpp")
            .param("pipeline", "on_gpu")
            .feature(name),
        name => Generator::cpp("image", "halide/all.cpp").param("pipeline", name),
    }
}

fn run(command: &mut Command) -> Result<(), Box<dyn Error>> {
    match command.status()?.success() {
        true => Ok(()),
        false => Err(format!("{command:?} failed").into()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let sdk = Sdk::find()?;
    let mut build = Build::new().sdk(sdk.clone());
    let (mut gpu_cases, mut cpu_cases) = (String::new(), String::new());
    let (mut rust_cases, mut realize_cases) = (String::new(), String::new());
    for case in CASES {
        let name = case.name;
        let for_c = generator(case).function_name(&format!("c_{name}"));
        build = (build.generator(generator(case).function_name(name)))
            .generator(for_c.target("host").exported());
        let scalar = if case.group == Group::Example {
            "0.5, "
        } else {
            ""
        };
        cpu_cases += &format!("#include \"c_{name}.h\"\n");
        if case.group == Group::Gpu {
            gpu_cases += &format!("CASE({name}, gpu_call(c_{name}, input, output))\n");
            gpu_cases += &format!("CASE({name}_chain, gpu_chain(c_{name}, input, output))\n");
            rust_cases += &format!(
                "{name:?} => pipelines::{name},\n\"{name}_chain\" => |from, to| \
                 chain(pipelines::{name}::DEVICE, pipelines::{name}, from, to),\n"
            );
        } else if case.group != Group::Minimal {
            cpu_cases += &format!("CASE({name}, c_{name}(input, {scalar}output))\n");
            rust_cases += &format!("{name:?} => |from, to| pipelines::{name}(from, {scalar}to),\n");
            realize_cases += &format!(
                "{name:?} => |from| pipelines::{name}::realize(from, {scalar}from.extents()),\n"
            );
        }
    }
    fs::write(out.join("cases.h"), cpu_cases.clone() + &gpu_cases)?;
    fs::write(out.join("cpu_cases.h"), cpu_cases)?;
    for (file, arms) in [("cases.rs", rust_cases), ("realize.rs", realize_cases)] {
        fs::write(
            out.join(file),
            format!("match name {{\n{arms}_ => return None,\n}}"),
        )?;
    }
    let artifacts = build.compile_with_artifacts()?;

    let target = "target=host-opencl-vulkan-cuda";
    let runtime = ["-r", "stock", "-e", "static_library", target, "-o"];
    run(Command::new(sdk.root().join("bin/gengen"))
        .args(runtime)
        .arg(&out))?;
    for (source, program) in [
        ("src/caller.c", "caller"),
        ("src/whole_job.cpp", "whole_job"),
    ] {
        println!("cargo::rerun-if-changed={source}");
        let mut compiler = cc::Build::new();
        compiler.cpp(source.ends_with(".cpp")).opt_level(3);
        let mut compile = compiler.get_compiler().to_command();
        compile.args(["-march=native", "-DNDEBUG", source, "-o"]);
        compile.arg(out.join(program));
        compile.arg("-I").arg(&out).arg("-I").arg(sdk.include_dir());
        for pipeline in artifacts.iter().filter(|it| it.name().starts_with("c_")) {
            compile.arg("-I").arg(pipeline.dir());
            compile.arg(pipeline.archive());
        }
        compile.arg(out.join("stock.a"));
        run(compile.args(["-lpthread", "-ldl", "-lm"]))?;
    }
    Ok(())
}
