//! Every kind of argument reaches the pipeline, and its metadata reaches Rust.

use halide_sys::half::{bf16, f16};
use halide_sys::metadata::{Kind, Scalar};
use halide_sys::{Buffer, Dim, Element, ElementType, Status, View, ViewMut};
use pipelines::*;

fn row<T: Element>(values: &[T]) -> Buffer<T, 1> {
    Buffer::from_vec(values.to_vec(), [values.len()]).unwrap()
}

#[test]
fn views_and_buffers_serve_alike() {
    let pixels: Vec<u8> = (0..=255).collect();
    let expected: Vec<u8> = pixels.iter().map(|pixel| pixel.saturating_add(3)).collect();
    let view = View::new(&pixels, [32, 8]).unwrap();

    let mut buffer = Buffer::new([32, 8]).unwrap();
    brighten(&view, 3, &mut buffer).unwrap();
    assert_eq!(buffer.as_slice(), expected);

    let mut copy = vec![0; 256];
    brighten(&buffer, 0, &mut ViewMut::new(&mut copy, [32, 8]).unwrap()).unwrap();
    assert_eq!(copy, expected);
}

#[test]
fn every_element_and_scalar_type() {
    macro_rules! check {
        ($($out:ident: $type:ty = $input:expr, $add:expr => $sum:expr;)*) => {
            $(let mut $out = Buffer::<$type, 1>::new([1]).unwrap();)*
            every_type($(&row::<$type>(&[$input]), $add,)* $(&mut $out),*).unwrap();
            $(assert_eq!($out[[0]], $sum);)*
        };
    }
    check! {
        a: u8 = 1, 200 => 201;
        b: u16 = 2, 60_000 => 60_002;
        c: u32 = 3, 4_000_000_000 => 4_000_000_003;
        d: u64 = 4, 1 << 63 => (1 << 63) + 4;
        e: i8 = 5, -100 => -95;
        f: i16 = 6, -30_000 => -29_994;
        g: i32 = 7, -2_000_000_000 => -1_999_999_993;
        h: i64 = 8, -(1 << 62) => 8 - (1 << 62);
        i: f32 = 0.5, -2.25 => -1.75;
        j: f64 = 1e300, 1e300 => 2e300;
        k: bool = false, true => true;
    }
}

#[test]
fn half_precision() {
    let mut output = Buffer::new([2]).unwrap();
    let input = row(&[1.5, -3.0].map(f16::from_f32));
    half_floats(&input, f16::from_f32(4.0), &mut output).unwrap();
    assert_eq!(output.as_slice(), [6.0, -12.0].map(bf16::from_f32));
}

#[test]
fn arrays_tuples_and_ranks_from_0() {
    let (mut sums, mut scaled) = (Buffer::new([2]).unwrap(), Buffer::new([2]).unwrap());
    let mut counts = Buffer::new([2; 5]).unwrap();
    let (first, second, base) = (row(&[1, 2]), row(&[10, 20]), View::new(&[100], []).unwrap());
    shapes(
        &first,
        &second,
        &base,
        1.5,
        &mut sums,
        &mut scaled,
        &mut counts,
    )
    .unwrap();
    assert_eq!(sums.as_slice(), [11, 22]);
    assert_eq!(scaled.as_slice(), [1.5, 3.0]);
    assert_eq!(counts.as_slice(), (100..132).collect::<Vec<_>>());
}

#[test]
#[cfg_attr(
    not(python_generators),
    ignore = "this Halide has no Python generators"
)]
fn a_python_generator_with_a_parameter() {
    #[cfg(not(python_generators))]
    let posterize = |input: &Buffer<u8, 1>, output: &mut Buffer<u8, 1>| output.copy_from(input);
    let mut output = Buffer::new([3]).unwrap();
    posterize(&row(&[63, 64, 255]), &mut output).unwrap();
    assert_eq!(output.as_slice(), [0, 64, 192]);
}

