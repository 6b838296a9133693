//! Where the bindings come from: bindgen, the committed copy, or another release's header.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

const COMMITTED: &str = include_str!("../src/runtime/bindings.rs");
const HEADER: &str = "HALIDE_RUNTIME_HEADER";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Built {
    bindings: String,
    /// What build.rs says that it used.
    origin: String,
    /// Those of build.rs, not of the compiler.
    warnings: Vec<String>,
}

/// Checks this crate in a nested cargo run. A failure gives what cargo printed.
fn check(arguments: &[&str], variables: &[(&str, &OsStr)]) -> Result<Built, String> {
    // The runs share a target folder, and each one's output must be read before the next starts.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let output = Command::new(env!("CARGO"))
        .current_dir(ROOT)
        .args(["check", "--package=halide-sys", "--color=never"])
        .args(["--message-format=json-render-diagnostics", "--target-dir"])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("nested"))
        .args(arguments)
        .env_remove(HEADER)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(printed.into());
    }
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let script = messages
        .map(Result::<serde_json::Value, _>::unwrap)
        .find(|message| message["env"][0][0] == "HALIDE_SYS_BINDINGS")
        .unwrap();
    let out_dir = Path::new(script["out_dir"].as_str().unwrap());
    let warnings = printed
        .lines()
        .filter(|line| line.starts_with("warning: halide-sys@"));
    Ok(Built {
        bindings: fs::read_to_string(out_dir.join("bindings.rs")).unwrap(),
        origin: script["env"][0][1].as_str().unwrap().into(),
        warnings: warnings.map(String::from).collect(),
    })
}

#[track_caller]
fn built(arguments: &[&str], variables: &[(&str, &OsStr)]) -> Built {
    check(arguments, variables).unwrap_or_else(|printed| panic!("{printed}"))
}

#[track_caller]
fn assert_refused(arguments: &[&str], variables: &[(&str, &OsStr)], cause: &str) {
    let printed = check(arguments, variables).err().expect("the build passed");
    let error = &printed[printed.find("--- stderr").expect(&printed)..];
    assert!(error.contains(HEADER) && error.contains(cause), "{printed}");
}

/// With this set, libclang is sought only in a folder that has none.
fn no_libclang() -> (&'static str, &'static OsStr) {
    (
        "LIBCLANG_PATH",
        concat!(env!("CARGO_MANIFEST_DIR"), "/vendor").as_ref(),
    )
}

/// Builds against the header of the SDK that a variable names, copied to a path with a space.
fn built_against(variable: &str) -> Built {
    let root = PathBuf::from(env::var_os(variable).unwrap_or_else(|| panic!("set {variable}")));
    // The second is where Debian puts it.
    let original = ["include", "include/halide14"]
        .map(|folder| root.join(folder).join("HalideRuntime.h"))
        .into_iter()
        .find(|path| path.is_file())
        .unwrap_or_else(|| panic!("no HalideRuntime.h under {variable}"));
    let header = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{variable} header.h"));
    fs::copy(original, &header).unwrap();
    let built = built(&[], &[(HEADER, header.as_ref())]);
    assert_eq!(built.warnings, [""; 0]);
    assert!(built.bindings.contains("pub fn halide_vulkan_run("));
    assert!(built.bindings.contains("StreamingVscaleInvalid = -49"));
    built
}

#[test]
#[ignore = "needs libclang"]
fn the_committed_bindings_are_what_bindgen_generates() {
    assert_eq!(
        env!("HALIDE_SYS_BINDINGS"),
        "generated",
        "bindgen did not read vendor/"
    );
    let generated = include_str!(concat!(env!("OUT_DIR"), "/bindings.rs"));
    if env::var_os("UPDATE_BINDINGS").is_some() {
        return fs::write(Path::new(ROOT).join("src/runtime/bindings.rs"), generated).unwrap();
    }
    assert!(
        generated.lines().eq(COMMITTED.lines()),
        "src/runtime/bindings.rs has drifted: run this test with UPDATE_BINDINGS=1"
    );
}

#[test]
fn without_libclang_the_committed_bindings_serve_with_one_warning() {
    let built = built(&[], &[no_libclang()]);
    assert_eq!(built.origin, "committed");
    assert!(built.bindings == COMMITTED);
    assert_eq!(built.warnings.len(), 1, "{:?}", built.warnings);
    assert!(built.warnings[0].contains("libclang"));
}

#[test]
fn without_default_features_the_committed_bindings_serve_silently() {
    let built = built(&["--no-default-features"], &[]);
    assert_eq!(built.origin, "committed");
    assert!(built.bindings == COMMITTED);
    assert_eq!(built.warnings, [""; 0]);
}

#[test]
fn a_header_that_cannot_be_bound_is_an_error_and_not_a_fallback() {
    let path = Path::new(ROOT).join("vendor/HalideRuntime.h");
    let header = (HEADER, path.as_os_str());
    assert_refused(&[], &[header, no_libclang()], "libclang");
    assert_refused(&["--no-default-features"], &[header], "`bindgen` feature");
    for wrong in [ROOT, "vendor/HalideRuntime.h"] {
        assert_refused(&[], &[(HEADER, wrong.as_ref())], "absolute path");
    }
}

#[test]
#[ignore = "needs libclang"]
fn a_file_that_is_not_the_runtime_header_is_refused() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("unrelated.h");
    fs::write(&path, "int unrelated(void);\n").unwrap();
    assert_refused(&[], &[(HEADER, path.as_ref())], "not a HalideRuntime.h");
}

#[test]
#[ignore = "needs libclang, and Halide 19 in HALIDE_19_ROOT"]
fn the_crate_builds_against_the_header_of_halide_19() {
    let built = built_against("HALIDE_19_ROOT");
    assert!(built.bindings.contains("HALIDE_VERSION_MAJOR: u32 = 19;"));
}

#[test]
#[ignore = "needs libclang, and Halide 14 in HALIDE_14_ROOT"]
fn the_crate_builds_against_the_header_of_halide_14() {
    let built = built_against("HALIDE_14_ROOT");
    assert!(
        built
            .bindings
            .contains("pub const halide_error_code_matlab_init_failed")
    );
}
