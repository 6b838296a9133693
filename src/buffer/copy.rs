//! Copying between any two layouts.

use super::layout::{Axis, Dim, Plan};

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
    let mut room = vec![Axis::ONCE; dst_dims.len()];
    if let Some(plan) = Plan::new(src_dims, dst_dims, element_size, &mut room) {
        // SAFETY: the plan visits exactly the elements that the caller vouches for.
        unsafe {
            run(
                src.offset(plan.src_start),
                dst.offset(plan.dst_start),
                plan.axes,
                element_size,
            )
        }
    }
}

unsafe fn run(src: *const u8, dst: *mut u8, axes: &[Axis], size: usize) {
    // SAFETY: each step along an axis stays on the plan's elements.
    unsafe {
        let Some((outer, inner)) = axes.split_last() else {
            return dst.copy_from_nonoverlapping(src, size);
        };
        for i in 0..outer.extent as isize {
            run(
                src.offset(i * outer.src),
                dst.offset(i * outer.dst),
                inner,
                size,
            );
        }
    }
}
