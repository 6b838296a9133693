//! Turns what a pipeline passes to an extern stage into what the stage's safe blocks may have.

use super::claims::Claim;
use crate::buffer::describe::to_raw;
use crate::device::memory;
use crate::pipeline::prepare::is_within_reach;
use crate::pipeline::raw;
use crate::runtime::halide_buffer_t;
use crate::{Dim, Element, Error, Status, View, ViewMut};

/// Every unsafe function needs `raw` to be what a pipeline passed for this argument, and those
/// that take `asked` need it to be from a successful `ask`.
#[allow(clippy::missing_safety_doc)]
#[doc(hidden)]
pub trait StageArgument {
    type Raw: Copy;
    /// What a bounds query works on.
    type Asked;
    type Bounds<'a>;
    type Value<'a>;

    /// Only outputs tell: an input may lack memory in a real call too.
    unsafe fn is_query(_: Self::Raw) -> bool {
        false
    }

    unsafe fn ask(raw: Self::Raw) -> Result<Self::Asked, Error>;

    fn bounds(asked: &mut Self::Asked) -> Self::Bounds<'_>;

    unsafe fn answer(_: Self::Raw, _: Self::Asked) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn claim(_: Self::Raw) -> Result<Option<Claim>, Error> {
        Ok(None)
    }

    /// An output needs its own claim, or that of another output of the stage.
    unsafe fn value<'a>(raw: Self::Raw, asked: Self::Asked) -> Result<Self::Value<'a>, Error>;
}

macro_rules! scalars {
    ($($type:ty),* => |$raw:ident: $raw_type:ty| $value:expr) => {$(
        impl StageArgument for $type {
            type Raw = $raw_type;
            type Asked = Self;
            type Bounds<'a> = Self;
            type Value<'a> = Self;

            unsafe fn ask(raw: Self::Raw) -> Result<Self, Error> {
                // Halide does not extend a narrow value to its register, as Rust may assume.
                // SAFETY: it is a local.
                let $raw = unsafe { (&raw const raw).read_volatile() };
                Ok($value)
            }

            fn bounds(asked: &mut Self) -> Self {
                *asked
            }

            unsafe fn value<'a>(_: Self::Raw, asked: Self) -> Result<Self::Value<'a>, Error> {
                Ok(asked)
            }
        }
    )*};
}

scalars!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64 => |number: Self| number);
scalars!(bool => |byte: u8| byte & 1 == 1);

impl<T: Element, const N: usize> StageArgument for View<'_, T, N> {
    type Raw = *mut halide_buffer_t;
    type Asked = [Dim; N];
    type Bounds<'a> = &'a mut [Dim; N];
    type Value<'a> = View<'a, T, N>;

    unsafe fn ask(raw: Self::Raw) -> Result<[Dim; N], Error> {
        // SAFETY: a pipeline passes valid descriptors.
        unsafe { raw::dims::<T, N>(raw) }
    }

    fn bounds(asked: &mut [Dim; N]) -> &mut [Dim; N] {
        asked
    }

    unsafe fn answer(raw: Self::Raw, asked: [Dim; N]) -> Result<(), Error> {
        // SAFETY: `ask` saw `N` dimensions.
        unsafe { write_answer(raw, &asked) }
    }

    unsafe fn value<'a>(raw: Self::Raw, asked: [Dim; N]) -> Result<View<'a, T, N>, Error> {
        // SAFETY: the stage has the elements until it returns, and the body, being generic over
        // `'a`, cannot keep them. A buffer with host memory is newer on a device only if the
        // pipeline has written it. Nothing is read before the crop.
        let stored: View<T, N> = unsafe {
            let is_empty = || Self::ask(raw).is_ok_and(|dims| dims.iter().any(|it| it.extent == 0));
            match ((*raw).host.is_null(), (*raw).device != 0) {
                (true, _) if !is_empty() => return Err(no_host_memory()),
                // Halide leaves it to a stage to fetch what a GPU has computed for it.
                (false, true) => memory::fetch(raw)?,
                _ => {}
            }
            raw::view(raw)?
        };
        // Halide passes a whole allocation, of which it has computed only what is needed.
        let region = stored.region();
        stored.cropped_to(std::array::from_fn(|d| {
            let (wanted, stored) = (asked[d], &region[d]);
            let start = wanted.min.clamp(stored.start, stored.end);
            start..(wanted.min.saturating_add(wanted.extent)).clamp(start, stored.end)
        }))
    }
}

