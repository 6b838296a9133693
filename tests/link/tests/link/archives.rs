//! Prebuilt archives and object files, of every shape, on a machine with no Halide.

use std::process::Command;

use crate::support::{Halide, Run, Script, Workspace, write};

const BARE: &str = "x86-64-linux-no_runtime";

fn every_shape_links_and_runs(halide: Halide) {
    let name = format!("shapes-{halide:?}").to_lowercase();
    let workspace = Workspace::new(&name);
    let generate = |arguments: &str| halide.generate(&workspace.folder, arguments);
    let multi = format!("{BARE}-avx2,{BARE}");
    let mangled = format!("{BARE}-c_plus_plus_name_mangling");
    generate("-g add -f fused -e object amount=1 target=x86-64-linux");
    generate("-g add -f multi amount=2 target=x86-64-linux-avx2,x86-64-linux");
    generate(&format!(
        "-g add -f loose -e object amount=3 target={multi}"
    ));
    generate(&format!(
        "-g add -f fx::v2::add -n spaced amount=4 target={mangled}-avx2,{mangled}"
    ));
    generate(&format!(
        "-g add -f mangled -e object amount=5 target={mangled}"
    ));
    generate(&format!(
        "-g add -f first -e object amount=6 memoize=true target={BARE}"
    ));
    generate(&format!(
        "-g add -f second -e object amount=7 after=first target={BARE}"
    ));
    generate(&format!(
        "-g add -f third -e object amount=8 after=in_c target={BARE}"
    ));
    generate(&format!("-g awkward -f type -e object target={BARE}"));
    generate("-r runtime target=x86-64-linux");
    write(
        workspace.folder.join("in_c.c"),
        "int first(void *, void *);\nint in_c(void *a, void *b) { return first(a, b); }\n",
    );
    write(
        workspace.folder.join("unused.c"),
        "int nowhere(void);\nint unused(void) { return nowhere(); }\n",
    );
    let pack = "cc -c -fPIC in_c.c unused.c && ld -r first.o second.o -o both.o && strip --strip-unneeded both.o && \
        ar rc \"it's several.bin\" both.o third.o in_c.o unused.o && mv runtime.a librt.a";
    Command::new("sh")
        .args(["-c", pack])
        .current_dir(&workspace.folder)
        .succeeds();

    let archives = |files: &[&str]| {
        files
            .iter()
            .map(|file| format!(".archive(\"../../{file}\")"))
            .collect::<String>()
    };
    let (avx2, baseline) = (format!("loose-{BARE}-avx2.o"), format!("loose-{BARE}.o"));
    let separate = [
        "librt.a",
        &avx2,
        "loose_wrapper.o",
        &baseline,
        "spaced.a",
        "mangled.o",
        "it's several.bin",
        "type.o",
    ];
    let package = workspace.package(&name, &archives(&separate), "");
    package.source(
        "src/main.rs",
        r#"use halide_sys::{Buffer, View};
        use pipelines::*;

        fn main() {
            let (mut integers, mut floats) = (Buffer::new([2]).unwrap(), Buffer::new([2]).unwrap());
            r#type(&View::new(&[1, -2], [2]).unwrap(), -3, 0.5, 1 << 40, false, &mut integers, &mut floats).unwrap();
            assert_eq!((integers[[1]], floats[[1]]), ((1 << 40) + 6, -0.5));
            print!("{:?}", [pixel!(loose), pixel!(fx::v2::add), pixel!(mangled), pixel!(first), pixel!(second), pixel!(third)]);
        }"#,
    );
    let own_runtimes = format!("{name}-own-runtimes");
    workspace
        .package(&own_runtimes, &archives(&["fused.o", "multi.a"]), "")
        .prints("pixel!(pipelines::fused), pixel!(pipelines::multi)");

    let run = |package: &str| {
        workspace
            .cargo_without_sdk("run -p")
            .arg(package)
            .env("USE_LINKER", "bfd")
            .succeeds()
            .stdout
    };
    assert_eq!(run(&name), "[3, 4, 5, 6, 13, 14]");
    assert_eq!(run(&own_runtimes), "[1, 2]");
}

#[test]
fn every_shape_from_the_current_halide() {
    every_shape_links_and_runs(Halide::Current);
}

#[test]
#[ignore = "needs Halide 19"]
fn every_shape_from_halide_19() {
    every_shape_links_and_runs(Halide::V19);
}

#[test]
#[ignore = "needs Halide 14"]
fn every_shape_from_halide_14() {
    every_shape_links_and_runs(Halide::V14);
}

/// Calls to a pipeline that uses these take a lock, so they must be seen where present and only there.
fn uses_are_seen_beside_a_runtime(halide: Halide) {
    for (triple, target, object) in [
        ("x86_64-unknown-linux-gnu", "x86-64-linux", "o"),
        ("armv7-linux-androideabi", "arm-32-android", "o"),
        ("aarch64-apple-darwin", "arm-64-osx", "o"),
        ("x86_64-apple-darwin", "x86-64-osx", "o"),
        ("x86_64-pc-windows-msvc", "x86-64-windows", "obj"),
        ("i686-pc-windows-msvc", "x86-32-windows", "obj"),
    ] {
        let script = Script::new(&format!("uses-{halide:?}"))
            .without_sdk()
            .target(triple);
        for (options, expected) in [
            ("", [false, false]),
            (" memoize=true", [true, false]),
            ("-profile", [false, true]),
        ] {
            // The name must not pass for one of the runtime's.
            halide.generate(
                &script.folder,
                &format!("-g add -f halide_add -e object target={target}{options}"),
            );
            script
                .command(&format!("archive halide_add.{object}"))
                .succeeds();
            let uses = ["cache: true", "profiler: true"].map(|text| script.module().contains(text));
            assert_eq!(uses, expected, "{target}{options}");
        }
    }
}

#[test]
fn uses_of_the_cache_and_profiler_are_seen_in_every_format() {
    uses_are_seen_beside_a_runtime(Halide::Current);
}

#[test]
#[ignore = "needs Halide 14"]
fn uses_of_the_cache_and_profiler_are_seen_in_halide_14() {
    uses_are_seen_beside_a_runtime(Halide::V14);
}

#[test]
fn a_pipeline_uses_what_its_extern_stages_do_and_not_what_its_neighbours_do() {
    let script = Script::new("neighbours");
    for arguments in [
        "-f cached memoize=true",
        "-f caller after=cached",
        "-f plain",
    ] {
        Halide::Current.generate(
            &script.folder,
            &format!("-g add -e object {arguments} target={BARE}"),
        );
    }
    Command::new("ar")
        .args("rc all.a cached.o caller.o plain.o".split(' '))
        .current_dir(&script.folder)
        .succeeds();
    script.command("archive all.a").succeeds();
    let module = script.module();
    let uses_cache = |name: &str| {
        let (_, rest) = module.split_once(&format!("pub mod {name} ")).unwrap();
        rest.split_once("cache: ").unwrap().1.starts_with("true")
    };
    assert_eq!(
        ["cached", "caller", "plain"].map(uses_cache),
        [true, true, false]
    );
}
