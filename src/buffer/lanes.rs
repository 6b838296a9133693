//! The third field of a `halide_type_t`, which pipelines compare too: 1 up to Halide 21, then 0.
//!
//! Generated functions take it from their pipeline's metadata. Other descriptors have none to ask,
//! and must link where there is no runtime. So a `Build` of a newer Halide defines a flag, and
//! this crate declares it as a common symbol, which is zero unless something else defines it.

#[cfg(any(
    target_arch = "x86",
    target_arch = "x86_64",
    target_arch = "arm",
    target_arch = "aarch64"
))]
#[inline]
pub(super) fn lanes() -> u16 {
    mod flag {
        unsafe extern "C" {
            #[link_name = "halide_sys_types_have_no_lanes"]
            pub safe static IS_SET: u8;
        }
        std::arch::global_asm!(".comm {}, 1", sym IS_SET);
    }
    if flag::IS_SET == 0 { 1 } else { 0 }
}

/// Rust has no stable assembly for the other architectures that Halide supports.
#[cfg(not(any(
    target_arch = "x86",
    target_arch = "x86_64",
    target_arch = "arm",
    target_arch = "aarch64"
)))]
pub(super) fn lanes() -> u16 {
    1
}
