//! A block with an owner in Rust.

use std::ptr::NonNull;

use super::block::{Block, Request};
use super::kept::{self, Origin, or_trim};

/// Halide allocates smaller blocks inside inner loops, where a shared store would be the
/// bottleneck, and the system allocator keeps those anyway.
pub(crate) const WORTH_KEEPING: usize = 64 << 10;

/// Room for elements, aligned to [`ALIGNMENT`](super::ALIGNMENT).
pub(crate) struct Loan {
    /// `None` only while it is given up.
    block: Option<Block>,
    /// Whether it is from the store, and goes back there.
    is_kept: bool,
}

// SAFETY: a shared loan gives out nothing but its address.
unsafe impl Sync for Loan {}

impl Loan {
    /// Room for `len` elements, its start, and whether it is known to be zero.
    ///
    /// With `may_keep`, a large block comes from the store. `is_wanted_zero` zeroes only a new
    /// block: a reused one is left to the caller.
    pub fn new<T>(
        len: usize,
        is_wanted_zero: bool,
        may_keep: bool,
    ) -> Option<(Self, NonNull<T>, bool)> {
        let request = Request {
            size: len.checked_mul(size_of::<T>())?,
            vec_alignment: Some(align_of::<T>()),
            is_zeroed: is_wanted_zero,
        };
        let is_kept = may_keep && request.size >= WORTH_KEEPING;
        let (block, origin) = match is_kept {
            true => kept::take_block(request)?,
            false => (or_trim(|| Block::allocate(request))?, Origin::New),
        };
        let start = block.start().cast();
        let is_zero = is_wanted_zero && origin == Origin::New;
        let loan = Self {
            block: Some(block),
            is_kept,
        };
        Some((loan, start, is_zero))
    }

    /// An empty `Vec` that owns all of the memory, which is then not kept.
    ///
    /// # Safety
    /// It was made for `T`, whose size divides [`ALIGNMENT`](super::ALIGNMENT).
    pub unsafe fn into_vec<T>(mut self) -> Vec<T> {
        let Some(block) = self.block.take() else {
            return Vec::new();
        };
        if self.is_kept {
            kept::forget(&block);
        }
        // SAFETY: the block has the alignment of `T`. Its size is the one that was asked for, or
        // else a multiple of `ALIGNMENT`.
        unsafe { block.into_vec() }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let (Some(block), true) = (self.block.take(), self.is_kept) {
            kept::keep(block);
        }
    }
}
