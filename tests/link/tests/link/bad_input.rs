//! Mistakes get a message that names the cause and the remedy.

use std::fs;

use crate::support::{Halide, Run, Script, fixture, write};

#[test]
fn a_missing_sdk_says_how_to_get_one() {
    let script = Script::new("no-sdk").with("add.py").without_sdk();
    script.command("python add add.py").fails_saying(&[
        "`add`",
        "no-halide-here",
        "pip install halide",
        "HALIDE_ROOT",
    ]);
}

#[test]
fn a_gpu_pipeline_that_memoizes_is_refused() {
    let script = Script::new("gpu-memoize").with("generators.cpp");
    script
        .command("cpp add generators.cpp param memoize true feature opencl")
        .fails_saying(&["`add`", "GPU stages and `memoize()`", "CPU pipeline"]);
}

#[test]
fn a_failing_generator_is_quoted_with_its_command() {
    let script = Script::new("failing").with("add.py");
    let file = |name: &str, contents: &str| write(script.folder.join(name), contents);
    file("broken.cpp", "int x = undeclared_thing;\n");
    script.command("cpp add broken.cpp").fails_saying(&[
        "broken.cpp:1:",
        "undeclared_thing",
        "command: ",
        " -c ",
    ]);
    script
        .command("cpp add broken.cpp")
        .env("HOST_CXX", "no-such-compiler")
        .fails_saying(&["no-such-compiler", "installed"]);
    file("none.cpp", "");
    script.command("cpp add none.cpp").fails_saying(&[
        "No generators have been registered",
        "command: ",
        "-g add",
    ]);

    file(
        "raises.py",
        "print('cargo:rustc-cfg=injected')\nraise ValueError('my own words')\n",
    );
    let failed = script.command("python add raises.py").fails_saying(&[
        "my own words",
        "raises.py\", line 2",
        "command: python3",
    ]);
    assert!(!failed.stdout.contains("injected"));
    file(
        "idle.py",
        &fs::read_to_string(fixture("add.py"))
            .unwrap()
            .replace("hl.main()", "pass"),
    );
    script
        .command("python add idle.py")
        .fails_saying(&["halide.main()", "did not write"]);

    script
        .command("python add add.py param amonut 2")
        .fails_saying(&["amonut", "command: "]);
    script
        .command("python add add.py feature opengl3")
        .fails_saying(&["opengl3", "opencl"]);
    script
        .command("python add add.py emit movie")
        .fails_saying(&["movie"]);
    // None of that was mistaken for a result.
    assert_eq!(
        script.call(&script.command("python add add.py").succeeds(), "add"),
        1
    );
}

#[test]
fn mistakes_in_a_build_are_found_before_anything_runs() {
    let script = Script::new("mistakes")
        .with("add.py")
        .with("generators.cpp");
    Halide::Current.generate(&script.folder, "-g add -e object target=x86-64-linux");
    fs::copy(script.folder.join("add.o"), script.folder.join("copy.o")).unwrap();
    let cases: [(&str, &[&str]); 16] = [
        (
            "python add add.py cpp add generators.cpp",
            &["two pipelines are named `add`", "function_name"],
        ),
        (
            "python add add.py archive add.o",
            &["two pipelines are named `add`", "add.o"],
        ),
        (
            "archive add.o archive copy.o",
            &["two pipelines are named `add`", "add.o", "copy.o"],
        ),
        ("cpp add absent.cpp", &["absent.cpp", "no file"]),
        (
            "python add add.py function_name ../up",
            &["../up", "function_name"],
        ),
        (
            "python add add.py param target host",
            &["Generator::target"],
        ),
        (
            "python add add.py param -o /elsewhere",
            &["\"-o\"", "parameter"],
        ),
        (
            "python add add.py param text a=b",
            &["`text`", "\"a=b\"", "contains `=`"],
        ),
        ("python add add.py plugin a,b.so", &["a,b.so", "commas"]),
        (
            "python add add.py feature profile_by_timer",
            &["`profile_by_timer`", "`profile`"],
        ),
        (
            "runtime_feature profile_by_timer",
            &["`profile_by_timer`", "`profile`"],
        ),
        (
            "python add add.py define A 1",
            &["C++ generators", "Generator::param"],
        ),
        (
            "python add add.py autoscheduler Nobody2000",
            &["Nobody2000", "Mullapudi2016"],
        ),
        (
            "cpp add generators.cpp target arm-64-linux",
            &["arm-64-linux", "x86_64-unknown-linux-gnu"],
        ),
        (
            "cpp add generators.cpp target x86-64-windows-avx2",
            &["x86-64-windows", "x86_64-unknown-linux-gnu"],
        ),
        (
            "cpp add generators.cpp target x86-32-linux",
            &["x86-32-linux", "x86_64-unknown-linux-gnu"],
        ),
    ];
    for (words, phrases) in cases {
        script.command(words).fails_saying(phrases);
        for folder in ["objects", "variants", "runtime"] {
            assert!(
                !script.out_dir().join("halide").join(folder).exists(),
                "{words}"
            );
        }
    }
    let mut empty = script.command("python add add.py param text");
    empty.arg("").fails_saying(&["`text`", "empty"]);
    for (triple, cause) in [
        ("riscv64gc-unknown-linux-gnu", "x86_64"),
        ("wasm32-wasip1", "wasm32-unknown-unknown"),
        ("aarch64-apple-ios-macabi", "Mac Catalyst"),
        ("x86_64-unknown-linux-gnux32", "architecture"),
        ("x86_64-unknown-freebsd", "system"),
    ] {
        script
            .clone()
            .target(triple)
            .command("")
            .fails_saying(&[triple, cause]);
    }
}

