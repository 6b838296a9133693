//! Fault (Halide 16 to 22): WebGPU rounds each run of a transfer up to four bytes, on the host's
//! side too. It then reads or writes past the last element, and into gaps.
//!
//! So unless all runs are whole words, the footprint on the device passes through scratch memory of
//! a whole number of words. Allocations on the device are rounded likewise.

use std::ffi::{c_int, c_void};

use crate::buffer::describe::type_tag;
use crate::buffer::{Dim, Footprint, copy_elements, count, is_dense};
use crate::device::table::{Api, DEVICE_DIRTY, HOST_DIRTY, Operation, Operations, as_flat, layout};
use crate::element::ElementType;
use crate::runtime::{Status, halide_buffer_t};

const WORD: usize = size_of::<u32>();

/// Whether a transfer between the host memory of one buffer and the device memory of another, which
/// may be the same, must go through [`download`] or [`upload`].
///
/// # Safety
/// Both descriptors are valid.
pub(in crate::device) unsafe fn is_needed(
    api: Api,
    on_host: *const halide_buffer_t,
    on_device: *const halide_buffer_t,
) -> bool {
    // SAFETY: both descriptors are valid.
    unsafe {
        let size = element_size(on_device);
        if api != Api::WebGpu || size.is_multiple_of(WORD) {
            return false;
        }
        let dims = layout(on_device);
        let is_one_run = on_host == on_device && is_dense(&dims);
        !is_one_run || !(count(&dims) * size).is_multiple_of(WORD)
    }
}

/// Copies the region that both buffers cover from the device to the host.
///
/// # Safety
/// `stock` is WebGPU's table. The descriptors are valid, not empty, and agree in type and rank.
/// `on_device` has device memory, and `on_host` has writable host memory.
pub(in crate::device) unsafe fn download(
    stock: &Operations,
    context: *mut c_void,
    on_host: *mut halide_buffer_t,
    on_device: *mut halide_buffer_t,
) -> c_int {
    // SAFETY: the descriptors are valid. `words` is as large as the footprint of `on_device`, so
    // each part lies within its memory.
    unsafe {
        let mut words = match all_words(stock, context, on_device) {
            Ok(words) => words,
            Err(code) => return code,
        };
        let from = Part::of(on_device, words.as_mut_ptr().cast(), on_host);
        let to = Part::of(on_host, (*on_host).host, on_device);
        from.copy_to(&to, element_size(on_host));
        0
    }
}

/// Copies the region that both buffers cover from the host to the device.
///
/// # Safety
/// As for [`download`], but the host memory need only be readable.
pub(in crate::device) unsafe fn upload(
    stock: &Operations,
    context: *mut c_void,
    on_host: *mut halide_buffer_t,
    on_device: *mut halide_buffer_t,
) -> c_int {
    // SAFETY: the descriptors are valid. `words` is as large as the footprint of `on_device`, so
    // each part lies within its memory.
    unsafe {
        // In a crop, the gaps and the rest of the last word are its parent's elements.
        let mut words = match all_words(stock, context, on_device) {
            Ok(words) => words,
            Err(code) => return code,
        };
        let from = Part::of(on_host, (*on_host).host, on_device);
        let to = Part::of(on_device, words.as_mut_ptr().cast(), on_host);
        from.copy_to(&to, element_size(on_host));
        transfer(
            stock.copy_to_device,
            HOST_DIRTY,
            context,
            on_device,
            &mut words,
        )
    }
}

/// Downloads the whole footprint of `buffer`.
///
/// # Safety
/// `stock` is WebGPU's table. `buffer` is valid, and has device memory.
unsafe fn all_words(
    stock: &Operations,
    context: *mut c_void,
    buffer: *const halide_buffer_t,
) -> Result<Vec<u32>, c_int> {
    // SAFETY: `buffer` is valid, and `words` is from `scratch_for`.
    unsafe {
        let mut words = scratch_for(buffer).map_err(|status| status as c_int)?;
        match transfer(
            stock.copy_to_host,
            DEVICE_DIRTY,
            context,
            buffer,
            &mut words,
        ) {
            0 => Ok(words),
            code => Err(code),
        }
    }
}

/// Elements in host memory.
struct Part {
    origin: *mut u8,
    dims: Vec<Dim>,
}

impl Part {
    /// The part of `buffer` that `other` covers too, if the elements of `buffer` start at `origin`.
    ///
    /// # Safety
    /// The descriptors are valid.
    unsafe fn of(
        buffer: *const halide_buffer_t,
        mut origin: *mut u8,
        other: *const halide_buffer_t,
    ) -> Self {
        // SAFETY: the descriptors are valid.
        let (mut dims, others, size) =
            unsafe { (layout(buffer), layout(other), element_size(buffer)) };
        for (dim, other) in dims.iter_mut().zip(others) {
            let start = dim.min.max(other.min);
            let end = dim.range().end.min(other.range().end);
            let skipped = (start as isize - dim.min as isize) * dim.stride as isize;
            origin = origin.wrapping_offset(skipped * size as isize);
            *dim = Dim::new(start, end.saturating_sub(start).max(0), dim.stride);
        }
        Self { origin, dims }
    }

    /// # Safety
    /// Both parts have the same extents, lie within their memory, and do not overlap.
    unsafe fn copy_to(&self, to: &Self, size: usize) {
        // SAFETY: these are the terms of `copy_elements`.
        unsafe { copy_elements(self.origin, &self.dims, to.origin, &to.dims, size) }
    }
}

/// # Safety
/// `buffer` is valid.
unsafe fn element_size(buffer: *const halide_buffer_t) -> usize {
    // SAFETY: `buffer` is valid.
    usize::from(unsafe { (*buffer).type_.bits }).div_ceil(8)
}

/// Zeroed words for the footprint of `buffer`, fewer than 2^31.
///
/// # Safety
/// `buffer` is valid.
unsafe fn scratch_for(buffer: *const halide_buffer_t) -> Result<Vec<u32>, Status> {
    // SAFETY: `buffer` is valid.
    let (dims, size) = unsafe { (layout(buffer), element_size(buffer)) };
    let footprint = Footprint::of(&dims);
    if footprint.origin != 0 {
        // A stride is negative, which no back end supports.
        return Err(Status::ConstraintViolated);
    }
    let len = (footprint.len * size).div_ceil(WORD);
    let mut words = Vec::new();
    if i32::try_from(len).is_err() || words.try_reserve_exact(len).is_err() {
        return Err(Status::OutOfMemory);
    }
    words.resize(len, 0);
    Ok(words)
}

/// Runs `copy` between `words` and the start of the device memory of `buffer`.
///
/// # Safety
/// `copy` is WebGPU's `copy_to_host` or `copy_to_device`, and `words` is from [`scratch_for`].
unsafe fn transfer(
    copy: Operation,
    flags: u64,
    context: *mut c_void,
    buffer: *const halide_buffer_t,
    words: &mut [u32],
) -> c_int {
    // SAFETY: the copy is of whole words, which both `words` and the device memory hold.
    unsafe {
        let mut as_words = buffer.read();
        as_words.host = words.as_mut_ptr().cast();
        as_words.type_ = type_tag(ElementType::U32, 1);
        // WebGPU takes the direction of a copy from these flags.
        as_words.flags = flags;
        as_flat(&raw mut as_words, words.len() as i32, |flat| {
            copy(context, flat)
        })
    }
}
