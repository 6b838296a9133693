//! The usual layouts, from their extents.

use super::dim::{Dim, count, is_empty};
use crate::error::Error;
use crate::runtime::Status;

/// Layouts for `with_dims`. Their mins are 0, and a `row_stride` counts elements, not bytes.
impl Dim {
    /// No gaps, with dimension 0 innermost. For `[width, height, channels]` that is planar.
    #[inline]
    pub fn dense<const N: usize>(extents: [usize; N]) -> Result<[Self; N], Error> {
        let mut dims = [Dim::default(); N];
        make_dense(&mut dims, extents)?;
        Ok(dims)
    }

    /// Like [`dense`](Self::dense), with rows that start `row_stride` elements apart. A plane
    /// takes `row_stride * height` elements.
    pub fn padded<const N: usize>(
        extents: [usize; N],
        row_stride: usize,
    ) -> Result<[Self; N], Error> {
        const { assert!(N >= 2, "a layout with rows has at least two dimensions") };
        let mut dims = [Dim::default(); N];
        set_extents(&mut dims, extents)?;
        check_row(extents[0] as u64, row_stride)?;
        pack(&mut dims, [0], 1)?;
        pack(&mut dims, 1..N, row_stride as u64)?;
        Ok(dims)
    }

    /// `[width, height, channels]` with each pixel's channels side by side, as in RGBRGB.
    #[inline]
    pub fn interleaved(extents: [usize; 3]) -> Result<[Self; 3], Error> {
        let mut dims = [Dim::default(); 3];
        set_extents(&mut dims, extents)?;
        // Channels innermost, then x, then y.
        pack(&mut dims, [2, 0, 1], 1)?;
        Ok(dims)
    }

    /// Like [`interleaved`](Self::interleaved), with rows that start `row_stride` elements apart.
    pub fn interleaved_padded(extents: [usize; 3], row_stride: usize) -> Result<[Self; 3], Error> {
        let mut dims = [Dim::default(); 3];
        set_extents(&mut dims, extents)?;
        let row = pack(&mut dims, [2, 0], 1)?;
        check_row(row, row_stride)?;
        pack(&mut dims, [1], row_stride as u64)?;
        Ok(dims)
    }
}

/// Gives `dims` these extents and dense strides, and returns the element count.
///
/// It works in place because an array that passes through a `Result` does not stay in registers.
#[inline]
pub fn make_dense<const N: usize>(dims: &mut [Dim; N], extents: [usize; N]) -> Result<u64, Error> {
    set_extents(dims, extents)?;
    pack(dims, 0..N, 1)
}

/// Makes the strides of a valid layout dense and positive, and returns its element count.
///
/// The mins stay, and so does the order of the strides' magnitudes. A broadcast dimension has no
/// place in that order and goes outermost, so that a stride of 1 stays 1.
pub fn compact(dims: &mut [Dim]) -> Result<usize, Error> {
    let order = nesting_order(dims);
    pack(dims, order, 1)?;
    Ok(count(dims))
}

/// The dimensions of a layout, innermost first.
pub fn nesting_order(dims: &[Dim]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..dims.len()).collect();
    order.sort_by_key(|&d| Nesting::of(dims[d]));
    order
}

/// How far out a dimension nests. Earlier fields decide first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Nesting {
    is_broadcast: bool,
    step: u32,
    /// A dimension of extent 1 has the same stride as the one just outside it.
    is_stepped: bool,
}

impl Nesting {
    fn of(dim: Dim) -> Self {
        Self {
            is_broadcast: dim.stride == 0,
            step: dim.stride.unsigned_abs(),
            is_stepped: dim.extent > 1,
        }
    }
}

/// The layout of `N` axes that are listed with x last, as in C and NumPy.
#[cfg(feature = "ndarray")]
pub fn from_outermost<const N: usize>(
    shape: &[usize],
    strides: &[isize],
) -> Result<[Dim; N], Error> {
    let mut dims = [Dim::default(); N];
    set_extents(&mut dims, std::array::from_fn(|d| shape[N - 1 - d]))?;
    for (d, &stride) in strides.iter().rev().enumerate() {
        set_stride(&mut dims, d, stride as i128)?;
    }
    Ok(dims)
}

#[inline]
fn set_extents<const N: usize>(dims: &mut [Dim; N], extents: [usize; N]) -> Result<(), Error> {
    for (d, extent) in extents.into_iter().enumerate() {
        dims[d].extent = i32::try_from(extent).map_err(|_| too_big("extent", d, extent as i128))?;
    }
    Ok(())
}

/// Gives the first dimension in `order` the `stride`, and nests each later one densely around it.
/// Returns the stride that one more dimension would get.
#[inline(always)]
fn pack(
    dims: &mut [Dim],
    order: impl IntoIterator<Item = usize>,
    mut stride: u64,
) -> Result<u64, Error> {
    for d in order {
        set_stride(dims, d, stride.into())?;
        stride = stride.saturating_mul(u64::from(dims[d].extent as u32));
    }
    Ok(stride)
}

#[inline(always)]
fn set_stride(dims: &mut [Dim], d: usize, stride: i128) -> Result<(), Error> {
    dims[d].stride = match i32::try_from(stride) {
        Ok(stride) => stride,
        // No step is ever taken with this stride.
        Err(_) if dims[d].extent == 1 || is_empty(dims) => 0,
        Err(_) => return Err(too_big("stride", d, stride)),
    };
    Ok(())
}

fn check_row(row: u64, row_stride: usize) -> Result<(), Error> {
    if row <= row_stride as u64 {
        return Ok(());
    }
    let message = format!(
        "row_stride is {row_stride}, but a row has {row} elements; \
         give the distance between the starts of rows in elements, not pixels"
    );
    Err(Error::new(Status::ConstraintViolated, message))
}

#[cold]
fn too_big(field: &str, d: usize, value: i128) -> Error {
    let message = format!(
        "dimension {d} would have the {field} {value}, but Halide's limit is {}; \
         split the data into smaller pieces",
        i32::MAX
    );
    Error::new(Status::BufferExtentsTooLarge, message)
}
