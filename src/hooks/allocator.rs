//! The malloc and free hooks: large blocks come from [`retained`], all others from the allocator
//! that was there before.

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;

use super::{TUNED, context, hooks};
use crate::retained::{self, ALIGNMENT, Block};

/// Halide allocates smaller blocks inside inner loops, where a shared store would be the
/// bottleneck, and the system allocator keeps those anyway.
const LARGE: usize = 64 << 10;

/// Stands just before each large block that we hand out.
#[repr(C)]
struct Header {
    size: usize,
    /// The block's address with its lowest bit set. The stock allocator keeps a `malloc` result in
    /// this word, which is even.
    mark: usize,
}

pub(super) unsafe extern "C" fn malloc(user_context: *mut c_void, size: usize) -> *mut c_void {
    // The stock allocator's padding would wrap such a size round to a small one.
    if size > isize::MAX as usize {
        return ptr::null_mut();
    }
    let hooks = hooks();
    context::with_current(|call| {
        let large = size >= LARGE && call.is_some() && hooks.stock_allocator && TUNED.load(Relaxed);
        let memory = if large {
            take_large(size)
        } else {
            // SAFETY: the replaced hook gets the arguments that were meant for it.
            let allocate = || NonNull::new(unsafe { (hooks.malloc)(user_context, size) });
            let memory = match hooks.stock_allocator {
                true => retained::or_trim(allocate),
                false => allocate(),
            };
            memory.map(|memory| (memory, size))
        };
        let Some((memory, size)) = memory else {
            return ptr::null_mut();
        };
        if let Some(unfreed) = call.and_then(|call| call.unfreed.as_ref()) {
            unfreed.fetch_add(size as isize, Relaxed);
        }
        memory.as_ptr()
    })
}

pub(super) unsafe extern "C" fn free(user_context: *mut c_void, memory: *mut c_void) {
    let Some(start) = NonNull::new(memory) else {
        return;
    };
    let hooks = hooks();
    // SAFETY: `memory` is from `take_large` or from the replaced allocator. Ours and the stock one
    // both write the word before it, and only ours makes that the mark.
    unsafe {
        if hooks.stock_allocator && start.cast::<usize>().sub(1).read() == memory.addr() | 1 {
            give_back_large(start);
        } else {
            (hooks.free)(user_context, memory);
        }
    }
}

/// The memory, and the size of its block.
#[inline(never)]
fn take_large(size: usize) -> Option<(NonNull<c_void>, usize)> {
    // Pipelines may read up to the next aligned address, and a few bytes on either side.
    let padded = size.next_multiple_of(ALIGNMENT) + 2 * ALIGNMENT;
    let block = retained::take(padded, context::thread_tag())?;
    // SAFETY: the block is aligned and ours, and the header fits in the padding at its start.
    unsafe {
        let memory = block.start.add(ALIGNMENT);
        memory.cast::<Header>().sub(1).write(Header {
            size: block.size,
            mark: memory.addr().get() | 1,
        });
        Some((memory.cast(), block.size))
    }
}

/// # Safety
/// `memory` is from [`take_large`], and is not used again.
#[inline(never)]
unsafe fn give_back_large(memory: NonNull<c_void>) {
    // SAFETY: this undoes what `take_large` did.
    let block = unsafe {
        Block {
            start: memory.cast::<u8>().sub(ALIGNMENT),
            size: memory.cast::<Header>().sub(1).read().size,
            thread: context::thread_tag(),
        }
    };
    context::with_current(|call| {
        if let Some(unfreed) = call.and_then(|call| call.unfreed.as_ref()) {
            unfreed.fetch_sub(block.size as isize, Relaxed);
        }
    });
    retained::give_back(block);
}
