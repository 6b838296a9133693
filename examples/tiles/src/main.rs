//! Blurs an image whose pixels are fetched a tile at a time, as from a disk or a server.

use std::ops::Range;

use halide_sys::{Buffer, Error, Query};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

const LENGTH: u8 = 9;

/// Fetches just the pixels that the pipeline needs for `region` of its output.
fn input_for(region: [Range<i32>; 2]) -> Result<Buffer<u8, 2>, Error> {
    // SAFETY: no pixel of the input decides which others are read.
    let needed = unsafe { Query::needed() };
    let bounds = pipelines::motion_blur::bounds(needed, LENGTH, region)?;
    let mut input = Buffer::with_dims(bounds.input)?;
    input.fill_with(|[x, y]| (x ^ y) as u8);
    Ok(input)
}

fn main() -> Result<(), Error> {
    let mut tiled = Buffer::<u8, 2>::new([10_000, 6_000])?;
    let mut largest = 0;
    for mut tile in tiled.view_mut().tiles([1024, 1024])? {
        let input = input_for(tile.region())?;
        pipelines::motion_blur(&input, LENGTH, &mut tile)?;
        largest = largest.max(input.len());
    }

    let mut whole = Buffer::new(tiled.extents())?;
    let input = input_for(whole.region())?;
    pipelines::motion_blur(&input, LENGTH, &mut whole)?;
    assert_eq!(tiled, whole);
    println!(
        "The same pixels, from {largest} input bytes at a time instead of {}.",
        input.len()
    );
    Ok(())
}
