//! What WebAssembly lacks: an allocator for C, an exit, and two setters of Halide's runtime.
//!
//! `halide-sys-build` links the rest of what the runtime needs of a C library.

use std::alloc::{self, Layout};
use std::ffi::{c_int, c_void};
use std::ptr;

use crate::runtime::{
    halide_do_loop_task_t, halide_do_par_for_t, halide_do_parallel_tasks_t, halide_do_task_t,
    halide_semaphore_init_t, halide_semaphore_release_t, halide_semaphore_try_acquire_t,
};

/// Before each block, holds the size that `free` is not told. It is also `malloc`'s alignment.
const HEADER: usize = 16;

/// C's `malloc`, on the program's global allocator.
#[unsafe(no_mangle)]
extern "C" fn halide_sys_malloc(size: usize) -> *mut c_void {
    let Ok(layout) = Layout::from_size_align(size.saturating_add(HEADER), HEADER) else {
        return ptr::null_mut();
    };
    // SAFETY: the header makes the size non-zero.
    let start = unsafe { alloc::alloc(layout) };
    if start.is_null() {
        return ptr::null_mut();
    }
    // SAFETY: the allocation starts with the header, which is aligned for a `usize`.
    unsafe {
        start.cast::<usize>().write(layout.size());
        start.add(HEADER).cast()
    }
}

/// C's `free`.
///
/// # Safety
/// `block` is null, or a live block from [`halide_sys_malloc`] that is not used again.
#[unsafe(no_mangle)]
unsafe extern "C" fn halide_sys_free(block: *mut c_void) {
    if block.is_null() {
        return;
    }
    // SAFETY: the header precedes the block, and has the size of the layout that allocated both.
    unsafe {
        let start = block.cast::<u8>().sub(HEADER);
        let size = start.cast::<usize>().read();
        alloc::dealloc(start, Layout::from_size_align_unchecked(size, HEADER));
    }
}

/// A module never exits, so the handler never runs.
pub(crate) unsafe fn atexit(_handler: extern "C" fn()) -> c_int {
    0
}

// Only `async` stages use the hooks that these two add, and a build refuses those.

pub(crate) extern "C" fn halide_set_custom_do_loop_task(
    _: halide_do_loop_task_t,
) -> halide_do_loop_task_t {
    None
}

pub(crate) extern "C" fn halide_set_custom_parallel_runtime(
    _: halide_do_par_for_t,
    _: halide_do_task_t,
    _: halide_do_loop_task_t,
    _: halide_do_parallel_tasks_t,
    _: halide_semaphore_init_t,
    _: halide_semaphore_try_acquire_t,
    _: halide_semaphore_release_t,
) {
}
