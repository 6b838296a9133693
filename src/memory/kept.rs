//! The process's one [`Store`], its limit, and the thread that ages it.

use std::ptr::{self, NonNull};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::background::Thread;
use super::block::{Block, Request};
use super::caps;
use super::store::{Store, size_class};

/// Three of these steps free a block, so it is kept for four to six seconds.
const AGEING_STEP: Duration = Duration::from_secs(2);

/// The default limit is the lesser of this, and the process's memory cap over [`CAP_DIVISOR`].
const MOST_BY_DEFAULT: usize = 512 << 20;
const CAP_DIVISOR: usize = 8;

static STATE: Mutex<State> = Mutex::new(State {
    store: Store::new(),
    limit: None,
    ageing_thread: None,
    is_ageing: false,
});

/// Ends the ageing thread's sleep early.
static SHUTTING_DOWN: Condvar = Condvar::new();

struct State {
    store: Store,
    /// The most idle bytes. `None` until it is set or first needed.
    limit: Option<usize>,
    /// It runs while blocks are idle, and is joined before the next one starts.
    ageing_thread: Option<Thread>,
    is_ageing: bool,
}

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `size` uninitialised bytes, aligned to [`ALIGNMENT`](super::ALIGNMENT), that are the caller's
/// until [`give_back`]. `None` if the system has no such memory.
pub(crate) fn take(size: usize) -> Option<NonNull<u8>> {
    let (mut state, block, _) = reuse_or_allocate(Request::bytes(size))?;
    state.store.lend(block)
}

/// Whether a block has been used before.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    New,
    Reused,
}

fn reuse_or_allocate(request: Request) -> Option<(MutexGuard<'static, State>, Block, Origin)> {
    let mut locked = state();
    if let Some(block) = locked.store.reuse(request, this_thread()) {
        return Some((locked, block, Origin::Reused));
    }
    let size = size_class(request.size)?;
    locked.store.make_room(size);
    drop(locked);
    let block = or_trim(|| Block::allocate(Request { size, ..request }))?;
    Some((state(), block, Origin::New))
}

/// Like [`take`], for a user who holds the block itself, until [`keep`] or [`forget`].
pub(super) fn take_block(request: Request) -> Option<(Block, Origin)> {
    let (mut state, block, origin) = reuse_or_allocate(request)?;
    state.store.note_taken(block.size());
    Some((block, origin))
}

/// Keeps or frees a block from [`take_block`].
pub(super) fn keep(block: Block) {
    let mut state = state();
    state.store.note_returned(block.size());
    state.keep(block);
}

/// Lets a block from [`take_block`] leave for good.
pub(super) fn forget(block: &Block) {
    state().store.note_returned(block.size());
}

impl State {
    fn keep(&mut self, block: Block) {
        let limit = *self.limit.get_or_insert_with(default_limit);
        self.store.keep(block, this_thread(), limit);
        if self.store.idle_bytes() > 0 && !self.is_ageing {
            start_ageing(self);
        }
    }
}

/// Keeps or frees the memory at `start`, if [`take`] returned that address. Returns whether it did.
///
/// # Safety
/// If `start` is from [`take`], its memory is not used again.
pub(crate) unsafe fn give_back(start: *mut u8) -> bool {
    let mut state = state();
    let Some(block) = state.store.end_loan(start.addr()) else {
        return false;
    };
    state.keep(block);
    true
}

/// Runs `allocate`, and if it fails, again with all idle blocks freed.
pub(crate) fn or_trim<T>(allocate: impl Fn() -> Option<T>) -> Option<T> {
    allocate().or_else(|| {
        trim();
        allocate()
    })
}

pub(crate) fn trim() {
    state().store.trim();
}

pub(crate) fn set_limit(bytes: usize) {
    let mut state = state();
    state.limit = Some(bytes);
    state.store.shrink_to(bytes);
}

pub(crate) fn idle_bytes() -> usize {
    state().store.idle_bytes()
}

/// Frees all idle blocks, keeps no more, and leaves no thread behind: this code may be unloaded.
pub(crate) fn shut_down() {
    let mut state = state();
    state.limit = Some(0);
    state.store.trim();
    let thread = state.ageing_thread.take();
    drop(state);
    if let Some(thread) = thread {
        SHUTTING_DOWN.notify_all();
        thread.join();
    }
}

fn default_limit() -> usize {
    caps::lowest().map_or(MOST_BY_DEFAULT, |cap| {
        MOST_BY_DEFAULT.min(cap / CAP_DIVISOR)
    })
}

/// A number that differs between live threads: the address of a thread-local. `ThreadId` would
/// allocate on threads that Rust did not start.
fn this_thread() -> usize {
    thread_local!(static MARKER: u8 = const { 0 });
    MARKER.with(|marker| ptr::from_ref(marker).addr())
}

#[cold]
fn start_ageing(state: &mut State) {
    // The previous thread no longer needs the lock, so joining it here cannot deadlock.
    if let Some(finished) = state.ageing_thread.take() {
        finished.join();
    }
    state.ageing_thread = Thread::spawn(age_until_empty);
    state.is_ageing = state.ageing_thread.is_some();
    if !state.is_ageing {
        state.store.trim();
    }
}

fn age_until_empty() {
    let mut state = state();
    while state.store.idle_bytes() > 0 {
        let woken = SHUTTING_DOWN.wait_timeout(state, AGEING_STEP);
        state = woken.unwrap_or_else(PoisonError::into_inner).0;
        state.store.age();
    }
    state.is_ageing = false;
}

/// Held across `fork`, so that the child does not inherit a lock that the ageing thread holds.
#[cfg(unix)]
pub(crate) struct ForkLock(MutexGuard<'static, State>);

#[cfg(unix)]
pub(crate) fn lock_for_fork() -> ForkLock {
    ForkLock(state())
}

#[cfg(unix)]
impl ForkLock {
    /// The child has no ageing thread, and writing to an inherited block would only copy it.
    pub fn unlock_in_child(mut self) {
        self.0.ageing_thread = None;
        self.0.is_ageing = false;
        self.0.store.trim();
    }
}
