//! Types and layouts as the runtime spells them.

use std::ptr;

use super::lanes::lanes;
use super::layout::Dim;
use crate::element::ElementType;
use crate::runtime::{halide_buffer_t, halide_dimension_t, halide_type_t};

/// A descriptor with no device memory and clear flags, whose `dim` is still to be set.
#[inline]
pub(crate) fn host_buffer(host: *mut u8, element: ElementType, rank: usize) -> halide_buffer_t {
    halide_buffer_t {
        device: 0,
        device_interface: ptr::null(),
        host,
        flags: 0,
        type_: type_tag(element, lanes()),
        dimensions: rank as i32,
        dim: ptr::null_mut(),
        padding: ptr::null_mut(),
    }
}

/// The third field is `lanes`, and 1, up to Halide 21. Later it is `reserved`, and 0.
#[inline]
pub(crate) fn type_tag(element: ElementType, third_field: u16) -> halide_type_t {
    let third = third_field.to_ne_bytes();
    // SAFETY: the struct is these four plain bytes in every release.
    unsafe { std::mem::transmute([element.code(), element.bits(), third[0], third[1]]) }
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
