//! One allocation.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// Enough for any vector load, and for a pair of cache lines.
pub(crate) const ALIGNMENT: usize = 128;

/// Uninitialised memory from the global allocator, aligned to [`ALIGNMENT`] and freed on drop.
pub(super) struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a block is the only owner of its memory.
unsafe impl Send for Block {}

impl Block {
    pub fn allocate(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1), ALIGNMENT).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
        let block = Self { start, layout };
        #[cfg(target_os = "linux")]
        block.advise_huge_pages();
        Some(block)
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Fewer faults the first time, and fewer TLB misses after it. A refusal costs only that.
    #[cfg(target_os = "linux")]
    fn advise_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = self.start.align_offset(HUGE_PAGE);
        let pages = self.size().saturating_sub(skipped) / HUGE_PAGE;
        if pages > 0 {
            // SAFETY: the pages lie within the block, and this advice changes no contents.
            unsafe {
                let first = self.start.add(skipped).as_ptr();
                libc::madvise(first.cast(), pages * HUGE_PAGE, libc::MADV_HUGEPAGE);
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `allocate` got this memory with this layout, and the block owns it.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}
