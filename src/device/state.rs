//! Opens each back end once, knows who is using it, and releases it.
//!
//! Whatever here may call a driver needs its caller to hold what [`exit::enter`] returns.

use std::ptr;
use std::sync::Mutex;

#[cfg(not(target_family = "wasm"))]
use libc::atexit;

use super::back_ends::BackEnd;
use super::memory::Memory;
use super::table::Api;
use super::workarounds::{
    d3d12_sync, embedded_buffers, vulkan_alignment, vulkan_blocks, vulkan_loader, vulkan_no_driver,
};
use super::{exit, guards};
use crate::element::ElementType;
use crate::error::Error;
use crate::hooks::{Failure, lock};
use crate::runtime::Status;
#[cfg(target_family = "wasm")]
use crate::wasm::atexit;

/// One lock for all back ends: the runtime loads libraries and sets hooks with none of its own.
static STATES: Mutex<[State; Api::COUNT]> = Mutex::new([const { State::NEW }; Api::COUNT]);

struct State {
    phase: Phase,
    leases: usize,
    leases_ever: u64,
}

impl State {
    const NEW: Self = Self {
        phase: Phase::Closed,
        leases: 0,
        leases_ever: 0,
    };
}

enum Phase {
    Closed,
    Open(OpenDevice),
    /// For good: a failed start leaves function tables half filled, and a second crashes on them.
    Failed(Error),
}

#[derive(Clone, Copy)]
struct OpenDevice {
    back_end: &'static BackEnd,
    /// One word, whose allocation showed that the device works. It lives until the device is
    /// released, because the runtime waits for a device only by way of a buffer.
    probe: Memory,
}

impl OpenDevice {
    /// # Safety
    /// The device has not been released.
    unsafe fn sync(self) -> Result<(), Failure> {
        // SAFETY: the probe lives as long as the device is open, and is one word.
        self.back_end.run(|| unsafe {
            if d3d12_sync::is_needed(self.back_end.api) {
                d3d12_sync::sync(|word| self.probe.download(word))
            } else {
                self.probe.sync()
            }
        })
    }
}

/// Keeps a device from being released.
pub(super) struct Lease(OpenDevice);

impl Lease {
    /// Opens the device, unless it is open.
    pub fn new(back_end: &'static BackEnd) -> Result<Self, Error> {
        let state = &mut lock(&STATES)[back_end.api as usize];
        let device = match &state.phase {
            Phase::Open(device) => *device,
            Phase::Failed(error) => return Err(error.clone()),
            Phase::Closed => match open(back_end) {
                Ok(device) => device,
                Err(error) => {
                    state.phase = Phase::Failed(error.clone());
                    return Err(error);
                }
            },
        };
        state.phase = Phase::Open(device);
        state.leases += 1;
        state.leases_ever += 1;
        // Exit handlers run newest first, and drivers keep adding theirs as they warm up. So ours
        // is added again and again, ever more rarely.
        if state.leases_ever.is_power_of_two() {
            // SAFETY: the handler is a plain function, and runs before its library is unloaded.
            unsafe { atexit(finish_before_exit) };
        }
        Ok(Self(device))
    }

    pub fn back_end(&self) -> &'static BackEnd {
        self.0.back_end
    }

    pub fn sync(&self) -> Result<(), Error> {
        // SAFETY: a device is not released while it has a lease.
        let synced = unsafe { self.0.sync() };
        let name = self.back_end().name;
        synced.map_err(|failure| failure.about(&format!("cannot wait for {name}")))
    }

    /// To be called after memory was freed, which the back end may only have set aside.
    pub fn free_idle_memory(&self) {
        let Some(vulkan) = &self.back_end().vulkan else {
            return;
        };
        if vulkan_blocks::end_call() {
            // SAFETY: the device is open. It takes the context's lock, and frees no block in use.
            let free = || unsafe { (vulkan.free_idle_blocks)(ptr::null_mut()) };
            // Memory that is not given back now is still there to be reused.
            _ = self.back_end().run(free);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&STATES)[self.back_end().api as usize].leases -= 1;
    }
}

