//! Keeps multi-target pipelines from choosing instructions that cannot run.
//!
//! Halide's x86 dispatcher does not ask whether the system has enabled AVX, and takes AVX-512 for
//! granted on AMD's recent models. Under a hypervisor that hides either, a pipeline would die of
//! an illegal instruction. So the program also asks Rust's standard library.

use std::ops::RangeInclusive;

use super::release::Release;
use crate::signature::model::Pipeline;
use crate::target::Platform;

/// Rust source that installs the check before `main`, or nothing where none is needed.
pub(crate) fn guard(platform: &Platform, release: Release, pipelines: &[Pipeline]) -> String {
    let dispatches =
        |pipeline: &Pipeline| pipeline.imports.contains("halide_can_use_target_features");
    // The numbers of the AVX and AVX-512 families in each release's `halide_target_feature_t`.
    let (avx, avx512) = match release.major {
        _ if platform.arch != "x86" || !pipelines.iter().any(dispatches) => return String::new(),
        21 => (6..=11, 40..=46),
        19 => (5..=9, 38..=43),
        14 => (5..=9, 40..=44),
        _ => return String::new(),
    };
    let constructors = match platform.os {
        "windows" => ".CRT$XCU",
        "osx" | "ios" => "__DATA,__mod_init_func",
        _ => ".init_array",
    };
    let (avx, avx512) = (mask(avx), mask(avx512));
    format!(
        r#"
#[allow(unused_extern_crates, clippy::pedantic)]
const _: () = {{
    extern crate std;
    use std::os::raw::c_int;
    type Check = unsafe extern "C" fn(c_int, *const u64) -> c_int;
    unsafe extern "C" {{
        fn halide_default_can_use_target_features(count: c_int, features: *const u64) -> c_int;
        fn halide_set_custom_can_use_target_features(check: Check) -> Option<Check>;
    }}
    unsafe extern "C" fn check(count: c_int, features: *const u64) -> c_int {{
        // SAFETY: Halide passes `count` words, and there is always at least one.
        let wanted = unsafe {{ *features }};
        let lacks_avx = wanted & {avx:#x} != 0 && !std::is_x86_feature_detected!("avx");
        let lacks_avx512 = wanted & {avx512:#x} != 0 && !std::is_x86_feature_detected!("avx512f");
        if lacks_avx || lacks_avx512 {{
            return 0;
        }}
        // SAFETY: these are Halide's own arguments.
        unsafe {{ halide_default_can_use_target_features(count, features) }}
    }}
    extern "C" fn install() {{
        // SAFETY: constructors run before any pipeline, so nothing races with this store.
        unsafe {{ halide_set_custom_can_use_target_features(check) }};
    }}
    #[used]
    #[unsafe(link_section = "{constructors}")]
    static INSTALL: extern "C" fn() = install;
}};
"#
    )
}

fn mask(bits: RangeInclusive<u32>) -> u64 {
    bits.map(|bit| 1 << bit).sum()
}
