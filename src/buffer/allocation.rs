//! Owned memory.

use std::alloc::{Layout, alloc_zeroed};
use std::ptr::NonNull;

use crate::element::Element;
use crate::error::Error;
use crate::memory::{ALIGNMENT, or_trim};
use crate::runtime::Status;

/// Elements owned as by `Vec<T>`.
pub struct Owned<T> {
    /// Never resized or borrowed while pointers into it are in use.
    pub(super) vec: Vec<T>,
    /// For a user's `Vec` whose layout starts at its front: the elements that the layout spanned at
    /// first. While it spans as many, it has not been cropped, and the `Vec` can go back as it
    /// came.
    pub(super) original_span: Option<usize>,
}

impl<T: Element> Owned<T> {
    /// Room for `len` zeroed elements, and its aligned start.
    ///
    /// Asking the allocator for the alignment would make it write every zero itself. Asking for
    /// spare bytes lets it hand out fresh pages untouched, and keeps the memory fit for a `Vec`.
    pub(super) fn new(len: usize, _: Contents) -> Result<(Self, NonNull<T>), Error> {
        let failed = || out_of_memory(len as u128 * size_of::<T>() as u128);
        let capacity = len.saturating_add(ALIGNMENT / size_of::<T>());
        let layout = Layout::array::<T>(capacity).map_err(|_| failed())?;
        // SAFETY: the spare bytes make the size non-zero.
        let base = or_trim(|| NonNull::new(unsafe { alloc_zeroed(layout) })).ok_or_else(failed)?;
        // SAFETY: the global allocator gave this array's layout, and zero is a valid `Element`.
        let mut vec = unsafe { Vec::from_raw_parts(base.as_ptr().cast(), capacity, capacity) };
        let base = start_of(&mut vec);
        let address = base.addr().get();
        let bytes_to_alignment = address.next_multiple_of(ALIGNMENT) - address;
        // SAFETY: this skips less than the spare bytes.
        let start = unsafe { base.byte_add(bytes_to_alignment) };
        Ok((
            Self {
                vec,
                original_span: None,
            },
            start,
        ))
    }
}

/// A pointer to a `Vec`'s elements that stays valid when the `Vec` moves.
pub(super) fn start_of<T>(vec: &mut Vec<T>) -> NonNull<T> {
    // SAFETY: a `Vec`'s pointer is never null.
    unsafe { NonNull::new_unchecked(vec.as_mut_ptr()) }
}

/// Zeroed bytes, aligned to 128 and freed on drop.
pub(crate) struct Allocation {
    _memory: Owned<u8>,
    start: NonNull<u8>,
}

impl Allocation {
    pub(crate) fn new(bytes: usize, contents: Contents) -> Result<Self, Error> {
        let (_memory, start) = Owned::new(bytes, contents)?;
        Ok(Self { _memory, start })
    }

    pub(crate) fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr()
    }
}

#[cold]
fn out_of_memory(bytes: u128) -> Error {
    let message = format!("could not allocate {bytes} bytes for a buffer; work in smaller tiles");
    Error::new(Status::OutOfMemory, message)
}

/// What new memory must hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Zero,
    /// It is about to be overwritten.
    Any,
}
