//! The back ends that no machine here can run, on the fakes of `devices::fake`.

use devices::{alone, assert_fails, picture};
use halide_sys::{Buffer, Device, DeviceBuffer, Status};

mod cuda {
    use devices::fake::cuda::{block_sizes, install};

    use super::*;

    #[test]
    #[cfg(from_halide_19)]
    fn an_empty_crop_leaves_no_small_block_to_be_reused_as_a_large_one() {
        alone(&[], || {
            // SAFETY: nothing else runs yet.
            unsafe { install() };
            let image = picture::<u8>([256, 251], 0);
            let empty = image.view().cropped(0, 0..0).unwrap();
            devices::cuda::totals(&empty, &mut Buffer::new([3, 1]).unwrap()).unwrap();
            assert!(block_sizes().iter().all(|&size| size < 100));

            // As large as the runtime takes the empty crop to be.
            let ordinary = picture::<u8>([256, 250], 0);
            let on_device = DeviceBuffer::from_host(Device::CUDA, &ordinary).unwrap();
            assert_eq!(on_device.to_buffer().unwrap(), ordinary);
        });
    }

    #[test]
    fn freed_blocks_are_kept_for_the_next_call_until_release() {
        alone(&[], || {
            // SAFETY: nothing else runs yet.
            unsafe { install() };
            let (input, mut output) = (picture::<u8>([64, 64], 0), Buffer::new([64, 64]).unwrap());
            for _ in 0..5 {
                devices::cuda::point_uint8(&input, 1, &mut output).unwrap();
            }
            let kept = block_sizes().iter().filter(|&&size| size >= 4096).count();
            assert_eq!(kept, 2);
            Device::CUDA.release().unwrap();
            assert_eq!(block_sizes(), []);
        });
    }
}

#[cfg(from_halide_19)]
mod webgpu {
    use std::ptr;

    use devices::fake::webgpu::UPLOADED;
    use halide_sys::raw::{self, Descriptor};
    use halide_sys::runtime::halide_buffer_copy;
    use halide_sys::{View, ViewMut};

    use super::*;

    const UNTOUCHED: u8 = 0xee;

    #[test]
    fn a_transfer_stays_within_the_slice() {
        alone(&[], || {
            for size in [[9, 9], [1, 1], [2, 3], [5, 7], [8, 8]] {
                let len = size[0] * size[1];
                let pixels: Vec<u8> = (1..=200).collect();
                let input = View::new(&pixels[..len], size).unwrap();
                UPLOADED.lock().unwrap().clear();
                let on_device = DeviceBuffer::from_host(Device::WEBGPU, &input).unwrap();
                let beyond = pixels[len..].as_ptr().addr();
                assert!(
                    !UPLOADED
                        .lock()
                        .unwrap()
                        .iter()
                        .any(|it| it.contains(&beyond))
                );

                let mut memory = [UNTOUCHED; 100];
                let mut output = ViewMut::new(&mut memory[..len], size).unwrap();
                on_device.download(&mut output).unwrap();
                assert_eq!(memory[..len], pixels[..len]);
                assert!(memory[len..].iter().all(|&byte| byte == UNTOUCHED));

                let mut output = ViewMut::new(&mut memory[..len], size).unwrap();
                devices::webgpu::point_uint8(&input, 1, &mut output).unwrap();
                assert!(memory[len..].iter().all(|&byte| byte == UNTOUCHED));
            }
        });
    }

    /// This is how a schedule's `copy_to_host()` and `copy_to_device()` move their regions.
    #[test]
    fn a_copy_of_a_region_leaves_its_neighbours_alone() {
        alone(&[], || {
            let mut image = picture::<u8>([9, 9], 0);
            let mut on_device = DeviceBuffer::from_host(Device::WEBGPU, &image).unwrap();
            let copy = |mut from: Descriptor<2>, interface, mut to: Descriptor<2>| {
                let (from, to) = (from.as_mut_ptr(), to.as_mut_ptr());
                // SAFETY: the descriptors are valid, and agree in type and rank.
                let copy = || unsafe { halide_buffer_copy(ptr::null_mut(), from, interface, to) };
                raw::call("copy", copy).unwrap();
            };

            let mut memory = Buffer::new([9, 9]).unwrap();
            memory.fill(UNTOUCHED);
            let mut part = memory.view_mut().cropped_to([1..4, 2..7]).unwrap();
            let (from, to) = (Descriptor::input(&on_device), Descriptor::output(&mut part));
            copy(from, ptr::null(), to);
            assert_eq!(part, image.view().cropped_to([1..4, 2..7]).unwrap());
            part.fill(UNTOUCHED);
            assert!(memory.iter().all(|&byte| byte == UNTOUCHED));

            let part = memory.view().cropped_to([1..4, 2..7]).unwrap();
            let (from, to) = (Descriptor::input(&part), Descriptor::output(&mut on_device));
            copy(from, Device::WEBGPU.interface(), to);
            let mut expected = image.view_mut().cropped_to([1..4, 2..7]).unwrap();
            expected.fill(UNTOUCHED);
            assert_eq!(on_device.to_buffer().unwrap(), image);
        });
    }
}

mod queued {
    use devices::fake::queued::{launch, pending};

    use super::*;

    fn byte(value: u8) -> Buffer<u8, 1> {
        Buffer::from_vec(vec![value], [1]).unwrap()
    }

    #[test]
    fn metal_lets_a_queued_kernel_read_its_input_before_the_next_upload() {
        alone(&[], || {
            let mut input = DeviceBuffer::from_host(Device::METAL, &byte(1)).unwrap();
            let output = DeviceBuffer::from_host(Device::METAL, &byte(0)).unwrap();
            // SAFETY: the handles are the addresses of one byte each, which the fake never frees.
            unsafe {
                let [from, to] = [&input, &output].map(|it| it.native_handle().unwrap() as usize);
                launch(move || {
                    *(to as *mut u8) = *(from as *const u8) + 10;
                    0
                });
            }
            input.upload(&byte(2)).unwrap();
            assert_eq!(output.to_buffer().unwrap(), byte(11));
            assert_eq!(input.to_buffer().unwrap(), byte(2));
        });
    }

    #[test]
    fn metal_reports_a_failed_kernel_from_the_operation_that_waits_for_it() {
        alone(&[], || {
            let buffer = DeviceBuffer::from_host(Device::METAL, &byte(1)).unwrap();
            launch(|| Status::GpuDeviceError as i32);
            assert_fails(buffer.to_buffer(), Status::CopyToHostFailed, &["Metal"]);
            launch(|| Status::GpuDeviceError as i32);
            assert_fails(Device::METAL.sync(), Status::DeviceSyncFailed, &["Metal"]);
            assert_eq!(buffer.to_buffer().unwrap(), byte(1));
        });
    }

    #[test]
    fn direct3d_waits_for_its_kernels_in_sync() {
        alone(&[], || {
            Device::D3D12.open().unwrap();
            launch(|| 0);
            assert_eq!(pending(), 1);
            Device::D3D12.sync().unwrap();
            assert_eq!(pending(), 0);
        });
    }
}
