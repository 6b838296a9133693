//! Copying between any two layouts: choosing a kernel, and the loops around it.

use super::kernels::{Any, Cursor, Kernel, KernelFn, Line, Rows, Unzip, Zip, vectorised};
use super::layout::{Axis, Dim, Plan};
use super::tuning::{self, Work};

/// A loop shorter than this costs more to start than to run.
const SHORT_LOOP: usize = 16;
/// A [`Line`] of fewer units fills no vector.
const SHORTEST_LINE: usize = 8;
/// The units in a block whose cache lines, in both layouts, fit the first-level cache.
const BLOCK_UNITS: usize = 2048;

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
    // SAFETY: the plan visits exactly the layouts' elements, which are readable in the source, and
    // writable and disjoint in the destination.
    unsafe {
        let (src, dst) = (src.offset(src_start), dst.offset(dst_start));
        let start = Cursor { src, dst, unit };
        let bytes = unit * axes.iter().map(|axis| axis.extent).product::<usize>();
        if tuning::is_worth_sharing(bytes) {
            start.copy_in_parts(axes, bytes);
        } else {
            start.copy(axes);
        }
    }
}

// SAFETY: a cursor is only a pair of addresses, and using those is `unsafe`.
unsafe impl Sync for Cursor {}

/// The loops around a kernel. Each method needs the cursor to be valid for `axes`.
impl Cursor {
    /// Shares the copy out along a loop that is far out in both layouts, which for images is rows.
    #[inline(never)]
    unsafe fn copy_in_parts(self, axes: &[Axis], bytes: usize) {
        const BYTES: Axis = Axis {
            extent: 0,
            src: 1,
            dst: 1,
        };
        // Any long loop beats a short one, which makes too few parts. Then the widest wins.
        let suitability = |&index: &usize| {
            let is_long = axes[index].extent >= SHORT_LOOP;
            (is_long, axes[index].span())
        };
        let Some(outer) = (0..axes.len()).max_by_key(suitability) else {
            // SAFETY: the parts divide the one run of bytes among them.
            return tuning::in_parts(Work::Copying, bytes, bytes, &|part| unsafe {
                let Cursor { src, dst, .. } = self.step(BYTES, part.start);
                dst.copy_from_nonoverlapping(src, part.len());
            });
        };
        tuning::in_parts(Work::Copying, axes[outer].extent, bytes, &|part| {
            let mut part_axes = axes.to_vec();
            part_axes[outer].extent = part.len();
            // SAFETY: the parts divide the axis among them, so each writes elements of its own.
            unsafe { self.step(axes[outer], part.start).copy(&mut part_axes) };
        });
    }

    #[inline]
    unsafe fn copy(self, axes: &mut [Axis]) {
        // SAFETY: each kernel is chosen for the unit.
        unsafe {
            if axes.is_empty() {
                return self.dst.copy_from_nonoverlapping(self.src, self.unit);
            }
            match self.unit {
                1 => self.copy_small_units::<1>(axes),
                2 => self.copy_small_units::<2>(axes),
                4 => self.copy_small_units::<4>(axes),
                8 => self.copy_small_units::<8>(axes),
                // Whole RGB and RGBA pixels.
                3 => self.copy_scattered(Any::<3>::run, axes),
                6 => self.copy_scattered(Any::<6>::run, axes),
                12 => self.copy_scattered(Any::<12>::run, axes),
                16 => self.copy_scattered(Any::<16>::run, axes),
                _ => self.run_loops(Rows::run, axes),
            }
        }
    }

    /// Copies units of `U` bytes, which fit a vector's lanes.
    unsafe fn copy_small_units<const U: usize>(self, axes: &mut [Axis]) {
        // SAFETY: reordering loops changes no step, and `shuffle_kernel` matched the kernel to
        // them.
        unsafe {
            match shuffle_kernel::<U>(axes) {
                Some(kernel) => self.run_loops(kernel, axes),
                None => self.copy_scattered(Any::<U>::run, axes),
            }
        }
    }

