//! Extern stages written in Rust.

use halide_sys::{Buffer, Error, Status};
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