#[test]
fn the_first_failure_stops_the_build_and_is_all_that_it_prints() {
    let script = Script::new("first-failure");
    write(
        script.folder.join("broken.cpp"),
        "int x = undeclared_thing;\n",
    );
    // These would never end.
    write(
        script.folder.join("slow.py"),
        "import time\ntime.sleep(3600)\n",
    );
    let mut words = "cpp broken broken.cpp".to_owned();
    words.extend((0..13).map(|n| format!(" python slow{n} slow.py")));
    let failed = script.command(&words).fails_saying(&["undeclared_thing"]);
    assert!(
        failed.stderr.starts_with("Error: cannot compile"),
        "{}",
        failed.stderr
    );
    assert_eq!(failed.stdout, "cargo:rerun-if-env-changed=HALIDE_ROOT\n");
}

#[test]
fn what_an_alias_has_set_cannot_be_set_again() {
    let script = Script::new("alias");
    let alias = "HALIDE_REGISTER_GENERATOR_ALIAS(auto_add, add, {{\"autoscheduler\", \"Li2018\"}})";
    let source = fs::read_to_string(fixture("generators.cpp")).unwrap();
    write(script.folder.join("alias.cpp"), source + alias);
    script
        .command("cpp auto_add alias.cpp autoscheduler Li2018")
        .fails_saying(&["`auto_add`", "is an alias", "Generator::autoscheduler"]);
}

#[test]
fn a_pipeline_that_calls_a_renamed_runtime_is_refused() {
    let script = Script::new("prefixed");
    for target in ["x86-64-linux", "x86-64-linux-no_runtime"] {
        Halide::Current.generate(&script.folder, &format!("-g add -e object target={target}"));
        let rename = "nm add.o | sed -n 's/.* halide_\\(.*\\)/halide_\\1 my_\\1/p' > names && \
            objcopy --redefine-syms=names add.o";
        script.shell(rename);
        script
            .command("archive add.o")
            .fails_saying(&["add.o", "`my_`", "runtime_prefixes"]);
    }
}

#[test]
fn an_archive_for_another_target_names_both() {
    let script = Script::new("wrong-target").without_sdk();
    for (target, file) in [
        ("arm-64-linux", "add.a"),
        ("x86-32-linux", "add.a"),
        ("x86-64-android", "add.a"),
        ("x86-64-osx", "add.a"),
        ("x86-64-windows", "add.lib"),
    ] {
        Halide::Current.generate(
            &script.folder,
            &format!("-g add target={target}-no_runtime"),
        );
        script.command("archive").arg(file).fails_saying(&[
            file,
            target,
            "x86_64-unknown-linux-gnu",
        ]);
    }
    Halide::Current.generate(&script.folder, "-r runtime target=arm-64-linux");
    script.command("archive runtime.a").fails_saying(&[
        "runtime.a",
        "Aarch64",
        "x86_64-unknown-linux-gnu",
    ]);
}

