//! Extern stages written in Rust.

use halide_sys::{Buffer, Error, Status, View, ViewMut};
use pipelines::callbacks::mode;
use pipelines::*;

fn run_stage(mode: i32) -> Result<Buffer<u16, 2>, Error> {
    let mut output = Buffer::new([8, 9])?;
    staged(&picture(9, 9), mode, &mut output).map(|()| output)
}

#[test]
fn an_extern_stage_answers_its_bounds_and_computes() {
    let (input, output) = (picture(9, 9), run_stage(mode::WORK).unwrap());
    for [x, y] in (0..8).flat_map(|x| (0..9).map(move |y| [x, y])) {
        let expected = u16::from(input[[x, y]] / 2) + u16::from(input[[x + 1, y]] / 2) + 1;
        assert_eq!(output[[x, y]], expected);
    }
    let too_wide = staged(&input, mode::WORK, &mut Buffer::new([9, 9]).unwrap());
    assert_fails(too_wide, Status::AccessOutOfBounds, &["input"]);
}

#[test]
fn an_extern_stage_never_sees_uninitialised_memory() {
    run_stage(mode::WORK).unwrap();
    assert!(
        run_stage(mode::IDLE)
            .unwrap()
            .iter()
            .all(|&value| value == 1)
    );
}

#[test]
fn an_extern_stage_that_fails_or_panics_fails_the_call() {
    let fails = |mode, words| assert_fails(run_stage(mode), Status::GenericError, words);
    fails(
        mode::FOREIGN_ERROR,
        &["staged: ", "`test_stage` failed", "is on fire"],
    );
    fails(mode::PANIC, &["`test_stage` panicked: stage trouble 1001"]);
    fails(mode::PANIC_IN_BOUNDS, &["no bounds today"]);
    fails(mode::BOMB, &["`test_stage` panicked"]);
    fails(mode::ERROR_OF_SUCCESS, &["still an error"]);
    assert!(run_stage(mode::WORK).is_ok());
}

#[test]
fn any_code_survives() {
    for code in [1, 12345, -4, -8, -50, i32::MIN, i32::MAX] {
        let error = run_stage(code).unwrap_err();
        assert_eq!(error.code(), code);
        assert_eq!(error.status(), Status::try_from(code).ok());
        assert!(error.message().contains("as asked"), "{error}");
    }
}

#[test]
fn a_nested_call_has_its_own_error() {
    assert!(run_stage(mode::SURVIVE_NESTED_FAILURE).is_ok());
    let words = ["staged: ", "fails_rows: ", "call 77"];
    assert_fails(
        run_stage(mode::NESTED_FAILURE),
        Status::RequirementFailed,
        &words,
    );
}

#[test]
fn a_stage_gets_its_scalars_and_only_the_elements_that_were_computed() {
    for scalar in [0, -3, 0x7654_32fe, i32::MIN + 1] {
        let mut output = Buffer::new([20, 12]).unwrap();
        awkward_stage(scalar, &mut output).unwrap();
        assert!(output.iter().all(|&value| value == 5));
    }
}

#[test]
fn uneven_tiles_fill_the_output_and_nothing_else() {
    alone(&[("HL_NUM_THREADS", "4")], || {
        let mut memory = Buffer::new([20, 40]).unwrap();
        for (height, shifts) in [1, 5, 8, 9, 21]
            .into_iter()
            .flat_map(|it| [(it, true), (it, false)])
        {
            memory.fill(99);
            let mut rows = memory.view_mut().cropped(1, 10..10 + height).unwrap();
            let pipeline = if shifts {
                awkward_shifted
            } else {
                awkward_guarded
            };
            pipeline(mode::NESTED_CALL, &mut rows).unwrap();
            assert!(rows.iter().all(|&value| value == 5));
            let changed = memory.iter().filter(|&&value| value != 99).count();
            assert_eq!(changed, 20 * height as usize);
        }
    });
}

#[test]
fn an_async_stage_does_not_disturb_the_rows_that_are_being_read() {
    let mut output = Buffer::new([30_000, 12]).unwrap();
    awkward_async(0, &mut output).unwrap();
    assert!(output.iter().all(|&value| value == 5));
}

#[test]
fn an_impossible_answer_about_bounds_is_an_error() {
    let call = |mode| awkward_stage(mode, &mut Buffer::new([20, 12]).unwrap());
    let far = Status::BufferExtentsTooLarge;
    assert_fails(call(mode::FAR_INPUT), far, &["`awkward`", "dimension 0"]);
    let shrunk = Status::AccessOutOfBounds;
    assert_fails(call(mode::SHRUNK_OUTPUT), shrunk, &["shrank dimension 1"]);
}

