//! Any valid view goes to any pipeline, and `realize` makes new outputs.

use fastrand::Rng;
use halide_sys::{Buffer, Dim, Error, Status, View, ViewMut, control};
use pipelines::*;

type Pipeline = fn(&View<u16, 3>, &mut ViewMut<u16, 3>) -> Result<(), Error>;

macro_rules! pipelines {
    ($($name:ident)*) => {
        [$((stringify!($name), (|from, to| $name(from, to)) as Pipeline)),*]
    };
}

const GAP: u16 = 0xdead;

fn expected(input: u16, [x, y, c]: [i32; 3]) -> u16 {
    input.wrapping_add((x + 10 * y + 100 * c) as u16)
}

fn photo(extents: [usize; 3]) -> Buffer<u16, 3> {
    let mut photo = Buffer::interleaved(extents).unwrap();
    photo.fill_with(|[x, y, c]| (x * 31 + y * 7 + c) as u16);
    photo
}

#[track_caller]
fn assert_right(input: &View<u16, 3>, output: &View<u16, 3>) {
    let [width, height, channels] = output.region();
    for (y, c) in height.flat_map(|y| channels.clone().map(move |c| (y, c))) {
        for at in width.clone().map(|x| [x, y, c]) {
            assert_eq!(output[at], expected(input[at], at), "at {at:?}");
        }
    }
}

/// Any order of dimensions, with steps, padding, flips and for an input broadcasts. Also gives the
/// elements that it spans.
fn random_layout(rng: &mut Rng, mut dims: [Dim; 3], is_input: bool) -> ([Dim; 3], usize) {
    let mut order = [0, 1, 2];
    rng.shuffle(&mut order);
    let mut step = rng.i32(1..=2);
    for d in order {
        dims[d].stride = match rng.u8(..8) {
            0 => -step,
            1 if is_input => 0,
            _ => step,
        };
        step = step * dims[d].extent + [0, 0, 1, 7][rng.usize(..4)];
    }
    (dims, step as usize)
}

#[test]
fn random_layouts_go_to_every_kind_of_constraint() {
    let all = pipelines!(wants_planar wants_rgb wants_rgbx wants_dense wants_round_rows
        wants_equal_rows wants_page wants_fixed_rows);
    let mut rng = Rng::with_seed(12);
    for (name, pipeline) in all.iter().cycle().take(rounds(8_000, 400_000)) {
        let to = [20, 5, 3].map(|most| Dim::new(rng.i32(-3..3), rng.i32(1..=most), 0));
        let mut from = to;
        from[0].extent += rng.i32(0..3);
        let (from, from_len) = random_layout(&mut rng, from, true);
        let (to, to_len) = random_layout(&mut rng, to, false);
        let source = Vec::from_iter((0..=from_len).map(|_| rng.u16(..)));
        let mut target = vec![GAP; to_len + 1];

        let input = View::with_dims(&source[rng.usize(..2)..], from).unwrap();
        let mut output = ViewMut::with_dims(&mut target[rng.usize(..2)..], to).unwrap();
        pipeline(&input, &mut output)
            .unwrap_or_else(|error| panic!("{name}, {from:?} to {to:?}: {error}"));
        assert_right(&input, &output.view());
        output.fill(GAP);
        assert!(target.iter().all(|&it| it == GAP), "{name}: {to:?}");
    }
}

#[test]
fn large_images_are_staged_in_parts() {
    let size = [701, rounds(1003, 1003), 3];
    let (input, mut rgba) = (
        photo(size),
        Buffer::interleaved([size[0], size[1], 4]).unwrap(),
    );
    rgba.fill(GAP);
    for (_, pipeline) in pipelines!(wants_planar wants_rgb wants_round_rows) {
        let mut output = rgba.view_mut().cropped_to(input.region()).unwrap();
        output.fill(0);
        pipeline(&input.view(), &mut output).unwrap();
        assert_right(&input.view(), &output.view());
    }
    assert!(rgba.as_slice().chunks(4).all(|pixel| pixel[3] == GAP));
}

#[test]
fn a_layout_that_fits_is_never_copied() {
    alone(&[], || {
        const SIZE: [usize; 3] = [300, 200, 3];
        let padded = Dim::padded(SIZE, 320).unwrap();
        let (planes, mut result) = (
            Buffer::with_dims(padded).unwrap(),
            Buffer::new(SIZE).unwrap(),
        );
        wants_planar(&planes, &mut result).unwrap();
        assert_eq!(control::retained_memory(), 0);

        // Only the input is, and its copy is kept for the next call.
        let input = photo(SIZE);
        for _ in 0..3 {
            wants_planar(&input, &mut result).unwrap();
            assert_eq!(control::retained_memory() / (2 * 300 * 200 * 3), 1);
        }
    });
}

#[test]
fn elements_that_the_pipeline_does_not_write_keep_their_values() {
    let mut pixels = [7u8; 24];
    let transposed = [Dim::new(0, 4, 6), Dim::new(0, 3, 2)];
    sparse_update(&mut ViewMut::with_dims(&mut pixels, transposed).unwrap()).unwrap();
    assert_eq!(pixels[..6], [8, 7, 8, 7, 8, 7]);
    assert_eq!(pixels[6..], [7; 18]);
}

