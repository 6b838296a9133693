//! The two innermost loops of a copy.
//!
//! They are plain loops over units of `U` bytes. Where the strides are constants, the compiler
//! turns them into vector shuffles.

use super::layout::Axis;

/// Where a copy, or a part of one, starts.
///
/// It is *valid* for some axes if each combination of steps along them reaches `unit` bytes that
/// may be read from `src`, and `unit` bytes of its own that may be written from `dst`.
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
}

/// A [`Kernel::run`].
pub(super) type KernelFn = unsafe fn(&Cursor, &Axis, &Axis);

pub(super) trait Kernel {
    /// Copies one unit for each pair of steps along the two axes.
    ///
    /// # Safety
    /// `start` is valid for the two axes, and the unit and the axes are as the kernel describes.
    unsafe fn run(start: &Cursor, first: &Axis, second: &Axis);
}

/// The kernel as compiled for this CPU. The x86 baseline has no byte shuffle.
pub(super) fn vectorised<K: Kernel>() -> KernelFn {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        unsafe fn avx2<K: Kernel>(start: &Cursor, first: &Axis, second: &Axis) {
            // SAFETY: this stands in for `K::run`, so `start` is valid for axes that suit `K`.
            unsafe { K::run(start, first, second) }
        }
        return avx2::<K>;
    }
    K::run
}

/// Any strides and any unit; for units that are whole rows.
pub struct Rows;

impl Kernel for Rows {
    unsafe fn run(&start: &Cursor, &first: &Axis, &second: &Axis) {
        for j in 0..second.extent {
            for i in 0..first.extent {
                let Cursor { src, dst, unit } = start.step(second, j).step(first, i);
                // SAFETY: the steps are within the axes.
                unsafe { dst.copy_from_nonoverlapping(src, unit) };
            }
        }
    }
}

/// Any strides.
pub struct Any<const U: usize>;

impl<const U: usize> Kernel for Any<U> {
    unsafe fn run(&start: &Cursor, &first: &Axis, &second: &Axis) {
        for j in 0..second.extent {
            for i in 0..first.extent {
                let Cursor { src, dst, .. } = start.step(second, j).step(first, i);
                // SAFETY: the steps are within the axes.
                unsafe { dst.copy_from_nonoverlapping(src, U) };
            }
        }
    }
}

/// Flips, fills and single channels: the first axis writes adjacent units and reads every
/// `STEP`th.
pub struct Line<const U: usize, const STEP: isize>;

impl<const U: usize, const STEP: isize> Kernel for Line<U, STEP> {
    #[inline(always)]
    unsafe fn run(&start: &Cursor, &line: &Axis, &lines: &Axis) {
        for j in 0..lines.extent {
            let (src, dst) = units::<U>(start.step(lines, j));
            for i in 0..line.extent {
                // SAFETY: `i` is within the line, whose strides are `STEP` units and one unit.
                unsafe { *dst.add(i) = *src.offset(i as isize * STEP) };
            }
        }
    }
}

/// Planar to interleaved: the first axis has `C` channels, adjacent in the destination, and the
/// second has pixels, adjacent in both.
pub struct Zip<const U: usize, const C: usize>;

impl<const U: usize, const C: usize> Kernel for Zip<U, C> {
    #[inline(always)]
    unsafe fn run(&start: &Cursor, &channels: &Axis, &pixels: &Axis) {
        let (_, dst) = units::<U>(start);
        for i in 0..pixels.extent {
            for c in 0..C {
                let (plane, _) = units::<U>(start.step(channels, c));
                // SAFETY: `i` and `c` are within their axes, whose strides are as `Zip` describes.
                unsafe { *dst.add(i * C + c) = *plane.add(i) };
            }
        }
    }
}

/// Interleaved to planar: the first axis has pixels, adjacent in both, and the second has `C`
/// channels, adjacent in the source.
pub struct Unzip<const U: usize, const C: usize>;

impl<const U: usize, const C: usize> Kernel for Unzip<U, C> {
    #[inline(always)]
    unsafe fn run(&start: &Cursor, &pixels: &Axis, &channels: &Axis) {
        const STRIP_BYTES: usize = 512;
        let (src, _) = units::<U>(start);
        let mut first = 0;
        while first < pixels.extent {
            // Bytes vectorise best pixel by pixel. Wider units are bound by memory, and there it is
            // faster to write a strip of one plane at a time.
            let strip = if U == 1 {
                1
            } else {
                (STRIP_BYTES / U).min(pixels.extent - first)
            };
            for c in 0..C {
                let (_, plane) = units::<U>(start.step(channels, c));
                for i in 0..strip {
                    // SAFETY: `first + i` and `c` are within their axes, whose strides are as `Unzip`
                    // describes.
                    unsafe { *plane.add(first + i) = *src.add((first + i) * C + c) };
                }
            }
            first += strip;
        }
    }
}

/// The source and the destination, as pointers to units.
#[inline(always)]
fn units<const U: usize>(at: Cursor) -> (*const [u8; U], *mut [u8; U]) {
    (at.src.cast(), at.dst.cast())
}
