//! Scalars by name, and their ranges.

use halide_sys::metadata::Scalar;
use halide_sys::{Buffer, Query, Status};
use pipelines::*;

fn ramp() -> Buffer<f32, 1> {
    Buffer::from_vec(Vec::from_iter((0..1000u16).map(f32::from)), [1000]).unwrap()
}

#[test]
fn params_have_the_generator_s_defaults_and_else_zero() {
    let defaults = grid::Params::default();
    let expected = grid::Params {
        sigma_space: 0.5,
        shift: 0,
        gain: 2.0,
        negate: true,
    };
    assert_eq!(defaults, expected);
    assert_eq!(
        defaults.realize(&ramp(), [3]).unwrap().into_vec(),
        [0.0, -4.0, -8.0]
    );

    let mut output = Buffer::new([2]).unwrap();
    let changed = grid::Params {
        shift: 7,
        negate: false,
        ..defaults
    };
    changed.call(&ramp(), &mut output).unwrap();
    assert_eq!(output.into_vec(), [14.0, 18.0]);
}

#[test]
#[allow(clippy::single_range_in_vec_init)]
fn an_added_range_stops_the_values_that_would_crash() {
    let (input, mut output) = (ramp(), Buffer::new([5]).unwrap());
    for (sigma, shift, status, words) in [
        (
            0.0,
            0,
            Status::ParamTooSmall,
            "sigmaSpace is 0 but must be at least 0.01",
        ),
        (
            f32::NAN,
            0,
            Status::ParamTooSmall,
            "sigmaSpace is NaN but must be a number",
        ),
        (
            f32::INFINITY,
            0,
            Status::ParamTooLarge,
            "sigmaSpace is inf but must be at most 1",
        ),
        (
            0.5,
            i32::MAX,
            Status::ParamTooLarge,
            "shift is 2147483647 but must be at most 300",
        ),
        (
            0.5,
            -5,
            Status::ParamTooSmall,
            "shift is -5 but must be at least -4",
        ),
    ] {
        let words = &["grid: ", words];
        assert_fails(
            grid(&input, sigma, shift, 1.0, false, &mut output),
            status,
            words,
        );
        assert_fails(
            grid::realize(&input, sigma, shift, 1.0, false, [5]),
            status,
            words,
        );
        let bounds = grid::bounds(Query::supplied(&input), sigma, shift, 1.0, false, [0..5]);
        assert_fails(bounds, status, words);
    }
    grid(&input, 0.01, 300, 1.0, false, &mut output).unwrap();
    assert_eq!(output[[0]], 300.0);

    let shift = grid::METADATA.argument("shift").unwrap();
    assert_eq!(
        [shift.min, shift.max],
        [-4, 300].map(|it| Some(Scalar::Int(it)))
    );
}

#[test]
fn a_declared_range_refuses_nan_in_every_build() {
    let words = ["gain is NaN"];
    for result in [
        grid::realize(&ramp(), 0.5, 0, f64::NAN, false, [5]),
        strict_grid::realize(&ramp(), 0.5, 0, f64::NAN, false, [5]),
    ] {
        assert_fails(result, Status::ParamTooSmall, &words);
    }
}

#[test]
fn a_buffer_with_no_estimates_has_an_empty_list() {
    assert_eq!(
        grid::METADATA.argument("input").unwrap().region_estimate,
        []
    );
}
