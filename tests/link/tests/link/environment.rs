//! What surrounds a build changes nothing unnoticed.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Halide, Run, Script, files, fixture, write};

#[test]
#[ignore = "needs Halide 19"]
fn another_halide_on_the_search_paths_is_not_used() {
    let script = Script::new("search-paths")
        .with("add.py")
        .with("generators.cpp");
    let older = Halide::V19.root();
    let built = script
        .command("python add add.py cpp add generators.cpp function_name cpp")
        .env("LD_LIBRARY_PATH", older.join("lib64"))
        .env("PYTHONPATH", older.join(".."))
        .env("CXXFLAGS", format!("-I{}", older.join("include").display()))
        .succeeds();
    assert_eq!(["add", "cpp"].map(|name| script.call(&built, name)), [1, 1]);
    let library = fs::read(built.libraries()[0]).unwrap();
    assert!(String::from_utf8_lossy(&library).contains("halide_abi_21"));
    let mut watched = built.values("cargo:rerun-if-changed").into_iter();
    assert!(!watched.any(|file| file.starts_with(older.to_str().unwrap())));
}

#[test]
fn halide_s_variables_are_tracked_or_cleared() {
    let script = Script::new("variables");
    let amount = "len(os.getenv('HL_LLVM_ARGS', '')) + len(os.getenv('HL_OF_THE_FUTURE', ''))";
    let source = fs::read_to_string(fixture("add.py")).unwrap();
    write(
        script.folder.join("add.py"),
        format!("import os\n{}", source.replace("self.amount", amount)),
    );
    let build = |variables: &[(&str, &str)]| {
        let mut command = script.command("python add add.py");
        let built = command.envs(variables.iter().copied()).succeeds();
        assert!(
            built
                .values("cargo:rerun-if-env-changed")
                .contains(&"HL_LLVM_ARGS")
        );
        (
            built.ran("-g add") + built.ran("-r runtime"),
            script.call(&built, "add"),
        )
    };
    assert_eq!(
        build(&[("HL_LLVM_ARGS", "-stats"), ("HL_OF_THE_FUTURE", "x")]),
        (4, 6)
    );
    assert_eq!(build(&[]), (4, 0));
    assert_eq!(
        build(&[("HL_NUM_THREADS", "1"), ("HL_OF_THE_FUTURE", "x")]),
        (0, 0)
    );
}

/// An SDK that is laid out as Homebrew's, with the Python package in `lib/PYTHON`.
fn prefix(script: &Script, python: &str, rename: impl Fn(&str) -> String) -> Script {
    let (wheel, prefix) = (Halide::Current.root(), script.folder.join(python));
    let package = prefix.join(format!("lib/{python}/site-packages/halide"));
    fs::create_dir_all(&package).unwrap();
    for folder in ["include", "bin", "lib64"] {
        symlink(wheel.join(folder), prefix.join(folder)).unwrap();
    }
    symlink(wheel.join("lib64"), package.join("lib64")).unwrap();
    for file in files(&wheel)
        .iter()
        .filter(|it| it.parent() == Some(&wheel))
    {
        symlink(
            file,
            package.join(rename(file.file_name().unwrap().to_str().unwrap())),
        )
        .unwrap();
    }
    script.clone().sdk_at(prefix)
}

#[test]
fn python_bindings_are_found_in_a_prefix_and_must_suit_the_interpreter() {
    let script = Script::new("prefix").with("add.py");
    let fitting = prefix(&script, "python3.14", str::to_owned);
    assert_eq!(
        fitting.call(&fitting.command("python add add.py").succeeds(), "add"),
        1
    );

    let other = prefix(&script, "python3.99", |name| {
        name.replace("cpython-3", "cpython-399")
    });
    other.command("python add add.py").fails_saying(&[
        "cpython-399",
        "another Python",
        "virtual environment",
    ]);
}

#[test]
fn where_pip_has_no_wheel_the_advice_is_another() {
    let script = Script::new("no-wheel").without_sdk();
    let python = script.folder.join("python3");
    let path = format!(
        "{}:{}",
        script.folder.display(),
        std::env::var("PATH").unwrap()
    );
    for (answer, phrases) in [
        (
            "14 linux x86_64",
            ["no wheel", "3.14", "--python-version 3.13"],
        ),
        (
            "12 linux aarch64",
            ["no wheel", "aarch64", "system's package"],
        ),
    ] {
        write(&python, format!("#!/bin/sh\necho {answer}\n"));
        fs::set_permissions(&python, fs::Permissions::from_mode(0o755)).unwrap();
        script.command("").env("PATH", &path).fails_saying(&phrases);
    }
}
