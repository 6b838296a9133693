//! Programs for other CPUs and other systems.

use std::process::Command;

use crate::support::{Halide, Run, Workspace, fixture, repository};

fn default_variants_run_on_any_x86_64(halide: Halide) {
    let name = format!("cpus_{halide:?}").to_lowercase();
    let workspace = Workspace::new(&name);
    let source = fixture("generators.cpp");
    let build = format!(
        r#".generator(Generator::cpp("width", {source:?}).function_name("add").exported())
        .generator(Generator::cpp("add", {source:?}).function_name("outer").param("after", "add"))"#
    );
    // Rust's choice, and that of the C function through which `outer` calls, must agree.
    workspace.package(&name, &build, "").library().source(
        "src/main.rs",
        &format!(
            r#"fn main() {{
                let (width, target) = ({name}::pixel(), pipelines::add::target().unwrap());
                assert_eq!([target.contains("avx512"), target.contains("avx2")], [width == 64, width > 16]);
                assert_eq!(pixel!(pipelines::outer), width + 1);
                print!("{{width}}");
            }}"#
        ),
    );
    let native = workspace
        .cargo("run")
        .env("HALIDE_ROOT", halide.root())
        .succeeds()
        .stdout;
    #[cfg(target_arch = "x86_64")]
    assert_eq!(native == "64", is_x86_feature_detected!("avx512ifma"));

    for (cpu, width) in [
        ("Opteron_G1", "16"),
        ("Conroe", "16"),
        ("Nehalem", "16"),
        ("SandyBridge", "16"),
        ("Haswell", "32"),
        ("EPYC", "32"),
        // A system that has not enabled AVX.
        ("Haswell,-xsave", "16"),
        // Zen 4 and Zen 5 under a hypervisor that hides AVX-512.
        ("EPYC,family=25,model=97", "32"),
        ("EPYC,family=26", "32"),
    ] {
        let program = workspace.target_dir().join("debug").join(&name);
        assert_eq!(
            Command::new("qemu-x86_64")
                .args(["-cpu", cpu])
                .arg(program)
                .succeeds()
                .stdout,
            width,
            "{cpu}"
        );
    }
}

#[test]
#[ignore = "needs qemu-user"]
fn the_default_target_runs_on_any_x86_64() {
    default_variants_run_on_any_x86_64(Halide::Current);
}

#[test]
#[ignore = "needs qemu-user, and Halide 19 and 14"]
fn the_default_target_of_older_releases_runs_on_any_x86_64() {
    default_variants_run_on_any_x86_64(Halide::V19);
    default_variants_run_on_any_x86_64(Halide::V14);
}

/// A program that passes every size of argument, fails a call, and merges two crates' runtimes.
fn cross_program(name: &str, halide_target: &str) -> Workspace {
    let workspace = Workspace::new(name);
    Halide::Current.generate(
        &workspace.folder,
        &format!("-g awkward -n awkward -e object target={halide_target}"),
    );
    let object = if halide_target.contains("windows") {
        "obj"
    } else {
        "o"
    };
    workspace
        .package(
            &format!("{name}_lib"),
            &format!(r#".archive("../../awkward.{object}")"#),
            "",
        )
        .source("src/lib.rs", "");
    workspace.package(name, r#".generator(add("7").exported())"#, &format!("lib = {{ package = '{name}_lib', path = '../{name}_lib' }}")).source(
        "src/main.rs",
        r#"use halide_sys::{Buffer, View};

        fn main() {
            let input = View::new(&[1, -2], [2]).unwrap();
            let (mut integers, mut floats) = (Buffer::new([2]).unwrap(), Buffer::new([2]).unwrap());
            lib::pipelines::awkward(&input, -3, 0.5, 1 << 40, false, &mut integers, &mut floats).unwrap();
            assert_eq!((integers[[1]], floats[[1]]), ((1 << 40) + 6, -0.5));
            let error = lib::pipelines::awkward(&input, 101, 0.5, 0, true, &mut integers, &mut floats).unwrap_err();
            assert!(error.message().contains("101"), "{error}");
            let is_chosen = |it: &&str| Some(*it) == pipelines::add::target();
            eprint!("variant {}", pipelines::add::METADATA.targets.iter().position(is_chosen).unwrap());
            print!("{} {} {}", std::env::consts::ARCH, error.code(), pixel!(pipelines::add));
        }"#,
    );
    workspace
}

#[test]
#[ignore = "needs qemu-user, gcc-aarch64-linux-gnu and Rust's standard library for aarch64"]
fn aarch64_linux_runs() {
    let mut run =
        cross_program("aarch64", "arm-64-linux").cargo("run --target aarch64-unknown-linux-gnu");
    run.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER",
        "aarch64-linux-gnu-gcc",
    );
    run.env(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    for (cpu, variant) in [("cortex-a53", 1), ("cortex-a76", 0)] {
        let output = run.env("QEMU_CPU", cpu).succeeds();
        assert_eq!(output.stdout, "aarch64 -10 7");
        assert!(
            output.stderr.ends_with(&format!("variant {variant}")),
            "{}",
            output.stderr
        );
    }
}

#[test]
#[ignore = "needs gcc-i686-linux-gnu and Rust's standard library for i686"]
fn i686_linux_runs() {
    let mut run =
        cross_program("i686", "x86-32-linux").cargo("run --target i686-unknown-linux-gnu");
    run.env(
        "CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_LINKER",
        "i686-linux-gnu-gcc",
    );
    run.env(
        "CARGO_TARGET_I686_UNKNOWN_LINUX_GNU_RUNNER",
        "/usr/i686-linux-gnu/lib/ld-linux.so.2 --library-path /usr/i686-linux-gnu/lib",
    );
    assert_eq!(run.succeeds().stdout, "x86 -10 7");
}

#[test]
#[ignore = "needs Rust's standard libraries for Windows, macOS and Android, and rust-src"]
fn other_systems_type_check() {
    for (triple, target) in [
        ("x86_64-pc-windows-msvc", "x86-64-windows"),
        ("aarch64-apple-darwin", "arm-64-osx"),
        ("aarch64-apple-ios", "arm-64-ios"),
        ("aarch64-linux-android", "arm-64-android"),
    ] {
        let workspace = cross_program("checked", target);
        // Building the library also has rustc read and bundle the archives.
        for words in ["check -p checked", "build -p checked_lib"] {
            let mut cargo = workspace.cargo(words);
            cargo.args(["--target", triple]);
            if triple.ends_with("ios") {
                // CI has no standard library for iOS, so it is built, with dependencies to download.
                cargo.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
                cargo.env_remove("CARGO_NET_OFFLINE");
            }
            let output = cargo.succeeds();
            assert!(!output.stderr.contains("warning"), "{}", output.stderr);
        }
    }
    let workspace = cross_program("checked", "arm-64-osx");
    for triple in ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"] {
        // These two are hosts as well, where the build crate itself must compile.
        let mut check = workspace.cargo("check -p halide-sys-build --target");
        check.arg(triple).current_dir(repository()).succeeds();
    }
}
