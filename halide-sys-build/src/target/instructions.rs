//! Which instructions the code for a Halide target may use.

use std::collections::BTreeSet;

use super::features;
use super::platform::Platform;

/// For each Halide feature, the instructions that it adds, under Rust's names for them.
///
/// Halide gives LLVM a whole CPU for most x86 features, such as Haswell for `avx2`, so these go
/// beyond what Halide's own dispatcher checks.
const INSTRUCTIONS: [(&str, &str); 25] = [
    ("sse41", "sse3 ssse3 sse4.1"),
    ("avx", "sse4.2 popcnt avx"),
    ("f16c", "avx f16c"),
    ("fma", "avx fma"),
    ("fma4", "avx sse4a fma4"),
    ("avx2", "avx2 bmi1 bmi2 lzcnt movbe"),
    ("avxvnni", "avx2 avxvnni"),
    ("avx512", "avx512f avx512cd"),
    ("avx512_knl", "avx512er avx512pf"),
    ("avx512_skylake", "avx512bw avx512dq avx512vl"),
    ("avx512_cannonlake", "avx512ifma avx512vbmi"),
    (
        "avx512_zen4",
        "avx512bf16 avx512bitalg avx512vbmi2 avx512vnni avx512vpopcntdq gfni",
    ),
    ("avx512_zen5", "avxvnni"),
    (
        "avx512_sapphirerapids",
        "avx512bf16 avx512bitalg avx512vbmi2 avx512vnni avx512vpopcntdq gfni avxvnni avx512fp16 \
         amx-int8 amx-bf16",
    ),
    ("arm_dot_prod", "dotprod"),
    // From Halide 19 this implies ARMv8.2.
    ("arm_fp16", "crc lse rdm fp16"),
    ("armv8a", "neon"),
    ("armv81a", "crc lse rdm"),
    ("armv82a", "crc lse rdm"),
    ("armv83a", "crc lse rdm rcpc jsconv fcma"),
    ("armv84a", "crc lse rdm rcpc jsconv fcma dotprod rcpc2"),
    (
        "armv85a",
        "crc lse rdm rcpc jsconv fcma dotprod rcpc2 frintts",
    ),
    (
        "armv86a",
        "crc lse rdm rcpc jsconv fcma dotprod rcpc2 frintts bf16 i8mm",
    ),
    ("sve", "crc lse rdm fp16 sve"),
    ("sve2", "crc lse rdm fp16 dotprod rcpc sve sve2"),
];

/// How the names begin of the features that are known to add no instructions.
const HARMLESS: &str = "asan c_plus_plus check_unsafe cl_ cuda d3d12 debug disable_ egl embed_ \
    enable_ fuzz_ hexagon hlsl_ hvx large_buffers llvm_ metal msan no_ opencl opengl profile \
    sanitizer semihosting simulator soft_float spirv strict_float trace_ tsan tune_ user_context \
    vk_ vulkan webgpu";

/// What a CPU must have to run some code, beyond what the Rust program around it assumes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Needs {
    /// Instructions that the program can ask the CPU about.
    pub instructions: BTreeSet<&'static str>,
    /// Halide features that it cannot: this crate does not know them, or the system does not say.
    pub undetectable: BTreeSet<String>,
}

impl Needs {
    pub fn of(platform: &Platform, target: &str) -> Self {
        let features = features::of(target);
        let mut needs = Self::default();
        for feature in &features {
            match INSTRUCTIONS.iter().find(|(known, _)| known == feature) {
                Some((_, instructions)) => needs.add(platform, feature, instructions),
                None if HARMLESS.split(' ').any(|it| feature.starts_with(it)) => {}
                None => _ = needs.undetectable.insert(feature.clone()),
            }
        }
        // Up to Halide 21 that code is for AMD's CPU as a whole, and may use AMD's own shuffles.
        if features.contains("avx512_zen4") && !features.contains("avx512_sapphirerapids") {
            needs.add(platform, "avx512_zen4", "sse4a");
        }
        needs
    }

    fn add(&mut self, platform: &Platform, feature: &str, instructions: &'static str) {
        let is_assumed = |name: &str| platform.rust_features.contains(name);
        for instruction in instructions.split(' ').filter(|it| !is_assumed(it)) {
            if platform.detects_instructions() {
                self.instructions.insert(instruction);
            } else {
                self.undetectable.insert(feature.to_owned());
            }
        }
    }
}
