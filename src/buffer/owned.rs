//! Making buffers, and getting their memory back.

use std::fmt;
use std::ptr::NonNull;

use super::allocation::{Contents, Owned, Source, allocate, start_of};
use super::layout::{self, Dim, Footprint, compact};
use super::marker::Storage;
use super::strided::{Buffer, Strided};
use crate::element::Element;
use crate::error::Error;

impl<T: Element, const N: usize> Buffer<T, N> {
    /// Allocates zeroed, dense elements, with dimension 0 innermost and mins of 0.
    pub fn new(extents: [usize; N]) -> Result<Self, Error> {
        Self::with_dims(Dim::dense(extents)?)
    }

    /// Allocates zeroed elements in any layout that does not overlap itself.
    ///
    /// The lowest address is aligned to 128 bytes. A failed allocation is an
    /// [`OutOfMemory`](crate::Status::OutOfMemory) error.
    pub fn with_dims(dims: [Dim; N]) -> Result<Self, Error> {
        // SAFETY: zero is a valid `Element`.
        unsafe { Self::allocate(dims, Contents::Zero) }
    }

    /// # Safety
    /// With [`Contents::Any`], the whole footprint is written before anything reads it.
    pub(crate) unsafe fn allocate(dims: [Dim; N], contents: Contents) -> Result<Self, Error> {
        let footprint = layout::footprint(&dims, size_of::<T>())?;
        layout::check_disjoint(&dims)?;
        let (loan, start) = allocate::<T>(footprint.len, contents)?;
        let storage = Owned(Source::Allocated(loan));
        // SAFETY: the index is within the footprint just allocated, or 0.
        let origin = unsafe { start.add(footprint.origin) };
        Ok(Self {
            origin,
            dims,
            storage,
        })
    }

    /// Takes over a `Vec` in the layout of [`new`](Self::new), with no copy and so with the
    /// `Vec`'s alignment. An error hands the `Vec` back.
    pub fn from_vec(vec: Vec<T>, extents: [usize; N]) -> Result<Self, Refused<Vec<T>>> {
        match Dim::dense(extents) {
            Ok(dims) => Self::from_vec_with_dims(vec, dims),
            Err(error) => Err(Refused::new(error, vec)),
        }
    }

    /// Like [`from_vec`](Self::from_vec), in any layout that does not overlap itself. The `Vec`
    /// starts at the layout's lowest address.
    pub fn from_vec_with_dims(vec: Vec<T>, dims: [Dim; N]) -> Result<Self, Refused<Vec<T>>> {
        Self::adopt(vec, 0, dims)
    }

    /// Takes over a `Vec` in which the layout's lowest address has the index `lowest`.
    pub(crate) fn adopt(
        mut vec: Vec<T>,
        lowest: usize,
        dims: [Dim; N],
    ) -> Result<Self, Refused<Vec<T>>> {
        let checked = Self::origin_index(&dims, &vec[lowest..]);
        let origin = match checked {
            // SAFETY: the index is within `vec[lowest..]`, or 0.
            Ok(index) => unsafe { start_of(&mut vec).add(lowest + index) },
            Err(error) => return Err(Refused::new(error, vec)),
        };
        let original_span = (lowest == 0).then(|| Footprint::of(&dims).len);
        Ok(Self {
            origin,
            dims,
            storage: Owned(Source::Adopted { vec, original_span }),
        })
    }

    /// Validates a mutable layout over `memory`, and finds the element at the mins in it.
    fn origin_index(dims: &[Dim; N], memory: &[T]) -> Result<usize, Error> {
        let index = layout::origin_index(dims, size_of::<T>(), memory.len())?;
        layout::check_disjoint(dims)?;
        Ok(index)
    }

