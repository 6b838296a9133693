//! Fault (Halide 14 to 22): a back end makes one transfer for each run of elements between two
//! gaps, which for RGBX pixels is one for each pixel.
//!
//! Where the host memory is a staging copy, its gaps are nobody's, and one transfer of the whole
//! footprint will do.

use std::sync::Mutex;

use crate::buffer::Footprint;
use crate::device::table::layout;
use crate::hooks::lock;
use crate::runtime::halide_buffer_t;

/// The addresses of the descriptors that have a [`FlatCopies`]. A crop has another address.
static FLAT: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// While this lives, a descriptor's gaps are transferred together with its elements.
pub(crate) struct FlatCopies {
    descriptor: usize,
}

impl FlatCopies {
    /// # Safety
    /// Until this is dropped, `descriptor` has no negative stride, and all the host memory from its
    /// first element to its last may be read and written by a transfer.
    pub unsafe fn allow(descriptor: *const halide_buffer_t) -> Self {
        let descriptor = descriptor.addr();
        lock(&FLAT).push(descriptor);
        Self { descriptor }
    }
}

impl Drop for FlatCopies {
    fn drop(&mut self) {
        lock(&FLAT).retain(|&listed| listed != self.descriptor);
    }
}

/// The number of elements to transfer in one piece, if `buffer` allows that.
///
/// # Safety
/// `buffer` is valid.
pub(in crate::device) unsafe fn flat_len(buffer: *const halide_buffer_t) -> Option<i32> {
    if !lock(&FLAT).contains(&buffer.addr()) {
        return None;
    }
    // SAFETY: `buffer` is valid.
    let layout = unsafe { layout(buffer) };
    i32::try_from(Footprint::of(&layout).len).ok()
}