#[test]
fn a_constraint_that_no_layout_meets_names_its_argument() {
    let (rgba, mut output) = (photo([8, 8, 4]), Buffer::new([8, 8, 3]).unwrap());
    let words = ["wants_rgb", "`input`", "number of channels"];
    assert_fails(
        wants_rgb(&rgba, &mut output),
        Status::ConstraintViolated,
        &words,
    );

    let (input, mut too_wide) = (photo([65, 2, 1]), photo([65, 2, 1]));
    let result = wants_fixed_rows(&input, &mut too_wide);
    assert_fails(result, Status::ConstraintViolated, &["`input`", "64"]);
    assert_eq!(too_wide.as_slice(), input.as_slice());
}

#[test]
fn realize_gives_dense_buffers_of_the_extents_asked_for() {
    for size in [[10, 10, 3], [33, 9, 1], [64, 16, 3], [0, 4, 3]] {
        let input = photo(size.map(|it| it.max(1)));
        for output in [
            wide_vectors::realize(&input, size),
            rounds_up::realize(&input, size),
            wants_rgb::realize(&input, size),
        ] {
            let output = output.unwrap();
            assert_eq!(*output.dims(), Dim::dense(size).unwrap());
            assert_right(&input.view(), &output.view());
        }
    }
    let (ramp, is_odd) = two_outputs::realize(5, [3], [2, 2]).unwrap();
    assert_eq!(ramp.into_vec(), [5, 6, 7]);
    assert_eq!(is_odd.into_vec(), [false, true, true, false]);
    assert_eq!(
        total::realize(&View::new(&[2, 3], [2, 1]).unwrap(), []).unwrap()[[]],
        6
    );
}

#[test]
fn realize_computes_an_empty_output_that_another_reads() {
    for unwanted in [[0, 0], [0, 3], [2, 0], [1, 1]] {
        let (first, second) = chained_outputs::realize(unwanted, [2, 3]).unwrap();
        assert_eq!(first.extents(), unwanted);
        assert_eq!(second.into_vec(), [0, 2, 20, 22, 40, 42]);
    }
}

#[test]
fn realize_never_pads_an_input() {
    let wide = photo([32, 10, 3]);
    let corner = narrow_input::realize(&wide, [10, 10, 3]).unwrap();
    assert_right(&wide.view(), &corner.view());

    let icon = photo([10, 10, 3]);
    let cause = [
        "Input buffer input",
        "schedule computes [-22..10, 0..10, 0..3]",
        "GuardWithIf",
    ];
    assert_fails(
        narrow_input::realize(&icon, [10, 10, 3]),
        Status::AccessOutOfBounds,
        &cause,
    );
    let error = narrow_input(&icon, &mut icon.clone()).unwrap_err();
    assert!(
        error.message().contains(cause[1]) && !error.message().contains("smaller"),
        "{error}"
    );
}

#[test]
fn only_realize_enlarges_an_output() {
    let input = photo([10, 10, 3]);
    let words = ["Output buffer output", "`wide_vectors::realize`"];
    assert_fails(
        wide_vectors(&input, &mut input.clone()),
        Status::AccessOutOfBounds,
        &words,
    );
    let huge = wide_vectors::realize(&input, [1 << 31, 1, 1]);
    assert_fails(
        huge,
        Status::BufferExtentsTooLarge,
        &["wide_vectors: `output`"],
    );
}

#[test]
fn a_pipeline_with_no_bounds_query_gets_no_advice_to_ask_one() {
    let error = no_query(&picture(4, 4), 1, &mut picture(8, 8)).unwrap_err();
    assert_eq!(error.status(), Some(Status::AccessOutOfBounds));
    assert!(!error.message().contains("::bounds"), "{error}");
}

#[test]
fn reused_memory_shows_nothing_of_an_earlier_image() {
    alone(&[], || {
        const SIZE: [usize; 2] = [1200, 1000];
        let leave_a_secret = || {
            let secret = brighten::realize(&picture(SIZE[0], SIZE[1]), 255, SIZE).unwrap();
            let address = secret.as_ptr();
            drop(secret);
            assert!(control::retained_memory() >= SIZE[0] * SIZE[1]);
            address
        };
        // Memory is kept from the first call on.
        brighten::realize(&picture(1, 1), 0, [1, 1]).unwrap();
        let address = leave_a_secret();
        let buffers = [(); 2].map(|()| Buffer::<u8, 2>::new(SIZE).unwrap());
        assert!(buffers.iter().any(|it| it.as_ptr() == address));
        for buffer in buffers {
            assert_eq!(buffer.into_vec(), vec![0; SIZE[0] * SIZE[1]]);
        }

        leave_a_secret();
        let sparse = sparse_update::realize(SIZE).unwrap();
        assert_eq!(
            sparse.iter().map(|&it| usize::from(it)).sum::<usize>(),
            SIZE[1]
        );
    });
}
