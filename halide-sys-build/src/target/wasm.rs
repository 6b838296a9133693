//! What a build for WebAssembly refuses.

use std::collections::BTreeSet;

use super::features::{GPUS, has_feature};
use crate::error::{Result, bail};

/// Halide's name for the system.
pub(super) const SYSTEM: &str = "wasmrt";

/// What a pipeline calls to start its `async` stages.
const START_STAGES: &str = "halide_do_parallel_tasks";

/// The features, besides those of GPUs, that need a second thread or a clock.
const NEED_THREADS: [&str; 2] = ["profile", "wasm_threads"];

const LEAVE_OUT: &str = "Leave it out where CARGO_CFG_TARGET_ARCH is `wasm32`";

/// `rust_features` are those of Cargo's target, separated by commas.
pub(super) fn check_platform(triple: &str, rust_features: &str) -> Result<()> {
    if !cfg!(feature = "wasm") {
        bail!(
            "cannot read the object files of {triple}. Enable the feature `wasm` of \
             halide-sys-build, under [build-dependencies]"
        );
    }
    if rust_features.split(',').any(|it| it == "atomics") {
        bail!(
            "cannot link Halide pipelines for {triple} with the target feature `atomics`: Halide's \
             runtime has no locks there, so threads may not share it. Build without `atomics`, and \
             give each worker a module of its own"
        );
    }
    Ok(())
}

/// `target` is a Halide target for WebAssembly, or some of its features.
pub(super) fn check_features(target: &str) -> Result<()> {
    let has = |feature: &&str| has_feature(target, feature);
    if let Some(gpu) = GPUS.map(|(feature, _)| feature).into_iter().find(has) {
        bail!("the feature `{gpu}` needs a GPU, which WebAssembly cannot reach. {LEAVE_OUT}");
    }
    if let Some(feature) = NEED_THREADS.into_iter().find(has) {
        bail!("the feature `{feature}` needs threads, and WebAssembly has none. {LEAVE_OUT}");
    }
    Ok(())
}

/// Refuses compiled code that is for WebAssembly and cannot work there.
pub(crate) fn check_code(target: &str, imports: &BTreeSet<&str>) -> Result<()> {
    if !has_feature(target, SYSTEM) {
        return Ok(());
    }
    if imports.contains(START_STAGES) {
        bail!(
            "`async` stages need threads, and WebAssembly has none. Schedule it without `async` \
             where the target's `arch` is `WebAssembly`"
        );
    }
    check_features(target)
}
