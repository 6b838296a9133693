//! The usual layouts, from their extents.

use super::Dim;
use crate::{Error, Status};

/// Layouts for `with_dims`. Their mins are 0, and a `row_stride` counts elements, not bytes.
impl Dim {
    /// No gaps, with dimension 0 innermost. For `[width, height, channels]` that is planar.
    #[inline]
    pub fn dense<const N: usize>(extents: [usize; N]) -> Result<[Self; N], Error> {
        Ok(dense(extents)?.0)
    }

    /// Like [`dense`](Self::dense), with rows that start `row_stride` elements apart. A plane
    /// takes `row_stride * height` elements.
    pub fn padded<const N: usize>(
        extents: [usize; N],
        row_stride: usize,
    ) -> Result<[Self; N], Error> {
        const { assert!(N >= 2, "a layout with rows has at least two dimensions") };
        let mut dims = unplaced(extents)?;
        check_row(extents[0] as u64, row_stride)?;
        pack(&mut dims, [0], 1)?;
        pack(&mut dims, 1..N, row_stride as u64)?;
        Ok(dims)
    }

    /// `[width, height, channels]` with each pixel's channels side by side, as in RGBRGB.
    #[inline]
    pub fn interleaved(extents: [usize; 3]) -> Result<[Self; 3], Error> {
        let mut dims = unplaced(extents)?;
        pack(&mut dims, [2, 0, 1], 1)?;
        Ok(dims)
    }

    /// Like [`interleaved`](Self::interleaved), with rows that start `row_stride` elements apart.
    pub fn interleaved_padded(extents: [usize; 3], row_stride: usize) -> Result<[Self; 3], Error> {
        let mut dims = unplaced(extents)?;
        check_row(pack(&mut dims, [2, 0], 1)?, row_stride)?;
        pack(&mut dims, [1], row_stride as u64)?;
        Ok(dims)
    }
}

/// The dense layout and its element count.
#[inline]
pub fn dense<const N: usize>(extents: [usize; N]) -> Result<([Dim; N], u64), Error> {
    let mut dims = unplaced(extents)?;
    let count = pack(&mut dims, 0..N, 1)?;
    Ok((dims, count))
}

/// Makes the strides of a valid layout dense and positive, and returns its element count.
///
/// The mins stay, and so does the order of the strides' magnitudes. A broadcast dimension has no
/// place in that order and goes outermost, so that a stride of 1 stays 1.
pub fn compact(dims: &mut [Dim]) -> Result<usize, Error> {
    let mut order: Vec<usize> = (0..dims.len()).collect();
    order.sort_by_key(|&d| {
        let Dim { extent, stride, .. } = dims[d];
        (stride == 0, stride.unsigned_abs(), extent > 1)
    });
    pack(dims, order, 1)?;
    Ok(super::count(dims))
}

/// Dimensions that have their extents, and no strides yet.
#[inline]
fn unplaced<const N: usize>(extents: [usize; N]) -> Result<[Dim; N], Error> {
    let mut dims = [Dim::default(); N];
    for d in 0..N {
        dims[d].extent =
            i32::try_from(extents[d]).map_err(|_| too_big("extent", d, extents[d] as u64))?;
    }
    Ok(dims)
}

/// Nests the dimensions in `order`, the first `stride` apart. Returns the stride of a next one.
#[inline(always)]
fn pack(
    dims: &mut [Dim],
    order: impl IntoIterator<Item = usize>,
    mut stride: u64,
) -> Result<u64, Error> {
    for d in order {
        dims[d].stride = match i32::try_from(stride) {
            Ok(stride) => stride,
            // No step is ever taken with this stride.
            Err(_) if dims[d].extent == 1 || super::is_empty(dims) => 0,
            Err(_) => return Err(too_big("stride", d, stride)),
        };
        stride = stride.saturating_mul(u64::from(dims[d].extent as u32));
    }
    Ok(stride)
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
fn too_big(field: &str, d: usize, value: u64) -> Error {
    let message = format!(
        "dimension {d} would have the {field} {value}, but Halide's limit is {}; \
         split the data into smaller pieces",
        i32::MAX
    );
    Error::new(Status::BufferExtentsTooLarge, message)
}
