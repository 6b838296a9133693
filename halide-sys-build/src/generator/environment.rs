//! Keeps the environment from changing a step's results unnoticed.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::step::Step;
use crate::cargo::{Cargo, entries};
use crate::sdk::Sdk;

/// What Halide's compiler and autoschedulers read, from release 14 on.
const HALIDE: &str = "HL_AUTOSCHEDULE_MEMORY_LIMIT HL_BEAM_SIZE HL_COMPILER_STACK_SIZE \
    HL_DEBUG_AUTOSCHEDULE HL_DEBUG_CODEGEN HL_DISABLE_MEMOIZED_BLOCKS HL_DISABLE_MEMOIZED_FEATURES \
    HL_EXTRA_OUTPUTS HL_HEXAGON_CODE_SIGNER HL_JIT_TARGET HL_LLVM_ARGS HL_MACHINE_PARAMS \
    HL_NO_SUBTILING HL_NUM_PASSES HL_PERMIT_FAILED_UNROLL HL_RANDOM_DROPOUT HL_RANDOMIZE_WEIGHTS \
    HL_RUNTIME_DROP_FUNCS HL_SEED HL_TARGET HL_TIME_LOWERING_PASSES HL_WEIGHTS_DIR \
    HL_WINDOWS_TMP_DIR";

/// What decides which modules a script gets, and how it runs.
pub(super) const PYTHON: &str = "PYTHONHOME PYTHONOPTIMIZE PYTHONPATH VIRTUAL_ENV";

/// What decides which headers and libraries a C++ compiler finds.
pub(super) const COMPILER: &str = "CPATH CPLUS_INCLUDE_PATH LIBRARY_PATH CL _CL_";

const LIBRARY_PATH: &str = if cfg!(windows) {
    "PATH"
} else if cfg!(target_os = "macos") {
    "DYLD_LIBRARY_PATH"
} else {
    "LD_LIBRARY_PATH"
};

/// Makes the step run again when one of the variables `names` changes.
pub(super) fn track(cargo: &Cargo, step: &mut Step, names: &str) {
    for name in names.split(' ') {
        if let Some(value) = cargo.variable(name) {
            step.command.env(name, value);
        }
    }
}

/// Prepares a step whose command loads the SDK's library.
pub(super) fn for_halide(cargo: &Cargo, sdk: &Sdk, step: &mut Step) {
    // Other `HL_` variables are cleared: another release, or a generator, might read one unnoticed.
    let is_untracked =
        |name: &str| name.starts_with("HL_") && !HALIDE.split(' ').any(|it| it == name);
    let names = env::vars_os().map(|(name, _)| name);
    step.cleared_variables = names
        .filter(|it| is_untracked(&it.to_string_lossy()))
        .collect();
    track(cargo, step, HALIDE);
    step.inputs.push(sdk.library().to_owned());
    if let Some(path) = library_path(sdk) {
        step.incidental_variables.push((LIBRARY_PATH, path));
    }
}

/// The loader's search path with the SDK ahead of any other Halide, if that needs a change. It is
/// not simply put first, since a system's folder would hide the user's other libraries.
fn library_path(sdk: &Sdk) -> Option<OsString> {
    let inherited = env::var_os(LIBRARY_PATH).unwrap_or_default();
    let mut folders: Vec<PathBuf> = env::split_paths(&inherited).collect();
    if cfg!(windows) {
        // There is no rpath to find Halide.dll by.
        folders.splice(..0, ["bin", "bin/Release"].map(|it| sdk.root().join(it)));
    } else {
        let first_halide = folders.iter().position(|folder| has_halide(folder))?;
        folders.insert(first_halide, sdk.library_dir().to_owned());
    }
    env::join_paths(folders).ok()
}

fn has_halide(folder: &Path) -> bool {
    let files = entries(folder);
    let mut names = files.iter().filter_map(|file| file.file_name()?.to_str());
    names.any(|name| name.starts_with("libHalide"))
}

/// The file that running `program` starts.
pub(super) fn on_path(program: &Path) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    let mut files = env::split_paths(&path).map(|folder| folder.join(program));
    files.find(|file| file.is_file())
}
