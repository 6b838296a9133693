//! Fault (Halide 19 and 21): Vulkan's allocator counts a region's crops but not its owner. So
//! releasing the last crop hands the region to the next allocation while the owner still uses it.
//! Pipelines crop for split extern stages.
//!
//! So the first crop of a buffer is preceded by an extra one, which stands for the owner and is
//! released in its place.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::Mutex;

use crate::device::table::Operations;
use crate::hooks::lock;
use crate::runtime::halide_buffer_t;

/// From the handle of a buffer that has been cropped to the handle of its extra crop.
static EXTRA_CROPS: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

/// To be called before `whole` is cropped to `part`.
///
/// # Safety
/// `stock` is Vulkan's table, and the other arguments are valid for its `crop`.
pub(in crate::device) unsafe fn add_extra_crop(
    stock: &Operations,
    context: *mut c_void,
    whole: *const halide_buffer_t,
    part: *const halide_buffer_t,
) -> c_int {
    let mut extra_crops = lock(&EXTRA_CROPS);
    // SAFETY: both descriptors are valid, so a copy of `part` is valid for `crop` too.
    unsafe {
        if extra_crops.contains_key(&(*whole).device) {
            return 0;
        }
        let mut extra = part.read();
        let code = (stock.crop)(context, whole, &raw mut extra);
        if code == 0 {
            extra_crops.insert((*whole).device, extra.device);
        }
        code
    }
}

/// Releases the extra crop of `buffer`, and returns the code. `None` if it has none.
///
/// # Safety
/// `stock` is Vulkan's table, and `buffer` is valid and about to be freed or released.
pub(in crate::device) unsafe fn release_extra_crop(
    stock: &Operations,
    context: *mut c_void,
    buffer: *const halide_buffer_t,
) -> Option<c_int> {
    // SAFETY: `buffer` is valid, and the handle in the map is a live crop of it.
    unsafe {
        let mut extra = buffer.read();
        extra.device = lock(&EXTRA_CROPS).remove(&extra.device)?;
        Some((stock.release_crop)(context, &raw mut extra))
    }
}

/// Frees `buffer` by way of its extra crop, and returns the code. `None` if it has none.
///
/// # Safety
/// `stock` is Vulkan's table, and the other arguments are valid for its `free`.
pub(in crate::device) unsafe fn free(
    stock: &Operations,
    context: *mut c_void,
    buffer: *mut halide_buffer_t,
) -> Option<c_int> {
    // SAFETY: `buffer` is valid, and is left as the back end's own `free` would leave it.
    unsafe {
        let code = release_extra_crop(stock, context, buffer)?;
        ((*buffer).device, (*buffer).device_interface) = (0, ptr::null());
        Some(code)
    }
}
