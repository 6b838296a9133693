//! GPU pipelines. The tests in `suite` run once for each back end.
#![allow(clippy::duplicate_mod)]

mod codes;
mod faked;
mod no_driver;
mod particular;

macro_rules! suite {
    ($back_end:ident) => {
        #[path = "suite"]
        mod $back_end {
            use devices::$back_end as gpu;

            const DEVICE: halide_sys::Device = gpu::point_uint8::DEVICE;

            mod device_buffers;
            mod layouts;
            mod lifetime;
            mod plain;
            mod sizes;
        }
    };
}

suite!(opencl);
#[cfg(from_halide_19)]
suite!(vulkan);
#[cfg(feature = "cuda")]
suite!(cuda);
