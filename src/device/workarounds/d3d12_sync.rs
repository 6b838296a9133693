//! Fault (Halide 14 to 22): Direct3D 12's `device_sync` of a buffer waits for no kernel.
//!
//! It does with a null buffer, but that crashes before Halide 17. A download goes through the same
//! queue as the kernels and waits for it in every release, so a small one takes the place of a
//! sync.

use std::ffi::c_int;

use crate::device::table::Api;

pub(in crate::device) fn is_needed(api: Api) -> bool {
    api == Api::D3d12
}

/// `download` copies one word from the device to the address that it gets.
pub(in crate::device) fn sync(download: impl FnOnce(*mut u8) -> c_int) -> c_int {
    let mut word = 0u32;
    download((&raw mut word).cast())
}
