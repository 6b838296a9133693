//! The runtime's device codes, each from OpenCL unless no driver can be made to give it.

use std::ffi::{c_int, c_void};
use std::ptr;

use devices::table::{Entry, replace};
use devices::{alone, assert_cpu_works, assert_fails, halide_release, opencl, picture};
use halide_sys::raw::{self, Descriptor};
use halide_sys::runtime::*;
use halide_sys::{Buffer, Device, DeviceBuffer, Error, Status};

const NONE: *mut c_void = ptr::null_mut();
const HOST_DIRTY: u64 = halide_buffer_flag_host_dirty as u64;
const DEVICE_DIRTY: u64 = halide_buffer_flag_device_dirty as u64;

/// Runs `c_code` on two descriptors of 8 by 8 floats, and frees their device memory.
fn with_buffers(
    c_code: impl FnOnce(&mut halide_buffer_t, &mut halide_buffer_t) -> c_int,
) -> Result<(), Error> {
    Device::OPENCL.open().unwrap();
    let [mut a, mut b] = [0, 1].map(|seed| picture::<f32>([8, 8], seed));
    let (mut a, mut b) = (Descriptor::output(&mut a), Descriptor::output(&mut b));
    // SAFETY: the descriptors are valid and distinct, and own what device memory they have.
    raw::call("C code", || unsafe {
        let (a, b) = (&mut *a.as_mut_ptr(), &mut *b.as_mut_ptr());
        let code = c_code(a, b);
        for buffer in [a, b].into_iter().filter(|buffer| buffer.device != 0) {
            buffer.flags = 0;
            halide_device_free(NONE, buffer);
        }
        code
    })
}

#[track_caller]
fn assert_gives(
    status: Status,
    c_code: impl FnOnce(&mut halide_buffer_t, &mut halide_buffer_t) -> c_int,
) {
    assert_fails(with_buffers(c_code), status, &["C code"]);
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn from_misused_buffers() {
    let interface = Device::OPENCL.interface();
    // SAFETY: every descriptor is valid or null, and the runtime checks for each of these faults.
    unsafe {
        let allocate = |buffer: &mut halide_buffer_t, flags| {
            assert_eq!(halide_device_malloc(NONE, buffer, interface), 0);
            buffer.flags = flags;
        };
        assert_gives(Status::CopyToHostFailed, |a, _| {
            allocate(a, DEVICE_DIRTY);
            a.host = ptr::null_mut();
            halide_copy_to_host(NONE, a)
        });
        assert_gives(Status::CopyToDeviceFailed, |a, _| {
            (a.host, a.flags) = (ptr::null_mut(), HOST_DIRTY);
            halide_copy_to_device(NONE, a, interface)
        });
        assert_gives(Status::NoDeviceInterface, |a, _| {
            halide_device_sync(NONE, a)
        });
        assert_gives(Status::DeviceInterfaceNoDevice, |a, _| {
            a.device_interface = interface;
            halide_copy_to_host(NONE, a)
        });
        assert_gives(Status::HostAndDeviceDirty, |a, _| {
            allocate(a, HOST_DIRTY | DEVICE_DIRTY);
            halide_copy_to_host(NONE, a)
        });
        assert_gives(Status::BufferIsNull, |_, _| {
            halide_copy_to_host(NONE, ptr::null_mut())
        });
        assert_gives(Status::DeviceCropFailed, |a, b| {
            allocate(a, 0);
            allocate(b, 0);
            halide_device_crop(NONE, a, b)
        });
        assert_gives(Status::IncompatibleDeviceInterface, |a, _| {
            allocate(a, 0);
            halide_copy_to_device(NONE, a, halide_opencl_image_device_interface())
        });
    }
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn from_textures() {
    // SAFETY: as above. The handle is alive, and is only asked for its kind.
    unsafe {
        let images = halide_opencl_image_device_interface();
        assert_gives(Status::DeviceCropUnsupported, |a, b| {
            assert_eq!(halide_device_malloc(NONE, a, images), 0);
            (*b.dim).extent = 4;
            halide_device_crop(NONE, a, b)
        });
        assert_gives(Status::DeviceBufferCopyFailed, |a, b| {
            assert_eq!(halide_device_malloc(NONE, a, images), 0);
            (a.flags, (*b.dim).extent) = (DEVICE_DIRTY, 4);
            halide_buffer_copy(NONE, a, ptr::null(), b)
        });
        let plain = DeviceBuffer::<f32, 2>::new(Device::OPENCL, [8, 8]).unwrap();
        assert_gives(Status::DeviceWrapNativeFailed, |a, _| {
            halide_opencl_image_wrap_cl_mem(NONE, a, plain.native_handle().unwrap())
        });
    }
}

#[test]
#[ignore = "needs an OpenCL driver that gives less than 16 GiB at a time"]
fn from_a_huge_allocation() {
    let result = DeviceBuffer::<u64, 1>::new(Device::OPENCL, [i32::MAX as usize]);
    assert_fails(
        result,
        Status::DeviceMallocFailed,
        &["17179869176 bytes", "OpenCL"],
    );
    DeviceBuffer::<u64, 1>::new(Device::OPENCL, [100]).unwrap();
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn from_a_kernel_that_does_not_compile() {
    alone(&[], || {
        // SAFETY: the runtime copies the C string.
        unsafe { halide_opencl_set_build_options(c"-Dget_group_id=}".as_ptr()) };
        let mut output = Buffer::new([8, 8]).unwrap();
        let result = opencl::point_uint8(&picture::<u8>([8, 8], 0), 1, &mut output);
        assert_fails(result, Status::GenericError, &["clBuildProgram"]);
        assert_cpu_works();
    });
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn from_a_mock_of_a_failing_driver() {
    unsafe extern "C" fn fail(_: *mut c_void, _: *mut halide_buffer_t) -> c_int {
        -1
    }
    /// As a back end does when its driver will not free.
    unsafe extern "C" fn forget_and_fail(_: *mut c_void, buffer: *mut halide_buffer_t) -> c_int {
        // SAFETY: the runtime passes a valid descriptor.
        unsafe { (*buffer).device = 0 };
        -1
    }
    unsafe extern "C" fn do_nothing(_: *mut c_void, _: *mut halide_buffer_t) -> c_int {
        0
    }
    alone(&[], || {
        let device = Device::OPENCL;
        // SAFETY: this thread has the device to itself, and each mock may fail.
        unsafe {
            let detach = |a: &mut halide_buffer_t, _: &mut halide_buffer_t| {
                assert_eq!(halide_device_malloc(NONE, a, device.interface()), 0);
                halide_device_detach_native(NONE, a)
            };
            // Halide 14 aborts instead.
            if halide_release() >= 19 {
                replace(device, Entry::Detach, fail);
                assert_gives(Status::DeviceDetachNativeFailed, detach);
                replace(device, Entry::Detach, do_nothing);
                assert_gives(Status::InternalError, detach);
            }
            let stock = replace(device, Entry::Sync, fail);
            assert_fails(device.sync(), Status::DeviceSyncFailed, &["OpenCL"]);
            replace(device, Entry::Sync, stock);

            replace(device, Entry::Free, forget_and_fail);
            let mut output = Buffer::new([8, 8]).unwrap();
            let result = opencl::point_uint8(&picture::<u8>([8, 8], 0), 1, &mut output);
            assert_fails(result, Status::DeviceFreeFailed, &["point_uint8"]);
        }
    });
}
