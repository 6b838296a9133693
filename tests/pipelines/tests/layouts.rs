//! Any layout gives the right pixels or an error, and touches nothing else.

use fastrand::Rng;
use halide_sys::{Buffer, Dim, Error, Status, View, ViewMut};
use pipelines::*;

/// Zeroed memory between two inaccessible areas. Untouched pages cost nothing.
struct Guarded {
    mapping: *mut u8,
    bytes: usize,
}

impl Guarded {
    /// A multiple of every page size.
    const GUARD: usize = 1 << 16;

    fn new(bytes: usize) -> Self {
        let bytes = bytes.next_multiple_of(Self::GUARD);
        let mapping = pages::map(bytes, Self::GUARD);
        Self { mapping, bytes }
    }

    /// `len` elements that touch the lower guard, or the upper.
    fn slice<T: halide_sys::Element>(&mut self, len: usize, at_end: bool) -> &mut [T] {
        let spare = self.bytes.checked_sub(len * size_of::<T>()).unwrap();
        let start = Self::GUARD + if at_end { spare } else { 0 };
        // SAFETY: the range is open and aligned, and the tests use only integers.
        unsafe { std::slice::from_raw_parts_mut(self.mapping.add(start).cast(), len) }
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: this is the mapping from `new`.
        unsafe { pages::unmap(self.mapping, self.bytes + 2 * Self::GUARD) };
    }
}

/// `map` gives the start of `bytes` of memory with an inaccessible `guard` on either side.
#[cfg(unix)]
mod pages {
    pub fn map(bytes: usize, guard: usize) -> *mut u8 {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let (anywhere, whole) = (std::ptr::null_mut(), bytes + 2 * guard);
        // SAFETY: this maps new memory, and opens its middle.
        unsafe {
            let mapping = libc::mmap(anywhere, whole, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            assert_eq!(libc::mprotect(mapping.add(guard), bytes, access), 0);
            mapping.cast()
        }
    }

    pub unsafe fn unmap(mapping: *mut u8, whole: usize) {
        // SAFETY: the caller passes a mapping that nothing uses.
        unsafe { libc::munmap(mapping.cast(), whole) };
    }
}

#[cfg(windows)]
mod pages {
    const MEM_COMMIT: u32 = 0x1000;
    const MEM_RESERVE: u32 = 0x2000;
    const MEM_RELEASE: u32 = 0x8000;
    const PAGE_READWRITE: u32 = 4;

    unsafe extern "system" {
        fn VirtualAlloc(start: *mut u8, bytes: usize, action: u32, access: u32) -> *mut u8;
        fn VirtualFree(start: *mut u8, bytes: usize, action: u32) -> i32;
    }

    pub fn map(bytes: usize, guard: usize) -> *mut u8 {
        let (anywhere, whole) = (std::ptr::null_mut(), bytes + 2 * guard);
        // SAFETY: this reserves new memory, and opens its middle.
        unsafe {
            let mapping = VirtualAlloc(anywhere, whole, MEM_RESERVE, PAGE_READWRITE);
            assert!(!mapping.is_null());
            let middle = VirtualAlloc(mapping.add(guard), bytes, MEM_COMMIT, PAGE_READWRITE);
            assert!(!middle.is_null() || bytes == 0);
            mapping
        }
    }

