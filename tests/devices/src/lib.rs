//! The GPU test pipelines, and what their tests share.
//!
//! The modules `cpu`, `opencl`, `vulkan` and `cuda` hold the same pipelines. Tests that change or
//! measure process-wide state run [`alone`].

pub mod fake;
#[path = "../../pipelines/src/process.rs"]
mod process;
pub mod table;

pub use process::{alone, resident_bytes, rounds};

use halide_sys::{Buffer, Element, Error, Status, Storage, Strided, View, ViewMut};

halide_sys::include_pipelines!(unsafe);

halide_sys::extern_stage! {
    unsafe fn add_on_host(a: View<u8, 2>, b: View<u8, 2>, output: ViewMut<u8, 2>) {
        bounds {
            (*a, *b) = (*output, *output);
            Ok(())
        }
        compute {
            output.fill_with(|at| a[at].wrapping_add(b[at]));
            Ok(())
        }
    }
}

/// The major version of the Halide that built the pipelines.
pub fn halide_release() -> u32 {
    env!("HALIDE_RELEASE").parse().unwrap()
}

/// A picture in which neighbours differ, and which differs with each `seed`.
pub fn picture<T: Element + From<u8>>(size: [usize; 2], seed: usize) -> Buffer<T, 2> {
    // A prime period, and whole copies of it, which are quick in a debug build too.
    let period = Vec::from_iter((0..509).map(|i| T::from((i * 7 + i * i % 5 + seed * 31) as u8)));
    let pixels = period.repeat((size[0] * size[1]).div_ceil(period.len()));
    Buffer::from_vec(pixels, size).unwrap()
}

/// What `pipeline` leaves in a new buffer.
#[track_caller]
pub fn output_of<T: Element, const N: usize>(
    size: [usize; N],
    pipeline: impl FnOnce(&mut Buffer<T, N>) -> Result<(), Error>,
) -> Buffer<T, N> {
    let mut output = Buffer::new(size).unwrap();
    pipeline(&mut output).unwrap();
    output
}

/// Checks that two buffers hold the same elements, and does not print them all.
#[track_caller]
pub fn assert_same<T: Element, const N: usize>(
    got: &Strided<impl Storage, T, N>,
    expected: &Strided<impl Storage, T, N>,
) {
    assert_eq!(got.extents(), expected.extents());
    let slices = got.view().as_slice().zip(expected.view().as_slice());
    if got.dims() == expected.dims() && slices.is_some_and(|(got, expected)| got == expected) {
        return;
    }
    let wrong = got.iter().zip(expected.iter()).filter(|(a, b)| a != b);
    assert_eq!(wrong.count(), 0, "wrong elements in {got:?}");
}

/// Checks that a call failed with `status`, and with each of `words` in its message.
#[track_caller]
pub fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, status: Status, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.status(), Some(status), "{error:?}");
    for word in words {
        assert!(error.message().contains(word), "no {word:?} in {error:?}");
    }
}

/// Checks that a CPU pipeline gives the right pixels.
pub fn assert_cpu_works() {
    let input = picture::<u8>([9, 5], 0);
    let output = output_of([9, 5], |output| cpu::on_host(&input, output));
    assert!(
        input
            .iter()
            .zip(output.iter())
            .all(|(a, b)| a.wrapping_add(1) == *b)
    );
}
