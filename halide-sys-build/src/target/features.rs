//! Halide's target features, and how they relate.

use std::collections::BTreeSet;

pub(super) type Features = BTreeSet<String>;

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
const INSTRUCTION_SETS: [&str; 10] = [
    "sse",
    "avx",
    "f16c",
    "fma",
    "x86apx",
    "arm",
    "sve",
    "sme",
    "vsx",
    "power_arch",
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

/// The features of a whole target, which starts with an architecture, bits and a system.
pub(super) fn of(target: &str) -> Features {
    complete(target.split('-').skip(3).map(str::to_owned).collect())
}

pub(crate) fn has_feature(target: &str, feature: &str) -> bool {
    target.split('-').any(|word| word == feature)
}

/// Whether a runtime that was built for `built` differs from one for `wanted` only by having more
/// GPU back ends, as when a Cargo feature leaves one out.
pub(crate) fn runtime_serves(built: &str, wanted: &str) -> bool {
    let mut with_gpus = of(wanted);
    for (gpu, _) in GPUS {
        if has_feature(built, gpu) {
            with_gpus.insert(gpu.to_owned());
        }
    }
    complete(with_gpus) == of(built)
}

/// Halide's schedules look only at the features that are spelled out.
pub(super) fn complete(mut features: Features) -> Features {
    for (feature, implied) in IMPLIED {
        if features.contains(feature) {
            features.extend(implied.iter().map(|&name| name.to_owned()));
        }
    }
    features
}

pub(super) fn is_instruction_set(feature: &str) -> bool {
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

/// Reorders `variants` just enough that none follows a lesser one, which would always be chosen.
pub(super) fn best_first<T>(variants: Vec<T>, features: impl Fn(&T) -> Features) -> Vec<T> {
    let mut ordered = Vec::new();
    for variant in variants {
        let own = features(&variant);
        let lesser = (ordered.iter()).position(|other| needs_more(&own, &features(other)));
        ordered.insert(lesser.unwrap_or(ordered.len()), variant);
    }
    ordered
}