/// The caller holds the lock of [`STATES`].
fn open(back_end: &'static BackEnd) -> Result<OpenDevice, Error> {
    let unusable = |status, why: &str| {
        let BackEnd { name, needs, .. } = back_end;
        Error::new(
            status,
            format!("{name} is not usable: {why}. It needs {needs}."),
        )
    };
    // This installs the hooks. Under Halide's `debug` feature, loading a library prints.
    _ = back_end.run(|| 0);
    if let Some(library) = &back_end.library {
        // SAFETY: the name is a C string, and the lock keeps our other threads from loading too.
        let symbol = unsafe { (library.get_symbol)(ptr::null_mut(), library.symbol.as_ptr()) };
        if symbol.is_null() {
            return Err(unusable(
                Status::SymbolNotFound,
                "its library cannot be loaded",
            ));
        }
    }
    if let Some(vulkan) = &back_end.vulkan {
        // SAFETY: these are the runtime's functions, and the lock keeps our other threads out.
        let has_driver = unsafe {
            vulkan_loader::install(vulkan.set_symbol_hook, vulkan.default_symbol_hook);
            vulkan_no_driver::has_driver(vulkan.get_symbol)
        };
        if !has_driver {
            return Err(unusable(
                Status::GpuDeviceError,
                "the loader finds no driver",
            ));
        }
    }
    guards::install(back_end);
    // The failure's own code would blame the allocation.
    let probe = Memory::allocate(back_end, ElementType::U32, 1)
        .map_err(|failure| unusable(Status::GpuDeviceError, &failure.cause()))?;
    if back_end.api == Api::Vulkan && !vulkan_alignment::is_in_effect() {
        let message = "Vulkan is not usable: C code started it first, so its allocator cannot be \
            corrected and would give wrong pixels. Call `Device::VULKAN.open()` before that code.";
        return Err(Error::new(Status::GpuDeviceError, message));
    }
    Ok(OpenDevice { back_end, probe })
}

pub(super) fn release(back_end: &BackEnd) -> Result<(), Error> {
    let state = &mut lock(&STATES)[back_end.api as usize];
    let Phase::Open(OpenDevice { probe, .. }) = state.phase else {
        return Ok(());
    };
    let what = format!("cannot release {}", back_end.name);
    if state.leases > 0 {
        let message = format!(
            "{what}: {} device buffer(s) or running call(s) use it. Drop the buffers and let the \
             calls return first.",
            state.leases
        );
        return Err(Error::new(Status::GenericError, message));
    }
    let besides_probe = embedded_buffers::allocation_count(back_end.api).saturating_sub(1);
    if besides_probe > 0 {
        let message = format!(
            "{what}: {besides_probe} buffer(s) would be left with dead memory. A `Buffer` that a \
             generator embeds stays on the device for good; make it an input. C code must free its \
             own first."
        );
        return Err(Error::new(Status::GenericError, message));
    }
    state.phase = Phase::Closed;
    // SAFETY: the probe is the only memory left, and the lock holds new leases back.
    let released = back_end.run(|| unsafe { probe.release_with_device() });
    released.map_err(|failure| failure.about(&what))
}

/// A driver's own exit handlers destroy what running calls and queued kernels need.
extern "C" fn finish_before_exit() {
    #[cfg(windows)]
    if crate::hooks::workarounds::loader_lock::threads_have_been_killed() {
        return;
    }
    let Some(_entered) = exit::enter_last() else {
        return;
    };
    for state in lock(&STATES).iter() {
        if let Phase::Open(device) = state.phase {
            // SAFETY: the device is open, and the lock keeps it so.
            _ = unsafe { device.sync() };
        }
    }
}
