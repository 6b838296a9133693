//! The malloc and free hooks: large blocks come from [`memory`], all others from the allocator that
//! was there before.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::context::Context;
use super::installed::installed;
use super::settings::TUNED;
use crate::memory::{self, ALIGNMENT, WORTH_KEEPING};

/// Pipelines may read a few bytes on either side of a block. This much keeps the alignment.
const PADDING: usize = ALIGNMENT;

/// Written just before each block from [`memory`], so that `free` passes other blocks on without
/// taking the store's lock. It is only a hint: the store checks that a marked block is its own.
const MARK: u32 = u32::from_be_bytes(*b"kept");

pub(super) unsafe extern "C" fn malloc(user_context: *mut c_void, size: usize) -> *mut c_void {
    // The stock allocator's padding would wrap such a size round to a small one.
    if size > isize::MAX as usize {
        return ptr::null_mut();
    }
    Context::with_current(|context| {
        let allocate = || allocate(user_context, size, context.call.is_some());
        match context.call.and_then(|call| call.watch) {
            Some(watch) => watch.allocate(size, allocate),
            None => allocate(),
        }
    })
}

#[inline]
fn allocate(user_context: *mut c_void, size: usize, is_in_call: bool) -> *mut c_void {
    let installed = installed();
    // SAFETY: the replaced hook gets the arguments that were meant for it.
    let replaced = || NonNull::new(unsafe { (installed.replaced.malloc)(user_context, size) });

    let block = if installed.has_user_allocator {
        replaced()
    } else if size >= WORTH_KEEPING && TUNED.load(Relaxed) && is_in_call {
        take_large(size)
    } else {
        memory::or_trim(replaced)
    };
    block.map_or(ptr::null_mut(), NonNull::as_ptr)
}

pub(super) unsafe extern "C" fn free(user_context: *mut c_void, block: *mut c_void) {
    if block.is_null() {
        return;
    }
    Context::with_current(|context| {
        if let Some(watch) = context.call.and_then(|call| call.watch) {
            watch.release(block.addr());
        }
    });
    let installed = installed();
    // SAFETY: Halide's allocator contract makes the eight bytes before any block readable.
    if !installed.has_user_allocator && unsafe { block.cast::<u32>().sub(1).read() } == MARK {
        let start = block.cast::<u8>().wrapping_sub(PADDING);
        // SAFETY: the runtime has finished with the block.
        let was_ours = unsafe { memory::give_back(start) };
        if was_ours {
            return;
        }
    }
    // SAFETY: the block is not ours, so it is the replaced allocator's.
    unsafe { (installed.replaced.free)(user_context, block) };
}

#[inline(never)]
fn take_large(size: usize) -> Option<NonNull<c_void>> {
    // Pipelines may use all up to the next aligned address.
    let start = memory::take(PADDING + size.next_multiple_of(ALIGNMENT) + PADDING)?;
    // SAFETY: the memory is aligned and ours, and the mark lies in its leading padding.
    unsafe {
        let block = start.add(PADDING);
        block.cast::<u32>().sub(1).write(MARK);
        Some(block.cast())
    }
}
