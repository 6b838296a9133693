//! Visiting every element of a layout.

use super::{Dim, count};

/// Each element's coordinates and offset, once, along dimension 0 first.
#[inline]
pub fn walk<const N: usize>(dims: [Dim; N]) -> Walk<N> {
    Walk {
        dims,
        coordinates: dims.map(|dim| dim.min),
        offset: 0,
        remaining: count(&dims),
    }
}

#[derive(Clone)]
pub struct Walk<const N: usize> {
    dims: [Dim; N],
    coordinates: [i32; N],
    offset: isize,
    remaining: usize,
}

impl<const N: usize> Iterator for Walk<N> {
    type Item = ([i32; N], isize);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.remaining = self.remaining.checked_sub(1)?;
        let item = (self.coordinates, self.offset);
        for (coordinate, dim) in self.coordinates.iter_mut().zip(&self.dims) {
            *coordinate += 1;
            if *coordinate < dim.min + dim.extent {
                self.offset += dim.stride as isize;
                break;
            }
            *coordinate = dim.min;
            self.offset -= (dim.extent - 1) as isize * dim.stride as isize;
        }
        Some(item)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<const N: usize> ExactSizeIterator for Walk<N> {}
