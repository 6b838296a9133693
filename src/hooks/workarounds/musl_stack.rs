//! Fault, in Halide 14 to 22: the pool's threads get the C library's default stack. On musl that is
//! 128 KiB, less than Halide itself puts on the stack for some schedules.
//!
//! The runtime has no setting for it, so this raises the process's default to glibc's. It costs only
//! address space. Threads that ask for a size, as Rust's do, are not affected.

use std::ffi::c_int;
use std::mem::MaybeUninit;

const STACK_SIZE: usize = 8 << 20;

unsafe extern "C" {
    // The `libc` crate lacks it. On musl it never lowers the default.
    fn pthread_setattr_default_np(attributes: *const libc::pthread_attr_t) -> c_int;
}

pub(in crate::hooks) fn enlarge_default() {
    let mut attributes = MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the attributes are initialised before they are used, and destroyed after.
    unsafe {
        if libc::pthread_attr_init(attributes) == 0 {
            libc::pthread_attr_setstacksize(attributes, STACK_SIZE);
            pthread_setattr_default_np(attributes);
            libc::pthread_attr_destroy(attributes);
        }
    }
}
