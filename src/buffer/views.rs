//! Making views from slices and pointers, and slices from views.

use std::ptr::NonNull;

use super::layout::{self, Dim};
use super::marker::Borrowed;
use super::strided::{Strided, View, ViewMut};
use crate::element::Element;
use crate::error::Error;
use crate::runtime::Status;

impl<'a, T: Element, const N: usize> View<'a, T, N> {
    /// Views the start of `data` densely, with dimension 0 innermost and mins of 0.
    #[inline]
    pub fn new(data: &'a [T], extents: [usize; N]) -> Result<Self, Error> {
        Self::dense_in_slice(data.into(), extents)
    }

    /// Views `data` in any layout. The slice starts at the layout's lowest address.
    #[inline]
    pub fn with_dims(data: &'a [T], dims: [Dim; N]) -> Result<Self, Error> {
        Self::in_slice(data.into(), dims)
    }

    /// Views memory by the address of its element at the mins, which may be null if it is empty.
    ///
    /// The layout and the pointer's alignment are checked.
    ///
    /// # Safety
    /// Every element of the layout is an initialised `T` in one allocation, and is neither
    /// written nor freed during `'a`. The gaps between elements may be in use elsewhere.
    #[inline]
    pub unsafe fn from_raw_parts(origin: *const T, dims: [Dim; N]) -> Result<Self, Error> {
        Self::at_pointer(origin.cast_mut(), dims)
    }

    /// The elements in memory order, unless there are gaps, repeats or flipped dimensions.
    #[inline]
    #[must_use]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: the slice consists of this view's elements.
        self.dense_slice().map(|slice| unsafe { slice.as_ref() })
    }
}

impl<'a, T: Element, const N: usize> ViewMut<'a, T, N> {
    /// Views the start of `data` densely, with dimension 0 innermost and mins of 0.
    #[inline]
    pub fn new(data: &'a mut [T], extents: [usize; N]) -> Result<Self, Error> {
        Self::dense_in_slice(data.into(), extents)
    }

    /// Views `data` in any layout that does not overlap itself. The slice starts at the layout's
    /// lowest address.
    #[inline]
    pub fn with_dims(data: &'a mut [T], dims: [Dim; N]) -> Result<Self, Error> {
        Self::in_slice(data.into(), dims)?.require_disjoint()
    }

    /// Views memory by the address of its element at the mins, which may be null if it is empty.
    ///
    /// The layout, that it does not overlap itself, and the pointer's alignment are checked.
    ///
    /// # Safety
    /// Every element of the layout is an initialised, writable `T` in one allocation, and nothing
    /// else uses or frees it during `'a`. The gaps between elements may be in use elsewhere.
    #[inline]
    pub unsafe fn from_raw_parts(origin: *mut T, dims: [Dim; N]) -> Result<Self, Error> {
        Self::at_pointer(origin, dims)?.require_disjoint()
    }

    /// The elements in memory order, unless there are gaps or flipped dimensions.
    #[inline]
    #[must_use]
    pub fn as_slice(&self) -> Option<&[T]> {
        self.view().as_slice()
    }

    /// Like [`as_slice`](Self::as_slice), for writing.
    #[inline]
    #[must_use]
    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        self.view_mut().into_slice()
    }

    /// Like [`as_mut_slice`](Self::as_mut_slice), for the whole of `'a`.
    #[inline]
    #[must_use]
    pub fn into_slice(self) -> Option<&'a mut [T]> {
        // SAFETY: the slice consists of this view's elements, and replaces the view.
        self.dense_slice()
            .map(|mut slice| unsafe { slice.as_mut() })
    }

    #[inline]
    fn require_disjoint(self) -> Result<Self, Error> {
        layout::check_disjoint(&self.dims).map(|()| self)
    }
}

impl<'a, T: Element> View<'a, T, 3> {
    /// Views `[width, height, channels]` stored pixel by pixel, as in RGBRGB.
    #[inline]
    pub fn interleaved(data: &'a [T], extents: [usize; 3]) -> Result<Self, Error> {
        Self::with_dims(data, Dim::interleaved(extents)?)
    }

    /// Views `[width, height, channels]` stored channel by channel, as [`new`](Self::new) does.
    #[inline]
    pub fn planar(data: &'a [T], extents: [usize; 3]) -> Result<Self, Error> {
        Self::new(data, extents)
    }
}

impl<'a, T: Element> ViewMut<'a, T, 3> {
    /// Views `[width, height, channels]` stored pixel by pixel, as in RGBRGB.
    #[inline]
    pub fn interleaved(data: &'a mut [T], extents: [usize; 3]) -> Result<Self, Error> {
        Self::with_dims(data, Dim::interleaved(extents)?)
    }

    /// Views `[width, height, channels]` stored channel by channel, as [`new`](Self::new) does.
    #[inline]
    pub fn planar(data: &'a mut [T], extents: [usize; 3]) -> Result<Self, Error> {
        Self::new(data, extents)
    }
}

impl<T: Element, const N: usize> Clone for View<'_, T, N> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Element, const N: usize> Copy for View<'_, T, N> {}

/// These take memory with no lifetime. Each constructor above ties it to the lifetime in `S`.
impl<S: Borrowed, T: Element, const N: usize> Strided<S, T, N> {
    #[inline]
    fn dense_in_slice(data: NonNull<[T]>, extents: [usize; N]) -> Result<Self, Error> {
        let mut dims = [Dim::default(); N];
        let count = layout::make_dense(&mut dims, extents)?;
        layout::check_len(count, data.len())?;
        Ok(Self {
            origin: data.cast(),
            dims,
            storage: S::default(),
        })
    }

    #[inline]
    fn in_slice(data: NonNull<[T]>, dims: [Dim; N]) -> Result<Self, Error> {
        let index = layout::origin_index(&dims, size_of::<T>(), data.len())?;
        // SAFETY: the index is within the slice, or 0.
        let origin = unsafe { data.cast::<T>().add(index) };
        Ok(Self {
            origin,
            dims,
            storage: S::default(),
        })
    }

    #[inline]
    fn at_pointer(pointer: *mut T, dims: [Dim; N]) -> Result<Self, Error> {
        let footprint = layout::footprint(&dims, size_of::<T>())?;
        let origin = match NonNull::new(pointer) {
            Some(origin) if origin.is_aligned() => origin,
            _ if footprint.len == 0 => NonNull::dangling(),
            _ => return Err(bad_pointer(pointer)),
        };
        Ok(Self {
            origin,
            dims,
            storage: S::default(),
        })
    }

    #[inline]
    fn dense_slice(&self) -> Option<NonNull<[T]>> {
        layout::is_dense(&self.dims).then(|| NonNull::slice_from_raw_parts(self.origin, self.len()))
    }
}

#[cold]
fn bad_pointer<T: Element>(pointer: *mut T) -> Error {
    if pointer.is_null() {
        let message = "the pointer is null, but the layout has elements; allocate them first";
        return Error::new(Status::HostIsNull, message);
    }
    let (name, alignment) = (T::TYPE, align_of::<T>());
    let message = format!("the pointer {pointer:p} to {name} must be a multiple of {alignment}");
    Error::new(Status::UnalignedHostPtr, message)
}