#[test]
fn a_pipeline_without_its_runtime_or_variants_says_what_to_add() {
    let script = Script::new("incomplete").without_sdk();
    let generate = |arguments| Halide::Current.generate(&script.folder, arguments);
    generate("-g add -f gpu target=x86-64-linux-opencl-no_runtime");
    generate("-r plain target=x86-64-linux");
    script.command("archive gpu.a").fails_saying(&[
        "gpu.a",
        "no_runtime",
        "-r NAME",
        "Build::archive",
        "pip install halide",
    ]);
    script
        .command("archive gpu.a archive plain.a")
        .fails_saying(&["gpu.a", "halide_opencl_device_interface", "-r NAME"]);

    generate("-g add -e object target=x86-64-linux-avx2-no_runtime,x86-64-linux-no_runtime");
    let baseline = "archive plain.a archive add-x86-64-linux-no_runtime.o";
    script
        .command(baseline)
        .fails_saying(&["add-x86-64-linux-no_runtime.o", "_wrapper"]);
    script
        .command(baseline)
        .args(["archive", "add_wrapper.o"])
        .fails_saying(&["add-x86-64-linux-avx2", "missing"]);
}

#[test]
fn a_file_that_is_no_halide_archive_is_named() {
    let script = Script::new("foreign").without_sdk();
    Halide::Current.generate(
        &script.folder,
        "-g add -e c_source,object target=x86-64-linux",
    );
    script.shell(
        ": > empty.a; printf '!<arch>\\n' > hollow.a; echo 'int f_argv(void **a) { return 0; }' > text.c; mkdir folder.a; \
         cc -c text.c -o plain.o && cc -shared text.c -o shared.so && ar rcT thin.a add.o && \
         c++ -c add.halide_generated.cpp -o c_backend.o && mkfifo pipe.a && \
         echo 'void halide_error_bad_type(void) {}' | cc -c -xc - -o override.o",
    );
    for (file, cause) in [
        ("absent.a", "No such file"),
        ("empty.a", "empty"),
        ("hollow.a", "no object files"),
        ("text.c", "another kind of file"),
        ("folder.a", "not a file"),
        ("pipe.a", "not a file"),
        ("plain.o", "no Halide pipeline"),
        ("override.o", "no runtime"),
        ("shared.so", "shared library"),
        ("thin.a", "thin archive"),
        ("c_backend.o", "C back end"),
    ] {
        script
            .command("archive")
            .arg(file)
            .fails_saying(&[file, cause]);
    }
}

#[test]
fn an_archive_cut_anywhere_is_named() {
    let script = Script::new("truncated").without_sdk();
    Halide::Current.generate(
        &script.folder,
        "-g add target=x86-64-linux-avx2,x86-64-linux",
    );
    let whole = fs::read(script.folder.join("add.a")).unwrap();
    let archive = object::read::archive::ArchiveFile::parse(&*whole).unwrap();
    let between_members = archive
        .members()
        .map(|member| member.unwrap().file_range().0 as usize - 60);
    for length in (1..whole.len() - 1)
        .step_by(whole.len() / 97)
        .chain(between_members)
    {
        write(script.folder.join("cut.a"), &whole[..length]);
        script
            .command("archive cut.a")
            .fails_saying(&["cannot read", "cut.a"]);
    }
}

#[test]
fn a_range_must_suit_a_scalar_of_a_prebuilt_pipeline() {
    let script = Script::new("ranges").without_sdk();
    Halide::Current.generate(&script.folder, "-g awkward target=x86-64-linux");
    let build = |range: &str| script.command(&format!("archive awkward.a range {range}"));
    for (range, phrases) in [
        ("other self 0 1", ["`other`", "awkward"]),
        ("awkward type 0 1", ["`type`", "self, runtime, rt"]),
        ("awkward match 0 1", ["`match`", "self, runtime, rt"]),
        ("awkward self 0 128", ["Int(8)", "0.0..=128.0"]),
        ("awkward rt -1 5", ["UInt(64)", "-1.0..=5.0"]),
        ("awkward rt 0.5 5", ["`rt`", "cannot hold"]),
        ("awkward runtime NaN 1", ["`runtime`", "cannot hold"]),
        ("awkward runtime 2 1", ["`runtime`", "no value"]),
        ("awkward self 101 120", ["`self`", "no value"]),
    ] {
        build(range).fails_saying(&phrases);
    }
    // The declared range is -100..=100.
    build("awkward self -128 5").succeeds();
    let module = script.module();
    assert!(
        module.contains("i64::from(self_) >= -100i64 && i64::from(self_) <= 5i64"),
        "{module}"
    );
    assert!(
        module.contains("only one end of one: `runtime`, `rt`."),
        "{module}"
    );
}