type Scheduled = fn(&View<i32, 2>, i32, i32, &mut ViewMut<i32, 2>) -> Result<(), Error>;

macro_rules! scheduled {
    ($($name:ident),*) => {
        [$((stringify!($name), (|a, b, c, d| $name(a, b, c, d)) as Scheduled)),*]
    };
}

/// Runs `pipeline` into the middle of a larger buffer. Checks that nothing around the output
/// changed, and if the call succeeded, that each pixel is right.
fn increment_within_margin(
    (name, pipeline): (&str, Scheduled),
    [width, height]: [i32; 2],
    multiple: i32,
    reach: i32,
) -> Result<(), Error> {
    const MARGIN: i32 = 70;
    let mut input = Buffer::new([width as usize, height as usize])?;
    input.fill_with(|[x, y]| x * 4096 + y);
    let mut memory = Buffer::new([width, height].map(|extent| (extent + 2 * MARGIN) as usize))?;
    memory.set_mins([-MARGIN; 2])?;
    memory.fill(-1);

    let mut output = memory.view_mut().cropped_to([0..width, 0..height])?;
    let result = pipeline(&input.view(), multiple, reach, &mut output);
    let case = format!("{name} at {width}x{height}, rounding to {multiple}, reaching {reach}");
    if result.is_ok() {
        let is_right = output.iter().zip(input.iter()).all(|(a, b)| *a == b + 1);
        assert!(is_right, "wrong pixels from {case}");
    }
    output.fill(-1);
    let is_untouched = memory.as_slice().iter().all(|&value| value == -1);
    assert!(is_untouched, "{case} wrote outside its output");
    result
}

#[test]
fn a_stage_is_right_at_every_size_under_every_schedule() {
    alone(&[("HL_NUM_THREADS", "4")], || {
        let pipelines = scheduled![
            split_output,
            split_in_strips,
            tiled_in_strips,
            rounded_in_strips,
            used_twice,
            async_at_root
        ];
        let heights = [1, 2, 11, 15, 16, 17, 31, 32, 33, 34, 47, 66, 131];
        for pipeline in pipelines {
            for size in heights.into_iter().flat_map(|it| [[5, it], [70, it]]) {
                for (multiple, reach) in [(1, 0), (8, 0), (1, 2), (8, 1), (-7, 0), (-8, 1)] {
                    let result = increment_within_margin(pipeline, size, multiple, reach);
                    assert_eq!(result, Ok(()), "{} at {size:?}", pipeline.0);
                }
            }
        }
    });
}

#[test]
fn a_split_stage_that_enlarges_the_pipelines_output_stays_inside_it() {
    let [pipeline] = scheduled![split_output];
    for size in [[1001, 751], [1920, 1083]] {
        increment_within_margin(pipeline, size, 8, 0).unwrap();
    }
}

#[test]
fn a_split_stage_with_bounds_beyond_the_pipelines_output_stays_inside_it() {
    for pipeline in scheduled![aligned_output, bounded_output] {
        for height in [17, 41, 90, 96] {
            increment_within_margin(pipeline, [9, height], 1, 0).unwrap();
        }
    }
}

#[test]
fn a_bounded_stage_writes_nothing_to_an_empty_output() {
    let mut ramp = Buffer::new([4]).unwrap();
    stage_beside_ramp(&mut Buffer::new([40_960, 0]).unwrap(), &mut ramp).unwrap();
    assert_eq!(ramp.as_slice(), [0, 1, 2, 3]);
}

#[test]
fn parallel_tiles_that_are_large_enough_for_shared_copies_finish() {
    alone(&[("HL_NUM_THREADS", "3")], || {
        let input = Buffer::new([8192, 48]).unwrap();
        let mut output = input.clone();
        for _ in 0..rounds(100, 5_000) {
            split_output(&input, 1, 0, &mut output).unwrap();
        }
        assert!(output.iter().all(|&value| value == 1));
    });
}

#[test]
fn a_last_strip_that_is_smaller_than_a_tile_is_right() {
    for pipeline in scheduled![split_in_strips, tiled_in_strips] {
        increment_within_margin(pipeline, [1920, 1090], 1, 0).unwrap();
    }
}

#[test]
fn a_tile_that_could_belong_to_two_requests_is_an_error() {
    let [pipeline] = scheduled![oversized_tiles];
    increment_within_margin(pipeline, [9, 17], 1, 0).unwrap();
    // The first strip's tile covers the whole image, as a second use of the function would.
    let result = increment_within_margin(pipeline, [9, 16], 1, 0);
    let words = ["`increment.output`", "split the stage by no more"];
    assert_fails(result, Status::AccessOutOfBounds, &words);
}