#[test]
fn unsafe_pipelines_work() {
    let mut number = Buffer::new([]).unwrap();
    let mut image = Buffer::new([4, 4]).unwrap();
    // SAFETY: the handle goes to `atoi`, and the images have the same size.
    unsafe {
        takes_handle(c"1234".as_ptr().cast_mut().cast(), &mut number).unwrap();
        unchecked(&picture(4, 4), 0, &mut image).unwrap();
    }
    assert_eq!(number[[]], 1234);
    assert_eq!(image, picture(4, 4));
}

#[test]
fn metadata_lists_ranges_defaults_and_estimates() {
    let metadata = brighten::METADATA;
    assert_eq!(metadata.name, "brighten");
    assert!(metadata.targets[0].contains("no_runtime"));
    let [input, by, output] = metadata.arguments else {
        panic!("{metadata:?}");
    };
    assert_eq!(
        (input.kind, input.element, input.rank),
        (Kind::Input, ElementType::U8, 2)
    );
    assert_eq!(
        input.region_estimate,
        [(Some(0), Some(640)), (Some(0), Some(480))]
    );
    assert_eq!(
        [by.default, by.min, by.max, by.estimate],
        [10, -255, 255, 20].map(|value| Some(Scalar::Int(value)))
    );
    assert_eq!((output.name, output.kind), ("output", Kind::Output));
    assert_eq!(
        shapes::METADATA.argument("type").unwrap().max,
        Some(Scalar::Float(2.5))
    );
    assert_eq!(
        shapes::METADATA.argument("pair.1").unwrap().element,
        ElementType::F32
    );
    assert_eq!(fails_with_context::METADATA.arguments[0].name, "id");
}

#[test]
fn an_empty_output_needs_no_work() {
    for size in [[0, 0], [0, 5], [5, 0]] {
        let input = View::<u8, 2>::new(&[], size).unwrap();
        assert_eq!(brighten(&input, 1, &mut Buffer::new(size).unwrap()), Ok(()));
        assert_eq!(blur(&input, &mut Buffer::new(size).unwrap()), Ok(()));
    }
}

#[test]
fn an_empty_input_works_where_nothing_of_it_is_needed() {
    for size in [[0, 0], [0, 5], [5, 0]] {
        let input = View::<u8, 2>::new(&[], size).unwrap();
        let mut sum = Buffer::new([]).unwrap();
        let result = total(&input, &mut sum);
        if halide_release() >= 19 {
            result.unwrap();
            assert_eq!(sum[[]], 1);
        } else {
            assert_fails(result, Status::AccessOutOfBounds, &["`input`", "newer"]);
        }

        let result = clamped_blur(&input, &mut Buffer::new([8, 8]).unwrap());
        assert_fails(result, Status::AccessOutOfBounds, &["input"]);
        let result = mirrored(&input, &mut Buffer::new([8, 8]).unwrap());
        assert_fails(result, Status::AccessOutOfBounds, &["input"]);
    }
}

#[test]
fn a_stride_that_is_never_stepped_does_not_matter() {
    let image = picture(5, 6);
    let column =
        View::with_dims(image.as_slice(), [Dim::new(0, 1, 77), Dim::new(0, 6, 5)]).unwrap();
    let mut output = Buffer::with_dims([Dim::new(0, 1, -3), Dim::new(0, 6, 1)]).unwrap();
    brighten(&column, 0, &mut output).unwrap();
    assert!(output.iter().eq(column.iter()));

    // One planar pixel is an interleaved one.
    let input = View::with_dims(
        &[1u8, 2, 3],
        [Dim::new(1, 1, 1), Dim::new(0, 1, 1), Dim::new(0, 3, 1)],
    );
    let mut output = Buffer::planar([1, 1, 3]).unwrap();
    interleaved(&input.unwrap(), &mut output).unwrap();
    assert_eq!(output.as_slice(), [3, 2, 1]);
}

#[test]
fn one_input_serves_many_threads() {
    let input = picture(64, 64);
    std::thread::scope(|scope| {
        for by in 0..4 {
            let input = &input;
            scope.spawn(move || {
                let mut output = Buffer::new([64, 64]).unwrap();
                brighten(input, by, &mut output).unwrap();
                let expected = input.iter().map(|pixel| pixel.saturating_add(by as u8));
                assert!(output.iter().copied().eq(expected));
            });
        }
    });
}
