//! `copy_from` and `fill`, beside C++'s.

use std::ffi::c_void;
use std::hint::black_box;
use std::ptr;

use halide_sys::{Buffer, Dim, Element, Error, View, ViewMut};

use crate::{duration, race};

unsafe extern "C" {
    fn reference_write(
        src: *const c_void,
        src_dims: &[[i32; 3]; 3],
        dst: *mut c_void,
        dst_dims: &[[i32; 3]; 3],
        element_size: usize,
        repeats: usize,
    );
}

/// Extents, and the source's and the destination's strides. With no source it is a fill.
type Case = ([i32; 3], Option<[i32; 3]>, [i32; 3]);

/// Interleaved to planar and back.
pub fn interleave() -> Result<(), Error> {
    println!("| Image | Direction | u8 | u16 | f32 |\n|---|---|---|---|---|");
    for (w, h) in [(1920, 1080), (4000, 3000)] {
        for (name, c) in [("RGB", 3), ("RGBA", 4)] {
            let (planar, packed) = ([1, w, w * h], [c, c * w, 1]);
            for (direction, from, to) in [
                ("to planar", packed, planar),
                ("to interleaved", planar, packed),
            ] {
                let cells = each_type(([w, h, c], Some(from), to))?
                    .map(|[ours, theirs]| format!("{}, {:.1}x", duration(ours), theirs / ours));
                println!("| {w}x{h} {name} | {direction} | {} |", cells.join(" | "));
            }
        }
    }
    Ok(())
}

/// Every other kind of layout, on a tiny image and a large one.
pub fn layouts() -> Result<(), Error> {
    println!(
        "| Copy | 8x8 u8 | u16 | f32 | 1920x1080 u8 | u16 | f32 |\n|---|---|---|---|---|---|---|"
    );
    for ((name, small), (_, large)) in cases(8, 8).into_iter().zip(cases(1920, 1080)) {
        let times = [each_type(small)?, each_type(large)?].concat();
        let cells: Vec<_> = times
            .iter()
            .map(|[ours, theirs]| format!("{:.1}x", theirs / ours))
            .collect();
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}

fn cases(w: i32, h: i32) -> Vec<(&'static str, Case)> {
    let (grey, rgb) = ([w, h, 1], [w, h, 3]);
    let (planar, packed, rgbx) = ([1, w, w * h], [3, 3 * w, 1], [4, 4 * w, 1]);
    let padded = [3, 3 * w + 64, 1];
    vec![
        ("dense", (rgb, Some(planar), planar)),
        ("padded rows", (rgb, Some(padded), packed)),
        ("padded rows to planar", (rgb, Some(padded), planar)),
        ("planar to padded rows", (rgb, Some(planar), padded)),
        ("flip y", (rgb, Some([3, -3 * w, 1]), packed)),
        ("flip x, planar", (rgb, Some([-1, w, w * h]), planar)),
        ("flip x, interleaved", (rgb, Some([-3, 3 * w, 1]), packed)),
        ("BGR to RGB", (rgb, Some([3, 3 * w, -1]), packed)),
        ("RGBA to RGB", (rgb, Some(rgbx), packed)),
        ("RGBA to planar RGB", (rgb, Some(rgbx), planar)),
        ("planar RGB to RGBA", (rgb, Some(planar), rgbx)),
        ("one channel out", (grey, Some(packed), planar)),
        ("one channel in", (grey, Some(planar), packed)),
        ("every fifth column", (grey, Some([5, 5 * w, 0]), planar)),
        (
            "8 channels to planar",
            ([w, h, 8], Some([8, 8 * w, 1]), planar),
        ),
        (
            "8 channels to interleaved",
            ([w, h, 8], Some(planar), [8, 8 * w, 1]),
        ),
        ("transpose, grey", (grey, Some([h, 1, 0]), planar)),
        ("transpose, interleaved", (rgb, Some([3 * h, 3, 1]), packed)),
        ("broadcast a row", (grey, Some([1, 0, 0]), planar)),
        ("broadcast a column", (grey, Some([0, 1, 0]), planar)),
        ("broadcast a colour", (rgb, Some([0, 0, 1]), packed)),
        ("grey to RGB", (rgb, Some([1, w, 0]), packed)),
        ("fill", (rgb, None, planar)),
        ("fill padded rows", (rgb, None, padded)),
        ("fill one channel", (grey, None, packed)),
    ]
}

fn each_type(case: Case) -> Result<[[f64; 2]; 3], Error> {
    Ok([
        compare::<u8>(case)?,
        compare::<u16>(case)?,
        compare::<f32>(case)?,
    ])
}

/// Our seconds and C++'s over the same memory, once both have written the same bytes.
fn compare<T: Element + From<u8>>((extents, from, to): Case) -> Result<[f64; 2], Error> {
    let dims = |strides: [i32; 3]| [0, 1, 2].map(|d| Dim::new(0, extents[d], strides[d]));
    let memory = |strides: [i32; 3]| {
        let reach: i32 = (0..3).map(|d| (extents[d] - 1) * strides[d].abs()).sum();
        Buffer::<T, 1>::new([reach as usize + 1])
    };
    let mut pixels = memory(from.unwrap_or_default())?;
    pixels.fill_with(|[i]| T::from(((i as u32).wrapping_mul(0x9e37_79b1) >> 24) as u8));
    let source = View::with_dims(pixels.as_slice(), dims(from.unwrap_or_default()))?;

    let ours = |target: &mut ViewMut<T, 3>, repeats| {
        for _ in 0..repeats {
            match from {
                Some(_) => black_box(&mut *target)
                    .copy_from(black_box(&source))
                    .unwrap(),
                None => black_box(&mut *target).fill(T::from(7)),
            }
        }
    };
    let theirs = |target: &mut ViewMut<T, 3>, repeats| {
        let plain = |dims: &[Dim; 3]| dims.map(|dim| [dim.min, dim.extent, dim.stride]);
        let src = from.map_or(ptr::null(), |_| source.as_ptr().cast());
        let (src_dims, dst_dims) = (plain(source.dims()), plain(target.dims()));
        let dst = target.as_mut_ptr().cast();
        // SAFETY: the pointers and dimensions are those of live views of the type of this size.
        unsafe { reference_write(src, &src_dims, dst, &dst_dims, size_of::<T>(), repeats) }
    };

    let (mut actual, mut expected) = (memory(to)?, memory(to)?);
    ours(&mut ViewMut::with_dims(actual.as_mut_slice(), dims(to))?, 1);
    theirs(
        &mut ViewMut::with_dims(expected.as_mut_slice(), dims(to))?,
        1,
    );
    assert!(
        actual == expected,
        "results differ: {extents:?} from {from:?} to {to:?}"
    );

    let target = std::cell::RefCell::new(ViewMut::with_dims(actual.as_mut_slice(), dims(to))?);
    Ok(race([
        &mut |repeats| ours(&mut target.borrow_mut(), repeats),
        &mut |repeats| theirs(&mut target.borrow_mut(), repeats),
    ]))
}
