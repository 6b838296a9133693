//! Iterating over elements, in the order of their coordinates.

use std::iter::FusedIterator;

use super::layout::{Walk, walk};
use super::marker::{Storage, StorageMut};
use super::strided::{Strided, View, ViewMut};
use crate::element::Element;

/// The iterator of [`Strided::iter`].
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct Iter<'a, T: Element, const N: usize> {
    view: View<'a, T, N>,
    /// Over the layout of `view`.
    walk: Walk<N>,
}

/// The iterator of [`Strided::iter_mut`].
#[derive(Debug)]
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct IterMut<'a, T: Element, const N: usize> {
    view: ViewMut<'a, T, N>,
    /// Over the layout of `view`, which is disjoint. So no offset comes twice.
    walk: Walk<N>,
}

impl<S: Storage, T: Element, const N: usize> Strided<S, T, N> {
    /// The elements in the order of their coordinates, along dimension 0 first.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T, N> {
        self.view().into_iter()
    }
}

impl<S: StorageMut, T: Element, const N: usize> Strided<S, T, N> {
    /// Like [`iter`](Self::iter), for writing.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T, N> {
        self.view_mut().into_iter()
    }
}

impl<'a, T: Element, const N: usize> Iterator for Iter<'a, T, N> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        let (_, offset) = self.walk.next()?;
        // SAFETY: the offset is that of an element, which the view borrows for `'a`.
        Some(unsafe { self.view.origin.offset(offset).as_ref() })
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'a T) -> B>(self, state: B, mut visit: F) -> B {
        let origin = self.view.origin;
        self.walk.fold(state, |state, (_, offset)| {
            // SAFETY: the offset is that of an element, which the view borrows for `'a`.
            visit(state, unsafe { origin.offset(offset).as_ref() })
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.walk.size_hint()
    }
}

impl<'a, T: Element, const N: usize> Iterator for IterMut<'a, T, N> {
    type Item = &'a mut T;

    #[inline]
    fn next(&mut self) -> Option<&'a mut T> {
        let (_, offset) = self.walk.next()?;
        // SAFETY: the view has this element to itself for `'a`, and hands it out once.
        Some(unsafe { self.view.origin.offset(offset).as_mut() })
    }

    #[inline]
    fn fold<B, F: FnMut(B, &'a mut T) -> B>(self, state: B, mut visit: F) -> B {
        let origin = self.view.origin;
        self.walk.fold(state, |state, (_, offset)| {
            // SAFETY: the view has this element to itself for `'a`, and hands it out once.
            visit(state, unsafe { origin.offset(offset).as_mut() })
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.walk.size_hint()
    }
}

impl<T: Element, const N: usize> ExactSizeIterator for Iter<'_, T, N> {}
impl<T: Element, const N: usize> ExactSizeIterator for IterMut<'_, T, N> {}
impl<T: Element, const N: usize> FusedIterator for Iter<'_, T, N> {}
impl<T: Element, const N: usize> FusedIterator for IterMut<'_, T, N> {}

impl<'a, T: Element, const N: usize> IntoIterator for View<'a, T, N> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T, N>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        let walk = walk(self.dims);
        Iter { view: self, walk }
    }
}

impl<'a, T: Element, const N: usize> IntoIterator for ViewMut<'a, T, N> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T, N>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        let walk = walk(self.dims);
        IterMut { view: self, walk }
    }
}

impl<'a, S: Storage, T: Element, const N: usize> IntoIterator for &'a Strided<S, T, N> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T, N>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, S: StorageMut, T: Element, const N: usize> IntoIterator for &'a mut Strided<S, T, N> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T, N>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
