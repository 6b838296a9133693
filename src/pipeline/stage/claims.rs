//! Keeps overlapping tiles of an extern stage from running at once.
//!
//! By default Halide shifts the last tile of a split inwards, over its neighbour. Two threads would
//! then hold `ViewMut`s of the same elements.

use std::ops::Range;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::Dim;
use crate::hooks::{call_tag, lock};

static TILES: Mutex<Tiles> = Mutex::new(Tiles {
    running: Vec::new(),
    next_id: 0,
    waiting: 0,
});
static FINISHED: Condvar = Condvar::new();

struct Tiles {
    running: Vec<Tile>,
    next_id: u64,
    waiting: usize,
}

struct Tile {
    id: u64,
    /// A nested call may write the tile of the stage that makes it.
    call: usize,
    /// Where coordinate 0 would be, which all crops of a buffer have in common.
    buffer: usize,
    region: Vec<Range<i32>>,
}

impl Tile {
    fn overlaps(&self, other: &Self) -> bool {
        let meet = |(a, b): (&Range<i32>, &Range<i32>)| a.start.max(b.start) < a.end.min(b.end);
        (self.call, self.buffer) == (other.call, other.buffer)
            && self.region.iter().zip(&other.region).all(meet)
    }
}

/// While it lives, no other stage of the call has these elements.
#[doc(hidden)]
pub struct Claim(u64);

impl Claim {
    /// Waits for the tiles that overlap the layout `dims` at `origin`.
    pub(super) fn new<T>(origin: *const T, dims: &[Dim]) -> Self {
        let zero = dims.iter().fold(origin, |at, dim| {
            at.wrapping_sub((dim.min as usize).wrapping_mul(dim.stride as usize))
        });
        let region = dims.iter().map(|dim| dim.range()).collect();
        let mut tiles = lock(&TILES);
        let id = tiles.next_id;
        let tile = Tile {
            id,
            call: call_tag(),
            buffer: zero.addr(),
            region,
        };
        tiles.next_id += 1;
        while tiles.running.iter().any(|other| tile.overlaps(other)) {
            tiles.waiting += 1;
            tiles = FINISHED.wait(tiles).unwrap_or_else(PoisonError::into_inner);
            tiles.waiting -= 1;
        }
        tiles.running.push(tile);
        Self(id)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut tiles = lock(&TILES);
        tiles.running.retain(|tile| tile.id != self.0);
        // Notifying is a system call.
        if tiles.waiting > 0 {
            FINISHED.notify_all();
        }
    }
}
