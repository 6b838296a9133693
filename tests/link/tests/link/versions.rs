//! A mix of Halide releases works or stops the build.

use crate::support::{Halide, Run, Script, Workspace};

#[test]
#[ignore = "needs Halide 19 and 14"]
fn one_build_refuses_two_runtimes_and_calls_that_have_changed() {
    for (old, release) in [(Halide::V19, "Halide 19"), (Halide::V14, "Halide 14")] {
        let script = Script::new("mixed").with("add.py");
        let bare = "x86-64-linux-no_runtime";
        old.generate(&script.folder, "-g add -f old target=x86-64-linux");
        Halide::Current.generate(&script.folder, "-g add -f new target=x86-64-linux");
        script
            .command("archive old.a archive new.a")
            .fails_saying(&["old.a", "new.a", release, "Halide 21"]);
        script
            .command("archive old.a python add add.py")
            .fails_saying(&["old.a", "the SDK", release, "Halide 21"]);

        for (options, call) in [
            (
                "-avx2,x86-64-linux-no_runtime",
                "halide_can_use_target_features",
            ),
            ("-opencl", "halide_"),
            ("-profile", "halide_"),
            (" memoize=true", "halide_memoization_cache_"),
        ] {
            old.generate(
                &script.folder,
                &format!("-g add -f old target={bare}{options}"),
            );
            script.command("archive old.a").fails_saying(&[
                "old.a",
                call,
                "Halide 21",
                "one Halide",
            ]);
            script.clone().sdk(old).command("archive old.a").succeeds();
        }
    }
}

#[test]
fn where_files_do_not_name_their_compiler_a_pipeline_must_bring_its_runtime() {
    let script = Script::new("unnamed").target("x86_64-pc-windows-msvc");
    Halide::Current.generate(
        &script.folder,
        "-g add memoize=true target=x86-64-windows-no_runtime",
    );
    Halide::Current.generate(&script.folder, "-r runtime target=x86-64-windows");
    script
        .command("archive add.lib")
        .fails_saying(&["add.lib", "does not say", "-r NAME"]);
    script
        .command("archive add.lib archive runtime.lib")
        .succeeds();
}

#[test]
#[ignore = "needs Halide 19 and 14"]
fn plain_pipelines_of_older_releases_run_on_the_current_runtime() {
    let workspace = Workspace::new("strangers");
    Halide::V19.generate(
        &workspace.folder,
        "-g add -f v19 amount=19 target=x86-64-linux-no_runtime",
    );
    Halide::V14.generate(
        &workspace.folder,
        "-g add -f v14 amount=14 target=x86-64-linux-no_runtime",
    );
    workspace
        .package(
            "strangers",
            r#".archive("../../v19.a").archive("../../v14.a").generator(add("21"))"#,
            "",
        )
        .prints("pixel!(pipelines::v14), pixel!(pipelines::v19), pixel!(pipelines::add)");
    assert_eq!(workspace.cargo("run").succeeds().stdout, "[14, 19, 21]");
}

#[test]
#[ignore = "needs Halide 19 and 14, and lld"]
fn two_crates_with_two_releases_do_not_link() {
    for (old, marker) in [(Halide::V19, "halide_19"), (Halide::V14, "halide_14")] {
        let workspace = Workspace::new("two-releases");
        old.generate(&workspace.folder, "-r runtime target=x86-64-linux");
        // A runtime alone, with no generated code that could refer to it, is the hardest to notice.
        workspace
            .package("older", r#".archive("../../runtime.a")"#, "")
            .file("src/lib.rs", "pub fn one() -> u8 { 1 }");
        workspace
            .package(
                "newer",
                r#".generator(add("1"))"#,
                "older = { path = '../older' }",
            )
            .prints("older::one(), pixel!(pipelines::add)");
        for linker in ["bfd", "lld"] {
            let mut build = workspace.cargo("build -p newer");
            build.env("USE_LINKER", linker).fails_saying(&[
                "ONE_HALIDE_VERSION_PER_PROGRAM",
                marker,
                "halide_21",
            ]);
        }
    }
}
