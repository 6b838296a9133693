//! Makes a function of each Rust block in the manual, and builds the pipelines that they call.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use halide_sys_build::{Build, Generator};

/// What a block may take as given.
const GIVEN: &str = "
    pixels: Vec<u8>, bytes: Vec<u8>, width: usize, height: usize, row_stride: usize,
    input: Buffer<u8, 2>, photo: Buffer<u8, 2>, tile: Buffer<u8, 2>,
    mut output: Buffer<u8, 2>, mut image: Buffer<u8, 2>,
";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../docs");
    let mut pages = vec![
        PathBuf::from("../../README.md"),
        PathBuf::from("../../halide-sys-build/README.md"),
    ];
    for entry in fs::read_dir("../../docs")? {
        pages.push(entry?.path());
    }
    pages.retain(|page| page.extension().is_some_and(|it| it == "md"));

    let mut functions = String::new();
    for page in &pages {
        println!("cargo::rerun-if-changed={}", page.display());
        // The compiler's messages show the function's name.
        let name = page.to_string_lossy();
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let text = fs::read_to_string(page)?;
        for (index, rest) in text.split("```rust").skip(1).enumerate() {
            let (_, rest) = rest.split_once('\n').ok_or("a block has no lines")?;
            let (block, _) = rest.split_once("```").ok_or("a block has no end")?;
            functions += &format!(
                "fn {name}_block_{index}({GIVEN}) -> Result<(), Box<dyn std::error::Error>> {{\n\
                 {{\n{block}}};\nOk(())\n}}\n"
            );
        }
    }
    assert!(!functions.is_empty(), "the manual has no Rust blocks");
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("blocks.rs"),
        functions,
    )?;

    let generator = |name| Generator::python(name, "generators.py").target("opencl");
    let generators = ["blur", "sharpen", "grid", "tone"]
        .map(generator)
        .into_iter();
    Ok(generators.fold(Build::new(), Build::generator).compile()?)
}
