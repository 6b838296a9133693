//! Layouts that a back end would abort on, or mishandle.

use devices::{assert_fails, assert_same, cpu, output_of, picture, rounds};
use fastrand::Rng;
use halide_sys::{Buffer, DeviceBuffer, Dim, Status, View, ViewMut};

use super::{DEVICE, gpu};

fn noise(len: usize, random: &mut Rng) -> Vec<u16> {
    (0..len).map(|_| random.u16(..)).collect()
}

/// Any order, with gaps of any size and either direction, and the memory that it takes.
fn disjoint_layout(region: [(i32, i32); 3], random: &mut Rng) -> ([Dim; 3], usize) {
    let (mut dims, mut order, mut span) = ([Dim::default(); 3], [0, 1, 2], 1);
    random.shuffle(&mut order);
    for d in order {
        let (min, extent) = region[d];
        let stride = span + [0, 0, 1, 3, 5 * span][random.usize(..5)];
        dims[d] = Dim::new(
            min,
            extent,
            if random.u8(..4) == 0 { -stride } else { stride },
        );
        span = stride * extent;
    }
    (dims, span as usize)
}

#[test]
#[ignore = "needs this back end's driver"]
fn any_layout_gives_the_cpus_memory_gaps_included() {
    let mut random = Rng::with_seed(3);
    for _ in 0..rounds(400, 20_000) {
        let region = [12, 9, 4].map(|most| (random.i32(-5..5), random.i32(1..most)));
        let (mut from, len) = disjoint_layout(region, &mut random);
        if random.u8(..3) == 0 {
            // A broadcast, or a sliding window.
            let d = random.usize(..3);
            from[d].stride = from[d].stride.signum() * random.i32(0..=1);
        }
        let pixels = noise(len, &mut random);
        let input = View::with_dims(&pixels, from).unwrap();
        let (to, len) = disjoint_layout(region, &mut random);
        let mut got = noise(len, &mut random);
        let mut expected = got.clone();
        cpu::any_layout(&input, &mut ViewMut::with_dims(&mut expected, to).unwrap()).unwrap();
        gpu::any_layout(&input, &mut ViewMut::with_dims(&mut got, to).unwrap()).unwrap();
        assert!(got == expected, "{from:?} to {to:?}");
    }
}

#[test]
#[ignore = "needs this back end's driver"]
fn padded_and_flipped_rows_keep_their_gaps() {
    let dims = Dim::padded([30, 20], 37).unwrap();
    let pixels = picture::<u8>([37, 20], 0).into_vec();
    let input = View::with_dims(&pixels, dims).unwrap().flipped(1).unwrap();
    let (mut got, mut expected) = (vec![0xAB; 37 * 20], vec![0xAB; 37 * 20]);
    cpu::point_uint8(
        &input,
        1,
        &mut ViewMut::with_dims(&mut expected, dims).unwrap(),
    )
    .unwrap();
    let mut output = ViewMut::with_dims(&mut got, dims).unwrap();
    gpu::point_uint8(&input, 1, &mut output).unwrap();
    assert_eq!(got, expected);
    assert_eq!(got[30..37], [0xAB; 7]);
}

#[test]
#[ignore = "needs this back end's driver"]
fn strides_that_a_pipeline_demands_are_met() {
    let mut random = Rng::with_seed(4);
    let pixels = noise(512 * 6 * 2, &mut random);
    let rgbx = [Dim::new(0, 9, 4), Dim::new(0, 6, -512), Dim::new(0, 3, 1)];
    let input = View::with_dims(&pixels, rgbx).unwrap();
    let mut got = noise(512 * 6, &mut random);
    let mut expected = got.clone();
    cpu::rgbx(
        &input,
        &mut ViewMut::with_dims(&mut expected, rgbx).unwrap(),
    )
    .unwrap();
    gpu::rgbx(&input, &mut ViewMut::with_dims(&mut got, rgbx).unwrap()).unwrap();
    assert_eq!(got, expected);

    let tile = View::with_dims(&pixels, Dim::padded([9, 6, 2], 512).unwrap()).unwrap();
    let expected = output_of([9, 6, 2], |out| cpu::fixed_rows(&tile, out));
    assert_same(
        &output_of([9, 6, 2], |out| gpu::fixed_rows(&tile, out)),
        &expected,
    );

    // Neither of these has the strides that it demands.
    let expected = output_of([9, 6, 2], |out| cpu::rgbx(&tile, out));
    assert_same(&gpu::rgbx::realize(&tile, [9, 6, 2]).unwrap(), &expected);
    assert_eq!(expected[[8, 5, 1]], tile[[8, 5, 1]].wrapping_add(158));
    let result = gpu::rgbx(&tile, &mut Buffer::new([9, 6, 3]).unwrap());
    assert_fails(result, Status::AccessOutOfBounds, &["input"]);
}

#[test]
#[ignore = "needs this back end's driver"]
fn a_tile_far_from_the_origin_works() {
    let mut image = picture::<u8>([4096, 4], 0);
    image.translate([0, 1_000_000]).unwrap();
    let tile = image.view().cropped(0, 100..140).unwrap();
    let (mut got, mut expected) = (tile.to_buffer().unwrap(), tile.to_buffer().unwrap());
    cpu::point_uint8(&tile, 1, &mut expected).unwrap();
    gpu::point_uint8(&tile, 1, &mut got).unwrap();
    assert_same(&got, &expected);

    let far = DeviceBuffer::from_host(DEVICE, &image).unwrap();
    let result = gpu::point_uint8(&far, 1, &mut got);
    assert_fails(
        result,
        Status::BufferAllocationTooLarge,
        &["`input`", "large_buffers"],
    );
}

#[test]
#[ignore = "needs this back end's driver"]
fn empty_arguments_and_intermediates_work() {
    for size in [[0, 0], [0, 5], [5, 0]] {
        let input = picture::<u8>(size, 0);
        gpu::point_uint8(&input, 1, &mut Buffer::new(size).unwrap()).unwrap();

        let mut on_device = DeviceBuffer::from_host(DEVICE, &input).unwrap();
        gpu::point_uint8(&input, 1, &mut on_device).unwrap();
        assert_eq!(on_device.to_buffer().unwrap().extents(), size);

        // An older pipeline is given no empty input.
        if devices::halide_release() < 19 {
            continue;
        }
        let totals = output_of([3, 1], |out| gpu::totals(&input, out));
        assert_eq!(totals.as_slice(), [0, 1, 2]);
        let totals = output_of([3, 1], |out| gpu::totals(&on_device, out));
        assert_eq!(totals.as_slice(), [0, 1, 2]);
    }
}
