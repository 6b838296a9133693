//! Which blocks are kept, and which serves a request.

use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ptr::NonNull;

use super::block::{ALIGNMENT, Block, Request};

/// An idle block is freed by the third call of [`Store::age`] that finds it.
const OLDEST_AGE: u8 = 3;

pub(super) struct Store {
    /// Least recently used first.
    idle: VecDeque<Idle>,
    idle_bytes: usize,
    /// By the address of their start.
    lent: HashMap<usize, Block, BuildHasherDefault<DefaultHasher>>,
    lent_bytes: usize,
    peak_lent_bytes: usize,
}

struct Idle {
    block: Block,
    /// The thread that used it last, whose cache may still hold it.
    thread: usize,
    age: u8,
}

impl Store {
    pub const fn new() -> Self {
        Self {
            idle: VecDeque::new(),
            idle_bytes: 0,
            lent: HashMap::with_hasher(BuildHasherDefault::new()),
            lent_bytes: 0,
            peak_lent_bytes: 0,
        }
    }

    pub fn idle_bytes(&self) -> usize {
        self.idle_bytes
    }

    /// The tightest idle block that wastes under half of itself. Among equals it prefers the ones
    /// that `thread` used last, and then the most recent.
    pub fn reuse(&mut self, request: Request, thread: usize) -> Option<Block> {
        let fits =
            |idle: &Idle| idle.block.serves(request) && idle.block.size() / 2 <= request.size;
        let newest_first = self.idle.iter().enumerate().rev();
        let (index, _) = newest_first
            .filter(|(_, idle)| fits(idle))
            .min_by_key(|(_, idle)| (idle.block.size(), idle.thread != thread))?;
        let block = self.idle.remove(index)?.block;
        self.idle_bytes -= block.size();
        Some(block)
    }

    /// Frees what a new block of `size` displaces. Lent and idle memory together stay within 1.5
    /// times the most that was ever lent, so that ever-changing sizes do not pile blocks up.
    pub fn make_room(&mut self, size: usize) {
        let lent = self.lent_bytes.saturating_add(size);
        let peak = self.peak_lent_bytes.max(lent);
        self.shrink_to(peak.saturating_add(peak / 2) - lent);
    }

    /// Counts `bytes` more as in use.
    pub fn note_taken(&mut self, bytes: usize) {
        self.lent_bytes += bytes;
        self.peak_lent_bytes = self.peak_lent_bytes.max(self.lent_bytes);
    }

    pub fn note_returned(&mut self, bytes: usize) {
        self.lent_bytes -= bytes;
    }

    /// Holds `block` for a user who has only its address. `None` if there is no memory even for that.
    pub fn lend(&mut self, block: Block) -> Option<NonNull<u8>> {
        self.lent.try_reserve(1).ok()?;
        let start = block.start();
        self.note_taken(block.size());
        self.lent.insert(start.addr().get(), block);
        Some(start)
    }

    /// The lent block that starts at `address`, if there is one.
    pub fn end_loan(&mut self, address: usize) -> Option<Block> {
        let block = self.lent.remove(&address)?;
        self.note_returned(block.size());
        Some(block)
    }

    /// Keeps `block`, if need be in place of older ones, with at most `limit` bytes idle.
    pub fn keep(&mut self, block: Block, thread: usize, limit: usize) {
        if block.size() <= limit && self.idle.try_reserve(1).is_ok() {
            self.shrink_to(limit - block.size());
            self.idle_bytes += block.size();
            self.idle.push_back(Idle {
                block,
                thread,
                age: 0,
            });
        }
    }

    /// Makes each idle block one step older, and frees those that are too old.
    pub fn age(&mut self) {
        let mut young_bytes = 0;
        for idle in &mut self.idle {
            idle.age += 1;
            if idle.age < OLDEST_AGE {
                young_bytes += idle.block.size();
            }
        }
        self.shrink_to(young_bytes);
    }

    /// Frees the oldest idle blocks until at most `bytes` are left.
    pub fn shrink_to(&mut self, bytes: usize) {
        while self.idle_bytes > bytes {
            let Some(oldest) = self.idle.pop_front() else {
                break;
            };
            self.idle_bytes -= oldest.block.size();
        }
    }

    /// Frees all that is idle, the lists too, and forgets the peak.
    pub fn trim(&mut self) {
        self.idle = VecDeque::new();
        self.idle_bytes = 0;
        self.peak_lent_bytes = self.lent_bytes;
        if self.lent.is_empty() {
            self.lent = HashMap::default();
        }
    }
}

/// The size of a new block for a request of `size`. It adds up to an eighth, so that a slightly
/// larger image finds the block too. Pages that nobody touches cost nothing.
pub(super) fn size_class(size: usize) -> Option<usize> {
    // A sixteenth of the next power of two is at most an eighth of the size.
    let step = size.checked_next_power_of_two()? / 16;
    size.checked_next_multiple_of(step.max(ALIGNMENT))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_with(blocks: &[(usize, usize)]) -> Store {
        let mut store = Store::new();
        for &(size, thread) in blocks {
            store.keep(
                Block::allocate(Request::bytes(size)).unwrap(),
                thread,
                usize::MAX,
            );
        }
        store
    }

    #[test]
    fn the_tightest_block_is_reused_unless_it_wastes_half() {
        let mut store = store_with(&[(4000, 0), (1500, 0), (1200, 0), (900, 0)]);
        let sizes = [(); 3].map(|()| {
            store
                .reuse(Request::bytes(1000), 0)
                .map(|block| block.size())
        });
        assert_eq!(sizes, [Some(1200), Some(1500), None]);
        assert_eq!(store.idle_bytes(), 4900);
    }

    #[test]
    fn a_thread_gets_its_own_block_back() {
        let mut store = store_with(&[(1000, 1), (1000, 2), (1000, 3)]);
        let own = store.idle[1].block.start();
        assert_eq!(store.reuse(Request::bytes(1000), 2).unwrap().start(), own);
    }

    #[test]
    fn only_blocks_that_stay_idle_age_away() {
        let mut store = store_with(&[(1000, 0), (5000, 0)]);
        let idle_bytes = [(); 4].map(|()| {
            let block = store.reuse(Request::bytes(1000), 0).unwrap();
            store.keep(block, 0, usize::MAX);
            store.age();
            store.idle_bytes()
        });
        assert_eq!(idle_bytes, [6000, 6000, 1000, 1000]);
    }

    #[test]
    fn only_a_lent_block_comes_back() {
        let mut store = Store::new();
        let address = store
            .lend(Block::allocate(Request::bytes(1000)).unwrap())
            .unwrap()
            .addr()
            .get();
        let sizes =
            [address + 1, address, address].map(|it| store.end_loan(it).map(|it| it.size()));
        assert_eq!(sizes, [None, Some(1000), None]);
    }
}
