//! Fault: Metal waits for queued kernels too late. An upload overwrites memory that they still use
//! (Halide 14 to 22). A download or a sync looks for their errors and only then waits, so a kernel
//! that fails meanwhile gives wrong pixels and no error (18 to 22; earlier ones report none at
//! all).
//!
//! So each of these operations is preceded by a wait.

use std::ffi::{c_int, c_void};
use std::ptr;

use crate::device::table::{Api, Operations};

/// # Safety
/// `stock` is the table of `api`, and `context` is the operation's user context.
pub(in crate::device) unsafe fn wait_first(
    api: Api,
    stock: &Operations,
    context: *mut c_void,
) -> c_int {
    if api != Api::Metal {
        return 0;
    }
    // SAFETY: in every release, Metal takes a null buffer to mean the whole queue.
    unsafe { (stock.sync)(context, ptr::null_mut()) }
}
