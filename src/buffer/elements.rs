//! Reading and writing elements.

use std::ops::{Index, IndexMut};

use super::copy::copy_elements;
use super::layout::{self, Dim};
use super::marker::{Storage, StorageMut};
use super::strided::Strided;
use crate::element::Element;
use crate::error::Error;
use crate::runtime::Status;

impl<S: Storage, T: Element, const N: usize> Strided<S, T, N> {
    /// The element at these coordinates, if they are within the [`region`](Self::region).
    #[inline]
    #[must_use]
    pub fn get(&self, coordinates: [i32; N]) -> Option<&T> {
        let offset = layout::offset(&self.dims, coordinates)?;
        // SAFETY: the offset is one of the layout's.
        Some(unsafe { self.origin.offset(offset).as_ref() })
    }
}

impl<S: StorageMut, T: Element, const N: usize> Strided<S, T, N> {
    /// Like [`get`](Self::get), for writing.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, coordinates: [i32; N]) -> Option<&mut T> {
        let offset = layout::offset(&self.dims, coordinates)?;
        // SAFETY: the offset is one of the layout's, and `self` is borrowed exclusively.
        Some(unsafe { self.origin.offset(offset).as_mut() })
    }

    /// Sets each element to a function of its coordinates, in the order of [`iter`](Self::iter).
    #[inline]
    pub fn fill_with(&mut self, mut value: impl FnMut([i32; N]) -> T) {
        let origin = self.origin;
        layout::walk(self.dims).for_each(|(coordinates, offset)| {
            // SAFETY: the offset is one of the layout's, and `self` is borrowed exclusively.
            unsafe { origin.offset(offset).write(value(coordinates)) };
        });
    }

    /// Sets every element, and no gap.
    pub fn fill(&mut self, value: T) {
        if let Some(slice) = self.view_mut().into_slice() {
            return slice.fill(value);
        }
        let repeated = self.dims.map(|dim| Dim { stride: 0, ..dim });
        // SAFETY: every element of `repeated` is the local `value`.
        unsafe { self.copy_from_raw(&value, &repeated) }
    }

    /// Copies the elements of `source`, whatever the two layouts, and writes no gap.
    ///
    /// The extents must be equal. The mins need not be: the first element goes to the first.
    pub fn copy_from(&mut self, source: &Strided<impl Storage, T, N>) -> Result<(), Error> {
        if self.extents() != source.extents() {
            return Err(unequal_extents(&source.extents(), &self.extents()));
        }
        // SAFETY: the extents are equal, and `&mut self` shares no element with `source`.
        unsafe { self.copy_from_raw(source.as_ptr(), &source.dims) };
        Ok(())
    }

    /// # Safety
    /// The source is readable, has these extents and shares no element with `self`.
    unsafe fn copy_from_raw(&mut self, source: *const T, dims: &[Dim; N]) {
        let target = self.as_mut_ptr().cast();
        // SAFETY: mutable elements are writable and disjoint. The source is readable, has the same
        // extents and shares no element with them.
        unsafe { copy_elements(source.cast(), dims, target, &self.dims, size_of::<T>()) }
    }
}

/// Indexes by Halide's coordinates, and panics outside the [`region`](Strided::region).
impl<S: Storage, T: Element, const N: usize> Index<[i32; N]> for Strided<S, T, N> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, coordinates: [i32; N]) -> &T {
        match self.get(coordinates) {
            Some(element) => element,
            None => outside(coordinates, self.dims),
        }
    }
}

impl<S: StorageMut, T: Element, const N: usize> IndexMut<[i32; N]> for Strided<S, T, N> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, coordinates: [i32; N]) -> &mut T {
        let dims = self.dims;
        match self.get_mut(coordinates) {
            Some(element) => element,
            None => outside(coordinates, dims),
        }
    }
}

/// Equal elements at the same coordinates, whatever the strides and the storage.
impl<S: Storage, R: Storage, T: Element, const N: usize> PartialEq<Strided<R, T, N>>
    for Strided<S, T, N>
{
    fn eq(&self, other: &Strided<R, T, N>) -> bool {
        if self.dims == other.dims
            && let (Some(ours), Some(theirs)) = (self.view().as_slice(), other.view().as_slice())
        {
            return ours == theirs;
        }
        self.region() == other.region() && self.iter().eq(other.iter())
    }
}

impl<S: Storage, T: Element + Eq, const N: usize> Eq for Strided<S, T, N> {}

#[cold]
#[track_caller]
fn outside<const N: usize>(coordinates: [i32; N], dims: [Dim; N]) -> ! {
    panic!(
        "the coordinates {coordinates:?} are outside {:?}",
        dims.map(Dim::range)
    )
}

#[cold]
fn unequal_extents(source: &[usize], target: &[usize]) -> Error {
    let message = format!(
        "the source has the extents {source:?} and the destination {target:?}; \
         crop them to the same size"
    );
    Error::new(Status::AccessOutOfBounds, message)
}
