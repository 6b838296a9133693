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

    /// Runs along each row in a plain loop, which the compiler can vectorise.
    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut visit: F) -> B {
        while self.remaining > 0 {
            if let Some(&row) = self.dims.first() {
                // `next` takes the row's last element, and moves to the next row.
                let (mut at, steps) = (self.coordinates, row.range().end - 1 - self.coordinates[0]);
                for step in 0..steps {
                    at[0] = self.coordinates[0] + step;
                    state = visit(
                        state,
                        (at, self.offset + step as isize * row.stride as isize),
                    );
                }
                self.coordinates[0] += steps;
                self.offset += steps as isize * row.stride as isize;
                self.remaining -= steps as usize;
            }
            if let Some(last) = self.next() {
                state = visit(state, last);
            }
        }
        state
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<const N: usize> ExactSizeIterator for Walk<N> {}