    /// The memory as a `Vec` that starts at the lowest element, gaps included. Never allocates.
    ///
    /// A `Vec` that was moved in and not cropped comes back as it was, with no copy. Otherwise
    /// the result equals [`as_slice`](Self::as_slice), moved to the front of its allocation.
    #[must_use]
    pub fn into_vec(self) -> Vec<T> {
        let memory = self.memory();
        let mut vec = match self.storage.0 {
            Source::Adopted { vec, original_span } if original_span == Some(memory.len()) => {
                return vec;
            }
            Source::Adopted { vec, .. } => vec,
            // SAFETY: the loan was made for `T`, which has at most eight bytes.
            Source::Allocated(loan) => unsafe { loan.into_vec() },
        };
        // SAFETY: both ranges lie within the `Vec`'s memory, and `copy_to` lets them overlap. The
        // elements that it moves to the front are initialised.
        unsafe {
            memory.cast().copy_to(start_of(&mut vec), memory.len());
            vec.set_len(memory.len());
        }
        vec
    }

    /// The memory from the lowest element to the highest, with any gaps between them.
    #[inline]
    #[must_use]
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: a buffer owns its gaps too, and they are initialised.
        unsafe { self.memory().as_ref() }
    }

    /// Like [`as_slice`](Self::as_slice), for writing.
    #[inline]
    #[must_use]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: a buffer owns its initialised gaps too, and is borrowed exclusively.
        unsafe { self.memory().as_mut() }
    }

    #[inline]
    fn memory(&self) -> NonNull<[T]> {
        let footprint = Footprint::of(&self.dims);
        // SAFETY: this steps back to the lowest element, or by 0.
        let lowest = unsafe { self.origin.sub(footprint.origin) };
        NonNull::slice_from_raw_parts(lowest, footprint.len)
    }
}

impl<T: Element> Buffer<T, 3> {
    /// Allocates `[width, height, channels]` stored pixel by pixel, as in RGBRGB.
    pub fn interleaved(extents: [usize; 3]) -> Result<Self, Error> {
        Self::with_dims(Dim::interleaved(extents)?)
    }

    /// Allocates `[width, height, channels]` stored channel by channel, as [`new`](Self::new) does.
    pub fn planar(extents: [usize; 3]) -> Result<Self, Error> {
        Self::new(extents)
    }
}

impl<S: Storage, T: Element, const N: usize> Strided<S, T, N> {
    /// Copies the elements into a new buffer with no gaps. It has the same coordinates, and nests
    /// its dimensions in the same order: interleaved stays interleaved.
    pub fn to_buffer(&self) -> Result<Buffer<T, N>, Error> {
        let mut dims = self.dims;
        compact(&mut dims)?;
        // SAFETY: the layout has no gaps, and the copy writes every element.
        let mut buffer = unsafe { Buffer::allocate(dims, Contents::Any) }?;
        buffer.copy_from(self)?;
        Ok(buffer)
    }
}

/// Keeps the layout. Panics if memory runs out, where [`to_buffer`](Strided::to_buffer) does not.
impl<T: Element, const N: usize> Clone for Buffer<T, N> {
    fn clone(&self) -> Self {
        let mut clone = Self::with_dims(self.dims).unwrap_or_else(|error| panic!("{error}"));
        clone.as_mut_slice().copy_from_slice(self.as_slice());
        clone
    }
}

/// An error that hands back the value that could not be converted. `?` turns it into an [`Error`].
pub struct Refused<V> {
    error: Error,
    value: V,
}

impl<V> Refused<V> {
    pub(crate) fn new(error: Error, value: V) -> Self {
        Self { error, value }
    }

    /// Why the value was refused.
    #[must_use]
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The value, unchanged.
    #[must_use]
    pub fn into_inner(self) -> V {
        self.value
    }
}

impl<V> From<Refused<V>> for Error {
    fn from(refused: Refused<V>) -> Self {
        refused.error
    }
}

impl<V> fmt::Debug for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<V> fmt::Display for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<V> std::error::Error for Refused<V> {}
