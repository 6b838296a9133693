//! Chooses the Halide targets of pipelines and of the runtime.

use super::features::{self, Features, best_first, complete, is_instruction_set};
use super::platform::Platform;
use super::wasm;
use crate::error::{Result, bail};
use crate::release::Release;

/// What Intel from Ice Lake and AMD from Zen 4 have in common. Higher levels serve only one maker.
const AVX512: &str = "avx512_cannonlake";

/// Tuning adds no instructions. Left alone, LLVM tunes for Cannon Lake, which hardly exists.
const AVX512_TUNED: &str = "avx512_cannonlake-tune_znver4";

/// ARM cores have had both since the Cortex-A55 and A75.
const ARM_V82: &str = "arm_dot_prod-arm_fp16";

/// The features of a pipeline that change what its runtime must contain.
const RUNTIME_FEATURES: [&str; 13] = [
    "cuda",
    "d3d12compute",
    "metal",
    "opencl",
    "openglcompute",
    "egl",
    "vulkan",
    "webgpu",
    "hvx",
    "hvx_128",
    "hexagon_dma",
    "debug",
    "msan",
];

const ARCHITECTURES: [&str; 7] = ["x86", "arm", "powerpc", "riscv", "hexagon", "wasm", "mips"];
const SYSTEMS: [&str; 9] = [
    "linux", "windows", "osx", "android", "ios", "fuchsia", "qurt", "noos", "wasmrt",
];

/// The targets of one pipeline, best first. `listed` is the user's list, if any, and `features`
/// go into every target.
pub(crate) fn for_pipeline(
    platform: &Platform,
    release: Release,
    listed: &[String],
    features: &[String],
) -> Result<Vec<String>> {
    let can_tune = release.has_tune_znver4 && !features.iter().any(|it| it.contains("tune_"));
    let listed: Vec<&str> = match (listed, platform.arch, platform.bits) {
        ([], "x86", "64") => vec![if can_tune { AVX512_TUNED } else { AVX512 }, "avx2", ""],
        ([], "arm", "64") if platform.detects_instructions() => vec![ARM_V82, ""],
        // A module cannot ask for SIMD: with any, an engine that has none refuses all of it.
        ([], "wasm", _) => vec!["wasm_simd128"],
        ([], ..) => vec![""],
        _ => listed.iter().flat_map(|list| list.split(',')).collect(),
    };
    let mut shared = parse(platform, &features.join("-").replace(',', "-"))?;
    shared.extend(platform.assumed.iter().chain(&platform.required).cloned());
    shared.insert("no_runtime".to_owned());

    let mut variants: Vec<Features> = Vec::new();
    for target in listed {
        let variant = complete(&parse(platform, target)? | &shared);
        if variant.contains("host") && !platform.is_native() {
            bail!(
                "the Halide target `{target}` means the machine that runs the build, but Cargo is \
                 building for {}. Leave `host` out",
                platform.describe()
            );
        }
        if !variants.contains(&variant) {
            variants.push(variant);
        }
    }
    let variants = best_first(variants, Features::clone);
    Ok(variants.iter().map(|it| spell(platform, it)).collect())
}

/// Puts variants that Halide made earlier in the order in which to try them.
pub(crate) fn in_order<T>(variants: Vec<T>, target: impl Fn(&T) -> &str) -> Vec<T> {
    best_first(variants, |variant| features::of(target(variant)))
}

/// Refuses a feature with which no program works.
pub(crate) fn check_usable(target: &str) -> Result<()> {
    if features::has_feature(target, "profile_by_timer") {
        bail!(
            "the feature `profile_by_timer` is not supported: its runtime waits at exit for a \
             signal that never comes. Use the feature `profile`"
        );
    }
    Ok(())
}

/// The target of a runtime that serves all of `targets` and has the user's `features`, using
/// only the instructions that every CPU of the platform has.
pub(crate) fn for_runtime<'a>(
    platform: &Platform,
    targets: impl Iterator<Item = &'a str>,
    features: &[String],
) -> Result<String> {
    let mut all = parse(platform, &features.join("-").replace(',', "-"))?;
    let needed = targets.flat_map(|target| target.split('-'));
    all.extend(
        needed
            .filter(|name| RUNTIME_FEATURES.contains(name))
            .map(str::to_owned),
    );
    all.retain(|name| !is_instruction_set(name) && name != "host" && name != "no_runtime");
    Ok(spell(platform, &(&all | &platform.required)))
}

/// The features in a target string, whose architecture, bits and system may be left out.
fn parse(platform: &Platform, target: &str) -> Result<Features> {
    check_usable(target)?;
    if platform.os == wasm::SYSTEM {
        wasm::check_features(target)?;
    }
    let mut features = Features::new();
    for word in target
        .split('-')
        .map(str::trim)
        .filter(|word| !word.is_empty())
    {
        if [platform.arch, platform.bits, platform.os].contains(&word) {
            continue;
        }
        if ARCHITECTURES.contains(&word) || SYSTEMS.contains(&word) || ["32", "64"].contains(&word)
        {
            bail!(
                "the Halide target `{target}` disagrees with Cargo's, {}. Give only features, \
                 such as `avx2` or `opencl`, and the rest follows Cargo",
                platform.describe()
            );
        }
        features.insert(word.to_owned());
    }
    Ok(features)
}

fn spell(platform: &Platform, features: &Features) -> String {
    let start = if features.contains("host") {
        "host".to_owned()
    } else {
        platform.halide_triple()
    };
    let rest = features.iter().filter(|name| *name != "host");
    rest.fold(start, |target, name| format!("{target}-{name}"))
}
