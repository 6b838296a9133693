//! Modules for wasm32-unknown-unknown, run under Node.

use std::fs;
use std::process::Command;

use crate::support::{HOST, Halide, Output, Run, Script, Workspace, fixture, repository, scratch};

const WASM: &str = "wasm32-unknown-unknown";
const BUILD: &str = "build --target wasm32-unknown-unknown";
const MODULE: &str = "[lib]\ncrate-type = ['cdylib']\n";

/// What every module exports for the runtime.
const ALLOCATOR: &str = "halide_sys_free halide_sys_malloc";

fn workspace(name: &str) -> Workspace {
    let build = repository().join("halide-sys-build");
    let sources = [
        format!("path = {:?}", repository()),
        format!("path = {build:?}, features = ['wasm']"),
    ];
    Workspace::at(scratch(name), sources)
}

#[track_caller]
fn run(workspace: &Workspace, profile: &str, name: &str) -> Output {
    let folder = workspace.target_dir().join(WASM).join(profile);
    let output = Command::new("node")
        .arg(fixture("wasm/run.mjs"))
        .arg(folder.join(format!("{name}.wasm")))
        .succeeds();
    assert_eq!(output.value("imports"), "");
    output
}

#[test]
fn calls_work_from_generators_and_from_a_prebuilt_folder() {
    let workspace = workspace("wasm_calls");
    // A pipeline in a namespace has the names of its callees mangled, so those are renamed too.
    let build = r#"
        .generator(Generator::python("add", "add.py").param("amount", "3"))
        .generator(Generator::python("add", "add.py").param("amount", "7").function_name("fx::twice").exported())
        .generator(Generator::python("neighbours", "stages.py"))
        .generator(Generator::python("maths", "stages.py").target(""))
        .prebuilt("prebuilt")"#;
    let read = |name| fs::read_to_string(fixture(name)).unwrap();
    workspace
        .package("wasm_calls", build, MODULE)
        .file("add.py", &read("add.py"))
        .file("stages.py", &read("wasm/stages.py"))
        .source("src/lib.rs", &read("wasm/checks.rs"));
    let check = || {
        let output = run(&workspace, "debug", "wasm_calls");
        assert_eq!(
            output.value("functions"),
            format!("check {ALLOCATOR} message")
        );
    };

    for halide in [Halide::V19, Halide::Current] {
        let mut cargo = workspace.cargo(BUILD);
        cargo.env("HALIDE_ROOT", halide.root());
        cargo.env("HALIDE_FROM_SOURCE", "1").succeeds();
        check();
    }
    workspace.cargo(BUILD).env("HALIDE_EXPORT", WASM).succeeds();
    workspace.cargo_without_sdk(BUILD).succeeds();
    check();
}

#[test]
fn libraries_share_a_module_unless_their_releases_differ() {
    let workspace = workspace("wasm_shared");
    let memoizing = format!(
        r#".generator(Generator::cpp("add", {:?}).param("amount", "5").param("memoize", "true"))"#,
        fixture("generators.cpp")
    );
    workspace.package("wasm_library", &memoizing, "").library();
    let manifest = format!("wasm_library = {{ path = '../wasm_library' }}\n{MODULE}");
    let source = "#[unsafe(no_mangle)]
        extern \"C\" fn check() -> u8 { 10 * wasm_library::pixel() + pixel!(pipelines::add) }";
    let package = |build: &str| {
        let package = workspace.package("wasm_shared", build, &manifest);
        package.source("src/lib.rs", source);
    };

    package(r#".generator(add("2"))"#);
    let with_lto = format!("{BUILD} --release --config profile.release.lto=true");
    workspace.cargo(&with_lto).succeeds();
    assert_eq!(
        run(&workspace, "release", "wasm_shared").value("result"),
        "52"
    );

    let older = Halide::V19.root();
    package(&format!(r#".generator(add("2")).sdk(Sdk::at({older:?})?)"#));
    let mut mixed = workspace.cargo(&with_lto);
    mixed.fails_saying(&["duplicate symbol: ONE_HALIDE_VERSION_PER_PROGRAM"]);
}

#[test]
fn what_cannot_work_there_stops_the_build() {
    let script = Script::new("wasm_refusals").with("add.py").target(WASM);
    for (words, cause) in [
        ("python add add.py feature webgpu", "`webgpu` needs a GPU"),
        ("python add add.py target opencl", "`opencl` needs a GPU"),
        ("runtime_feature cuda", "`cuda` needs a GPU"),
        (
            "python add add.py feature profile",
            "`profile` needs threads",
        ),
        ("python add add.py feature wasm_threads", "needs threads"),
    ] {
        let output = script.command(words).fails_saying(&[cause, "Leave it out"]);
        assert_eq!(output.ran(""), 0, "{words}");
    }
    let mut shared = script.command("python add add.py");
    shared.env("CARGO_CFG_TARGET_FEATURE", "atomics,bulk-memory");
    shared.fails_saying(&["`atomics`", "no locks"]);

    let mut stages = script.command("python neighbours");
    stages.arg(fixture("wasm/stages.py"));
    stages.args(["param", "is_async", "true"]);
    stages.fails_saying(&["neighbours", "`async` stages need threads"]);
}

#[test]
fn a_damaged_or_foreign_object_file_is_an_error() {
    let script = Script::new("wasm_damaged").with("add.py").target(WASM);
    script
        .command("python add add.py exported emit object")
        .succeeds();
    let intact = fs::read(script.out_dir().join("halide/pipelines/add/add.o")).unwrap();

    fs::write(script.folder.join("add.o"), &intact).unwrap();
    let mut native = script.clone().target(HOST).command("archive add.o");
    native.fails_saying(&["add.o", "was built for wasm-32-wasmrt"]);

    for length in [9, intact.len() / 2, intact.len() - 1] {
        fs::write(script.folder.join("add.o"), &intact[..length]).unwrap();
        let mut cut = script.command("archive add.o");
        cut.fails_saying(&["add.o", "truncated or damaged"]);
    }
}
