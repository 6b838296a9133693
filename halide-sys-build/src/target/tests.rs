use super::*;
use crate::release::Release;

/// Cargo's triple, and Rust's architecture, system and ABI for it.
type Triple = [&'static str; 4];

const LINUX: Triple = ["x86_64-unknown-linux-gnu", "x86_64", "linux", ""];
const ARM_LINUX: Triple = ["aarch64-unknown-linux-gnu", "aarch64", "linux", ""];
const ANDROID: Triple = ["aarch64-linux-android", "aarch64", "android", ""];
const IOS: Triple = ["aarch64-apple-ios", "aarch64", "ios", ""];
const AVX2: &str = "x86-64-linux-avx-avx2-f16c-fma-no_runtime-sse41";
const BASELINE: &str = "x86-64-linux-no_runtime";

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn platform([triple, arch, os, abi]: Triple, rust_features: &str) -> Platform {
    Platform::little_endian(triple, arch, os, abi, rust_features)
}

fn targets(triple: Triple, rust_features: &str, listed: &[&str], features: &[&str]) -> Vec<String> {
    let (platform, release) = (platform(triple, rust_features), Release::numbered(21));
    for_pipeline(&platform, release, &owned(listed), &owned(features)).unwrap()
}

#[test]
fn each_platform_has_its_default_variants() {
    let list = targets(LINUX, "fxsr,sse,sse2", &[], &[]);
    assert!(list[0].contains("-avx512-avx512_cannonlake-avx512_skylake-"));
    assert_eq!(list[1..], [AVX2, BASELINE]);
    assert_eq!(
        targets(ANDROID, "neon", &[], &[]),
        [
            "arm-64-android-arm_dot_prod-arm_fp16-no_runtime",
            "arm-64-android-no_runtime"
        ]
    );
    assert_eq!(targets(ARM_LINUX, "neon,dotprod,fp16", &[], &[]).len(), 1);
    assert_eq!(targets(IOS, "neon", &[], &[]), ["arm-64-ios-no_runtime"]);
    assert_eq!(
        targets(
            ["i686-pc-windows-msvc", "x86", "windows", ""],
            "sse2",
            &[],
            &[]
        ),
        ["x86-32-windows-no_runtime"]
    );
}

#[test]
fn a_target_needs_all_that_llvm_may_use_for_it() {
    let needs = |features: &str| {
        let target = format!("x86-64-linux-{features}");
        Needs::of(&platform(LINUX, "sse2"), &target).instructions
    };
    assert!(needs("no_runtime-cuda-strict_float").is_empty());
    for instruction in ["ssse3", "popcnt", "avx", "fma", "bmi2", "movbe"] {
        assert!(needs("avx2").contains(instruction), "{instruction}");
    }
    let (amd, intel) = (
        needs("avx512_zen4"),
        needs("avx512_zen4-avx512_sapphirerapids"),
    );
    assert!(amd.contains("avx512bf16") && amd.contains("sse4a") && !amd.contains("amx-int8"));
    assert!(intel.contains("avx512fp16") && intel.contains("amx-int8") && !intel.contains("sse4a"));
}

#[test]
fn what_cannot_be_detected_is_not_guessed() {
    let undetectable =
        |triple, target| Vec::from_iter(Needs::of(&platform(triple, ""), target).undetectable);
    assert_eq!(undetectable(LINUX, "x86-64-linux-avx2-amx9"), ["amx9"]);
    assert_eq!(
        undetectable(IOS, "arm-64-ios-arm_dot_prod"),
        ["arm_dot_prod"]
    );
    assert!(undetectable(ANDROID, "arm-64-android-arm_dot_prod").is_empty());
}

#[test]
fn variants_that_rust_has_ruled_out_are_skipped() {
    let v3 = "sse4.1,avx,avx2,fma,f16c,bmi1,bmi2,lzcnt,movbe";
    assert_eq!(targets(LINUX, v3, &[], &[])[1..], [AVX2]);
    assert_eq!(targets(LINUX, "", &[], &["avx2"])[1..], [AVX2]);
    // Halide's `avx2` also uses FMA, which this does not promise.
    assert_eq!(
        targets(LINUX, "sse4.1,avx,avx2", &[], &[])[2],
        "x86-64-linux-avx-no_runtime-sse41"
    );
}

#[test]
fn a_list_is_completed_and_put_in_order() {
    let sse41 = "x86-64-linux-no_runtime-sse41";
    assert_eq!(targets(LINUX, "", &["avx2"], &[]), [AVX2]);
    assert_eq!(
        targets(LINUX, "", &["x86-64-linux,sse41", "avx2", ""], &[]),
        [AVX2, sse41, BASELINE]
    );
    assert_eq!(
        targets(LINUX, "", &["", "host"], &[]),
        ["host-no_runtime", BASELINE]
    );
    // Only instructions decide which variant runs.
    assert_eq!(targets(LINUX, "", &["strict_float", "avx2"], &[])[0], AVX2);
}

#[test]
fn features_reach_every_variant_and_vulkan_permits_every_type() {
    for target in targets(LINUX, "", &[], &["vulkan,profile"]) {
        assert!(
            target.contains("-profile-") && target.contains("-vk_int8-"),
            "{target}"
        );
    }
}

#[test]
fn tuning_is_left_to_a_user_who_sets_it_and_to_a_halide_that_has_it() {
    assert_eq!(
        targets(LINUX, "", &[], &["tune_generic"])[0]
            .matches("tune_")
            .count(),
        1
    );
    let old = for_pipeline(&platform(LINUX, ""), Release::numbered(14), &[], &[]);
    assert!(!old.unwrap()[0].contains("tune_"));
}

#[test]
fn arm_abis_are_spelled_out() {
    let target = |triple| targets(triple, "", &[], &[]).remove(0);
    assert_eq!(
        target(["armv7-unknown-linux-gnueabi", "arm", "linux", "eabi"]),
        "arm-32-linux-no_neon-no_runtime-soft_float_abi"
    );
    assert_eq!(
        target([
            "thumbv7neon-unknown-linux-gnueabihf",
            "arm",
            "linux",
            "eabihf"
        ]),
        "arm-32-linux-no_runtime"
    );
    assert_eq!(
        target(["aarch64-apple-ios-sim", "aarch64", "ios", "sim"]),
        "arm-64-ios-no_runtime-simulator"
    );
}

#[test]
fn host_is_refused_when_cross_compiling() {
    let message = for_pipeline(
        &platform(IOS, ""),
        Release::numbered(21),
        &owned(&["host"]),
        &[],
    )
    .unwrap_err()
    .to_string();
    assert!(
        message.contains("`host`") && message.contains("aarch64-apple-ios"),
        "{message}"
    );
}

#[test]
fn the_runtime_has_every_gpu_and_only_baseline_instructions() {
    let platform = platform(LINUX, "sse4.1,avx");
    let pipelines = owned(&[
        "x86-64-linux-avx2-opencl-no_runtime",
        "host-cuda-user_context-profile",
    ]);
    let target = for_runtime(
        &platform,
        pipelines.iter().map(String::as_str),
        &owned(&["vulkan", "avx512"]),
    )
    .unwrap();
    assert_eq!(target, "x86-64-linux-cuda-opencl-vulkan");
}

#[test]
#[cfg(not(feature = "wasm"))]
fn webassembly_asks_for_its_feature() {
    let cfg = super::Cfg {
        arch: "wasm32",
        os: "unknown",
        endian: "little",
        ..Default::default()
    };
    let error = Platform::new("wasm32-unknown-unknown", cfg).unwrap_err();
    assert!(error.to_string().contains("the feature `wasm`"), "{error}");
}
