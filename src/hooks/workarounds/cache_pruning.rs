//! Fault, in Halide 14 to 22: when the cache of `memoize()` drops an entry and keeps an older one
//! that is in use, it leaves the older one's `more_recent` link pointing at freed memory.
//!
//! So the cache has no limit while memoizing calls run, and is pruned as each one returns. If it is
//! the last, no entry is in use, and the public function will do. If not, we take the cache's lock,
//! prune, and mend the links. That needs [`CacheInternals`].

use std::ptr;
use std::sync::Mutex;

use crate::hooks::entry_points::EntryPoints;
use crate::hooks::installed::{installed, is_installed};
use crate::hooks::sync::lock;
use crate::runtime::{halide_mutex, halide_mutex_lock, halide_mutex_unlock};

const NO_LIMIT: i64 = i64::MAX;

/// The runtime takes a size of 0 to mean its default.
const LEAST_SIZE: i64 = 1;

static STATE: Mutex<State> = Mutex::new(State {
    size: 1 << 20,
    running_calls: 0,
    clears: 0,
    must_clear: false,
    internals: None,
});

struct State {
    /// In bytes. It starts as the runtime's own default.
    size: i64,
    running_calls: usize,
    /// How often the program has cleared the cache.
    clears: u64,
    must_clear: bool,
    /// Known once a generated function has memoized. `raw::call` cannot vouch for them.
    internals: Option<&'static CacheInternals>,
}

/// Held during each call that may use the cache.
pub(in crate::hooks) struct Guard {
    clears_at_start: u64,
}

impl Guard {
    pub fn new(internals: Option<&'static CacheInternals>) -> Self {
        let mut state = lock(&STATE);
        state.internals = state.internals.or(internals);
        if state.running_calls == 0 {
            set_runtime_size(NO_LIMIT);
        }
        state.running_calls += 1;
        Self {
            clears_at_start: state.clears,
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut state = lock(&STATE);
        state.running_calls -= 1;
        // This call may have held or computed an entry from before the cache was cleared.
        state.must_clear |= state.clears != self.clears_at_start;
        state.prune();
    }
}

pub(crate) fn set_size(bytes: usize) {
    let mut state = lock(&STATE);
    state.size = i64::try_from(bytes).unwrap_or(NO_LIMIT).max(LEAST_SIZE);
    state.prune();
}

pub(crate) fn clear() {
    let mut state = lock(&STATE);
    state.clears += 1;
    state.must_clear = true;
    state.prune();
}

/// Frees all entries, unless a call of ours may be using them.
pub(super) fn free_if_idle(runtime: &EntryPoints) {
    let state = lock(&STATE);
    if state.running_calls == 0 {
        // SAFETY: it takes the cache's lock, no entry is in use, and our lock holds new calls back.
        unsafe { (runtime.cache_set_size)(LEAST_SIZE) };
    }
}

impl State {
    fn prune(&mut self) {
        if self.running_calls == 0 {
            if self.must_clear {
                // `halide_memoization_cache_cleanup` would take no lock.
                set_runtime_size(LEAST_SIZE);
            }
            set_runtime_size(self.size);
            self.must_clear = false;
        } else if let Some(internals) = self.internals {
            internals.prune(if self.must_clear { 0 } else { self.size });
            self.must_clear = false;
        }
    }
}

/// Only while no call of ours uses the cache, since it prunes.
fn set_runtime_size(bytes: i64) {
    if is_installed() {
        // SAFETY: it takes the cache's lock, and no entry is in use.
        unsafe { (installed().runtime.cache_set_size)(bytes) };
    }
}

/// The private parts of the runtime's cache. A build that uses `memoize()` stops on a release in
/// which nobody has checked them.
#[doc(hidden)]
pub struct CacheInternals {
    lock: unsafe extern "C" fn(*mut halide_mutex),
    unlock: unsafe extern "C" fn(*mut halide_mutex),
    mutex: *mut halide_mutex,
    /// Drops the least recently used entries that are not in use, until the rest fit `max_size`.
    prune: unsafe extern "C" fn(),
    max_size: *mut i64,
    current_size: *mut i64,
    most_recent: *mut *mut Entry,
}

// SAFETY: the pointers are to statics, which are used only under `mutex`.
unsafe impl Sync for CacheInternals {}

/// The start of the runtime's `CacheEntry`.
#[repr(C)]
struct Entry {
    next_in_bucket: *mut Entry,
    more_recent: *mut Entry,
    less_recent: *mut Entry,
}

unsafe extern "C" {
    #[link_name = "_ZN6Halide7Runtime8Internal16memoization_lockE"]
    static mut memoization_lock: halide_mutex;
    #[link_name = "_ZN6Halide7Runtime8Internal11prune_cacheEv"]
    fn prune_cache();
    #[link_name = "_ZN6Halide7Runtime8Internal14max_cache_sizeE"]
    static mut max_cache_size: i64;
    #[link_name = "_ZN6Halide7Runtime8Internal18current_cache_sizeE"]
    static mut current_cache_size: i64;
    #[link_name = "_ZN6Halide7Runtime8Internal18most_recently_usedE"]
    static mut most_recently_used: *mut Entry;
}

impl CacheInternals {
    /// For generated code only: any other use would make every program need these symbols.
    pub const LINKED: &'static Self = &Self {
        lock: halide_mutex_lock,
        unlock: halide_mutex_unlock,
        mutex: &raw mut memoization_lock,
        prune: prune_cache,
        max_size: &raw mut max_cache_size,
        current_size: &raw mut current_cache_size,
        most_recent: &raw mut most_recently_used,
    };

    /// Brings the cache within `size`, as far as entries are not in use.
    fn prune(&self, size: i64) {
        // SAFETY: all of this is under the cache's lock. Pruning never follows a link that it has
        // broken, and keeps the `less_recent` links right, so they reach exactly the live entries.
        unsafe {
            (self.lock)(self.mutex);
            if *self.current_size > size {
                // An eighth more than is due, since mending visits every entry.
                *self.max_size = size - size / 8;
                (self.prune)();
                *self.max_size = NO_LIMIT;

                let (mut entry, mut newer) = (*self.most_recent, ptr::null_mut());
                while !entry.is_null() {
                    (*entry).more_recent = newer;
                    newer = entry;
                    entry = (*entry).less_recent;
                }
            }
            (self.unlock)(self.mutex);
        }
    }
}
