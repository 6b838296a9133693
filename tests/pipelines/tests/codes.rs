//! Every error code that needs no GPU, provoked from real Halide.

use std::ffi::c_void;
use std::ptr::null_mut;

use halide_sys::raw::{self, Descriptor};
use halide_sys::runtime::*;
use halide_sys::{Buffer, Dim, Error, Query, Status, View};
use pipelines::*;

fn numbers() -> Buffer<i32, 1> {
    Buffer::with_dims([Dim::new(-32, 64, 1)]).unwrap()
}

fn eight() -> Buffer<i32, 1> {
    Buffer::new([8]).unwrap()
}

#[test]
fn a_failed_call_explains_itself_and_the_next_one_works() {
    let mut output = Buffer::new([8, 8]).unwrap();
    let words = [
        "blur: ",
        "Input buffer input",
        "`blur::bounds`",
        "boundary condition",
    ];
    assert_fails(
        blur(&picture(8, 8), &mut output),
        Status::AccessOutOfBounds,
        &words,
    );

    let mut input = picture(10, 10);
    input.translate([-1, -1]).unwrap();
    blur(&input, &mut output).unwrap();
    assert_eq!(
        output[[0, 0]],
        input
            .view()
            .cropped_to([-1..2, -1..2])
            .unwrap()
            .iter()
            .map(|&it| u16::from(it))
            .sum()
    );

    let narrow = clamped_blur(&input, &mut Buffer::new([4, 8]).unwrap());
    assert_fails(
        narrow,
        Status::AccessOutOfBounds,
        &["Output buffer output", "GuardWithIf"],
    );
}

#[test]
fn scalars_out_of_range() {
    let call = |by| brighten(&picture(2, 2), by, &mut picture(2, 2));
    assert_fails(
        call(-256),
        Status::ParamTooSmall,
        &["brighten", "by", "-256"],
    );
    assert_fails(call(256), Status::ParamTooLarge, &["brighten", "by", "256"]);
}

#[test]
fn checks_of_schedules() {
    let (input, output) = (&numbers(), &mut eight());
    assert_fails(
        explicit_bound(input, 0, output),
        Status::ExplicitBoundsTooSmall,
        &["Bounds given for"],
    );
    assert_fails(
        debug_file(input, 0, output),
        Status::DebugToFileFailed,
        &["no such folder"],
    );
    assert_fails(bad_fold(input, -1, output), Status::BadFold, &["fold"]);
    assert_fails(
        small_fold(input, 5, output),
        Status::FoldFactorTooSmall,
        &["fold factor"],
    );
    assert_fails(
        unspecialized(input, 0, output),
        Status::SpecializeFail,
        &["p must be 1"],
    );
    assert_fails(
        extern_fold(input, 0, output),
        Status::BadExternFold,
        &["extern"],
    );
    assert_fails(
        bound_storage(input, 0, output),
        Status::StorageBoundTooSmall,
        &["bound_storage"],
    );
    assert_fails(
        fails_rows(5, &mut Buffer::new([2, 2]).unwrap()),
        Status::RequirementFailed,
        &["call 5"],
    );
    if halide_release() >= 18 {
        assert_fails(
            split_factor(input, 0, output),
            Status::SplitFactorNotPositive,
            &["factor"],
        );
    }

    // SAFETY: no element of the input decides bounds.
    let result = fixed_input::bounds(unsafe { Query::needed() }, 0, output.region());
    assert_fails(
        result,
        Status::ConstraintsMakeRequiredRegionSmaller,
        &["input"],
    );
}

#[test]
fn a_declared_alignment_is_met_by_a_copy() {
    let input = Buffer::from_vec(Vec::from_iter(0..24), [24]).unwrap();
    for start in 0..16 {
        let view = View::new(&input.as_slice()[start..], [8]).unwrap();
        let (mut got, mut expected) = (eight(), eight());
        aligned(&view, 0, &mut got).unwrap();
        aligned(&view.to_buffer().unwrap(), 0, &mut expected).unwrap();
        assert_eq!(got.into_vec(), expected.into_vec());
    }
}

#[test]
fn too_many_elements() {
    let everywhere = View::with_dims(
        &[0u32],
        [
            Dim::new(0, 65536, 0),
            Dim::new(0, 65536, 0),
            Dim::new(0, 1, 0),
        ],
    );
    let result = any_pointwise(&everywhere.unwrap(), &mut Buffer::new([1, 1, 1]).unwrap());
    assert_fails(result, Status::BufferExtentsTooLarge, &["input"]);
}

unsafe extern "C" {
    /// `no_query`, under the name that it is exported with.
    fn no_query(input: *mut halide_buffer_t, by: i32, output: *mut halide_buffer_t) -> i32;
}

