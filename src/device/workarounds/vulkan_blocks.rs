//! Fault (Halide 19 and 21): Vulkan's allocator takes a new block from the driver for each size
//! that no old block fits, and keeps them all. Growing images use up the device's memory.
//!
//! So idle blocks are freed once they amount to several times what any one call has taken. Calls
//! that repeat never lose theirs.

use std::sync::Mutex;

use crate::hooks::lock;

const BYTES_ALWAYS_KEPT: u64 = 32 << 20;
/// Beyond that, the blocks of this many of the hungriest calls are kept.
const CALLS_KEPT: u64 = 3;

/// The bytes taken from the driver since idle blocks were last freed.
struct Taken {
    total: u64,
    by_this_call: u64,
    by_hungriest_call: u64,
}

const NOTHING: Taken = Taken {
    total: 0,
    by_this_call: 0,
    by_hungriest_call: 0,
};

static TAKEN: Mutex<Taken> = Mutex::new(NOTHING);

pub(super) fn note_new_block(bytes: u64) {
    let mut taken = lock(&TAKEN);
    taken.total += bytes;
    taken.by_this_call += bytes;
    taken.by_hungriest_call = taken.by_hungriest_call.max(taken.by_this_call);
}

/// Notes that a call has ended, and returns whether idle blocks should now be freed.
pub(in crate::device) fn end_call() -> bool {
    let mut taken = lock(&TAKEN);
    taken.by_this_call = 0;
    let is_too_much = taken.total > BYTES_ALWAYS_KEPT + CALLS_KEPT * taken.by_hungriest_call;
    if is_too_much {
        *taken = NOTHING;
    }
    is_too_much
}
