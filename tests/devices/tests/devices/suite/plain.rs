//! Views and buffers on the host, as arguments of GPU pipelines.

use std::time::Duration;
use std::{ptr, slice, thread};

use devices::table::{Counts, count};
use devices::{alone, assert_fails, assert_same, cpu, output_of, picture};
use halide_sys::control::Limits;
use halide_sys::{Buffer, Query, Status, View};

use super::{DEVICE, gpu};

const SIZE: [usize; 2] = [37, 21];

#[test]
#[ignore = "needs this back end's driver"]
fn a_changed_input_is_seen_by_the_next_call() {
    let (mut input, mut output) = (picture::<u8>(SIZE, 0), Buffer::new(SIZE).unwrap());
    for value in [5, 9, 200] {
        input[[3, 4]] = value;
        gpu::point_uint8(&input, 1, &mut output).unwrap();
        assert_eq!(output[[3, 4]], value.wrapping_mul(3) + 1);
    }
}

#[test]
#[ignore = "needs this back end's driver"]
fn many_threads_share_an_input_that_cannot_be_written() {
    let original = picture::<u8>(SIZE, 0);
    let len = original.len();
    // SAFETY: a fresh mapping of `len` bytes, filled and then made read-only, and never unmapped.
    let pixels = unsafe {
        let (access, kind) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANON,
        );
        let memory = libc::mmap(ptr::null_mut(), len, access, kind, -1, 0);
        assert_ne!(memory, libc::MAP_FAILED);
        memory.cast::<u8>().copy_from(original.as_ptr(), len);
        assert_eq!(libc::mprotect(memory, len, libc::PROT_READ), 0);
        slice::from_raw_parts(memory.cast::<u8>(), len)
    };
    let input = View::new(pixels, SIZE).unwrap();
    // Both stages read the same memory, one on the GPU and one on the CPU.
    let expected = output_of(SIZE, |out| cpu::mixed(&input, &input, -1, out));
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                for _ in 0..20 {
                    let got = output_of(SIZE, |out| gpu::mixed(&input, &input, -1, out));
                    assert_same(&got, &expected);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn a_call_frees_what_it_allocates_and_copies_no_more_than_it_must() {
    alone(&[], || {
        let (input, mut output) = (picture::<u8>(SIZE, 0), Buffer::new(SIZE).unwrap());
        let counts = count(DEVICE, || gpu::point_uint8(&input, 1, &mut output).unwrap());
        let expected = Counts {
            allocations: 2,
            frees: 2,
            uploads: 1,
            downloads: 1,
        };
        assert_eq!(counts, expected);

        let before = output.clone();
        let counts = count(DEVICE, || {
            let result = gpu::mixed(&input, &input, 20, &mut output);
            assert_fails(result, Status::RequirementFailed, &["bad row"]);
        });
        assert!(counts.allocations >= 2, "{counts:?}");
        assert_eq!(counts.frees, counts.allocations);
        assert_same(&output, &before);
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn a_call_that_its_limits_stop_frees_its_device_memory() {
    alone(&[], || {
        let size = [256, 256];
        let (input, mut output) = (picture::<u8>(size, 0), Buffer::new(size).unwrap());
        let expected = output_of(size, |out| cpu::mixed(&input, &input, -1, out));
        let mut call = |limits: Limits| limits.run(|| gpu::mixed(&input, &input, -1, &mut output));
        assert!(call(Limits::new().timeout(Duration::ZERO)).unwrap_err().is_cancelled());

        // There is room for the first kernel's intermediate, and not for the CPU stage's after it.
        let counts = count(DEVICE, || {
            let outcome = call(Limits::new().memory(100_000));
            assert_fails(outcome, Status::OutOfMemory, &["allows 100000"]);
        });
        assert!(counts.allocations >= 2, "{counts:?}");
        assert_eq!(counts.frees, counts.allocations);

        call(Limits::new().memory(200_000).no_copies()).unwrap();
        assert_same(&output, &expected);
    });
}

#[test]
#[ignore = "needs this back end's driver"]
fn elements_that_a_pipeline_leaves_undefined_keep_their_values() {
    let (mut got, mut expected) = (picture::<u8>(SIZE, 3), picture::<u8>(SIZE, 3));
    gpu::sparse(&mut got).unwrap();
    cpu::sparse(&mut expected).unwrap();
    assert_same(&got, &expected);
    assert_eq!(got[[5, 1]], picture::<u8>(SIZE, 3)[[5, 1]]);
}

#[test]
fn a_pipeline_with_no_gpu_stage_needs_no_driver() {
    let input = picture::<u8>(SIZE, 0);
    let expected = output_of(SIZE, |out| cpu::on_host(&input, out));
    assert_same(&output_of(SIZE, |out| gpu::on_host(&input, out)), &expected);
}

#[test]
#[ignore = "needs this back end's driver"]
fn a_rust_stage_between_gpu_stages_gets_their_pixels() {
    for size in [SIZE, [64, 64], [5, 4], [100, 30]] {
        let (a, b) = (picture::<u8>(size, 0), picture::<u8>(size, 1));
        let expected = output_of(size, |out| cpu::staged(&a, &b, out));
        assert_same(&output_of(size, |out| gpu::staged(&a, &b, out)), &expected);
        assert_same(
            &output_of(size, |out| gpu::staged_tiles(&a, &b, out)),
            &expected,
        );
        let result = gpu::staged_without_memory(&a, &b, &mut Buffer::new(size).unwrap());
        assert_fails(result, Status::HostIsNull, &["add_on_host", "split"]);
    }
}

#[test]
#[ignore = "needs this back end's driver"]
fn a_rust_stage_on_a_device_api_is_right_or_names_the_cause() {
    let (a, b) = (picture::<u8>(SIZE, 0), picture::<u8>(SIZE, 1));
    let expected = output_of(SIZE, |out| cpu::device_stage_last(&a, &b, out));
    let got = output_of(SIZE, |out| gpu::device_stage_last(&a, &b, out));
    assert_same(&got, &expected);
    let result = gpu::device_stage_first(&a, &b, &mut Buffer::new(SIZE).unwrap());
    let words = ["`add_on_host.output`", "device API"];
    assert_fails(result, Status::HostIsNull, &words);
}

#[test]
#[ignore = "needs this back end's driver"]
fn bounds_queries_answer_as_on_the_cpu() {
    let mut input = picture::<u8>(SIZE, 0);
    input.flip(1).unwrap();
    // SAFETY: no pixel decides which others are read.
    let needed = unsafe { Query::needed() };
    let region = [2..30, 1..9];
    let bounds = gpu::mixed::bounds(Query::supplied(&input), needed, -1, region.clone()).unwrap();
    assert_eq!(bounds.other.map(|dim| dim.range()), region);
    assert_eq!(&bounds.input, input.dims());

    let small = picture::<u8>([5, 6], 0);
    let result = gpu::point_uint8::bounds(Query::supplied(&small), 1, [0..5, 0..7]);
    assert_fails(result, Status::AccessOutOfBounds, &["input", "dimension 1"]);
}

#[test]
#[ignore = "needs this back end's driver"]
fn bad_arguments_give_the_cpus_errors() {
    let (input, mut output) = (picture::<u8>([8, 8], 0), Buffer::new(SIZE).unwrap());
    let result = gpu::point_uint8(&input, 1, &mut output);
    assert_fails(result, Status::AccessOutOfBounds, &["input", "bounds"]);
    let result = gpu::point_uint8(&input, 101, &mut Buffer::new([8, 8]).unwrap());
    assert_fails(result, Status::ParamTooLarge, &["add"]);
}
