//! What a call does for a pipeline that may move its buffers to a device: the dirty flags, the
//! copy back and the device memory.

use super::arguments::Arguments;
use super::linked::Offload;
use super::metadata::Kind;
use super::staging::Staging;
use crate::device::memory::{self, HOST_DIRTY};
use crate::device::{FlatCopies, Session};
use crate::hooks::Failure;

/// Runs the pipeline once, and leaves no device memory on the buffers that came from the host.
///
/// # Safety
/// `staging` has been applied to `arguments`.
pub(super) unsafe fn run(
    arguments: &mut Arguments,
    staging: &Staging,
    offload: &Offload,
    session: &Session,
) -> Result<(), Failure> {
    // A download in mid-pipeline could show an output's unwritten memory to a call that fails.
    let uploads_outputs = !arguments.pipeline.fills_outputs || offload.downloads;
    let (mut on_host, mut flat_copies) = (Vec::new(), Vec::new());
    for ((argument, descriptor), is_copy) in arguments.addresses().zip(staging.copies()) {
        // SAFETY: the descriptors are valid, and the pipeline is not running.
        let buffer = unsafe { &mut *descriptor };
        if buffer.host.is_null() {
            continue;
        }
        if argument.kind == Kind::Input || uploads_outputs {
            buffer.flags = HOST_DIRTY;
        }
        if is_copy && !offload.devices.is_empty() {
            // SAFETY: a copy for a device runs forwards, and owns its gaps.
            flat_copies.push(unsafe { FlatCopies::allow(descriptor) });
        }
        on_host.push((argument.kind, descriptor));
    }

    let outcome = arguments.as_call(|arguments| {
        // SAFETY: staging has made the buffers fit for the pipeline and its devices.
        let mut code = unsafe { arguments.compute() };
        for &(kind, descriptor) in &on_host {
            if code == 0 && kind == Kind::Output {
                // SAFETY: the descriptor is valid, and the call may write an output.
                code = unsafe { memory::copy_to_host(descriptor) };
            }
        }
        for &(_, descriptor) in &on_host {
            // SAFETY: it came with no device memory, so any that it has is the call's.
            let freed = unsafe { memory::free(descriptor) };
            code = if code == 0 { freed } else { code };
        }
        code
    });
    if outcome.is_err() {
        // A part of a copy may be queued, and the host memory is only borrowed.
        session.wait();
    }
    for (_, descriptor) in on_host {
        // SAFETY: the descriptor is valid, and the pipeline has returned.
        let buffer = unsafe { &mut *descriptor };
        // Memory that the driver would not free is given up.
        (buffer.device, buffer.device_interface, buffer.flags) = (0, std::ptr::null(), 0);
    }
    outcome
}
