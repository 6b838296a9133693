//! Users' crates under compiler caches, editors and GNU ld.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Halide, Run, Script, Workspace, fixture, scratch, write};

/// A cache of its own, whose server starts with the first compilation and stops with the test.
struct Sccache(PathBuf, u16);

impl Sccache {
    fn new(name: &str) -> Self {
        let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        Self(scratch(name), free.local_addr().unwrap().port())
    }

    fn serve<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("SCCACHE_DIR", &self.0)
            .env("SCCACHE_SERVER_PORT", self.1.to_string())
    }
}

impl Drop for Sccache {
    fn drop(&mut self) {
        _ = self
            .serve(Command::new("sccache").arg("--stop-server"))
            .output();
    }
}

#[test]
#[ignore = "needs sccache"]
fn under_sccache_a_library_gets_its_edited_generator() {
    let (workspace, cache) = (Workspace::new("sccache"), Sccache::new("sccache-rust"));
    // This one has no generated Rust that could change.
    let bare = r#"unsafe extern "C" { fn bare(_: *mut halide_sys::runtime::halide_buffer_t, _: *mut halide_sys::runtime::halide_buffer_t) -> i32; }
        pub fn pixel() -> u8 {
            use halide_sys::{Buffer, raw::Descriptor};
            let (input, mut output) = (Buffer::<u8, 2>::new([1, 1]).unwrap(), Buffer::<u8, 2>::new([1, 1]).unwrap());
            unsafe { bare(Descriptor::input(&input).as_mut_ptr(), Descriptor::output(&mut output).as_mut_ptr()) };
            output[[0, 0]]
        }"#;
    let exported = r#".generator(add("1").function_name("bare").exported())"#;
    workspace
        .package("cached_bare", exported, "")
        .file("src/lib.rs", bare);
    workspace
        .package("cached_lib", r#".generator(add("1"))"#, "")
        .library();
    let libraries = "cached_lib.path = '../cached_lib'\ncached_bare.path = '../cached_bare'";
    workspace
        .package_without_pipelines("cached", libraries)
        .file(
            "src/main.rs",
            r#"fn main() { print!("{} {}", cached_lib::pixel(), cached_bare::pixel()); }"#,
        );
    let run = || {
        let mut cargo = workspace.cargo("run -p cached");
        cache
            .serve(cargo.env("RUSTC_WRAPPER", "sccache"))
            .succeeds()
            .stdout
    };
    assert_eq!(run(), "1 1");
    let source = fs::read_to_string(fixture("add.py")).unwrap();
    write(
        workspace.folder.join("add.py"),
        source.replace("self.amount", "42"),
    );
    assert_eq!(run(), "42 42");
}

#[test]
#[ignore = "needs sccache"]
fn a_compiler_s_server_outlives_the_build_that_started_it() {
    let (script, cache) = (
        Script::new("server").with("generators.cpp"),
        Sccache::new("sccache-cpp"),
    );
    let mut build = script.command("cpp add generators.cpp");
    let built = cache.serve(build.env("CXX", "sccache g++")).succeeds();
    assert_eq!(
        (built.ran("sccache g++") > 0, script.call(&built, "add")),
        (true, 1)
    );

    fs::remove_dir_all(script.out_dir()).unwrap();
    write(script.folder.join("other.c"), "int unrelated;\n");
    let mut compile = Command::new("sccache");
    compile
        .args(["gcc", "-c", "other.c"])
        .current_dir(&script.folder);
    cache.serve(&mut compile).succeeds();
}

#[test]
#[ignore = "needs rustup's rust-analyzer and rust-src"]
fn rust_analyzer_sees_the_generated_functions() {
    let workspace = Workspace::new("editor");
    // It calls the maths library.
    let source = fs::read_to_string(fixture("add.py")).unwrap();
    write(
        workspace.folder.join("add.py"),
        source.replace("self.amount", "hl.tan(x)"),
    );
    let package = workspace.package("editor", r#".generator(add("1"))"#, "");
    package.file(
        "src/main.rs",
        "mod pipelines { halide_sys::include_pipelines!(unsafe); }
        fn main() {
            let image = || halide_sys::Buffer::<u8, 2>::new([8, 8]).unwrap();
            let _ = pipelines::add(&image(), &mut image(), 1);
            let _: bool = pipelines::add::target();
        }",
    );
    let mut analyzer = Command::new("rust-analyzer");
    analyzer
        .args(["diagnostics", "."])
        .current_dir(&workspace.folder);
    for (name, value) in workspace.cargo("").get_envs() {
        analyzer.env(name, value.unwrap());
    }
    // The standard library's own dependencies may have to be downloaded.
    analyzer.env_remove("CARGO_NET_OFFLINE");
    let report = analyzer.finishes(false).stdout;
    let errors = Vec::from_iter(
        report
            .lines()
            .filter(|it| it.contains("editor/src/main.rs: Error ")),
    );
    assert_eq!(errors.len(), 2, "{report}");
    assert!(
        errors[0].contains("expected 2 arguments, found 3"),
        "{report}"
    );
    assert!(
        errors[1].contains("expected bool, found Option<&"),
        "{report}"
    );
}

const STAGE: &str = r#"#include <string.h>
    #include "HalideRuntime.h"
    int STAGE(halide_buffer_t *input, halide_buffer_t *output) {
        if (!input->host) memcpy(input->dim, output->dim, 2 * sizeof *input->dim);
        else if (output->host) memset(output->host, 10, output->dim[1].stride * output->dim[1].extent);
        return 0;
    }"#;

#[test]
fn gnu_ld_finds_a_c_library_that_pipelines_call_wherever_it_stands() {
    let workspace = Workspace::new("c-library");
    let manifest = workspace.folder.join("Cargo.toml");
    write(
        &manifest,
        fs::read_to_string(&manifest).unwrap() + "[profile.release]\nlto = true\n",
    );
    write(workspace.folder.join("stage.c"), STAGE);
    let package = |name: &str, rest: &str| {
        let package = workspace.package(name, "", rest);
        let manifest = fs::read_to_string(package.0.join("Cargo.toml")).unwrap();
        package.file(
            "Cargo.toml",
            &manifest.replace("[build-dependencies]", "[build-dependencies]\ncc = '1'"),
        );
        package.file(
            "build.rs",
            &format!(
                r#"use halide_sys_build::*;

                fn main() -> Result<(), Error> {{
                    println!("cargo:rustc-link-arg=-fuse-ld=bfd");
                    let c = |stage: &str, is_linked| {{
                        let mut build = cc::Build::new();
                        build.file("../../stage.c").include({include:?}).define("STAGE", stage);
                        let folder = format!("{{}}/{{stage}}", std::env::var("OUT_DIR").unwrap());
                        build.cargo_metadata(is_linked).out_dir(&folder).compile(stage);
                        format!("{{folder}}/lib{{stage}}.a")
                    }};
                    c("{name}_before", true);
                    let mut build = Build::new().archive(c("{name}_given", false));
                    for (function, stage) in [("a", "{name}_before"), ("b", "{name}_given"), ("c", "{name}_after"), ("unused", "nowhere")] {{
                        let generator = Generator::cpp("add", {source:?}).param("after", stage);
                        build = build.generator(generator.function_name(function));
                    }}
                    build.compile()?;
                    c("{name}_after", true);
                    Ok(())
                }}"#,
                include = Halide::Current.root().join("include"),
                source = fixture("generators.cpp"),
            ),
        );
        package
    };
    package("c_lib", "").source("src/lib.rs", "");
    let pixels = |module| {
        ["a", "b", "c"]
            .map(|it| format!("pixel!({module}::{it})"))
            .join(", ")
    };
    package("c_app", "c_lib.path = '../c_lib'").prints(&format!(
        "{}, {}",
        pixels("pipelines"),
        pixels("c_lib::pipelines")
    ));
    for profile in ["dev", "release"] {
        let printed = workspace
            .cargo("run -p c_app --profile")
            .arg(profile)
            .succeeds()
            .stdout;
        assert_eq!(printed, format!("{:?}", [11; 6]));
    }
}
