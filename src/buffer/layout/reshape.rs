//! New layouts over the same elements.
//!
//! Each function takes a valid layout to a valid one whose coordinates map one to one into the
//! old ones. So the result stays inside the same memory, and overlaps itself only if the old did.

use std::array;
use std::cmp::Ordering;
use std::ops::Range;

use super::checks::coordinates_overflow;
use super::dim::{Dim, is_empty, offset};
use super::walk::walk;
use crate::error::Error;
use crate::runtime::Status;

/// A layout, and the offset in the old layout of the element at its mins (0 if it is empty).
pub type Part<const N: usize> = ([Dim; N], isize);

#[inline]
pub fn crop<const N: usize>(
    dims: &[Dim; N],
    d: usize,
    range: Range<i32>,
) -> Result<Part<N>, Error> {
    dimension(dims, d)?;
    let mut region = dims.map(Dim::range);
    region[d] = range;
    crop_to(dims, region)
}

#[inline]
pub fn crop_to<const N: usize>(dims: &[Dim; N], region: [Range<i32>; N]) -> Result<Part<N>, Error> {
    let mut part = *dims;
    for (d, Range { start, end }) in region.into_iter().enumerate() {
        let whole = dims[d].range();
        if start < whole.start || end < start || end > whole.end {
            return Err(outside(d, start.into()..end.into(), whole));
        }
        part[d] = Dim::new(start, end - start, dims[d].stride);
    }
    Ok(with_offset(dims, part))
}

/// The two sides of coordinate `at`, which have no coordinates in common.
#[inline]
pub fn split<const N: usize>(dims: &[Dim; N], d: usize, at: i32) -> Result<[Part<N>; 2], Error> {
    let Range { start, end } = dimension(dims, d)?.range();
    Ok([crop(dims, d, start..at)?, crop(dims, d, at..end)?])
}

/// A grid of parts with no coordinates in common, along dimension 0 first.
#[inline]
pub fn tiles<const N: usize>(
    dims: [Dim; N],
    size: [usize; N],
) -> Result<impl ExactSizeIterator<Item = Part<N>>, Error> {
    if let Some(d) = size.iter().position(|&size| size == 0) {
        let message = format!("the tile size in dimension {d} is 0; it must be at least 1");
        return Err(Error::new(Status::ConstraintViolated, message));
    }
    let size = size.map(|size| i32::try_from(size).unwrap_or(i32::MAX));
    let tile_count = |d: usize| (dims[d].extent as u32).div_ceil(size[d] as u32) as i32;
    let grid: [Dim; N] = array::from_fn(|d| Dim::new(0, tile_count(d), 0));
    Ok(walk(grid).map(move |(cell, _)| {
        let tile = array::from_fn(|d| {
            let (dim, skipped) = (dims[d], cell[d] * size[d]);
            Dim::new(
                dim.min + skipped,
                size[d].min(dim.extent - skipped),
                dim.stride,
            )
        });
        with_offset(&dims, tile)
    }))
}

/// Drops dimension `d` at one coordinate. `M` is `N - 1`.
#[inline]
pub fn slice<const N: usize, const M: usize>(
    dims: &[Dim; N],
    d: usize,
    at: i32,
) -> Result<Part<M>, Error> {
    let whole = dimension(dims, d)?.range();
    if !whole.contains(&at) {
        return Err(outside(d, at.into()..i64::from(at) + 1, whole));
    }
    let (cropped, offset) = crop(dims, d, at..at + 1)?;
    let without_d = array::from_fn(|i| if i < d { cropped[i] } else { cropped[i + 1] });
    Ok((without_d, offset))
}

/// Inserts a dimension `d` with the one coordinate `at`. `M` is `N + 1`.
#[inline]
pub fn embed<const N: usize, const M: usize>(
    dims: &[Dim; N],
    d: usize,
    at: i32,
) -> Result<Part<M>, Error> {
    if d > N {
        return Err(no_dimension(d, M));
    }
    // Any stride would do. A dense layout's is the one that pipelines are likely to demand.
    let before = dims[..d].last();
    let stride = before.map_or(1, |dim| dim.stride.saturating_mul(dim.extent));
    let new = with_min(d, Dim::new(0, 1, stride), at.into())?;
    let with_d = array::from_fn(|i| match i.cmp(&d) {
        Ordering::Less => dims[i],
        Ordering::Equal => new,
        Ordering::Greater => dims[i - 1],
    });
    Ok((with_d, 0))
}

#[inline]
pub fn translate<const N: usize>(dims: &[Dim; N], by: [i32; N]) -> Result<Part<N>, Error> {
    let mut part = *dims;
    for d in 0..N {
        part[d] = with_min(d, dims[d], i64::from(dims[d].min) + i64::from(by[d]))?;
    }
    Ok((part, 0))
}

#[inline]
pub fn set_mins<const N: usize>(dims: &[Dim; N], mins: [i32; N]) -> Result<Part<N>, Error> {
    let mut part = *dims;
    for d in 0..N {
        part[d] = with_min(d, dims[d], mins[d].into())?;
    }
    Ok((part, 0))
}

#[inline]
pub fn permute<const N: usize>(dims: &[Dim; N], order: [usize; N]) -> Result<Part<N>, Error> {
    if !(0..N).all(|d| order.contains(&d)) {
        let message = format!("the order {order:?} must name each dimension in 0..{N} once");
        return Err(Error::new(Status::BadDimensions, message));
    }
    Ok((order.map(|d| dims[d]), 0))
}

#[inline]
pub fn flip<const N: usize>(dims: &[Dim; N], d: usize) -> Result<Part<N>, Error> {
    let dim = dimension(dims, d)?;
    let mut part = *dims;
    if dim.extent == 1 || is_empty(dims) {
        return Ok((part, 0));
    }
    part[d].stride = dim.stride.checked_neg().ok_or_else(|| {
        let message = format!("dimension {d} has the stride i32::MIN, which has no opposite");
        Error::new(Status::BufferExtentsTooLarge, message)
    })?;
    Ok((part, (dim.extent - 1) as isize * dim.stride as isize))
}

/// Pairs a crop of `whole` with its offset.
#[inline]
fn with_offset<const N: usize>(whole: &[Dim; N], part: [Dim; N]) -> Part<N> {
    match offset(whole, part.map(|dim| dim.min)) {
        Some(first) if !is_empty(&part) => (part, first),
        _ => (part, 0),
    }
}

#[inline]
fn with_min(d: usize, dim: Dim, min: i64) -> Result<Dim, Error> {
    match i32::try_from(min) {
        Ok(min) if min.checked_add(dim.extent).is_some() => Ok(Dim { min, ..dim }),
        _ => Err(coordinates_overflow(d, min, dim.extent)),
    }
}

#[inline]
fn dimension<const N: usize>(dims: &[Dim; N], d: usize) -> Result<Dim, Error> {
    dims.get(d).copied().ok_or_else(|| no_dimension(d, N))
}

#[cold]
fn no_dimension(d: usize, rank: usize) -> Error {
    let message = format!("there is no dimension {d}; the dimensions are 0..{rank}");
    Error::new(Status::BadDimensions, message)
}

#[cold]
fn outside(d: usize, range: Range<i64>, whole: Range<i32>) -> Error {
    let message = format!(
        "{range:?} is not a range within dimension {d}, which covers {whole:?}; \
         coordinates start at the dimension's min"
    );
    Error::new(Status::AccessOutOfBounds, message)
}
