//! Opens each back end once, and knows who is using it.

use std::ptr;
use std::sync::Mutex;

use super::back_ends::COUNT;
use super::memory::Memory;
use super::{Device, guards};
use crate::hooks::gate::{self, Pass};
use crate::hooks::{self, Failure, lock};
use crate::{ElementType, Error, Status};

/// One lock for all: the runtime loads libraries and sets hooks with none of its own.
static STATES: Mutex<[State; COUNT]> = Mutex::new([const { State::NEW }; COUNT]);

struct State {
    phase: Phase,
    leases: usize,
    leases_ever: u64,
}

enum Phase {
    Closed,
    /// With the allocation that proved it. The runtime waits for a device only through a buffer.
    Open(Device, Memory),
    /// A failed start leaves function tables half filled, and a second one crashes on them.
    Failed(Error),
}

impl State {
    const NEW: Self = Self {
        phase: Phase::Closed,
        leases: 0,
        leases_ever: 0,
    };
}

/// Keeps the process from tearing the drivers down, for as long as the pass lives.
pub(crate) fn enter() -> Result<Pass, Error> {
    (gate::DEVICES.enter()).map_err(|failure| failure.about("cannot use a GPU"))
}

/// Keeps a device open.
pub(crate) struct Lease {
    device: Device,
    anchor: Memory,
}

impl Lease {
    pub fn new(device: Device, pass: &Pass) -> Result<Self, Error> {
        let state = &mut lock(&STATES)[device.0.slot];
        let anchor = match &state.phase {
            Phase::Open(_, anchor) => *anchor,
            Phase::Failed(error) => return Err(error.clone()),
            Phase::Closed => open(device, pass)
                .inspect(|&anchor| state.phase = Phase::Open(device, anchor))
                .inspect_err(|error| state.phase = Phase::Failed(error.clone()))?,
        };
        state.leases += 1;
        state.leases_ever += 1;
        // Exit handlers run newest first, and drivers keep adding theirs as they warm up.
        if state.leases_ever.is_power_of_two() {
            gate::atexit(finish_before_exit);
        }
        Ok(Self { device, anchor })
    }

    pub fn device(&self) -> Device {
        self.device
    }

    pub fn sync(&self, pass: &Pass) -> Result<(), Error> {
        // SAFETY: the anchor lives while any lease does.
        let synced = self.device.run(pass, || unsafe { self.anchor.sync() });
        synced.map_err(|failure| failure.about(&format!("cannot wait for {}", self.device)))
    }

    /// To be called after memory was freed.
    pub fn trim(&self, pass: &Pass) {
        if let Some(vulkan) = self.device.0.vulkan {
            // Memory that is not given back now is still there to be reused.
            _ = self.device.run(pass, || vulkan.trim());
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        lock(&STATES)[self.device.0.slot].leases -= 1;
    }
}

impl Device {
    /// Runs the runtime's code with its errors captured.
    pub(super) fn run(self, _: &Pass, c_code: impl FnOnce() -> i32) -> Result<(), Failure> {
        hooks::run(self.0.runtime, 0, c_code)
    }
}

fn open(device: Device, pass: &Pass) -> Result<Memory, Error> {
    let back_end = device.0;
    let unusable = |code, why: &str| {
        let message = format!(
            "{device} is not usable: {why}. It needs {}.",
            back_end.needs
        );
        Error::with_code(code, message)
    };
    // Loading prints under the `debug` feature, and the hooks must be in place for that.
    _ = device.run(pass, || 0);
    if let Some((get_symbol, name)) = back_end.library {
        // SAFETY: the name is a C string, and the lock keeps our other threads from loading too.
        if unsafe { get_symbol(ptr::null_mut(), name.as_ptr()) }.is_null() {
            let code = Status::SymbolNotFound as i32;
            return Err(unusable(code, "its library cannot be loaded"));
        }
    }
    if back_end.vulkan.is_some_and(|vulkan| !vulkan.prepare()) {
        let code = Status::GpuDeviceError as i32;
        return Err(unusable(code, "the loader finds no driver"));
    }
    guards::install(back_end);
    let anchor = Memory::allocate(device, pass, ElementType::U32, 1).map_err(|failure| {
        // The probe's own code would blame the allocation.
        unusable(Status::GpuDeviceError as i32, &failure.cause())
    })?;
    if back_end.vulkan.is_some_and(|vulkan| !vulkan.is_corrected()) {
        let message = "Vulkan is not usable: C code started it first, so its allocator cannot be \
            corrected and would give wrong pixels. Call `Device::VULKAN.open()` before that code.";
        return Err(Error::new(Status::GpuDeviceError, message));
    }
    Ok(anchor)
}

pub(super) fn release(device: Device, pass: &Pass) -> Result<(), Error> {
    let state = &mut lock(&STATES)[device.0.slot];
    let Phase::Open(_, anchor) = state.phase else {
        return Ok(());
    };
    if state.leases > 0 {
        let message = format!(
            "cannot release {device}: {} device buffer(s) or running call(s) use it. Drop the \
             buffers and let the calls return first.",
            state.leases
        );
        return Err(Error::new(Status::GenericError, message));
    }
    state.phase = Phase::Closed;
    // SAFETY: there is no lease, and the lock holds new ones back, so nothing of ours is left.
    let released = device.run(pass, || unsafe { anchor.release_with_device() });
    released.map_err(|failure| failure.about(&format!("cannot release {device}")))
}

/// A driver's own exit handlers destroy what running calls and queued kernels need.
extern "C" fn finish_before_exit() {
    if !gate::close_all() {
        return;
    }
    // A call that `exit` gave up on may hold the runtime's locks.
    let Some(pass) = gate::DEVICES.is_empty().then(enter).and_then(Result::ok) else {
        return;
    };
    for state in lock(&STATES).iter() {
        if let Phase::Open(device, anchor) = state.phase {
            // SAFETY: the anchor lives while the device is open.
            _ = device.run(&pass, || unsafe { anchor.sync() });
        }
    }
}
