//! The one type behind views and buffers.

use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;

use super::layout::{self, Dim};
use super::marker::{Exclusive, Owned, Shared, Storage, StorageMut};
use crate::element::Element;

/// `N`-dimensional elements of type `T` in any layout: a [`View`], a [`ViewMut`] or a [`Buffer`].
///
/// Dimension 0 is x. Elements are addressed by Halide's coordinates, which start at each
/// dimension's min. Extents are never negative, `min + extent` fits `i32`, and where the elements
/// are mutable no two coordinates share one.
///
/// ```
/// use halide_sys::{Buffer, View};
///
/// let rgb: Vec<u8> = (0..24).collect();
/// let image = View::interleaved(&rgb, [4, 2, 3])?;
/// assert_eq!(image[[1, 0, 2]], 5);
///
/// let mut planar = Buffer::new([4, 2, 3])?;
/// planar.copy_from(&image)?;
/// assert_eq!(planar.as_slice()[..4], [0, 3, 6, 9]);
/// # Ok::<(), halide_sys::Error>(())
/// ```
pub struct Strided<S, T, const N: usize> {
    /// The element at the mins, aligned. Each offset of `dims` from it is an initialised element,
    /// held as `S` says. Only a `Buffer` holds the gaps between them too.
    pub(super) origin: NonNull<T>,
    /// Valid, and disjoint unless `S` is `Shared`.
    pub(super) dims: [Dim; N],
    pub(super) storage: S,
}

/// Borrowed, read-only elements, like `&'a [T]`. Most methods are on [`Strided`].
///
/// ```
/// use halide_sys::View;
///
/// let pixels: [u8; 6] = [10, 11, 12, 20, 21, 22];
/// let image = View::new(&pixels, [3, 2])?; // width, height
/// assert_eq!(image[[2, 1]], 22);
///
/// // Reshaping copies nothing, and a crop keeps its coordinates.
/// let right = image.cropped(0, 1..3)?;
/// assert_eq!(right[[1, 0]], 11);
/// assert_eq!(Vec::from_iter(right), [&11, &12, &21, &22]);
/// # Ok::<(), halide_sys::Error>(())
/// ```
///
/// A view cannot outlive its slice:
///
/// ```compile_fail,E0597
/// let view = {
///     let pixels = vec![0u8; 4];
///     halide_sys::View::new(&pixels, [2, 2]).unwrap()
/// };
/// assert_eq!(view[[0, 0]], 0);
/// ```
///
/// Nor can it write:
///
/// ```compile_fail,E0599
/// let mut view = halide_sys::View::new(&[0u8; 4], [2, 2]).unwrap();
/// view.fill(1);
/// ```
pub type View<'a, T, const N: usize> = Strided<Shared<'a, T>, T, N>;

/// Borrowed, writable elements, like `&'a mut [T]`. Most methods are on [`Strided`].
///
/// ```
/// use halide_sys::ViewMut;
///
/// let mut pixels = [0u8; 6];
/// let image = ViewMut::new(&mut pixels, [3, 2])?; // width, height
/// let (mut top, mut bottom) = image.split_at(1, 1)?;
/// top.fill(7);
/// bottom.fill_with(|[x, y]| (10 * y + x) as u8);
/// assert_eq!(pixels, [7, 7, 7, 10, 11, 12]);
/// # Ok::<(), halide_sys::Error>(())
/// ```
///
/// Two mutable tiles cannot alias. [`split_at`](Strided::split_at) and [`tiles`](Strided::tiles)
/// give disjoint ones.
///
/// ```compile_fail,E0499
/// let mut image = halide_sys::Buffer::<u8, 2>::new([8, 8]).unwrap();
/// let mut left = image.view_mut().cropped(0, 0..5).unwrap();
/// let mut right = image.view_mut().cropped(0, 3..8).unwrap();
/// left.fill(1);
/// right.fill(2);
/// ```
///
/// ```compile_fail,E0382
/// let mut pixels = [0u8; 4];
/// let mut first = halide_sys::ViewMut::new(&mut pixels, [4]).unwrap();
/// let mut second = first;
/// first.fill(1);
/// second.fill(2);
/// ```
pub type ViewMut<'a, T, const N: usize> = Strided<Exclusive<'a, T>, T, N>;

/// Owned elements, like `Vec<T>`. Most methods are on [`Strided`].
///
/// ```
/// use halide_sys::Buffer;
///
/// let mut image = Buffer::<u8, 3>::interleaved([2, 1, 3])?; // width, height, channels; zeroed
/// image[[1, 0, 2]] = 200;
/// for value in &mut image {
///     *value += 1;
/// }
/// assert_eq!(image.into_vec(), [1, 1, 1, 1, 1, 201]);
/// # Ok::<(), halide_sys::Error>(())
/// ```
pub type Buffer<T, const N: usize> = Strided<Owned<T>, T, N>;

// SAFETY: `origin` is used as the slice or `Vec` of `T` that `S` stands for, and `S` is `Send`
// exactly when that is.
unsafe impl<S: Send, T, const N: usize> Send for Strided<S, T, N> {}
// SAFETY: `S` is `Sync` exactly when that slice or `Vec` is, and `&self` writes nothing.
unsafe impl<S: Sync, T, const N: usize> Sync for Strided<S, T, N> {}

impl<S: Storage, T: Element, const N: usize> Strided<S, T, N> {
    /// The layout.
    #[inline]
    #[must_use]
    pub fn dims(&self) -> &[Dim; N] {
        &self.dims
    }

    /// The number of coordinates in each dimension.
    #[inline]
    #[must_use]
    pub fn extents(&self) -> [usize; N] {
        self.dims.map(|dim| dim.extent as usize)
    }

    /// The coordinates in each dimension.
    #[inline]
    #[must_use]
    pub fn region(&self) -> [Range<i32>; N] {
        self.dims.map(Dim::range)
    }

    /// The product of the extents.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        layout::count(&self.dims)
    }

    /// Whether some extent is 0.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        layout::is_empty(&self.dims)
    }

    /// The element at the mins, which is not the lowest address if a stride is negative. The
    /// pointer is non-null and aligned even when there are no elements.
    #[inline]
    #[must_use]
    pub fn as_ptr(&self) -> *const T {
        self.origin.as_ptr()
    }

    /// Borrows the elements.
    #[inline]
    #[must_use]
    pub fn view(&self) -> View<'_, T, N> {
        Strided {
            origin: self.origin,
            dims: self.dims,
            storage: Shared::default(),
        }
    }
}

impl<S: StorageMut, T: Element, const N: usize> Strided<S, T, N> {
    /// Like [`as_ptr`](Self::as_ptr), for writing.
    #[inline]
    #[must_use]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.origin.as_ptr()
    }

    /// Borrows the elements for writing.
    #[inline]
    #[must_use]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, N> {
        Strided {
            origin: self.origin,
            dims: self.dims,
            storage: Exclusive::default(),
        }
    }
}

/// Prints the type and the layout, not the elements.
impl<S: Storage, T: Element, const N: usize> fmt::Debug for Strided<S, T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(&format!("{}<{}, {N}>", S::NAME, T::TYPE))
            .field("region", &self.region())
            .field("strides", &self.dims.map(|dim| dim.stride))
            .finish()
    }
}