    pub unsafe fn unmap(mapping: *mut u8, _: usize) {
        // SAFETY: the caller passes a mapping that nothing uses.
        unsafe { VirtualFree(mapping, 0, MEM_RELEASE) };
    }
}

fn span(dims: &[Dim]) -> usize {
    let reach = |dim: &Dim| (dim.extent as usize - 1) * dim.stride.unsigned_abs() as usize;
    dims.iter().map(reach).sum::<usize>() + 1
}

/// Any order of dimensions, with steps, padding and flips.
fn random_strides(rng: &mut Rng, dims: &mut [Dim; 3], may_broadcast: bool) {
    let mut order = [0, 1, 2];
    if rng.bool() {
        rng.shuffle(&mut order);
    }
    let mut step = [1, 1, 2, 3][rng.usize(..4)];
    for d in order {
        dims[d].stride = match rng.u8(..10) {
            0 | 1 => -step,
            2 if may_broadcast => 0,
            3 if dims[d].extent == 1 => rng.i32(..),
            _ => step,
        };
        step = step * dims[d].extent + [0, 0, 1, 50][rng.usize(..4)];
    }
}

/// Near 0, anywhere, at the ends of `i32`, or just where `min * stride` stops fitting.
fn random_min(rng: &mut Rng, stride: i32) -> i32 {
    let limit = i32::MAX - 16;
    let magnitude = match rng.u8(..12) {
        0 => rng.i32(0..limit),
        1 => limit - rng.i32(0..70_000),
        2..5 => (limit / stride.saturating_abs().max(1) / rng.i32(1..4) + rng.i32(-12..12)).abs(),
        5 | 6 => rng.i32(0..limit) >> rng.u8(..31),
        _ => rng.i32(0..10),
    };
    magnitude.min(limit) * if rng.bool() { 1 } else { -1 }
}

fn coordinates(dims: [Dim; 3]) -> impl Iterator<Item = [i32; 3]> {
    let plane = move |c| {
        dims[1]
            .range()
            .flat_map(move |y| dims[0].range().map(move |x| [x, y, c]))
    };
    dims[2].range().flat_map(plane)
}

fn model(input: &View<u32, 3>, r: i32, [x, y, c]: [i32; 3]) -> u32 {
    let terms = [
        (1, input[[x - r, y - r, c]]),
        (3, input[[x + r, y - r, c]]),
        (5, input[[x - r, y + r, c]]),
        (15, input[[x + r, y + r, c]]),
        (1, x as u32),
        (7, y as u32),
        (11, c as u32),
    ];
    (terms.iter()).fold(0u32, |sum, &(weight, value)| {
        sum.wrapping_add(value.wrapping_mul(weight))
    })
}

#[test]
fn random_layouts_between_guard_pages() {
    const GAP: u32 = 0xdead_beef;
    let mut rng = Rng::with_seed(2027);
    let (mut source, mut target) = (Guarded::new(1 << 20), Guarded::new(1 << 20));
    source
        .slice::<u32>(1 << 18, false)
        .fill_with(|| rng.u32(..));
    let (mut right, mut refused) = (0, 0);
    let total = rounds(10_000, 1_000_000);
    for round in 0..total {
        let r = i32::from(round % 3 > 0);
        let mut to = [12, 5, 3].map(|most| Dim::new(0, rng.i32(1..=most), 0));
        random_strides(&mut rng, &mut to, false);
        to = to.map(|dim| Dim::new(random_min(&mut rng, dim.stride), dim.extent, dim.stride));
        let mut from = to;
        for dim in &mut from[..2] {
            *dim = Dim::new(dim.min - r, dim.extent + 2 * r, 0);
        }
        let too_small = rng.u8(..20) == 0;
        from[rng.usize(..3)].min += i32::from(too_small);
        random_strides(&mut rng, &mut from, true);

        let input = View::with_dims(source.slice(span(&from), rng.bool()), from).unwrap();
        let memory = target.slice(span(&to), rng.bool());
        memory.fill(GAP);
        let mut output = ViewMut::with_dims(memory, to).unwrap();
        let result = match round % 3 {
            0 => any_pointwise(&input, &mut output),
            1 => any_stencil(&input, &mut output),
            _ => any_large(&input, &mut output),
        };
        let case = || format!("round {round}: {from:?} -> {to:?}: {result:?}");
        let farthest = to.iter().map(|dim| dim.min.abs()).max().unwrap();
        if result.is_ok() {
            assert!(!too_small, "{}", case());
            assert!(
                coordinates(to).all(|at| output[at] == model(&input, r, at)),
                "{}",
                case()
            );
            output.fill(GAP);
            right += 1;
        } else {
            let limit = if round % 3 == 2 {
                i32::MAX - 66_000
            } else {
                1 << 24
            };
            let huge_stride = (from.iter().chain(&to)).any(|dim| dim.stride == i32::MIN);
            assert!(too_small || farthest > limit || huge_stride, "{}", case());
            refused += 1;
        }
        assert!(memory.iter().all(|&value| value == GAP), "{}", case());
    }
    assert!(right > total / 2 && refused > 0);
    println!("figure: {total} random layouts: {right} right, {refused} refused");
}

#[test]
fn rows_far_from_the_origin_are_refused_unless_offsets_have_64_bits() {
    let dims = [
        Dim::new(0, 4096, 1),
        Dim::new(1_000_000, 4, 4096),
        Dim::new(0, 1, 0),
    ];
    let mut input =
        Buffer::with_dims([Dim::new(-1, 4098, 1), Dim::new(999_999, 6, 4098), dims[2]]).unwrap();
    input.fill_with(|[x, y, _]| (x ^ y) as u32);
    let mut output = Buffer::with_dims(dims).unwrap();
    let words = ["any_stencil: `input`", "large_buffers", "translate"];
    assert_fails(
        any_stencil(&input, &mut output),
        Status::BufferAllocationTooLarge,
        &words,
    );
    any_large(&input, &mut output).unwrap();
    assert!(coordinates(dims).all(|at| output[at] == model(&input.view(), 1, at)));
}

#[test]
fn a_stencil_at_the_end_of_i32_is_refused() {
    let (mut input, mut output) = (picture(10, 3), Buffer::new([8, 1]).unwrap());
    input.set_mins([i32::MAX - 10, -1]).unwrap();
    output.set_mins([i32::MAX - 8, 0]).unwrap();
    assert_fails(
        blur(&input, &mut output),
        Status::BufferExtentsTooLarge,
        &["`input`", "dimension 0"],
    );
}

#[test]
#[cfg(target_pointer_width = "64")]
fn tiles_of_a_three_gigapixel_image_work_in_place() -> Result<(), Error> {
    const SIZE: [usize; 2] = [60_000, 50_000];
    let (mut source, mut target) = (
        Guarded::new(SIZE[0] * SIZE[1]),
        Guarded::new(SIZE[0] * SIZE[1]),
    );
    let mut source = ViewMut::<u8, 2>::new(source.slice(SIZE[0] * SIZE[1], true), SIZE)?;
    let mut target = ViewMut::<u8, 2>::new(target.slice(SIZE[0] * SIZE[1], true), SIZE)?;
    for [x, y] in [[0, 0], [30_000, 20_000], [59_936, 49_936]] {
        let tile = || [x..x + 64, y..y + 64];
        let mut input = source.view_mut().cropped_to(tile())?;
        input.fill_with(|[x, y]| ((x + y) % 200) as u8);
        let mut output = target.view_mut().cropped_to(tile())?;
        brighten(&input, 1, &mut output)?;
        // This one reads its output, and writes only the first column.
        sparse_update(&mut output)?;
        assert_eq!(output[[x, y + 9]], input[[x, y + 9]] + 2);
        let rest = || [x + 1..x + 64, y..y + 64];
        let expected = input.cropped_to(rest())?;
        assert!(
            output
                .cropped_to(rest())?
                .iter()
                .copied()
                .eq(expected.iter().map(|it| it + 1))
        );
    }
    assert_eq!(target[[59_935, 49_999]], 0);
    Ok(())
}

#[test]
#[cfg(target_pointer_width = "64")]
fn large_buffers_may_span_more_than_32_bits() {
    let dims = |border: i32| {
        let plane = |extent: i32, stride| Dim::new(-border, extent + 2 * border, stride);
        [plane(4, 1), plane(2, 8), Dim::new(0, 3, i32::MAX)]
    };
    let (from, to) = (dims(1), dims(0));
    let (mut source, mut target) = (Guarded::new(4 * span(&from)), Guarded::new(4 * span(&to)));
    let mut input = ViewMut::with_dims(source.slice(span(&from), true), from).unwrap();
    input.fill_with(|[x, y, c]| (100 + x + 10 * y + 100 * c) as u32);
    let mut output = ViewMut::with_dims(target.slice(span(&to), true), to).unwrap();
    any_large(&input, &mut output).unwrap();
    assert!(coordinates(to).all(|at| output[at] == model(&input.view(), 1, at)));
}
