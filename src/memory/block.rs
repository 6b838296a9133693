//! One allocation.

use std::alloc::{self, Layout};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// Enough for any vector load, and for a pair of cache lines.
pub(crate) const ALIGNMENT: usize = 128;

/// Memory from the global allocator, with a start that is aligned to [`ALIGNMENT`]. Freed on drop.
///
/// It asks for spare bytes, and not for that alignment. So it can become a `Vec`, and the allocator
/// can hand out fresh pages untouched where it would otherwise write every zero itself.
pub(super) struct Block {
    base: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a block is the only owner of its memory.
unsafe impl Send for Block {}

/// What a block is wanted for.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub size: usize,
    /// The alignment of the elements of a `Vec` that it may become.
    pub vec_alignment: Option<usize>,
    /// Whether a new block should be zero. One that is reused is not.
    pub is_zeroed: bool,
}

impl Request {
    pub fn bytes(size: usize) -> Self {
        Self {
            size,
            vec_alignment: None,
            is_zeroed: false,
        }
    }
}

impl Block {
    pub fn allocate(request: Request) -> Option<Self> {
        let size = request.size.checked_add(ALIGNMENT)?;
        let layout = Layout::from_size_align(size, request.vec_alignment.unwrap_or(1)).ok()?;
        let allocate = if request.is_zeroed {
            alloc::alloc_zeroed
        } else {
            alloc::alloc
        };
        // SAFETY: the spare bytes make the size non-zero.
        let base = NonNull::new(unsafe { allocate(layout) })?;
        let block = Self { base, layout };
        #[cfg(target_os = "linux")]
        block.advise_huge_pages();
        Some(block)
    }

    pub fn start(&self) -> NonNull<u8> {
        let address = self.base.addr().get();
        // SAFETY: this skips less than the spare bytes.
        unsafe { self.base.add(address.next_multiple_of(ALIGNMENT) - address) }
    }

    pub fn size(&self) -> usize {
        self.layout.size() - ALIGNMENT
    }

    pub fn serves(&self, request: Request) -> bool {
        self.size() >= request.size
            && request
                .vec_alignment
                .is_none_or(|it| it == self.layout.align())
    }

    /// An empty `Vec` that owns all of the memory.
    ///
    /// # Safety
    /// It was allocated for the alignment of `T`, with a size that is a multiple of `T`'s.
    pub unsafe fn into_vec<T>(self) -> Vec<T> {
        let block = ManuallyDrop::new(self);
        let capacity = block.layout.size() / size_of::<T>();
        // SAFETY: the global allocator gave the layout of this array, which is not freed here.
        unsafe { Vec::from_raw_parts(block.base.as_ptr().cast(), 0, capacity) }
    }

    /// Fewer faults the first time, and fewer TLB misses after it. A refusal costs only that.
    #[cfg(target_os = "linux")]
    fn advise_huge_pages(&self) {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = self.start().align_offset(HUGE_PAGE);
        let pages = self.size().saturating_sub(skipped) / HUGE_PAGE;
        if pages > 0 {
            // SAFETY: the pages lie within the block, and this advice changes no contents.
            unsafe {
                let first = self.start().add(skipped).as_ptr();
                libc::madvise(first.cast(), pages * HUGE_PAGE, libc::MADV_HUGEPAGE);
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `allocate` got this memory with this layout, and the block owns it.
        unsafe { alloc::dealloc(self.base.as_ptr(), self.layout) };
    }
}
