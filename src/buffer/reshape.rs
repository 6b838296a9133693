//! Other ways to see the same elements. Nothing here copies or allocates.

use std::ops::Range;

use super::layout::reshape::{self, Part};
use super::marker::{Borrowed, OneMoreThan, Rank, Storage};
use super::strided::Strided;
use crate::element::Element;
use crate::error::Error;

/// Changing the layout in place, with no copy. An error leaves it as it was.
impl<S: Storage, T: Element, const N: usize> Strided<S, T, N> {
    /// Keeps only `range` of dimension `dim`. The elements keep their coordinates.
    #[inline]
    pub fn crop(&mut self, dim: usize, range: Range<i32>) -> Result<(), Error> {
        reshape::crop(&self.dims, dim, range).map(|part| self.change_to(part))
    }

    /// Crops every dimension.
    #[inline]
    pub fn crop_to(&mut self, region: [Range<i32>; N]) -> Result<(), Error> {
        reshape::crop_to(&self.dims, region).map(|part| self.change_to(part))
    }

    /// Adds `by` to every element's coordinates.
    #[inline]
    pub fn translate(&mut self, by: [i32; N]) -> Result<(), Error> {
        reshape::translate(&self.dims, by).map(|part| self.change_to(part))
    }

    /// Translates so that the first element has the coordinates `mins`.
    #[inline]
    pub fn set_mins(&mut self, mins: [i32; N]) -> Result<(), Error> {
        reshape::set_mins(&self.dims, mins).map(|part| self.change_to(part))
    }

    /// Makes dimension `i` what dimension `order[i]` was. `[1, 0]` transposes.
    #[inline]
    pub fn permute(&mut self, order: [usize; N]) -> Result<(), Error> {
        reshape::permute(&self.dims, order).map(|part| self.change_to(part))
    }

    /// Reverses the elements along dimension `dim`, which keeps its range of coordinates.
    #[inline]
    pub fn flip(&mut self, dim: usize) -> Result<(), Error> {
        reshape::flip(&self.dims, dim).map(|part| self.change_to(part))
    }

    /// `part` must come from `self.dims`.
    #[inline]
    fn change_to(&mut self, (dims, offset): Part<N>) {
        // SAFETY: a part's offset is one of the layout's, or 0.
        self.origin = unsafe { self.origin.offset(offset) };
        self.dims = dims;
    }
}

/// Making views from a view, with no copy. For a buffer, start with [`view`](Self::view) or
/// [`view_mut`](Self::view_mut).
impl<S: Borrowed, T: Element, const N: usize> Strided<S, T, N> {
    /// [`crop`](Self::crop), by value.
    #[inline]
    pub fn cropped(mut self, dim: usize, range: Range<i32>) -> Result<Self, Error> {
        self.crop(dim, range).map(|()| self)
    }

    /// [`crop_to`](Self::crop_to), by value.
    #[inline]
    pub fn cropped_to(mut self, region: [Range<i32>; N]) -> Result<Self, Error> {
        self.crop_to(region).map(|()| self)
    }

    /// [`translate`](Self::translate), by value.
    #[inline]
    pub fn translated(mut self, by: [i32; N]) -> Result<Self, Error> {
        self.translate(by).map(|()| self)
    }

    /// [`set_mins`](Self::set_mins), by value.
    #[inline]
    pub fn with_mins(mut self, mins: [i32; N]) -> Result<Self, Error> {
        self.set_mins(mins).map(|()| self)
    }

    /// [`permute`](Self::permute), by value.
    #[inline]
    pub fn permuted(mut self, order: [usize; N]) -> Result<Self, Error> {
        self.permute(order).map(|()| self)
    }

    /// [`flip`](Self::flip), by value.
    #[inline]
    pub fn flipped(mut self, dim: usize) -> Result<Self, Error> {
        self.flip(dim).map(|()| self)
    }

    /// Drops dimension `dim`, keeping the elements at its coordinate `at`: one channel, one row.
    #[inline]
    pub fn sliced<const M: usize>(self, dim: usize, at: i32) -> Result<Strided<S, T, M>, Error>
    where
        Rank<N>: OneMoreThan<M>,
    {
        reshape::slice(&self.dims, dim, at).map(|part| self.view_of(part))
    }

    /// Inserts a dimension before `dim`, or last if `dim` is `N`, with the one coordinate `at`.
    #[inline]
    pub fn embedded<const M: usize>(self, dim: usize, at: i32) -> Result<Strided<S, T, M>, Error>
    where
        Rank<M>: OneMoreThan<N>,
    {
        reshape::embed(&self.dims, dim, at).map(|part| self.view_of(part))
    }

    /// Splits dimension `dim` into the coordinates below `at` and the rest.
    #[inline]
    pub fn split_at(self, dim: usize, at: i32) -> Result<(Self, Self), Error> {
        let [below, rest] = reshape::split(&self.dims, dim, at)?;
        Ok((self.view_of(below), self.view_of(rest)))
    }

    /// Splits into disjoint tiles of at most `size`, along dimension 0 first. They keep their
    /// coordinates, and those at the far edges are smaller. `usize::MAX` leaves a dimension whole.
    ///
    /// ```
    /// let mut image = halide_sys::Buffer::<u8, 2>::new([100, 50])?;
    /// let strips = image.view_mut().tiles([usize::MAX, 32])?;
    /// std::thread::scope(|scope| {
    ///     for mut strip in strips {
    ///         scope.spawn(move || strip.fill_with(|[_, y]| y as u8));
    ///     }
    /// });
    /// assert_eq!(image[[99, 49]], 49);
    /// # Ok::<(), halide_sys::Error>(())
    /// ```
    #[inline]
    pub fn tiles(self, size: [usize; N]) -> Result<impl ExactSizeIterator<Item = Self>, Error> {
        Ok(reshape::tiles(self.dims, size)?.map(move |tile| self.view_of(tile)))
    }

    /// `part` must come from `self.dims`. The caller gives up `self`, and takes no element twice.
    #[inline]
    fn view_of<const M: usize>(&self, (dims, offset): Part<M>) -> Strided<S, T, M> {
        // SAFETY: a part's offset is one of the layout's, or 0.
        let origin = unsafe { self.origin.offset(offset) };
        Strided {
            origin,
            dims,
            storage: S::default(),
        }
    }
}
