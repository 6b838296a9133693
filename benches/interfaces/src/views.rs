//! Making, cutting, reading and converting views and buffers.

use std::hint::black_box;

use halide_sys::{Buffer, Dim, Error, View, ViewMut};
use image::{Rgb, RgbImage};
use ndarray::{Array3, Ix3};

use crate::time;

/// Each operation's seconds on an RGB image of bytes.
pub fn column(width: usize, height: usize) -> Result<Vec<(&'static str, f64)>, Error> {
    let (extents, len) = ([width, height, 3], width * height * 3);
    let (pixels, mut scratch) = (vec![1u8; len], vec![1u8; len]);
    let (view, dims) = (View::new(&pixels, extents)?, Dim::interleaved(extents)?);
    let tiles = view.tiles([64, 64, 3])?.len() as f64;
    let mut buffer = view.to_buffer()?;
    let mut vec = Some(pixels.clone());
    let image = RgbImage::new(width as u32, height as u32);
    let mut moved_image = Some(image.clone());
    let array = Array3::<u8>::zeros((3, height, width));
    let mut moved_array = Some(array.clone());
    let opaque = || *black_box(&view);
    let sum_by_index = || {
        let view = opaque();
        let [xs, ys, channels] = view.region();
        let mut sum = 0u32;
        for c in channels {
            for y in ys.clone() {
                xs.clone().for_each(|x| sum += u32::from(view[[x, y, c]]));
            }
        }
        sum
    };
    Ok(vec![
        (
            "`View::new`",
            time(|| View::new(black_box(&pixels), *black_box(&extents))),
        ),
        (
            "`View::with_dims`",
            time(|| View::with_dims(black_box(&pixels), *black_box(&dims))),
        ),
        (
            "`ViewMut::with_dims`",
            time(|| {
                ViewMut::with_dims(black_box(&mut scratch), *black_box(&dims))
                    .map(|view| view.as_ptr())
            }),
        ),
        ("`cropped`", time(|| opaque().cropped(1, black_box(2)..6))),
        ("`sliced`", time(|| opaque().sliced(2, black_box(1)))),
        (
            "`flipped`, then `permuted`",
            time(|| opaque().flipped(1)?.permuted([1, 0, 2])),
        ),
        (
            "`tiles` of 64x64, each",
            time(|| {
                opaque()
                    .tiles([64, 64, 3])
                    .unwrap()
                    .for_each(|tile| _ = black_box(&tile))
            }) / tiles,
        ),
        ("Summing by index", time(sum_by_index)),
        (
            "Summing by `iter`",
            time(|| opaque().iter().map(|&v| u32::from(v)).sum::<u32>()),
        ),
        ("`fill`", time(|| black_box(&mut buffer).fill(3))),
        (
            "`fill_with`",
            time(|| black_box(&mut buffer).fill_with(|[x, y, c]| (x + y + c) as u8)),
        ),
        (
            "`Buffer::new`",
            time(|| Buffer::<u8, 3>::new(*black_box(&extents))),
        ),
        (
            "`vec![0; len]`, for comparison",
            time(|| vec![0u8; black_box(len)]),
        ),
        (
            "`from_vec`, then `into_vec`",
            time(|| {
                let buffer = Buffer::from_vec(vec.take().unwrap(), *black_box(&extents));
                vec = Some(black_box(buffer).unwrap().into_vec());
            }),
        ),
        (
            "`View::from_image`, then `as_image`",
            time(|| View::from_image(black_box(&image))?.as_image::<Rgb<u8>>()),
        ),
        (
            "`Buffer::from_image`, then `into_image`",
            time(|| {
                let buffer = Buffer::from_image(moved_image.take().unwrap());
                moved_image = Some(black_box(buffer).unwrap().into_image().unwrap());
            }),
        ),
        (
            "`View::from_ndarray`, then `into_ndarray`",
            time(|| View::<u8, 3>::from_ndarray(black_box(&array).view())?.into_ndarray::<Ix3>()),
        ),
        (
            "`Buffer::from_ndarray`, then `into_ndarray`",
            time(|| {
                let buffer = Buffer::<u8, 3>::from_ndarray(moved_array.take().unwrap());
                moved_array = Some(black_box(buffer).unwrap().into_ndarray().unwrap());
            }),
        ),
    ])
}
