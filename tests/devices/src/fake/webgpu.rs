//! A WebGPU library whose memory is the host's. Like a real one, it copies only whole words within
//! a buffer; anything else aborts the test. Each request is answered at once.

#![allow(non_snake_case)]

use std::ffi::{c_char, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::Mutex;

/// An index into [`BUFFERS`] plus 1, or 1 for any other kind of object.
type Handle = usize;
type UserData = *mut c_void;
type Found = extern "C" fn(u32, Handle, *const c_char, UserData);
type Done = extern "C" fn(u32, UserData);

const SUCCESS: u32 = 0;
const ANY: Handle = 1;

static BUFFERS: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

/// The addresses of each piece of host memory that was uploaded.
pub static UPLOADED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());

/// The start of `WGPUBufferDescriptor`.
#[repr(C)]
struct BufferDescriptor {
    next: *const c_void,
    label: *const c_char,
    usage: u32,
    size: u64,
}

/// The address of `len` bytes of a buffer.
fn bytes(buffer: Handle, offset: u64, len: u64) -> *mut u8 {
    assert!(
        offset.is_multiple_of(4) && len.is_multiple_of(4),
        "{len} bytes at {offset}"
    );
    let range = offset as usize..(offset + len) as usize;
    BUFFERS.lock().unwrap()[buffer - 1][range].as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn wgpuInstanceRequestAdapter(_: Handle, _: usize, found: Found, data: UserData) {
    found(SUCCESS, ANY, ptr::null(), data);
}

#[unsafe(no_mangle)]
extern "C" fn wgpuAdapterRequestDevice(_: Handle, _: usize, found: Found, data: UserData) {
    found(SUCCESS, ANY, ptr::null(), data);
}

#[unsafe(no_mangle)]
extern "C" fn wgpuAdapterGetLimits() -> u32 {
    false.into()
}

#[unsafe(no_mangle)]
extern "C" fn wgpuDevicePopErrorScope(
    _: Handle,
    report: extern "C" fn(u32, *const c_char, UserData),
    data: UserData,
) {
    report(SUCCESS, ptr::null(), data);
}

#[unsafe(no_mangle)]
extern "C" fn wgpuQueueOnSubmittedWorkDone(_: Handle, done: Done, data: UserData) {
    done(SUCCESS, data);
}

#[unsafe(no_mangle)]
extern "C" fn wgpuDeviceCreateBuffer(_: Handle, descriptor: &BufferDescriptor) -> Handle {
    let mut buffers = BUFFERS.lock().unwrap();
    buffers.push(vec![0; descriptor.size as usize]);
    buffers.len()
}

#[unsafe(no_mangle)]
extern "C" fn wgpuBufferGetSize(buffer: Handle) -> u64 {
    BUFFERS.lock().unwrap()[buffer - 1].len() as u64
}

#[unsafe(no_mangle)]
extern "C" fn wgpuBufferMapAsync(
    _: Handle,
    _: u32,
    _: usize,
    _: usize,
    done: Done,
    data: UserData,
) {
    done(SUCCESS, data);
}

#[unsafe(no_mangle)]
extern "C" fn wgpuBufferGetMappedRange(buffer: Handle, offset: usize, len: usize) -> *mut u8 {
    bytes(buffer, offset as u64, len as u64)
}

#[unsafe(no_mangle)]
extern "C" fn wgpuBufferGetConstMappedRange(buffer: Handle, offset: usize, len: usize) -> *mut u8 {
    bytes(buffer, offset as u64, len as u64)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wgpuQueueWriteBuffer(
    _: Handle,
    buffer: Handle,
    offset: u64,
    from: *const u8,
    len: usize,
) {
    UPLOADED
        .lock()
        .unwrap()
        .push(from.addr()..from.addr() + len);
    // SAFETY: WebGPU's API requires `len` bytes at `from`, and the other side is checked.
    unsafe { ptr::copy(from, bytes(buffer, offset, len as u64), len) };
}

#[unsafe(no_mangle)]
extern "C" fn wgpuCommandEncoderCopyBufferToBuffer(
    _: Handle,
    from: Handle,
    from_offset: u64,
    to: Handle,
    to_offset: u64,
    len: u64,
) {
    let (from, to) = (bytes(from, from_offset, len), bytes(to, to_offset, len));
    // SAFETY: both sides are checked, and buffers are never freed.
    unsafe { ptr::copy(from, to, len as usize) };
}

/// In C's calling convention, a function may ignore its arguments, and a caller its result.
macro_rules! do_nothing {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Handle {
            ANY
        }
    )*};
}

do_nothing! {
    wgpuAdapterRelease wgpuBindGroupLayoutRelease wgpuBindGroupRelease wgpuBufferReference
    wgpuBufferRelease wgpuBufferUnmap wgpuCommandEncoderBeginComputePass wgpuCommandEncoderFinish
    wgpuCommandEncoderRelease wgpuComputePassEncoderDispatchWorkgroups wgpuComputePassEncoderEnd
    wgpuComputePassEncoderSetBindGroup wgpuComputePassEncoderSetPipeline
    wgpuComputePipelineGetBindGroupLayout wgpuComputePipelineRelease wgpuCreateInstance
    wgpuDeviceCreateBindGroup wgpuDeviceCreateCommandEncoder wgpuDeviceCreateComputePipeline
    wgpuDeviceCreateShaderModule wgpuDeviceGetQueue wgpuDevicePushErrorScope wgpuDeviceRelease
    wgpuDeviceTick wgpuInstanceRelease wgpuQueueRelease wgpuQueueSubmit wgpuShaderModuleRelease
}
