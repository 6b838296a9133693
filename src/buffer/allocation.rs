//! Owned memory.

use std::ptr::NonNull;

use super::tuning;
use crate::element::Element;
use crate::error::Error;
use crate::memory::Loan;
use crate::runtime::Status;

/// Elements that a [`Buffer`](crate::Buffer) owns.
pub struct Owned<T>(pub(super) Source<T>);

pub(super) enum Source<T> {
    Allocated(Loan),
    Adopted {
        /// Never resized or borrowed while pointers into it are in use.
        vec: Vec<T>,
        /// How many elements the layout spanned at first, or `None` unless it started at the front
        /// of `vec`. While it spans as many, it has not been cropped, and `vec` can go back as it came.
        original_span: Option<usize>,
    },
}

/// What new memory must hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Zero,
    /// It is about to be overwritten.
    Any,
}

/// Room for `len` elements, and its aligned start.
pub(crate) fn allocate<T: Element>(
    len: usize,
    contents: Contents,
) -> Result<(Loan, NonNull<T>), Error> {
    let is_wanted_zero = contents == Contents::Zero;
    let Some((loan, start, is_zero)) = Loan::new::<T>(len, is_wanted_zero, tuning::is_on()) else {
        return Err(out_of_memory(len as u128 * size_of::<T>() as u128));
    };
    if is_wanted_zero && !is_zero {
        // SAFETY: the loan has room for these bytes, and is ours alone.
        unsafe { zero(start.cast(), len * size_of::<T>()) };
    }
    Ok((loan, start))
}

/// # Safety
/// The bytes are valid for writes.
unsafe fn zero(start: NonNull<u8>, bytes: usize) {
    struct Shared(NonNull<u8>);
    // SAFETY: each thread writes its own part.
    unsafe impl Sync for Shared {}

    let start = &Shared(start);
    // SAFETY: the parts are disjoint, and lie within the bytes.
    tuning::in_parts(tuning::Work::Zeroing, bytes, bytes, &|part| unsafe {
        // Captures all of `Shared`: its field alone is not `Sync`.
        let start: &Shared = start;
        start.0.add(part.start).write_bytes(0, part.len());
    });
}

/// A pointer to a `Vec`'s elements that stays valid when the `Vec` moves.
pub(super) fn start_of<T>(vec: &mut Vec<T>) -> NonNull<T> {
    // SAFETY: a `Vec`'s pointer is never null.
    unsafe { NonNull::new_unchecked(vec.as_mut_ptr()) }
}

#[cold]
fn out_of_memory(bytes: u128) -> Error {
    let message = format!("could not allocate {bytes} bytes for a buffer; work in smaller tiles");
    Error::new(Status::OutOfMemory, message)
}