/// Calls through the raw door, with an output that `spoil` has changed.
fn call_spoiled(
    spoil: impl FnOnce(&mut halide_buffer_t, &mut [halide_dimension_t; 3]),
) -> Result<(), Error> {
    let (input, mut output) = (picture(2, 2), picture(2, 2));
    let (mut input, mut output) = (Descriptor::input(&input), Descriptor::output(&mut output));
    // SAFETY: the descriptor is valid, and each spoiling is one that the pipeline refuses.
    unsafe {
        let mut output = *output.as_mut_ptr();
        let mut dims = [*output.dim, *output.dim.add(1), *output.dim];
        spoil(&mut output, &mut dims);
        output.dim = dims.as_mut_ptr();
        raw::call("raw", || no_query(input.as_mut_ptr(), 1, &mut output))
    }
}

#[test]
fn what_only_a_raw_call_can_get_wrong() {
    assert_eq!(call_spoiled(|_, _| ()), Ok(()));
    let words = &["raw: ", "output"];
    assert_fails(
        call_spoiled(|it, _| it.type_.bits = 16),
        Status::BadType,
        words,
    );
    assert_fails(
        call_spoiled(|it, _| it.dimensions = 3),
        Status::BadDimensions,
        words,
    );
    assert_fails(
        call_spoiled(|it, _| it.host = null_mut()),
        Status::HostIsNull,
        words,
    );
    assert_fails(
        call_spoiled(|_, dims| dims[1].extent = -1),
        Status::BufferExtentsNegative,
        words,
    );
    let result = call_spoiled(|_, dims| dims[1].stride = 1 << 30);
    assert_fails(result, Status::BufferAllocationTooLarge, words);
    let result = call_spoiled(|it, _| it.flags = halide_buffer_flag_device_dirty as u64);
    assert_fails(result, Status::DeviceDirtyWithNoDeviceSupport, words);
    // SAFETY: the pipeline checks for null first.
    let result = raw::call("raw", || unsafe { no_query(null_mut(), 1, null_mut()) });
    assert_fails(result, Status::BufferArgumentIsNull, &["raw: "]);
}

#[test]
fn device_calls_on_host_buffers() {
    let call = |function: unsafe extern "C" fn(*mut c_void, *mut halide_buffer_t) -> i32,
                spoil: fn(&mut halide_buffer_t)| {
        let mut buffer = halide_buffer_t::default();
        spoil(&mut buffer);
        // SAFETY: each of these is refused before anything is used.
        raw::call("copy", || unsafe { function(null_mut(), &mut buffer) })
    };
    assert_fails(
        call(halide_device_sync, |_| ()),
        Status::NoDeviceInterface,
        &["copy: "],
    );
    assert_fails(
        call(halide_copy_to_host, |it| it.flags = 3),
        Status::HostAndDeviceDirty,
        &["dirty"],
    );
    let result = call(halide_copy_to_host, |it| {
        it.device_interface = std::ptr::dangling()
    });
    assert_fails(result, Status::DeviceInterfaceNoDevice, &["device"]);
    // SAFETY: it checks for null first.
    let result = raw::call("copy", || unsafe {
        halide_copy_to_host(null_mut(), null_mut())
    });
    assert_fails(result, Status::BufferIsNull, &["null"]);
}

#[test]
fn a_code_without_a_message_still_reads_well() {
    let error = raw::call("mute", || -4).unwrap_err();
    assert_eq!(
        error.message(),
        format!("mute: {}", Status::AccessOutOfBounds)
    );
    let error = raw::call("mute", || 12345).unwrap_err();
    assert_eq!((error.code(), error.status()), (12345, None));
    assert_eq!(error.to_string(), "mute: failed with code 12345");
}

#[test]
fn raw_buffers_become_views_if_they_match() {
    let mut image = picture(3, 2);
    let mut descriptor = Descriptor::output(&mut image);
    let buffer = descriptor.as_mut_ptr();
    // SAFETY: the descriptor is valid, and only one view is in use at a time.
    unsafe {
        raw::view_mut::<u8, 2>(buffer).unwrap()[[2, 1]] = 99;
        assert_eq!(raw::view::<u8, 2>(buffer).unwrap()[[2, 1]], 99);
        assert_fails(raw::view::<i8, 2>(buffer), Status::BadType, &["i8"]);
        assert_fails(
            raw::view::<u8, 3>(buffer),
            Status::BadDimensions,
            &["not 3"],
        );
        assert_fails(raw::view::<u8, 2>(null_mut()), Status::BufferIsNull, &[]);
        (*buffer).flags = halide_buffer_flag_device_dirty as u64;
        assert_fails(
            raw::view::<u8, 2>(buffer),
            Status::DeviceDirtyWithNoDeviceSupport,
            &[],
        );
    }
    assert_eq!(image[[2, 1]], 99);
}
