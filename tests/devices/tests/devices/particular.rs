//! What concerns one back end, or two together.

use devices::{assert_fails, assert_same, cpu, opencl, output_of, picture};
use halide_sys::{Buffer, Device, DeviceBuffer, Status};

const SIZE: [usize; 2] = [21, 10];

#[test]
fn each_pipeline_names_its_back_end() {
    assert_eq!(opencl::mixed::DEVICE, Device::OPENCL);
    assert_eq!(devices::cuda::point_uint8::DEVICE, Device::CUDA);
    assert_ne!(Device::OPENCL, Device::CUDA);
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn opencl_textures_take_host_buffers_only() {
    let image = picture::<f32>([30, 10], 0);
    let input = image.view().cropped(0, 0..21).unwrap();
    let got = output_of(SIZE, |out| opencl::texture(&input, out));
    assert!(
        got.iter()
            .zip(input.iter())
            .all(|(got, input)| *got == input + 1.0)
    );

    let on_device = DeviceBuffer::from_host(Device::OPENCL, &input).unwrap();
    let result = opencl::texture(&on_device, &mut Buffer::new(SIZE).unwrap());
    assert_fails(result, Status::IncompatibleDeviceInterface, &["texture"]);
}

#[test]
#[ignore = "needs an OpenCL driver"]
fn a_cl_mem_can_be_lent_out_and_wrapped() {
    let input = picture::<u8>(SIZE, 0);
    let owner = DeviceBuffer::<u8, 2>::new(Device::OPENCL, SIZE).unwrap();
    // SAFETY: the memory is the runtime's, and its owner is not used while it is wrapped.
    let mut wrapped = unsafe {
        let handle = owner.native_handle().unwrap();
        DeviceBuffer::from_native(Device::OPENCL, handle, *owner.dims()).unwrap()
    };
    opencl::point_uint8(&input, 1, &mut wrapped).unwrap();
    drop(wrapped);
    let expected = output_of(SIZE, |out| cpu::point_uint8(&input, 1, out));
    assert_same(&owner.to_buffer().unwrap(), &expected);
}

#[cfg(from_halide_19)]
mod vulkan {
    use std::ffi::c_void;
    use std::ptr;

    use devices::{alone, vulkan};
    use halide_sys::raw::{self, Descriptor};
    use halide_sys::runtime::*;

    use super::*;

    #[test]
    #[ignore = "needs an OpenCL and a Vulkan driver"]
    fn another_back_ends_buffer_is_refused() {
        let input = picture::<u8>(SIZE, 0);
        let on_opencl = DeviceBuffer::from_host(Device::OPENCL, &input).unwrap();
        let result = vulkan::point_uint8(&on_opencl, 1, &mut Buffer::new(SIZE).unwrap());
        let words = ["`input`", "Vulkan", "Download"];
        assert_fails(result, Status::IncompatibleDeviceInterface, &words);
        assert_same(&on_opencl.to_buffer().unwrap(), &input);
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn the_native_handle_is_a_vk_buffer() {
        type Requirements = unsafe extern "system" fn(VkDevice, u64, *mut [u64; 3]);
        let buffer = DeviceBuffer::<u8, 1>::new(Device::VULKAN, [100_000]).unwrap();
        // SAFETY: the context is held while the loader's function reads the live buffer's size.
        let (handle, size) = unsafe {
            let loader = libc::dlopen(c"libvulkan.so.1".as_ptr(), libc::RTLD_NOW);
            let ask = libc::dlsym(loader, c"vkGetBufferMemoryRequirements".as_ptr());
            let ask = std::mem::transmute::<*mut c_void, Option<Requirements>>(ask).unwrap();
            let (mut allocator, mut instance, mut device) = std::mem::zeroed();
            let (mut gpu, mut queue, mut family, mut messenger) = std::mem::zeroed();
            let context = ptr::null_mut();
            let code = halide_vulkan_acquire_context(
                context,
                &mut allocator,
                &mut instance,
                &mut device,
                &mut gpu,
                &mut queue,
                &mut family,
                &mut messenger,
                false,
            );
            assert_eq!(code, 0);
            let (handle, mut answer) = (buffer.native_handle().unwrap(), [0; 3]);
            ask(device, handle, &mut answer);
            halide_vulkan_release_context(context, instance, device, queue, messenger);
            (handle, answer[0])
        };
        assert!((100_000..101_000).contains(&size), "{size}");
        // SAFETY: it is refused before the handle is used.
        let wrapped =
            unsafe { DeviceBuffer::<u8, 1>::from_native(Device::VULKAN, handle, *buffer.dims()) };
        assert_fails(wrapped, Status::DeviceWrapNativeFailed, &["VkBuffer"]);
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn a_context_that_c_code_made_first_is_refused() {
        alone(&[], || {
            let input = picture::<u8>([64, 64], 0);
            let mut descriptor = Descriptor::input(&input);
            let (buffer, interface) = (descriptor.as_mut_ptr(), Device::VULKAN.interface());
            // SAFETY: the descriptor is valid, and not empty.
            let allocate = || unsafe { halide_device_malloc(ptr::null_mut(), buffer, interface) };
            raw::call("C code", allocate).unwrap();
            assert_fails(
                Device::VULKAN.open(),
                Status::GpuDeviceError,
                &["C code", "open()"],
            );
        });
    }
}
