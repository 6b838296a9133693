//! Bounds queries: allocating what they answer, and calling, succeeds.

use halide_sys::{Buffer, Dim, Query, Status, View};
use pipelines::callbacks::mode;
use pipelines::*;

fn needed<T: halide_sys::Element, const N: usize>() -> Query<'static, T, N> {
    // SAFETY: it is used for no input whose contents decide bounds.
    unsafe { Query::needed() }
}

#[test]
fn a_stencil_needs_a_border() {
    let bounds = blur::bounds(needed(), [10..30, -5..5]).unwrap();
    assert_eq!(bounds.input.map(Dim::range), [9..31, -6..6]);
    assert_eq!(bounds.output.map(Dim::range), [10..30, -5..5]);
}

#[test]
fn every_answer_can_be_allocated_and_called() {
    for (width, height) in (1..12).flat_map(|width| (1..5).map(move |height| (width, height))) {
        let bounds = blur::bounds(needed(), [3..3 + width, 0..height]).unwrap();
        assert_eq!(bounds.output[0].extent, width.max(8));
        let input = Buffer::with_dims(bounds.input).unwrap();
        blur(&input, &mut Buffer::with_dims(bounds.output).unwrap()).unwrap();

        let bounds = interleaved::bounds(needed(), [0..width, 0..height, 0..3]).unwrap();
        let input = Buffer::with_dims(bounds.input).unwrap();
        assert_eq!(
            input.as_slice().len(),
            (width * height * 3) as usize,
            "{bounds:?}"
        );
        interleaved(&input, &mut Buffer::with_dims(bounds.output).unwrap()).unwrap();

        let bounds = staged::bounds(needed(), mode::WORK, [0..width, 0..height]).unwrap();
        assert_eq!(bounds.input[0].range(), 0..width + 1);
        let input = Buffer::with_dims(bounds.input).unwrap();
        staged(
            &input,
            mode::WORK,
            &mut Buffer::with_dims(bounds.output).unwrap(),
        )
        .unwrap();
    }
}

#[test]
fn a_boundary_condition_is_answered_within_the_image() {
    // SAFETY: no pixel decides bounds.
    let image = unsafe { Query::within([0..100, 0..100]) };
    let bounds = clamped_blur::bounds(image, [0..16, 50..100]).unwrap();
    assert_eq!(bounds.input.map(Dim::range), [0..17, 49..100]);
}

#[test]
#[allow(clippy::single_range_in_vec_init)]
fn an_input_that_decides_bounds_is_supplied() {
    let offset = View::new(&[7i8], [1]).unwrap();
    let bounds = shifted::bounds(needed(), Query::supplied(&offset), [0..4]).unwrap();
    assert_eq!(bounds.offset, *offset.dims());
    let mut input = Buffer::with_dims(bounds.input).unwrap();
    input.fill_with(|[x]| x as u8);
    let mut output = Buffer::with_dims(bounds.output).unwrap();
    shifted(&input, &offset, &mut output).unwrap();
    assert_eq!(output.as_slice(), [7, 8, 9, 10]);
}

#[test]
fn a_supplied_input_that_is_too_small_is_an_error() {
    let words = ["Input buffer input", "dimension 1"];
    let input = picture(5, 6);
    let bounds = brighten::bounds(Query::supplied(&input), 0, [0..5, 0..6]).unwrap();
    assert_eq!(bounds.input, *input.dims());
    let result = brighten::bounds(Query::supplied(&input), 0, [0..5, 0..7]);
    assert_fails(result, Status::AccessOutOfBounds, &words);

    // With 64-bit offsets, and in a layout that a call would stage.
    let pixels = Buffer::interleaved([8, 8, 3]).unwrap();
    any_large::bounds(Query::supplied(&pixels), [1..7, 1..7, 0..3]).unwrap();
    let result = any_large::bounds(Query::supplied(&pixels), [1..7, 1..8, 0..3]);
    assert_fails(result, Status::AccessOutOfBounds, &words);
    let pixels = Buffer::interleaved([8, 8, 3]).unwrap();
    wants_planar::bounds(Query::supplied(&pixels), [0..8, 0..8, 0..3]).unwrap();
    // Halide 22 refuses the stride first, which hides the size until the call.
    if halide_release() < 22 {
        let result = wants_planar::bounds(Query::supplied(&pixels), [0..8, 0..9, 0..3]);
        assert_fails(result, Status::AccessOutOfBounds, &words);
    }
    let result = wants_planar(&pixels, &mut Buffer::new([8, 9, 3]).unwrap());
    assert_fails(result, Status::AccessOutOfBounds, &words);
}

#[test]
fn an_output_is_never_rounded_down() {
    let bounds = rounds_down::bounds(needed(), [0..16, 0..2, 0..3]).unwrap();
    assert_eq!(bounds.output[0].range(), 0..16);
    let result = rounds_down::bounds(needed(), [0..19, 0..2, 0..3]);
    assert_fails(
        result,
        Status::ConstraintsMakeRequiredRegionSmaller,
        &["output", "0..19"],
    );
    let result = rounds_down::realize(&Buffer::new([19, 2, 3]).unwrap(), [19, 2, 3]);
    assert_fails(result, Status::ConstraintViolated, &["output.extent.0"]);
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn bad_regions_are_errors() {
    let ask = |region| blur::bounds(needed(), region);
    assert_fails(
        ask([5..0, 0..5]),
        Status::BufferExtentsNegative,
        &["blur::bounds: output", "5..0"],
    );
    assert_fails(
        ask([i32::MIN..i32::MAX, 0..5]),
        Status::BufferExtentsNegative,
        &["output"],
    );
    assert_fails(
        ask([i32::MAX - 9..i32::MAX, 0..5]),
        Status::BufferExtentsTooLarge,
        &["`output`"],
    );
    let result = any_pointwise::bounds(needed(), [0..100_000, 0..100_000, 0..3]);
    assert_fails(
        result,
        Status::BufferAllocationTooLarge,
        &["smaller output"],
    );
}
