#[test]
#[cfg(target_arch = "x86_64")]
fn the_probe_agrees_with_the_standard_library() {
    macro_rules! compare {
        ($($name:tt)*) => {
            $(assert_eq!(super::probe::has($name), is_x86_feature_detected!($name), $name);)*
        };
    }
    compare!("sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "movbe" "bmi1" "bmi2");
    compare!("avx" "avx2" "fma" "f16c" "gfni" "avx512f" "avx512cd" "avx512er" "avx512pf");
    compare!("avx512bw" "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi" "avx512vbmi2");
    compare!("avx512vnni" "avx512bitalg" "avx512vpopcntdq" "avx512bf16" "avx512fp16");
}
