use super::*;

const LINUX: &str = "x86_64-unknown-linux-gnu";
const AVX2: &str = "x86-64-linux-avx-avx2-f16c-fma-no_runtime-sse41";
const BASELINE: &str = "x86-64-linux-no_runtime";

fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn targets(triple: &str, rust_features: &str, listed: &[&str], features: &[&str]) -> Vec<String> {
    let platform = Platform::new(triple, rust_features).unwrap();
    for_pipeline(&platform, LINUX, 21, &owned(listed), &owned(features)).unwrap()
}

#[test]
fn x86_64_has_three_variants_by_default_and_other_architectures_one() {
    let list = targets(LINUX, "fxsr,sse,sse2", &[], &[]);
    assert!(list[0].contains("-avx512-avx512_cannonlake-avx512_skylake-"));
    assert_eq!(list[1..], [AVX2, BASELINE]);
    assert_eq!(
        targets("aarch64-linux-android", "neon", &[], &[]),
        ["arm-64-android-no_runtime"]
    );
    assert_eq!(
        targets("i686-pc-windows-msvc", "sse2", &[], &[]),
        ["x86-32-windows-no_runtime"]
    );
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
    let platform = Platform::new(LINUX, "").unwrap();
    assert!(!for_pipeline(&platform, LINUX, 14, &[], &[]).unwrap()[0].contains("tune_"));
}

#[test]
fn arm_abis_are_spelled_out() {
    let target = |triple| targets(triple, "", &[], &[]).remove(0);
    assert_eq!(
        target("armv7-unknown-linux-gnueabi"),
        "arm-32-linux-no_neon-no_runtime-soft_float_abi"
    );
    assert_eq!(
        target("thumbv7neon-unknown-linux-gnueabihf"),
        "arm-32-linux-no_runtime"
    );
    assert_eq!(
        target("aarch64-apple-ios-sim"),
        "arm-64-ios-no_runtime-simulator"
    );
}

#[test]
fn host_is_refused_when_cross_compiling() {
    let platform = Platform::new("aarch64-unknown-linux-gnu", "").unwrap();
    let message = for_pipeline(&platform, LINUX, 21, &owned(&["host"]), &[])
        .unwrap_err()
        .to_string();
    assert!(
        message.contains(LINUX) && message.contains("aarch64-unknown-linux-gnu"),
        "{message}"
    );
}

#[test]
fn the_runtime_has_every_gpu_and_only_baseline_instructions() {
    let platform = Platform::new(LINUX, "sse4.1,avx").unwrap();
    let pipelines = owned(&[
        "x86-64-linux-avx2-opencl-no_runtime",
        "host-cuda-user_context-profile",
    ]);
    let target = for_runtime(&platform, pipelines.iter(), &owned(&["vulkan", "avx512"])).unwrap();
    assert_eq!(target, "x86-64-linux-cuda-opencl-vulkan");
}
