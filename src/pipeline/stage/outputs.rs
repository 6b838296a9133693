//! Gives a stage's safe code outputs that are its alone.
//!
//! What Halide passes is not: the tile of a split stage can reach outside the buffer or overlap its
//! neighbour, and an `async` stage recomputes rows while its consumer reads them. So a stage gets
//! only what a bounds query has asked of it, and writes to a copy unless that is all of it.

use std::ops::Range;
use std::sync::Mutex;

use super::arguments::{StageArgument, no_host_memory, write_answer};
use crate::buffer::compact;
use crate::buffer::describe::is_query;
use crate::hooks::{self, Wanted, lock};
use crate::pipeline::raw;
use crate::runtime::halide_buffer_t;
use crate::{Buffer, Dim, Element, Error, Status, ViewMut};

#[doc(hidden)]
pub struct Tile<T: Element, const N: usize> {
    name: &'static str,
    /// Where coordinate 0 would be, which all crops of a buffer have in common.
    zero: *mut T,
    /// The part of what Halide passed that is to be computed.
    dims: [Dim; N],
    /// Whether nobody can have used those elements yet.
    is_fresh: bool,
    for_bounds: [Dim; N],
    copy: Option<Buffer<T, N>>,
}

impl<T: Element, const N: usize> StageArgument for ViewMut<'_, T, N> {
    type Raw = *mut halide_buffer_t;
    type Asked = Tile<T, N>;
    type Bounds<'a> = &'a mut [Dim; N];
    type Value<'a> = ViewMut<'a, T, N>;

    unsafe fn is_query(raw: Self::Raw) -> bool {
        // SAFETY: a pipeline passes valid descriptors.
        is_query(unsafe { &*raw })
    }

    unsafe fn ask(raw: Self::Raw, name: &'static str) -> Result<Tile<T, N>, Error> {
        // SAFETY: as above.
        let (mut dims, host) = unsafe { (raw::dims::<T, N>(raw)?, (*raw).host.cast::<T>()) };
        let (has_host, zero) = (!host.is_null(), host.wrapping_sub(offset_of_mins(&dims)));
        // A query's outputs have no strides, so this is a call that only looks like one.
        if !has_host && dims.iter().any(|dim| dim.stride != 0) {
            return Err(no_host_memory());
        }
        let is_fresh = has_host && narrow(name, &mut dims);
        Ok(Tile {
            name,
            zero,
            dims,
            is_fresh,
            for_bounds: dims,
            copy: None,
        })
    }

    fn bounds(tile: &mut Tile<T, N>) -> &mut [Dim; N] {
        &mut tile.for_bounds
    }

    unsafe fn answer(raw: Self::Raw, tile: &Tile<T, N>) -> Result<(), Error> {
        // SAFETY: `ask` saw `N` dimensions.
        unsafe { write_answer(raw, &tile.for_bounds) }?;
        let [offered, wanted] = [tile.for_bounds, tile.dims].map(|dims| dims.map(Dim::range));
        let shrinks =
            |d: &usize| offered[*d].start > wanted[*d].start || offered[*d].end < wanted[*d].end;
        if let Some(d) = (0..N).find(shrinks) {
            let message = format!("`bounds` shrank dimension {d} of an output; it may only grow");
            return Err(Error::new(Status::AccessOutOfBounds, message));
        }
        widen(tile.name, &offered);
        Ok(())
    }

    unsafe fn value<'a>(
        raw: Self::Raw,
        tile: &'a mut Tile<T, N>,
    ) -> Result<Self::Value<'a>, Error> {
        // SAFETY: fresh elements are the stage's alone until it returns, and the body, being
        // generic over `'a`, cannot keep them. `fill` initialises them, and reads nothing. Others
        // are not touched here.
        let mut target = unsafe { tile.target(raw) }?;
        if tile.is_fresh {
            target.fill(T::default());
            return Ok(target);
        }
        let mut dims = *target.dims();
        compact(&mut dims)?;
        Ok(tile.copy.insert(Buffer::with_dims(dims)?).view_mut())
    }

    unsafe fn finish(raw: Self::Raw, tile: &Tile<T, N>) -> Result<(), Error> {
        /// Tiles that overlap belong to one buffer, and so pick one lock.
        static TURNS: [Mutex<()>; 61] = [const { Mutex::new(()) }; 61];
        let Some(copy) = &tile.copy else {
            return Ok(());
        };
        // SAFETY: the lock keeps other tiles out, and the copy only writes. Where the pipeline
        // reads at the same time, it has had the elements computed again, to the same values.
        let mut target = unsafe { tile.target(raw) }?;
        let _turn = lock(&TURNS[tile.zero.addr() % TURNS.len()]);
        target.copy_from(copy)
    }
}

impl<T: Element, const N: usize> Tile<T, N> {
    /// # Safety
    /// As for [`raw::view_mut`], for the elements of `dims` alone, which need not be initialised.
    unsafe fn target<'a>(&self, raw: *mut halide_buffer_t) -> Result<ViewMut<'a, T, N>, Error> {
        // SAFETY: the caller's promise.
        unsafe {
            raw::host::<T>(raw)?;
            // Halide's own pointer may lie outside the buffer, hence the wrapping.
            ViewMut::from_raw_parts(
                self.zero.wrapping_add(offset_of_mins(&self.dims)),
                self.dims,
            )
        }
    }
}

fn offset_of_mins(dims: &[Dim]) -> usize {
    let offset = |dim: &Dim| (dim.min as usize).wrapping_mul(dim.stride as usize);
    dims.iter().map(offset).fold(0, usize::wrapping_add)
}

/// Notes that a bounds query has asked the output `name` for `region`.
fn widen(name: &'static str, region: &[Range<i32>]) {
    hooks::with_wanted(|all| match all.iter_mut().find(|it| it.name == name) {
        Some(wanted) => (wanted.region.iter_mut().zip(region))
            .for_each(|(old, new)| *old = old.start.min(new.start)..old.end.max(new.end)),
        None => all.push(Wanted {
            name,
            region: region.to_vec(),
            is_begun: false,
        }),
    });
}

/// Crops `dims` to what has been asked. Returns whether that is all of it, for the first time.
fn narrow(name: &'static str, dims: &mut [Dim]) -> bool {
    let crop = |all: &mut Vec<Wanted>| {
        let wanted = all.iter_mut().find(|it| it.name == name)?;
        let mut is_fresh = !std::mem::replace(&mut wanted.is_begun, true);
        for (dim, wanted) in dims.iter_mut().zip(&wanted.region) {
            let end = dim.range().end.max(dim.min);
            dim.min = wanted.start.clamp(dim.min, end);
            dim.extent = wanted.end.clamp(dim.min, end) - dim.min;
            is_fresh &= dim.range() == *wanted;
        }
        Some(is_fresh)
    };
    hooks::with_wanted(crop).flatten().unwrap_or(false)
}