impl<T: Element, const N: usize> StageArgument for ViewMut<'_, T, N> {
    type Raw = *mut halide_buffer_t;
    type Asked = [Dim; N];
    type Bounds<'a> = &'a mut [Dim; N];
    type Value<'a> = ViewMut<'a, T, N>;

    unsafe fn is_query(raw: Self::Raw) -> bool {
        // SAFETY: a pipeline passes valid descriptors.
        unsafe { has_no_memory(raw) }
    }

    unsafe fn ask(raw: Self::Raw) -> Result<[Dim; N], Error> {
        // SAFETY: as above.
        let (dims, has_host) = unsafe { (raw::dims::<T, N>(raw)?, !(*raw).host.is_null()) };
        // A query's outputs have no strides, so this is a call that only looks like one.
        match !has_host && dims.iter().any(|dim| dim.stride != 0) {
            true => Err(no_host_memory()),
            false => Ok(dims),
        }
    }

    fn bounds(asked: &mut [Dim; N]) -> &mut [Dim; N] {
        asked
    }

    unsafe fn answer(raw: Self::Raw, asked: [Dim; N]) -> Result<(), Error> {
        let end = |dim: &Dim| i64::from(dim.min) + i64::from(dim.extent);
        let shrinks = |(old, new): (&Dim, &Dim)| new.min > old.min || end(new) < end(old);
        // SAFETY: as above.
        let wanted = unsafe { raw::dims::<T, N>(raw) }?;
        if let Some(d) = wanted.iter().zip(&asked).position(shrinks) {
            let message = format!("`bounds` shrank dimension {d} of an output; it may only grow");
            return Err(Error::new(Status::AccessOutOfBounds, message));
        }
        // SAFETY: it has `N` dimensions.
        unsafe { write_answer(raw, &asked) }
    }

    unsafe fn claim(raw: Self::Raw) -> Result<Option<Claim>, Error> {
        // SAFETY: as above.
        let (origin, dims) = unsafe { ((*raw).host.cast::<T>(), raw::dims::<T, N>(raw)?) };
        Ok(Some(Claim::new(origin, &dims)))
    }

    unsafe fn value<'a>(raw: Self::Raw, _: [Dim; N]) -> Result<ViewMut<'a, T, N>, Error> {
        // SAFETY: the claim gives the stage the elements until it returns, and the body, being
        // generic over `'a`, cannot keep them. `fill` initialises them, and reads nothing.
        let mut output = unsafe { raw::view_mut(raw) }?;
        output.fill(T::default());
        Ok(output)
    }
}

/// # Safety
/// `buffer` is valid.
unsafe fn has_no_memory(buffer: *mut halide_buffer_t) -> bool {
    // SAFETY: the caller's promise.
    unsafe { (*buffer).host.is_null() && (*buffer).device == 0 }
}

/// # Safety
/// `buffer` is valid, and has as many dimensions as `dims`.
unsafe fn write_answer(buffer: *mut halide_buffer_t, dims: &[Dim]) -> Result<(), Error> {
    for (d, &dim) in dims.iter().enumerate() {
        if !is_within_reach(dim) {
            let message = format!(
                "`bounds` gave dimension {d} the min {} and the extent {}; stay 65536 away from \
                 the limits of i32, where Halide's bounds check overflows",
                dim.min, dim.extent
            );
            return Err(Error::new(Status::BufferExtentsTooLarge, message));
        }
        // SAFETY: the caller's promise. The dimensions of a buffer with memory stay true.
        unsafe {
            if has_no_memory(buffer) {
                (*buffer).dim.add(d).write(to_raw(dim));
            }
        }
    }
    Ok(())
}

#[cold]
fn no_host_memory() -> Error {
    let message = "it runs on the CPU, but a buffer has no memory there. Either that is a \
        `DeviceBuffer`, or the stage's loops are split and only GPU stages share the buffer, \
        which Halide mishandles: do not split them";
    Error::new(Status::HostIsNull, message)
}
