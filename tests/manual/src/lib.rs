//! The manual's Rust blocks, which are compiled and never run.
#![allow(
    unused,
    nonstandard_style,
    clippy::all,
    clippy::undocumented_unsafe_blocks
)]

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use halide_sys::{Buffer, DeviceBuffer, Dim, Query, View, ViewMut, control};
use halide_sys_build::{Build, Generator};

mod pipelines {
    halide_sys::include_pipelines!(unsafe);
}

fn drop_frame() {}

include!(concat!(env!("OUT_DIR"), "/blocks.rs"));
