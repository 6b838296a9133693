//! Keeps a Vulkan buffer alive when its crops are released.
//!
//! The allocator counts a region's crops but not its owner, so releasing the last crop hands the
//! region to the next allocation while the owner still uses it. Pipelines crop for tiled extern
//! stages. So a buffer's first crop gets a twin, whose release takes the place of the owner's.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{Mutex, OnceLock};

use crate::Status;
use crate::device::guards::Operations;
use crate::hooks::lock;
use crate::runtime::halide_buffer_t;

static STOCK: OnceLock<Operations> = OnceLock::new();

/// The handle of each cropped buffer's twin, by its own.
static TWINS: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

/// # Safety
/// `table` is Vulkan's, and valid for writes.
pub(in crate::device) unsafe fn guard(table: *mut Operations) {
    // SAFETY: the caller's promise.
    unsafe {
        if STOCK.set(*table).is_ok() {
            (*table).crop = crop;
            (*table).free = end::<false>;
            (*table).release_crop = end::<true>;
        }
    }
}

unsafe extern "C" fn crop(
    context: *mut c_void,
    whole: *const halide_buffer_t,
    part: *mut halide_buffer_t,
) -> c_int {
    let Some(stock) = STOCK.get() else {
        return Status::InternalError as c_int;
    };
    let mut twins = lock(&TWINS);
    // SAFETY: the runtime passes valid descriptors, and the twin is a copy of one.
    unsafe {
        let handle = (*whole).device;
        if !twins.contains_key(&handle) {
            let mut twin = part.read();
            match (stock.crop)(context, whole, &raw mut twin) {
                0 => twins.extend([(handle, twin.device)]),
                code => return code,
            }
        }
        (stock.crop)(context, whole, part)
    }
}

/// Frees a buffer or releases a crop, which may have been cropped in turn.
unsafe extern "C" fn end<const IS_CROP: bool>(
    context: *mut c_void,
    buffer: *mut halide_buffer_t,
) -> c_int {
    let Some(stock) = STOCK.get() else {
        return Status::InternalError as c_int;
    };
    // SAFETY: the runtime passes a valid descriptor, and its twin is a live crop of it.
    unsafe {
        let twin = lock(&TWINS).remove(&(*buffer).device);
        let release_twin = |device| {
            let mut twin = buffer.read();
            twin.device = device;
            (stock.release_crop)(context, &raw mut twin)
        };
        match (twin.map(release_twin), IS_CROP) {
            (_, true) => (stock.release_crop)(context, buffer),
            (None, false) => (stock.free)(context, buffer),
            (Some(code), false) => {
                ((*buffer).device, (*buffer).device_interface) = (0, ptr::null());
                code
            }
        }
    }
}
