//! `ndarray`'s arrays. One rule holds whatever their strides: the axes are reversed, so that
//! `array[[y, x]]` is `view[[x, y]]`.

use ndarray::{
    Array, ArrayBase, ArrayView, ArrayViewMut, Axis, Dimension, RawData, ShapeBuilder, StrideShape,
};

use crate::buffer::{Buffer, Dim, Footprint, Refused, View, ViewMut, from_outermost};
use crate::element::Element;
use crate::error::Error;
use crate::runtime::Status;

#[cfg_attr(docsrs, doc(cfg(feature = "ndarray")))]
impl<'a, T: Element, const N: usize> View<'a, T, N> {
    /// Views an array with its axes reversed: `array[[y, x]]` is `view[[x, y]]`, in any memory
    /// order. The array must have `N` axes.
    ///
    /// ```
    /// use halide_sys::View;
    /// use ndarray::{ArrayView2, array};
    ///
    /// let array = array![[1, 2, 3], [4, 5, 6]];
    /// let view = View::<i32, 2>::from_ndarray(array.view())?;
    /// assert_eq!((view.extents(), view[[2, 0]]), ([3, 2], 3));
    /// let back: ArrayView2<i32> = view.into_ndarray()?;
    /// assert_eq!(back, array);
    /// # Ok::<(), halide_sys::Error>(())
    /// ```
    pub fn from_ndarray(array: ArrayView<'a, T, impl Dimension>) -> Result<Self, Error> {
        // SAFETY: these are the array's elements, which it borrows for `'a`.
        unsafe { Self::from_raw_parts(array.as_ptr(), dims_of(&array)?) }
    }

    /// The reverse of [`from_ndarray`](Self::from_ndarray). The element at the mins gets index 0.
    pub fn into_ndarray<D: Dimension>(self) -> Result<ArrayView<'a, T, D>, Error> {
        let shape = shape_of(self.dims())?;
        let origin_index = Footprint::of(self.dims()).origin;
        let lowest = self.as_ptr().wrapping_sub(origin_index);
        // SAFETY: from the lowest address, the strides' magnitudes reach this view's elements.
        let forwards = unsafe { ArrayView::from_shape_ptr(shape, lowest) };
        Ok(flip(forwards, self.dims()))
    }
}

#[cfg_attr(docsrs, doc(cfg(feature = "ndarray")))]
impl<'a, T: Element, const N: usize> ViewMut<'a, T, N> {
    /// Like [`View::from_ndarray`], for writing.
    pub fn from_ndarray(mut array: ArrayViewMut<'a, T, impl Dimension>) -> Result<Self, Error> {
        // SAFETY: these are the array's elements, and its borrow for `'a` passes to the view.
        unsafe { Self::from_raw_parts(array.as_mut_ptr(), dims_of(&array)?) }
    }

    /// Like [`View::into_ndarray`], for writing.
    pub fn into_ndarray<D: Dimension>(mut self) -> Result<ArrayViewMut<'a, T, D>, Error> {
        let shape = shape_of(self.dims())?;
        let origin_index = Footprint::of(self.dims()).origin;
        let lowest = self.as_mut_ptr().wrapping_sub(origin_index);
        // SAFETY: from the lowest address, the strides' magnitudes reach this view's elements.
        // Those are disjoint, and the array takes over the view's borrow.
        let forwards = unsafe { ArrayViewMut::from_shape_ptr(shape, lowest) };
        Ok(flip(forwards, self.dims()))
    }
}

#[cfg_attr(docsrs, doc(cfg(feature = "ndarray")))]
impl<T: Element, const N: usize> Buffer<T, N> {
    /// Takes over an array's memory, with the axis rule of [`View::from_ndarray`]. An error hands
    /// the array back.
    pub fn from_ndarray<D: Dimension>(
        mut array: Array<T, D>,
    ) -> Result<Self, Refused<Array<T, D>>> {
        let dims = match ViewMut::<T, N>::from_ndarray(array.view_mut()) {
            Ok(view) => *view.dims(),
            Err(error) => return Err(Refused::new(error, array)),
        };
        let (vec, first) = array.into_raw_vec_and_offset();
        let lowest = first.map_or(0, |first| first - Footprint::of(&dims).origin);
        Ok(Self::adopt(vec, lowest, dims).expect("the same layout was accepted for a view"))
    }

    /// Hands the memory to an array, as [`into_vec`](Self::into_vec) does, with the axis rule of
    /// [`View::from_ndarray`]. An error hands the buffer back.
    pub fn into_ndarray<D: Dimension>(self) -> Result<Array<T, D>, Refused<Self>> {
        let dims = *self.dims();
        let shape = match shape_of(&dims) {
            Ok(shape) => shape,
            Err(error) => return Err(Refused::new(error, self)),
        };
        // `ndarray` refuses an empty shape over a `Vec` that has elements.
        let vec = if self.is_empty() {
            Vec::new()
        } else {
            self.into_vec()
        };
        let forwards =
            Array::from_shape_vec(shape, vec).expect("a buffer's layout fits and is disjoint");
        Ok(flip(forwards, &dims))
    }
}

fn dims_of<const N: usize>(
    array: &ArrayBase<impl RawData, impl Dimension>,
) -> Result<[Dim; N], Error> {
    check_rank(array.ndim(), N)?;
    from_outermost(array.shape(), array.strides())
}

/// The reversed extents, and the strides' magnitudes. `ndarray`'s constructors take no negative
/// stride, so [`flip`] puts the signs back.
fn shape_of<D: Dimension, const N: usize>(dims: &[Dim; N]) -> Result<StrideShape<D>, Error> {
    check_rank(D::NDIM.unwrap_or(N), N)?;
    let (mut shape, mut strides) = (D::zeros(N), D::zeros(N));
    for (axis, dim) in dims.iter().rev().enumerate() {
        shape[axis] = dim.extent as usize;
        if dim.extent > 1 {
            strides[axis] = dim.stride.unsigned_abs() as usize;
        }
    }
    let mut lengths = shape.slice().iter().map(|&length| length.max(1) as isize);
    if lengths.try_fold(1, isize::checked_mul).is_none() {
        let message = format!("the product of the lengths {shape:?} is too large for ndarray");
        return Err(Error::new(Status::BufferExtentsTooLarge, message));
    }
    // `ndarray` steps along the axes of an empty array too, so it must get its own strides of 0.
    if shape.slice().contains(&0) {
        return Ok(shape.into());
    }
    Ok(shape.strides(strides))
}

/// Turns round the axes whose strides were negative.
fn flip<S: RawData, D: Dimension>(mut array: ArrayBase<S, D>, dims: &[Dim]) -> ArrayBase<S, D> {
    for (axis, dim) in dims.iter().rev().enumerate() {
        if dim.stride < 0 && dim.extent > 1 {
            array.invert_axis(Axis(axis));
        }
    }
    array
}

fn check_rank(axes: usize, rank: usize) -> Result<(), Error> {
    if axes == rank {
        return Ok(());
    }
    let message =
        format!("the array has {axes} axes and the buffer {rank} dimensions; they must agree");
    Err(Error::new(Status::BadDimensions, message))
}
