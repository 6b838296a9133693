// Asks the CPU for instructions where Rust's standard library cannot: for a few that it does not
// know, and in the functions that C calls, which must link without it.

/// Whether this process may use the instructions that Rust calls `name`.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
#[inline(always)]
pub fn has(name: &str) -> bool {
    // The register sets that the system must save, as bits of XCR0.
    const SSE: u64 = 0;
    const AVX: u64 = 0x6;
    const AVX512: u64 = 0xe6;
    const AMX: u64 = 0x6_0000;

    // Where `cpuid` answers: a leaf, a subleaf, and a register from EAX to EDX.
    const BASIC: (u32, u32, usize) = (1, 0, 2);
    const EXTENDED: (u32, u32, usize) = (0x8000_0001, 0, 2);
    const LEAF7_EBX: (u32, u32, usize) = (7, 0, 1);
    const LEAF7_ECX: (u32, u32, usize) = (7, 0, 2);
    const LEAF7_EDX: (u32, u32, usize) = (7, 0, 3);
    const LEAF7_1_EAX: (u32, u32, usize) = (7, 1, 0);

    #[cfg(target_arch = "x86")]
    use ::core::arch::x86::{__cpuid_count, _xgetbv};
    #[cfg(target_arch = "x86_64")]
    use ::core::arch::x86_64::{__cpuid_count, _xgetbv};

    #[allow(unused_unsafe, reason = "newer compilers know that this is safe")]
    #[inline(always)]
    fn is_set((leaf, subleaf, register): (u32, u32, usize), bit: u32) -> bool {
        // SAFETY: every CPU that Rust supports has `cpuid`.
        let (highest, answer) = unsafe {
            (
                __cpuid_count(leaf & 0x8000_0000, 0).eax,
                __cpuid_count(leaf, subleaf),
            )
        };
        let registers = [answer.eax, answer.ebx, answer.ecx, answer.edx];
        leaf <= highest && registers[register] & (1 << bit) != 0
    }

    let (place, bit, state) = match name {
        "sse3" => (BASIC, 0, SSE),
        "ssse3" => (BASIC, 9, SSE),
        "fma" => (BASIC, 12, AVX),
        "sse4.1" => (BASIC, 19, SSE),
        "sse4.2" => (BASIC, 20, SSE),
        "movbe" => (BASIC, 22, SSE),
        "popcnt" => (BASIC, 23, SSE),
        "avx" => (BASIC, 28, AVX),
        "f16c" => (BASIC, 29, AVX),
        "lzcnt" => (EXTENDED, 5, SSE),
        "sse4a" => (EXTENDED, 6, SSE),
        "fma4" => (EXTENDED, 16, AVX),
        "bmi1" => (LEAF7_EBX, 3, SSE),
        "avx2" => (LEAF7_EBX, 5, AVX),
        "bmi2" => (LEAF7_EBX, 8, SSE),
        "avx512f" => (LEAF7_EBX, 16, AVX512),
        "avx512dq" => (LEAF7_EBX, 17, AVX512),
        "avx512ifma" => (LEAF7_EBX, 21, AVX512),
        "avx512pf" => (LEAF7_EBX, 26, AVX512),
        "avx512er" => (LEAF7_EBX, 27, AVX512),
        "avx512cd" => (LEAF7_EBX, 28, AVX512),
        "avx512bw" => (LEAF7_EBX, 30, AVX512),
        "avx512vl" => (LEAF7_EBX, 31, AVX512),
        "avx512vbmi" => (LEAF7_ECX, 1, AVX512),
        "avx512vbmi2" => (LEAF7_ECX, 6, AVX512),
        "gfni" => (LEAF7_ECX, 8, SSE),
        "avx512vnni" => (LEAF7_ECX, 11, AVX512),
        "avx512bitalg" => (LEAF7_ECX, 12, AVX512),
        "avx512vpopcntdq" => (LEAF7_ECX, 14, AVX512),
        "amx-bf16" => (LEAF7_EDX, 22, AMX),
        "avx512fp16" => (LEAF7_EDX, 23, AVX512),
        "amx-int8" => (LEAF7_EDX, 25, AMX),
        "avxvnni" => (LEAF7_1_EAX, 4, AVX),
        "avx512bf16" => (LEAF7_1_EAX, 5, AVX512),
        _ => return false,
    };
    /// The bit that says that `xgetbv` works.
    const OSXSAVE: u32 = 27;
    let saved = match is_set(BASIC, OSXSAVE) {
        // SAFETY: the system has enabled `xgetbv`.
        true => unsafe { _xgetbv(0) },
        false => 0,
    };
    is_set(place, bit) && saved & state == state && (state != AMX || may_use_tiles())
}

/// Linux lets a process use AMX only once it has asked.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
#[inline(always)]
fn may_use_tiles() -> bool {
    #[cfg(all(
        target_arch = "x86_64",
        any(target_os = "linux", target_os = "android")
    ))]
    {
        use ::core::ffi::c_long;
        const ARCH_PRCTL: c_long = 158;
        const REQUEST_PERMISSION: c_long = 0x1023;
        const TILE_DATA: c_long = 18;
        unsafe extern "C" {
            fn syscall(number: c_long, ...) -> c_long;
        }
        // SAFETY: the request takes no pointer, and changes only what the process may do.
        unsafe { syscall(ARCH_PRCTL, REQUEST_PERMISSION, TILE_DATA) == 0 }
    }
    #[cfg(not(all(
        target_arch = "x86_64",
        any(target_os = "linux", target_os = "android")
    )))]
    cfg!(target_arch = "x86_64")
}

/// Whether this process may use the instructions that Rust calls `name`.
#[cfg(all(
    target_arch = "aarch64",
    any(target_os = "linux", target_os = "android")
))]
#[inline(always)]
pub fn has(name: &str) -> bool {
    use ::core::ffi::c_ulong;
    const HWCAP: c_ulong = 16;
    const HWCAP2: c_ulong = 26;
    unsafe extern "C" {
        safe fn getauxval(kind: c_ulong) -> c_ulong;
    }
    let (word, bit) = match name {
        "neon" => (HWCAP, 1),
        "crc" => (HWCAP, 7),
        "lse" => (HWCAP, 8),
        "fp16" => (HWCAP, 10),
        "rdm" => (HWCAP, 12),
        "jsconv" => (HWCAP, 13),
        "fcma" => (HWCAP, 14),
        "rcpc" => (HWCAP, 15),
        "dotprod" => (HWCAP, 20),
        "sve" => (HWCAP, 22),
        "rcpc2" => (HWCAP, 26),
        "sve2" => (HWCAP2, 1),
        "frintts" => (HWCAP2, 8),
        "i8mm" => (HWCAP2, 13),
        "bf16" => (HWCAP2, 14),
        _ => return false,
    };
    getauxval(word) & (1 << bit) != 0
}
