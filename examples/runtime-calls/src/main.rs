//! Uses the runtime's thread pool and its copy routine, and captures one of its errors.

use std::ffi::{c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use halide_sys::raw::{self, Descriptor};
use halide_sys::runtime::{halide_buffer_copy, halide_device_sync, halide_do_par_for};
use halide_sys::{Buffer, Error, Status};

unsafe extern "C" fn add_index(_: *mut c_void, index: c_int, total: *mut u8) -> c_int {
    // SAFETY: `main` passes an `AtomicI32` that outlives the loop.
    unsafe { &*total.cast::<AtomicI32>() }.fetch_add(index, Relaxed);
    0
}

fn main() -> Result<(), Error> {
    let total = AtomicI32::new(0);
    // SAFETY: the task and its closure belong together.
    raw::call("sum", || unsafe {
        halide_do_par_for(null_mut(), Some(add_index), 1, 100, total.as_ptr().cast())
    })?;
    assert_eq!(total.into_inner(), 5050);
    println!("The thread pool added 1 to 100.");

    let mut image = Buffer::<i32, 2>::new([8, 8])?;
    image.fill_with(|[x, y]| x + 10 * y);
    let mut corner = Buffer::<i32, 2>::new([2, 2])?;
    corner.set_mins([6, 6])?;
    let (mut from, mut to) = (Descriptor::input(&image), Descriptor::output(&mut corner));
    // SAFETY: the types agree, and the source covers the destination.
    raw::call("copy", || unsafe {
        halide_buffer_copy(null_mut(), from.as_mut_ptr(), null(), to.as_mut_ptr())
    })?;
    assert_eq!(corner.as_slice(), [66, 67, 76, 77]);
    println!("The runtime copied a corner: {:?}", corner.as_slice());

    // SAFETY: the descriptor is valid.
    let sync = || unsafe { halide_device_sync(null_mut(), from.as_mut_ptr()) };
    let error = raw::call("sync", sync).unwrap_err();
    assert_eq!(error.status(), Some(Status::NoDeviceInterface));
    println!("An error that would abort a C program: {error:?}");
    Ok(())
}
