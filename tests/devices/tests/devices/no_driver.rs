//! Machines on which a back end cannot run. These tests hide whatever is installed.

use std::ffi::{c_char, c_void};
use std::sync::Barrier;
use std::{ptr, thread};

use devices::{alone, assert_cpu_works, assert_fails, cuda, opencl, picture};
use halide_sys::runtime::halide_set_custom_load_library;
use halide_sys::{Buffer, Device, DeviceBuffer, Error, Status};

type Pipeline = fn(&Buffer<u8, 2>, i32, &mut Buffer<u8, 2>) -> Result<(), Error>;

fn assert_unusable(device: Device, pipeline: Pipeline, status: Status) {
    let words = [device.name(), "not usable", "It needs"];
    let start = Barrier::new(8);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                let mut output = picture([8, 8], 1);
                start.wait();
                assert_fails(
                    pipeline(&picture([8, 8], 0), 1, &mut output),
                    status,
                    &words,
                );
                assert_eq!(output.as_slice(), picture::<u8>([8, 8], 1).as_slice());
            });
        }
    });
    assert!(!device.is_usable());
    assert_fails(DeviceBuffer::<u8, 1>::new(device, [4]), status, &words);
    assert_fails(device.sync(), status, &words);
    device.release().unwrap();
    assert_fails(device.open(), status, &words);
    assert_cpu_works();
}

fn without_library(device: Device, pipeline: Pipeline) {
    unsafe extern "C" fn find_nothing(_: *const c_char) -> *mut c_void {
        ptr::null_mut()
    }
    alone(&[], || {
        // SAFETY: nothing else runs yet, and a library may always be missing.
        unsafe { halide_set_custom_load_library(Some(find_nothing)) };
        assert_unusable(device, pipeline, Status::SymbolNotFound);
    });
}

#[test]
fn cuda_without_its_library() {
    without_library(Device::CUDA, cuda::point_uint8);
}

#[test]
fn opencl_without_its_library() {
    without_library(Device::OPENCL, opencl::point_uint8);
}

#[test]
#[cfg(from_halide_19)]
fn vulkan_without_its_library() {
    without_library(Device::VULKAN, devices::vulkan::point_uint8);
}

/// Whatever the machine has, with nothing hidden.
#[test]
fn cuda_runs_exactly_if_it_is_usable() {
    let mut output = Buffer::new([8, 8]).unwrap();
    let result = cuda::point_uint8(&picture::<u8>([8, 8], 0), 1, &mut output);
    assert_eq!(result.is_ok(), Device::CUDA.is_usable(), "{result:?}");
    assert_eq!(output[[0, 0]], result.is_ok().into());
    assert_cpu_works();
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn opencl_with_a_loader_and_no_driver() {
    let no_icd_files = env!("CARGO_MANIFEST_DIR");
    alone(&[("OCL_ICD_VENDORS", no_icd_files)], || {
        assert_unusable(Device::OPENCL, opencl::point_uint8, Status::GpuDeviceError);
    });
}

#[cfg(from_halide_19)]
fn vulkan_with_only(manifest: &str) {
    alone(
        &[
            ("VK_ICD_FILENAMES", manifest),
            ("VK_DRIVER_FILES", manifest),
        ],
        || {
            assert_unusable(
                Device::VULKAN,
                devices::vulkan::point_uint8,
                Status::GpuDeviceError,
            );
        },
    );
}

#[test]
#[cfg(from_halide_19)]
#[ignore = "needs the Vulkan loader"]
fn vulkan_with_a_loader_and_no_driver() {
    vulkan_with_only(concat!(env!("CARGO_MANIFEST_DIR"), "/absent.json"));
}

#[test]
#[cfg(all(from_halide_19, target_arch = "x86_64"))]
#[ignore = "needs Mesa's Vulkan drivers, and no old Intel GPU"]
fn vulkan_with_a_driver_and_no_device() {
    let manifest = "/usr/share/vulkan/icd.d/intel_hasvk_icd.x86_64.json";
    assert!(std::path::Path::new(manifest).exists());
    vulkan_with_only(manifest);
}
