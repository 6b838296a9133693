//! Every size gives the CPU's pixels.

use devices::{alone, assert_same, cpu, output_of, picture, rounds};
use halide_sys::DeviceBuffer;

use super::{DEVICE, gpu};

/// Each width and each height from 1 to 300: thin, in squares, and at random.
fn sizes() -> impl Iterator<Item = [usize; 2]> {
    let mut random = fastrand::Rng::with_seed(1);
    let sides = move |_| [random.usize(1..=300), random.usize(1..=300)];
    let regular = (1..=300).flat_map(|n| [[n, 1 + n % 3], [n, n]]);
    regular.chain((0..rounds(30, 3000)).map(sides))
}

macro_rules! sweeps {
    ($($pipeline:ident: $element:ty $(, $scalar:literal)?;)*) => {$(
        #[test]
        #[ignore = "needs this back end's driver"]
        fn $pipeline() {
            for (seed, size) in sizes().enumerate() {
                let input = picture::<$element>(size, seed);
                let expected = output_of(size, |out| cpu::$pipeline(&input, $($scalar,)? out));
                let got = output_of(size, |out| gpu::$pipeline(&input, $($scalar,)? out));
                assert_same(&got, &expected);
            }
        }
    )*};
}

sweeps! {
    point_uint8: u8, 7;
    point_int16: i16, 7;
    point_int32: i32, 7;
    point_float32: f32, 7;
    stencil_uint8: u8;
    stencil_int32: i32;
    stencil_float32: f32;
    threshold: u8;
}

#[cfg(from_halide_19)]
sweeps! {
    point_uint64: u64, 7;
}

#[test]
#[ignore = "needs this back end's driver"]
fn with_a_cpu_stage_between_gpu_stages() {
    for (seed, size) in sizes().enumerate().step_by(3) {
        let (a, b) = (picture::<u8>(size, seed), picture::<u8>(size, seed + 1));
        let expected = output_of(size, |out| cpu::mixed(&a, &b, -1, out));
        assert_same(
            &output_of(size, |out| gpu::mixed(&a, &b, -1, out)),
            &expected,
        );
    }
}

/// Regions that overlap would show as one buffer's pixels in another.
#[test]
#[ignore = "needs this back end's driver"]
fn buffers_of_odd_sizes_come_and_go_without_touching_each_other() {
    let output = alone(&[], || {
        let mut random = fastrand::Rng::with_seed(2);
        let mut live = Vec::new();
        for seed in 0..rounds(1500, 50_000) {
            let most = [6, 40, 300][seed % 3];
            let input = picture::<u8>([random.usize(1..most), random.usize(1..most)], seed);
            let mut result = DeviceBuffer::new(DEVICE, input.extents()).unwrap();
            gpu::stencil_uint8(&input, &mut result).unwrap();
            live.push((result, input));
            while live.len() > random.usize(5..60) {
                let (result, input) = live.swap_remove(random.usize(..live.len()));
                let expected = output_of(input.extents(), |out| cpu::stencil_uint8(&input, out));
                assert_same(&result.to_buffer().unwrap(), &expected);
            }
        }
    });
    if let Some(output) = output {
        let printed = String::from_utf8_lossy(&output.stderr);
        assert_eq!(printed, "");
        assert!(!String::from_utf8_lossy(&output.stdout).contains(DEVICE.name()));
    }
}
