//! Types and layouts as the runtime spells them.

use std::ptr;

use crate::runtime::{halide_buffer_t, halide_dimension_t, halide_type_t};
use crate::{Dim, ElementType};

/// A descriptor with no device memory and clear flags, whose `dim` is still to be set.
#[inline]
pub(crate) fn host_buffer(host: *mut u8, element: ElementType, rank: usize) -> halide_buffer_t {
    halide_buffer_t {
        device: 0,
        device_interface: ptr::null(),
        host,
        flags: 0,
        type_: type_tag(element, 1),
        dimensions: rank as i32,
        dim: ptr::null_mut(),
        padding: ptr::null_mut(),
    }
}

#[inline]
pub(crate) fn type_tag(element: ElementType, spare: u16) -> halide_type_t {
    let ([low, high], code, bits) = (spare.to_ne_bytes(), element.code(), element.bits());
    // SAFETY: four plain bytes in every release, though the name of the last field varies.
    unsafe { std::mem::transmute([code, bits, low, high]) }
}

#[inline]
pub(crate) fn to_raw(dim: Dim) -> halide_dimension_t {
    halide_dimension_t {
        min: dim.min,
        extent: dim.extent,
        stride: dim.stride,
        flags: 0,
    }
}

#[inline]
pub(crate) fn from_raw(dim: halide_dimension_t) -> Dim {
    Dim::new(dim.min, dim.extent, dim.stride)
}

/// Whether `buffer` has no memory anywhere, which is how Halide marks a bounds query.
#[inline]
pub(crate) fn is_query(buffer: &halide_buffer_t) -> bool {
    buffer.host.is_null() && buffer.device == 0
}
