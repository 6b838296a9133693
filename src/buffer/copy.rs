//! Copying between any two layouts: choosing a kernel, and the loops around it.

use super::kernels::{Any, Kernel, Line, Rows, Run, Unzip, Zip, vectorised};
use super::layout::{Axis, Dim, Plan};

/// A loop shorter than this costs more to start than to run.
const SHORT: usize = 16;
/// The elements in a block whose cache lines, in both layouts, fit the first-level cache.
const BLOCK: usize = 2048;

/// Copies each element of one layout to its place in another, and touches no gap.
///
/// # Safety
/// The layouts are valid and have equal extents, and the pointers address their elements at the
/// mins. The source's elements are initialised and readable. The destination's are writable, and
/// overlap neither each other nor the source's.
pub(crate) unsafe fn copy_elements(
    src: *const u8,
    src_dims: &[Dim],
    dst: *mut u8,
    dst_dims: &[Dim],
    element_size: usize,
) {
    let mut on_stack = [Axis::ONCE; 4];
    let mut on_heap;
    let room = if dst_dims.len() <= on_stack.len() {
        &mut on_stack[..]
    } else {
        on_heap = vec![Axis::ONCE; dst_dims.len()];
        &mut on_heap[..]
    };
    let Some(plan) = Plan::new(src_dims, dst_dims, element_size, room) else {
        return;
    };
    let Plan {
        axes,
        unit,
        src_start,
        dst_start,
    } = plan;
    // SAFETY: the plan visits exactly the elements that the caller vouches for, `unit` bytes at a
    // time, and each kernel is chosen for that unit.
    unsafe {
        let (src, dst) = (src.offset(src_start), dst.offset(dst_start));
        let start = Cursor { src, dst, unit };
        match unit {
            _ if axes.is_empty() => dst.copy_from_nonoverlapping(src, unit),
            1 => start.lanes::<1>(axes),
            2 => start.lanes::<2>(axes),
            4 => start.lanes::<4>(axes),
            8 => start.lanes::<8>(axes),
            // Whole RGB and RGBA pixels.
            3 => start.scattered(Any::<3>::run, axes),
            6 => start.scattered(Any::<6>::run, axes),
            12 => start.scattered(Any::<12>::run, axes),
            16 => start.scattered(Any::<16>::run, axes),
            _ => start.nest(Rows::run, axes),
        }
    }
}

/// Where a copy, or a part of one, starts.
///
/// Its unsafe methods ask that each combination of steps along `axes` reach `unit` bytes that may
/// be read from `src`, and `unit` bytes of its own that may be written from `dst`.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub src: *const u8,
    pub dst: *mut u8,
    pub unit: usize,
}

impl Cursor {
    /// Goes `steps` along `axis`. Forming the pointers is safe; using them is not.
    #[inline(always)]
    pub fn step(self, axis: Axis, steps: usize) -> Self {
        Self {
            src: self.src.wrapping_offset(axis.src * steps as isize),
            dst: self.dst.wrapping_offset(axis.dst * steps as isize),
            ..self
        }
    }

    /// Copies units of `U` bytes that fit a vector's lanes.
    unsafe fn lanes<const U: usize>(self, axes: &mut [Axis]) {
        // SAFETY: reordering loops changes no step, and `shuffle` matched the kernel to them.
        unsafe {
            match shuffle::<U>(axes) {
                Some(kernel) => self.nest(kernel, axes),
                None => self.scattered(Any::<U>::run, axes),
            }
        }
    }

    /// Copies with a kernel that takes any strides, its inner loop a long one if there is any.
    unsafe fn scattered(self, kernel: Run, axes: &mut [Axis]) {
        let length = |axis: Axis| axis.extent.min(SHORT);
        let longest = (0..axes.len()).rev().max_by_key(|&i| length(axes[i]));
        (0..longest.unwrap_or(0))
            .rev()
            .for_each(|i| axes.swap(i, i + 1));
        // SAFETY: reordering loops changes no step.
        unsafe { self.blocks(kernel, axes) }
    }

    /// Halves the copy until it fits the cache, so that a transpose fetches each line once.
    unsafe fn blocks(self, kernel: Run, axes: &mut [Axis]) {
        if axes.iter().map(|axis| axis.extent).product::<usize>() <= BLOCK {
            // SAFETY: the caller's promise.
            return unsafe { self.nest(kernel, axes) };
        }
        let widest = (0..axes.len())
            .max_by_key(|&i| axes[i].spread())
            .unwrap_or(0);
        let whole = axes[widest];
        let half = whole.extent / 2;
        for (start, extent) in [(0, half), (half, whole.extent - half)] {
            axes[widest].extent = extent;
            // SAFETY: the halves divide the axis between them.
            unsafe { self.step(whole, start).blocks(kernel, axes) };
        }
        axes[widest] = whole;
    }

    /// Runs `kernel`, which must suit the two innermost axes, for each step along the others.
    unsafe fn nest(self, kernel: Run, axes: &[Axis]) {
        // SAFETY: each step stays within its axis.
        unsafe {
            match axes {
                [] => kernel(&self, &Axis::ONCE, &Axis::ONCE),
                [first] => kernel(&self, first, &Axis::ONCE),
                [first, second] => kernel(&self, first, second),
                [inner @ .., outer] => {
                    (0..outer.extent).for_each(|i| self.step(*outer, i).nest(kernel, inner));
                }
            }
        }
    }
}

/// Finds a kernel whose strides are constants, and moves the two axes that it takes to the front.
fn shuffle<const U: usize>(axes: &mut [Axis]) -> Option<Run> {
    let (first, unit) = (*axes.first()?, U as isize);
    if first.dst != unit || first.src % unit != 0 {
        return None;
    }
    let is_pixels = |axis: &Axis| axis.src == unit && axis.dst == unit * first.extent as isize;
    if first.extent <= 4 && axes.get(1).is_some_and(is_pixels) {
        return match first.extent {
            2 => Some(vectorised::<Zip<U, 2>>()),
            3 => Some(vectorised::<Zip<U, 3>>()),
            4 => Some(vectorised::<Zip<U, 4>>()),
            _ => None,
        };
    }
    let step = first.src / unit;
    let is_channels = |axis: &Axis| axis.src == unit && axis.extent as isize == step;
    if let (2..=4, Some(channels)) = (step, axes.iter().position(is_channels)) {
        axes.swap(1, channels);
        return Some(match step {
            2 => vectorised::<Unzip<U, 2>>(),
            3 => vectorised::<Unzip<U, 3>>(),
            _ => vectorised::<Unzip<U, 4>>(),
        });
    }
    match step {
        _ if first.extent < SHORT / 2 => None,
        -1 => Some(vectorised::<Line<U, -1>>()),
        0 => Some(vectorised::<Line<U, 0>>()),
        2 => Some(vectorised::<Line<U, 2>>()),
        3 => Some(vectorised::<Line<U, 3>>()),
        4 => Some(vectorised::<Line<U, 4>>()),
        _ => None,
    }
}
