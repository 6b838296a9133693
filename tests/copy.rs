//! `copy_from` and `fill` against a naive model, gaps included.

mod layout_model;

use std::array;

use halide_sys::{Buffer, Dim, Element, Status, View, ViewMut};
use layout_model::{Random, elements, span};

/// Both slices are allocated to the exact size, so that a memory checker sees any overrun.
fn check<T: Element + TryFrom<u64>, const N: usize>(from: [Dim; N], to: [Dim; N]) {
    let noise = |len: usize, salt: u64| -> Vec<T> {
        let bits = |i: u64| (i + salt).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - T::TYPE.bits());
        (0..len as u64)
            .map(|i| T::try_from(bits(i)).ok().unwrap())
            .collect()
    };
    let (sources, targets) = (elements(&from), elements(&to));
    let source = noise(span(&sources), 1);
    let mut actual = noise(span(&targets), 1 << 40);
    let mut expected = actual.clone();

    for (from, to) in sources.iter().zip(&targets) {
        expected[to.1] = source[from.1];
    }
    let view = View::with_dims(&source, from).unwrap();
    ViewMut::with_dims(&mut actual, to)
        .unwrap()
        .copy_from(&view)
        .unwrap();
    assert!(actual == expected, "{} from {from:?} to {to:?}", T::TYPE);

    let value = noise(1, 77)[0];
    targets.iter().for_each(|to| expected[to.1] = value);
    ViewMut::with_dims(&mut actual, to).unwrap().fill(value);
    assert!(actual == expected, "filling {} in {to:?}", T::TYPE);
}

fn check_each_size<const N: usize>(from: [Dim; N], to: [Dim; N]) {
    check::<u8, N>(from, to);
    check::<u16, N>(from, to);
    check::<u32, N>(from, to);
    check::<u64, N>(from, to);
}

#[test]
fn random_layouts_copy_as_the_model_does() {
    fn round<const N: usize>(random: &mut Random, choices: &[i32]) {
        let extents: [i32; N] = array::from_fn(|_| random.pick(choices));
        let mut from = random.ordinary(extents);
        for dim in &mut from {
            // A source may broadcast and overlap itself.
            dim.stride = random.pick(&[dim.stride, dim.stride, dim.stride, dim.stride, 0, 1]);
        }
        check_each_size(from, random.ordinary(extents));
    }
    let random = &mut Random(6);
    round::<0>(random, &[]);
    for _ in 0..200 {
        round::<1>(random, &[0, 1, 2, 3, 9, 70]);
        round::<2>(random, &[1, 2, 3, 4, 9, 17]);
        round::<3>(random, &[0, 1, 2, 2, 3, 3, 4, 4, 9]);
        round::<7>(random, &[1, 2, 2]);
    }
}

#[test]
fn image_layouts_copy_in_every_pairing() {
    // Long enough for each kernel's vector loop and its remainder.
    let (w, h) = (67, 2);
    for c in 1..=5 {
        let layouts = [
            [1, w, w * h],
            [c, c * w, 1],
            [1, w + 3, (w + 3) * h],
            [c, c * w + 5, 1],
            [c + 1, (c + 1) * w, 1],
            [-1, w, -w * h],
            [-c, -c * w, 1],
            [c, c * w, -1],
            [c * h, c, 1],
        ];
        let dims = |strides: [i32; 3]| {
            array::from_fn::<_, 3, _>(|d| Dim::new(0, [w, h, c][d], strides[d]))
        };
        for from in layouts.into_iter().chain([[0, 0, 1], [1, w, 0], [0, 1, 0]]) {
            layouts
                .iter()
                .for_each(|&to| check_each_size(dims(from), dims(to)));
        }
    }
}

#[test]
fn copies_larger_than_a_block_lose_nothing_at_the_seams() {
    for c in 2..=4 {
        let (planar, packed) = (
            Dim::dense([301, 2, c]).unwrap(),
            Dim::interleaved([301, 2, c]).unwrap(),
        );
        check_each_size(planar, packed);
        check_each_size(packed, planar);
    }
    let random = &mut Random(7);
    for extents in [[131, 67, 1], [53, 47, 3], [4099, 1, 2], [19, 17, 23]] {
        for _ in 0..4 {
            check_each_size(random.ordinary(extents), random.ordinary(extents));
        }
    }
}

#[test]
fn unequal_extents_are_refused_and_nothing_is_written() {
    let mut target = Buffer::<u8, 2>::new([3, 2]).unwrap();
    let error = target
        .copy_from(&View::new(&[1; 6], [2, 3]).unwrap())
        .unwrap_err();
    assert_eq!(error.status(), Some(Status::AccessOutOfBounds));
    assert!(
        error
            .message()
            .contains("[2, 3] and the destination [3, 2]"),
        "{error}"
    );
    assert_eq!(target.as_slice(), [0; 6]);
}

#[test]
fn one_channel_copies_to_another_of_the_same_image() {
    let mut pixels: Vec<u8> = (0..200).collect();
    let image = ViewMut::interleaved(&mut pixels, [100, 1, 2]).unwrap();
    let (first, mut second) = image.split_at(2, 1).unwrap();
    second.copy_from(&first).unwrap();
    assert!(pixels.into_iter().eq((0..200).map(|i| i & !1)));
}

#[test]
fn floats_keep_their_bits() {
    let odd = [f32::from_bits(0x7fa0_0001), -0.0, f32::from_bits(1), 1.5];
    let mut target = Buffer::new([4]).unwrap();
    target
        .copy_from(&View::new(&odd, [4]).unwrap().flipped(0).unwrap())
        .unwrap();
    assert!(
        target
            .iter()
            .map(|v| v.to_bits())
            .eq(odd.iter().rev().map(|v| v.to_bits()))
    );
}