    /// Copies with a kernel that takes any strides, its inner loop a long one if there is any.
    unsafe fn copy_scattered(self, kernel: KernelFn, axes: &mut [Axis]) {
        // Among loops that are long enough, the innermost is best for the cache.
        let length = |index: usize| axes[index].extent.min(SHORT_LOOP);
        let mut longest = 0;
        for index in 1..axes.len() {
            if length(index) > length(longest) {
                longest = index;
            }
        }
        // Moves it to the front, and keeps the others in order.
        for index in (0..longest).rev() {
            axes.swap(index, index + 1);
        }
        // SAFETY: reordering loops changes no step.
        unsafe { self.copy_in_blocks(kernel, axes) }
    }

    /// Halves the copy until it fits the cache, so that a transpose fetches each line once.
    unsafe fn copy_in_blocks(self, kernel: KernelFn, axes: &mut [Axis]) {
        if axes.iter().map(|axis| axis.extent).product::<usize>() <= BLOCK_UNITS {
            // SAFETY: the cursor is valid for `axes`.
            return unsafe { self.run_loops(kernel, axes) };
        }
        let widest = (0..axes.len()).max_by_key(|&i| axes[i].span()).unwrap_or(0);
        let whole = axes[widest];
        let half = whole.extent / 2;
        for (start, extent) in [(0, half), (half, whole.extent - half)] {
            axes[widest].extent = extent;
            // SAFETY: the halves divide the axis between them.
            unsafe { self.step(whole, start).copy_in_blocks(kernel, axes) };
        }
        axes[widest] = whole;
    }

    /// Runs `kernel`, which must suit the two innermost axes, for each step along the others.
    unsafe fn run_loops(self, kernel: KernelFn, axes: &[Axis]) {
        // SAFETY: each step stays within its axis.
        unsafe {
            match axes {
                [] => kernel(&self, &Axis::ONCE, &Axis::ONCE),
                [first] => kernel(&self, first, &Axis::ONCE),
                [first, second] => kernel(&self, first, second),
                [inner @ .., outer] => {
                    (0..outer.extent).for_each(|i| self.step(*outer, i).run_loops(kernel, inner));
                }
            }
        }
    }
}

/// Finds a kernel whose strides are constants, and moves the two axes that it takes to the front.
fn shuffle_kernel<const U: usize>(axes: &mut [Axis]) -> Option<KernelFn> {
    let (first, unit) = (*axes.first()?, U as isize);
    if first.dst != unit || first.src % unit != 0 {
        return None;
    }

    // Planar to interleaved: the innermost loop is over channels, and the next over pixels.
    let is_pixels = |axis: &Axis| axis.src == unit && axis.dst == unit * first.extent as isize;
    if axes.get(1).is_some_and(is_pixels) {
        match first.extent {
            2 => return Some(vectorised::<Zip<U, 2>>()),
            3 => return Some(vectorised::<Zip<U, 3>>()),
            4 => return Some(vectorised::<Zip<U, 4>>()),
            _ => {}
        }
    }

    // Interleaved to planar: the innermost loop is over pixels, and some other over all channels.
    let src_step = first.src / unit;
    let is_channels = |axis: &Axis| axis.src == unit && axis.extent as isize == src_step;
    if let (2..=4, Some(channels)) = (src_step, axes.iter().position(is_channels)) {
        axes.swap(1, channels);
        return Some(match src_step {
            2 => vectorised::<Unzip<U, 2>>(),
            3 => vectorised::<Unzip<U, 3>>(),
            _ => vectorised::<Unzip<U, 4>>(),
        });
    }

    if first.extent < SHORTEST_LINE {
        return None;
    }
    match src_step {
        -1 => Some(vectorised::<Line<U, -1>>()),
        0 => Some(vectorised::<Line<U, 0>>()),
        2 => Some(vectorised::<Line<U, 2>>()),
        3 => Some(vectorised::<Line<U, 3>>()),
        4 => Some(vectorised::<Line<U, 4>>()),
        _ => None,
    }
}
