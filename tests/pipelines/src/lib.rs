//! The test pipelines, the Rust code that they call, and what their tests share.
//!
//! Tests that change process-wide state run [`alone`].

pub mod callbacks;
mod process;
mod refusals;

pub use callbacks::with_probe;
pub use process::{alone, resident_bytes, rounds};

use halide_sys::{Buffer, Error, Status};

halide_sys::include_pipelines!(unsafe);

/// The major version of the Halide that built the pipelines.
pub fn halide_release() -> u32 {
    env!("HALIDE_RELEASE").parse().unwrap()
}

/// A picture in which neighbours differ.
pub fn picture(width: usize, height: usize) -> Buffer<u8, 2> {
    let mut picture = Buffer::new([width, height]).unwrap();
    picture.fill_with(|[x, y]| (x * 7 + y * 13 + x * y % 5) as u8);
    picture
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
