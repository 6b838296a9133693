//! Chooses the Halide targets of pipelines and of the runtime.

mod platform;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub(crate) use platform::Platform;

use crate::error::{Result, bail};

type Features = BTreeSet<String>;

/// The highest level that Halide's dispatcher detects soundly. It does not check `avx512_zen4`,
/// and it grants `avx512_sapphirerapids` to CPUs that lack some of its instructions.
const AVX512: &str = "avx512_cannonlake";

/// Tuning adds no instructions. Left alone, LLVM tunes for Cannon Lake, which hardly exists.
const AVX512_TUNED: &str = "avx512_cannonlake-tune_znver4";

/// Features, each with those that come with it. One pass in this order reaches them all.
const IMPLIED: [(&str, &[&str]); 10] = [
    ("avx512_sapphirerapids", &["avx512_cannonlake"]),
    ("avx512_zen5", &["avx512_zen4"]),
    ("avx512_zen4", &["avx512_cannonlake"]),
    ("avx512_cannonlake", &["avx512_skylake"]),
    ("avx512_skylake", &["avx512"]),
    ("avx512_knl", &["avx512"]),
    ("avx512", &["avx2"]),
    ("avx2", &["avx", "f16c", "fma"]),
    ("avx", &["sse41"]),
    // These only permit a type: a shader asks the device for no more than it uses.
    (
        "vulkan",
        &[
            "vk_int8",
            "vk_int16",
            "vk_int64",
            "vk_float16",
            "vk_float64",
        ],
    ),
];

/// How the names of instruction-set features begin.
const INSTRUCTION_SETS: [&str; 9] = [
    "sse",
    "avx",
    "f16c",
    "fma",
    "x86apx",
    "arm",
    "sve",
    "vsx",
    "power_arch",
];

/// The features of a pipeline that change what its runtime must contain.
const RUNTIME_FEATURES: [&str; 14] = [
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
    "profile_by_timer",
];

/// Each GPU back end's feature, and its constant in `halide_sys::Device`.
pub(crate) const GPUS: [(&str, &str); 6] = [
    ("cuda", "CUDA"),
    ("d3d12compute", "D3D12"),
    ("metal", "METAL"),
    ("opencl", "OPENCL"),
    ("vulkan", "VULKAN"),
    ("webgpu", "WEBGPU"),
];

const ARCHITECTURES: [&str; 7] = ["x86", "arm", "powerpc", "riscv", "hexagon", "wasm", "mips"];
const SYSTEMS: [&str; 9] = [
    "linux", "windows", "osx", "android", "ios", "fuchsia", "qurt", "noos", "wasmrt",
];

/// The targets of one pipeline, best first. `listed` is the user's list, if any, `features` go
/// into every target, and `host` is the triple of the machine that runs the generator.
pub(crate) fn for_pipeline(
    platform: &Platform,
    host: &str,
    sdk_major: u32,
    listed: &[String],
    features: &[String],
) -> Result<Vec<String>> {
    let can_tune = sdk_major >= 19 && !features.iter().any(|feature| feature.contains("tune_"));
    let listed: Vec<&str> = match (listed, platform.arch, platform.bits) {
        ([], "x86", "64") => vec![if can_tune { AVX512_TUNED } else { AVX512 }, "avx2", ""],
        ([], ..) => vec![""],
        _ => listed.iter().flat_map(|list| list.split(',')).collect(),
    };
    let mut shared = parse(platform, &features.join("-").replace(',', "-"))?;
    shared.extend(platform.assumed.iter().chain(&platform.required).cloned());
    shared.insert("no_runtime".to_owned());

    let mut variants: Vec<Features> = Vec::new();
    for target in listed {
        let variant = complete(&parse(platform, target)? | &shared);
        if variant.contains("host") && !is_native(platform, host) {
            bail!(
                "the Halide target `{target}` means this machine, {host}, but Cargo is building \
                 for {}. Leave `host` out",
                platform.describe()
            );
        }
        if !variants.contains(&variant) {
            // The first variant that the CPU can run is chosen, so none may follow a lesser one.
            let lesser = variants
                .iter()
                .position(|other| needs_more(&variant, other));
            variants.insert(lesser.unwrap_or(variants.len()), variant);
        }
    }
    Ok(variants
        .iter()
        .map(|variant| spell(platform, variant))
        .collect())
}

/// The target of a runtime that serves all of `targets` and has the user's `features`, using
/// only the instructions that every CPU of the platform has.
pub(crate) fn for_runtime<'a>(
    platform: &Platform,
    targets: impl Iterator<Item = &'a String>,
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

pub(crate) fn has_gpu(target: &str) -> bool {
    target
        .split('-')
        .any(|word| GPUS.iter().any(|(feature, _)| *feature == word))
}

/// The features in a target string, whose architecture, bits and system may be left out.
fn parse(platform: &Platform, target: &str) -> Result<Features> {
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

/// Halide's schedules and dispatcher look only at the features that are spelled out.
fn complete(mut features: Features) -> Features {
    for (feature, implied) in IMPLIED {
        if features.contains(feature) {
            features.extend(implied.iter().map(|&name| name.to_owned()));
        }
    }
    features
}

fn is_native(platform: &Platform, host: &str) -> bool {
    Platform::new(host, "").is_ok_and(|host| host.halide_triple() == platform.halide_triple())
}

fn is_instruction_set(feature: &str) -> bool {
    INSTRUCTION_SETS
        .iter()
        .any(|prefix| feature.starts_with(prefix))
}

/// Whether every CPU that runs `variant` runs `other`, but not the reverse.
fn needs_more(variant: &Features, other: &Features) -> bool {
    let covers = |a: &Features, b: &Features| {
        a.contains("host")
            || b.difference(a)
                .all(|name| !is_instruction_set(name) && name != "host")
    };
    covers(variant, other) && !covers(other, variant)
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
