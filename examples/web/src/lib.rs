//! Sharpens a picture in a browser. `page/sharpener.js` calls the exported functions.

use std::sync::{Mutex, MutexGuard};

pub mod plain;

#[cfg(not(feature = "halide"))]
pub use plain::sharpen;

#[cfg(feature = "halide")]
mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

/// Sharpens rows of `width` RGBA pixels. `amount` is in sixteenths, from 0 to 127.
#[cfg(feature = "halide")]
pub fn sharpen(input: &[u8], width: usize, amount: i16, output: &mut [u8]) -> Result<(), String> {
    use halide_sys::{Error, View, ViewMut};

    let extents = [4, width, input.len() / (4 * width).max(1)];
    let mut call = || -> Result<(), Error> {
        let input = View::new(input, extents)?;
        let mut output = ViewMut::new(output, extents)?;
        pipelines::sharpen(&input, amount, &mut output)
    };
    call().map_err(|error| error.to_string())
}

/// The memory that JavaScript reads and writes.
struct Picture {
    width: usize,
    input: Vec<u8>,
    output: Vec<u8>,
    error: String,
}

fn picture() -> MutexGuard<'static, Picture> {
    static PICTURE: Mutex<Picture> = Mutex::new(Picture {
        width: 0,
        input: Vec::new(),
        output: Vec::new(),
        error: String::new(),
    });
    PICTURE.lock().unwrap()
}

/// Makes room for a new picture, and says where to put its pixels.
#[unsafe(no_mangle)]
pub extern "C" fn new_picture(width: usize, height: usize) -> *mut u8 {
    let mut picture = picture();
    let size = width.saturating_mul(height).saturating_mul(4);
    picture.width = width;
    picture.input.resize(size, 0);
    picture.output.resize(size, 0);
    picture.input.as_mut_ptr()
}

/// Where the sharpened pixels are, or null after an error.
#[unsafe(no_mangle)]
pub extern "C" fn sharpened(amount: i32) -> *const u8 {
    let picture = &mut *picture();
    let amount = amount.try_into().unwrap_or(i16::MAX);
    match sharpen(&picture.input, picture.width, amount, &mut picture.output) {
        Ok(()) => picture.output.as_ptr(),
        Err(error) => {
            picture.error = error + "\0";
            std::ptr::null()
        }
    }
}

/// The last error, as a C string.
#[unsafe(no_mangle)]
pub extern "C" fn last_error() -> *const u8 {
    picture().error.as_ptr()
}
