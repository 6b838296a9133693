//! Fault (Halide 14 to 22): back ends abort when they allocate or copy an empty buffer, be it an
//! argument or a pipeline's intermediate.
//!
//! So such a buffer is allocated as one element, and never copied. It is freed as one element too:
//! CUDA keeps a freed block for reuse, under the size that the descriptor then has.

use std::ffi::{c_int, c_void};

use crate::device::table::{Operation, as_flat, is_empty};
use crate::runtime::halide_buffer_t;

/// # Safety
/// `operation` is a back end's `malloc` or `free`, and the other arguments are valid for it.
pub(in crate::device) unsafe fn allocate_or_free(
    operation: Operation,
    context: *mut c_void,
    buffer: *mut halide_buffer_t,
) -> c_int {
    // SAFETY: the arguments are valid, and neither operation touches an element.
    unsafe {
        if is_empty(buffer) {
            as_flat(buffer, 1, |one_element| operation(context, one_element))
        } else {
            operation(context, buffer)
        }
    }
}
