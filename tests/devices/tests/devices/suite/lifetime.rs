//! A device from its first use to the process's exit.

use std::ffi::{c_int, c_void};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use std::{process, thread};

use devices::table::{Entry, replace};
use devices::{alone, assert_fails, assert_same, cpu, output_of, picture, resident_bytes, rounds};
use halide_sys::runtime::halide_buffer_t;
use halide_sys::{Buffer, DeviceBuffer, Status};

use super::{DEVICE, gpu};

fn assert_gpu_works(size: [usize; 2]) {
    let input = picture::<i32>(size, 0);
    let expected = output_of(size, |out| cpu::stencil_int32(&input, out));
    assert_same(
        &output_of(size, |out| gpu::stencil_int32(&input, out)),
        &expected,
    );
}

#[test]
#[ignore = "needs this back end's driver"]
fn many_threads_make_the_first_call_at_once() {
    for _ in 0..rounds(3, 100) {
        let child = alone(&[], || {
            let start = Barrier::new(16);
            thread::scope(|scope| {
                for n in 0..16 {
                    let start = &start;
                    scope.spawn(move || {
                        start.wait();
                        assert_gpu_works([20 + n, 9]);
                    });
                }
            });
        });
        if child.is_none() {
            break;
        }
    }
}

#[test]
#[ignore = "needs this back end's driver"]
fn release_is_refused_while_a_buffer_lives_and_the_device_then_starts_afresh() {
    alone(&[], || {
        DEVICE.release().unwrap();
        let input = picture::<u8>([33, 7], 0);
        for _ in 0..3 {
            assert_gpu_works([33, 7]);
            let buffer = DeviceBuffer::from_host(DEVICE, &input).unwrap();
            assert_fails(
                DEVICE.release(),
                Status::GenericError,
                &["1 device buffer", "Drop"],
            );
            assert_same(&buffer.to_buffer().unwrap(), &input);
            drop(buffer);
            DEVICE.release().unwrap();
        }
        std::mem::forget(DeviceBuffer::from_host(DEVICE, &input).unwrap());
        assert!(DEVICE.release().is_err());
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn release_is_refused_once_a_pipeline_has_uploaded_an_embedded_table() {
    alone(&[], || {
        for _ in 0..3 {
            let output = output_of([8, 1], gpu::embedded);
            assert_eq!(output.as_slice(), [100, 101, 102, 103, 104, 105, 106, 107]);
            let words = ["1 buffer", "embeds", "make it an input"];
            assert_fails(DEVICE.release(), Status::GenericError, &words);
        }
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn no_other_call_leaves_memory_that_would_stop_a_release() {
    alone(&[], || {
        let (input, mut output) = (picture::<u8>([9, 9], 0), Buffer::new([9, 9]).unwrap());
        gpu::mixed(&input, &input, -1, &mut output).unwrap();
        gpu::mixed(&input, &input, 3, &mut output).unwrap_err();
        gpu::staged(&input, &input, &mut output).unwrap();
        gpu::staged_tiles(&input, &input, &mut output).unwrap();
        gpu::staged_without_memory(&input, &input, &mut output).unwrap_err();
        gpu::device_stage_first(&input, &input, &mut output).unwrap_err();
        drop(DeviceBuffer::<u8, 2>::new(DEVICE, [0, 9]).unwrap());
        DEVICE.release().unwrap();
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn release_never_disturbs_a_running_call() {
    alone(&[], || {
        thread::scope(|scope| {
            let caller = scope.spawn(|| {
                for _ in 0..rounds(8, 200) {
                    assert_gpu_works([33, 7]);
                    thread::sleep(Duration::from_millis(2));
                }
            });
            let mut refusals = 0;
            while !caller.is_finished() {
                refusals += usize::from(DEVICE.release().is_err());
                thread::sleep(Duration::from_micros(200));
            }
            assert!(refusals > 0);
        });
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn the_process_exits_cleanly_while_calls_run() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    for _ in 0..rounds(4, 100) {
        alone(&[], || {
            for _ in 0..2 {
                thread::spawn(|| {
                    let input = picture::<u8>([300, 300], 0);
                    loop {
                        let mut output = DeviceBuffer::new(DEVICE, [300, 300]).unwrap();
                        gpu::stencil_uint8(&input, &mut output).unwrap();
                        CALLS.fetch_add(1, SeqCst);
                    }
                });
            }
            DEVICE.open().unwrap();
            let enough = fastrand::usize(1..20);
            for _ in (0..20_000).take_while(|_| CALLS.load(SeqCst) < enough) {
                thread::sleep(Duration::from_millis(1));
            }
            process::exit((CALLS.load(SeqCst) < enough).into());
        });
    }
}

#[test]
#[ignore = "needs this back end's driver"]
fn memory_stays_flat_over_a_thousand_calls_some_of_which_fail() {
    alone(&[], || {
        let (input, mut output) = (
            picture::<u8>([256, 256], 0),
            Buffer::new([256, 256]).unwrap(),
        );
        let mut calls = |count| {
            for call in 0..count {
                let bad_row = if call % 3 == 0 { 200 } else { -1 };
                let result = gpu::mixed(&input, &input, bad_row, &mut output);
                assert_eq!(result.is_err(), bad_row >= 0);
                if call % 10 == 0 {
                    gpu::staged_tiles(&input, &input, &mut output).unwrap();
                }
            }
            resident_bytes()
        };
        let (before, after) = (calls(100), calls(rounds(1000, 20_000)));
        let growth = after.saturating_sub(before);
        println!("figure: {DEVICE} grew by {} KiB", growth >> 10);
        // One buffer lost by each tenth call would be 6 MiB.
        assert!(growth < 3 << 20, "grew by {growth} bytes");
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn memory_stays_bounded_while_sizes_keep_growing() {
    alone(&[], || {
        assert_gpu_works([9, 9]);
        let before = resident_bytes();
        // Keeping each call's memory would take over 500 MiB.
        for height in 500..660 {
            let input = Buffer::<i32, 2>::new([400, height]).unwrap();
            output_of([400, height], |out| gpu::point_int32(&input, 1, out));
        }
        let growth = resident_bytes().saturating_sub(before);
        assert!(growth < 150 << 20, "grew by {growth} bytes");
    });
}

/// No driver here fails on demand, or writes a byte other than 0 or 1 for a `bool`.
#[test]
#[ignore = "needs this back end's driver"]
fn a_faulty_driver_gives_errors_and_no_invalid_bool() {
    unsafe extern "C" fn fail(_: *mut c_void, _: *mut halide_buffer_t) -> c_int {
        -1
    }
    unsafe extern "C" fn scribble(_: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: each buffer below is 4 by 4 bytes and dense.
        unsafe { (*buffer).host.write_bytes(0xFF, 16) };
        0
    }
    alone(&[], || {
        let input = picture::<u8>([4, 4], 0);
        let on_device = DeviceBuffer::<bool, 2>::new(DEVICE, [4, 4]).unwrap();
        let call = || gpu::point_uint8(&input, 1, &mut Buffer::new([4, 4]).unwrap());
        // SAFETY: this thread has the device to itself, and each mock fails or fills its buffer.
        unsafe {
            for (entry, status) in [
                (Entry::Malloc, Status::DeviceMallocFailed),
                (Entry::Upload, Status::CopyToDeviceFailed),
                (Entry::Download, Status::CopyToHostFailed),
            ] {
                let stock = replace(DEVICE, entry, fail);
                assert_fails(call(), status, &["point_uint8"]);
                replace(DEVICE, entry, stock);
                call().unwrap();
            }
            replace(DEVICE, Entry::Download, scribble);
            let called = output_of([4, 4], |out| gpu::threshold(&input, out));
            for mask in [called, on_device.to_buffer().unwrap()] {
                assert_eq!(mask.as_ptr().cast::<[u8; 16]>().read(), [1; 16]);
            }
        }
    });
}
