//! Fault (Halide 19 and 21): Vulkan's allocator mishandles a request that is no multiple of the
//! driver's alignment. It aligns the start of the block's remainder without shortening it, so
//! regions overlap or are cut short, and pixels are wrong.
//!
//! No setting rounds requests. But each one, for an intermediate or a staging buffer too, is first
//! put to `vkGetBufferMemoryRequirements`. So that function's answer is rounded up, as most drivers
//! do anyway.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// `VkMemoryRequirements`.
#[repr(C)]
pub(super) struct Requirements {
    size: u64,
    alignment: u64,
    memory_types: u32,
}

static HAS_ROUNDED: AtomicBool = AtomicBool::new(false);

pub(super) fn round_up(answer: &mut Requirements) {
    if let Some(rounded) = answer.size.checked_next_multiple_of(answer.alignment) {
        answer.size = rounded;
    }
    HAS_ROUNDED.store(true, SeqCst);
}

/// To be asked after an allocation. It is not if C code made the context before we were in place.
pub(in crate::device) fn is_in_effect() -> bool {
    HAS_ROUNDED.load(SeqCst)
}
