//! What a pipeline's call holds while it may use devices.

use super::exit::{Entered, enter};
use super::handle::Device;
use super::state::Lease;
use crate::error::Error;

/// Keeps a call's devices open, and the process from tearing their drivers down.
pub(crate) struct Session {
    leases: Vec<Lease>,
    _entered: Entered,
}

impl Session {
    /// Opens the devices that are not open yet.
    pub fn begin(devices: &[Device]) -> Result<Self, Error> {
        let _entered = enter()?;
        let leases = devices.iter().map(|device| Lease::new(device.0));
        let leases = leases.collect::<Result<_, _>>()?;
        Ok(Self { leases, _entered })
    }

    /// Waits for all queued work. This is for a call that has failed, so a second error is dropped.
    pub fn wait(&self) {
        for lease in &self.leases {
            _ = lease.sync();
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        for lease in &self.leases {
            lease.free_idle_memory();
        }
    }
}
