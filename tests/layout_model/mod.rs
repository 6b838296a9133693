//! A naive model of layouts, and seeded random ones.
#![allow(dead_code, reason = "each test crate uses a part")]

use std::array;
use std::ops::RangeInclusive;

use halide_sys::Dim;

/// A linear congruential generator; only its high bits are used.
pub struct Random(pub u64);

impl Random {
    pub fn within(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        let width = (i64::from(*range.end()) - i64::from(*range.start()) + 1) as u64;
        (i64::from(*range.start()) + ((self.0 >> 32) % width) as i64) as i32
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.within(0..=choices.len() as i32 - 1) as usize]
    }

    pub fn order<const N: usize>(&mut self) -> [usize; N] {
        let mut order = array::from_fn(|d| d);
        for d in 0..N {
            order.swap(d, self.within(0..=d as i32) as usize);
        }
        order
    }

    /// A layout that programs make: any nesting, at times padded, stepped or flipped, with any
    /// stride where no step is taken. It never overlaps itself.
    pub fn ordinary<const N: usize>(&mut self, extents: [i32; N]) -> [Dim; N] {
        let mut dims = [Dim::default(); N];
        let mut span = 1;
        for d in self.order::<N>() {
            let stride = match extents[d] == 1 || extents.contains(&0) {
                true => self.pick(&[0, 1, -1, 7, i32::MAX, i32::MIN]),
                false => (span + self.pick(&[0, 0, 0, 0, 0, 1, 2, 3])) * self.pick(&[1, 1, 1, -1]),
            };
            if extents[d] > 1 && !extents.contains(&0) {
                span += (extents[d] - 1) * stride.abs();
            }
            let min = self.pick(&[0, 0, -3, 5, i32::MIN, i32::MAX - extents[d]]);
            dims[d] = Dim::new(min, extents[d], stride);
        }
        dims
    }
}

/// Every element's coordinates and its index from the lowest one, along dimension 0 first.
pub fn elements<const N: usize>(dims: &[Dim; N]) -> Vec<([i32; N], usize)> {
    let mut all = vec![([0; N], 0i64)];
    for (d, dim) in dims.iter().enumerate() {
        let before = std::mem::take(&mut all);
        for step in 0..dim.extent {
            for &(mut coordinates, offset) in &before {
                coordinates[d] = dim.min + step;
                all.push((
                    coordinates,
                    offset + i64::from(step) * i64::from(dim.stride),
                ));
            }
        }
    }
    let lowest = all.iter().map(|element| element.1).min().unwrap_or(0);
    all.into_iter()
        .map(|(coordinates, offset)| (coordinates, (offset - lowest) as usize))
        .collect()
}

/// The least length of a slice that holds the elements.
pub fn span<const N: usize>(elements: &[([i32; N], usize)]) -> usize {
    elements
        .iter()
        .map(|element| element.1 + 1)
        .max()
        .unwrap_or(0)
}
