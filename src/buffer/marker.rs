//! The types that tell views and buffers apart, and that count dimensions.
//!
//! Only generic code needs to name them.

use std::marker::PhantomData;

pub use super::allocation::Owned;

/// The storage of a [`View`](crate::View), a [`ViewMut`](crate::ViewMut) or a
/// [`Buffer`](crate::Buffer). Sealed.
pub trait Storage: sealed::Sealed {}

/// The storage of a [`ViewMut`](crate::ViewMut) or a [`Buffer`](crate::Buffer).
pub trait StorageMut: Storage + sealed::Writable {}

/// The storage of a [`View`](crate::View) or a [`ViewMut`](crate::ViewMut).
pub trait Borrowed: Storage + Default {}

/// Elements borrowed as by `&'a [T]`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shared<'a, T>(PhantomData<&'a [T]>);

/// Elements borrowed as by `&'a mut [T]`.
#[derive(Debug, Default)]
pub struct Exclusive<'a, T>(PhantomData<&'a mut [T]>);

mod sealed {
    pub trait Sealed {
        /// The alias, for `Debug`.
        const NAME: &'static str;
    }
    pub trait Writable {}
    pub trait Follows<const M: usize> {}
}

impl<T> sealed::Sealed for Shared<'_, T> {
    const NAME: &'static str = "View";
}
impl<T> Storage for Shared<'_, T> {}
impl<T: Default> Borrowed for Shared<'_, T> {}

impl<T> sealed::Sealed for Exclusive<'_, T> {
    const NAME: &'static str = "ViewMut";
}
impl<T> sealed::Writable for Exclusive<'_, T> {}
impl<T> Storage for Exclusive<'_, T> {}
impl<T> StorageMut for Exclusive<'_, T> {}
impl<T: Default> Borrowed for Exclusive<'_, T> {}

impl<T> sealed::Sealed for Owned<T> {
    const NAME: &'static str = "Buffer";
}
impl<T> sealed::Writable for Owned<T> {}
impl<T> Storage for Owned<T> {}
impl<T> StorageMut for Owned<T> {}

/// A number of dimensions, as a type.
#[derive(Debug)]
pub struct Rank<const N: usize>;

/// Holds for `Rank<M + 1>`, up to rank 16. It lets the compiler infer the rank that results from
/// dropping or adding a dimension.
pub trait OneMoreThan<const M: usize>: sealed::Follows<M> {}

macro_rules! ranks {
    ($($rank:literal)*) => {$(
        impl sealed::Follows<$rank> for Rank<{ $rank + 1 }> {}
        impl OneMoreThan<$rank> for Rank<{ $rank + 1 }> {}
    )*};
}

ranks!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
