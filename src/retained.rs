//! Large blocks that pipelines have freed, kept for the next call.
//!
//! The system allocator hands such blocks back to the kernel, and the next call then faults every
//! page in again, which can take longer than computing the pixels.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most bytes kept, until the program says otherwise.
const DEFAULT_LIMIT: usize = 512 << 20;

/// What every Halide target's allocator contract asks for, or more.
pub(crate) const ALIGNMENT: usize = 128;

static STORE: Mutex<Store> = Mutex::new(Store {
    idle: Vec::new(),
    idle_bytes: 0,
    lent_bytes: 0,
    peak_lent_bytes: 0,
    limit: DEFAULT_LIMIT,
});

struct Store {
    /// Least recently used first.
    idle: Vec<Block>,
    idle_bytes: usize,
    lent_bytes: usize,
    peak_lent_bytes: usize,
    limit: usize,
}

/// Uninitialised memory, aligned to [`ALIGNMENT`]. Only [`give_back`] disposes of it.
pub(crate) struct Block {
    pub start: NonNull<u8>,
    pub size: usize,
    /// The thread that used it last, whose cache may still hold it.
    pub thread: usize,
}

// SAFETY: a block is the only owner of its memory.
unsafe impl Send for Block {}

/// A block of `size` bytes or more, or `None` if the system has no such memory.
pub(crate) fn take(size: usize, thread: usize) -> Option<Block> {
    let mut store = store();
    let block = match store.reuse(size, thread) {
        Some(block) => block,
        None => {
            let size = round_up(size)?;
            store.make_room(size);
            drop(store);
            let start = or_trim(|| allocate(size))?;
            store = self::store();
            Block {
                start,
                size,
                thread,
            }
        }
    };
    store.lent_bytes += block.size;
    store.peak_lent_bytes = store.peak_lent_bytes.max(store.lent_bytes);
    Some(block)
}

/// Keeps a block from [`take`], or frees it.
pub(crate) fn give_back(block: Block) {
    let mut store = store();
    store.lent_bytes -= block.size;
    match store.limit.checked_sub(block.size) {
        Some(room) if store.idle.try_reserve(1).is_ok() => {
            store.shrink_to(room);
            store.idle_bytes += block.size;
            store.idle.push(block);
        }
        _ => free(block),
    }
}

/// Runs `allocate`, and if it fails, again with everything given up.
pub(crate) fn or_trim<T>(allocate: impl Fn() -> Option<T>) -> Option<T> {
    allocate().or_else(|| {
        trim();
        allocate()
    })
}

pub(crate) fn trim() {
    let mut store = store();
    store.shrink_to(0);
    store.idle = Vec::new();
    store.peak_lent_bytes = store.lent_bytes;
}

pub(crate) fn set_limit(bytes: usize) {
    let mut store = store();
    store.limit = bytes;
    store.shrink_to(bytes);
}

pub(crate) fn idle_bytes() -> usize {
    store().idle_bytes
}

fn store() -> MutexGuard<'static, Store> {
    STORE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Store {
    /// The tightest fit that wastes under half of itself; among equals this thread's, then the
    /// most recently used.
    fn reuse(&mut self, size: usize, thread: usize) -> Option<Block> {
        let (index, _) = (self.idle.iter().enumerate().rev())
            .filter(|(_, block)| block.size >= size && block.size / 2 <= size)
            .min_by_key(|(_, block)| (block.size, block.thread != thread))?;
        let block = self.idle.remove(index);
        self.idle_bytes -= block.size;
        Some(block)
    }

    /// Holds all memory, lent and idle, to 1.5 times what pipelines ever needed at once, so that
    /// ever-changing sizes replace blocks and do not pile them up.
    fn make_room(&mut self, size: usize) {
        let lent = self.lent_bytes.saturating_add(size);
        let peak = self.peak_lent_bytes.max(lent);
        self.shrink_to(peak.saturating_add(peak / 2) - lent);
    }

    fn shrink_to(&mut self, bytes: usize) {
        while self.idle_bytes > bytes {
            let oldest = self.idle.remove(0);
            self.idle_bytes -= oldest.size;
            free(oldest);
        }
    }
}

/// Adds up to an eighth, so that a slightly larger image finds a block. Pages that nobody touches
/// cost nothing.
fn round_up(size: usize) -> Option<usize> {
    size.checked_next_multiple_of((size.checked_next_power_of_two()? / 16).max(ALIGNMENT))
}

fn allocate(size: usize) -> Option<NonNull<u8>> {
    let layout = Layout::from_size_align(size.max(1), ALIGNMENT).ok()?;
    // SAFETY: the size is not zero.
    let start = NonNull::new(unsafe { alloc::alloc(layout) })?;
    #[cfg(target_os = "linux")]
    advise_huge_pages(start, size);
    Some(start)
}

fn free(block: Block) {
    // SAFETY: `allocate` made the block with this layout, and the block owns its memory.
    unsafe {
        let layout = Layout::from_size_align_unchecked(block.size.max(1), ALIGNMENT);
        alloc::dealloc(block.start.as_ptr(), layout);
    }
}

/// Fewer faults the first time, and fewer TLB misses after it. A refusal costs only that.
#[cfg(target_os = "linux")]
fn advise_huge_pages(start: NonNull<u8>, size: usize) {
    use std::ffi::{c_int, c_void};

    const HUGE_PAGE: usize = 2 << 20;
    const MADV_HUGEPAGE: c_int = 14;
    unsafe extern "C" {
        fn madvise(address: *mut c_void, length: usize, advice: c_int) -> c_int;
    }

    let skipped = start.align_offset(HUGE_PAGE);
    let length = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within the block, and this advice changes no contents.
        unsafe { madvise(start.as_ptr().add(skipped).cast(), length, MADV_HUGEPAGE) };
    }
}
