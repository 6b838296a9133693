//! Fault (Halide 14 to 22): a `Buffer` that a generator embeds keeps its device memory in a static
//! descriptor, which releasing the device does not clear. The next call uses the dead handle.
//!
//! Nothing tells that descriptor from one that has since gone out of scope, so it cannot be
//! cleared. Instead every allocation is listed, and a device that still has any is not released.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::device::table::Api;
use crate::hooks::lock;

/// The handles that are allocated. A set and not a count, since memory that C code allocated before
/// the guards were in place is freed through them.
static ALLOCATED: Mutex<BTreeSet<(Api, u64)>> = Mutex::new(BTreeSet::new());

pub(in crate::device) fn note_allocated(api: Api, handle: u64) {
    lock(&ALLOCATED).insert((api, handle));
}

/// To be called before the memory is freed, after which another thread may get the same handle.
pub(in crate::device) fn note_freed(api: Api, handle: u64) {
    lock(&ALLOCATED).remove(&(api, handle));
}

pub(in crate::device) fn allocation_count(api: Api) -> usize {
    lock(&ALLOCATED).range((api, 0)..=(api, u64::MAX)).count()
}
