//! Turns what a pipeline passes to an extern stage into what the stage's safe blocks may have.

use crate::buffer::describe::{is_query, to_raw};
use crate::device::memory;
use crate::pipeline::prepare::is_within_reach;
use crate::pipeline::raw;
use crate::runtime::halide_buffer_t;
use crate::{Dim, Element, Error, Status, View};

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

    /// `name` is that of the stage and the argument.
    unsafe fn ask(raw: Self::Raw, name: &'static str) -> Result<Self::Asked, Error>;

    fn bounds(asked: &mut Self::Asked) -> Self::Bounds<'_>;

    unsafe fn answer(_: Self::Raw, _: &Self::Asked) -> Result<(), Error> {
        Ok(())
    }

    unsafe fn value<'a>(
        raw: Self::Raw,
        asked: &'a mut Self::Asked,
    ) -> Result<Self::Value<'a>, Error>;

    /// Follows a successful `compute`.
    unsafe fn finish(_: Self::Raw, _: &Self::Asked) -> Result<(), Error> {
        Ok(())
    }
}

macro_rules! scalars {
    ($($type:ty),* => |$raw:ident: $raw_type:ty| $value:expr) => {$(
        impl StageArgument for $type {
            type Raw = $raw_type;
            type Asked = Self;
            type Bounds<'a> = Self;
            type Value<'a> = Self;

            unsafe fn ask(raw: Self::Raw, _: &str) -> Result<Self, Error> {
                // Halide does not extend a narrow value to its register, as Rust may assume.
                // SAFETY: it is a local.
                let $raw = unsafe { (&raw const raw).read_volatile() };
                Ok($value)
            }

            fn bounds(asked: &mut Self) -> Self {
                *asked
            }

            unsafe fn value<'a>(_: Self::Raw, asked: &'a mut Self) -> Result<Self::Value<'a>, Error> {
                Ok(*asked)
            }
        }
    )*};
}

scalars!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64 => |number: Self| number);
scalars!(bool => |byte: u8| byte & 1 == 1);

impl<T: Element, const N: usize> StageArgument for View<'_, T, N> {
    type Raw = *mut halide_buffer_t;
    type Asked = (&'static str, [Dim; N]);
    type Bounds<'a> = &'a mut [Dim; N];
    type Value<'a> = View<'a, T, N>;

    unsafe fn ask(raw: Self::Raw, name: &'static str) -> Result<Self::Asked, Error> {
        // SAFETY: a pipeline passes valid descriptors.
        Ok((name, unsafe { raw::dims::<T, N>(raw) }?))
    }

    fn bounds((_, needed): &mut Self::Asked) -> &mut [Dim; N] {
        needed
    }

    unsafe fn answer(raw: Self::Raw, (_, needed): &Self::Asked) -> Result<(), Error> {
        // SAFETY: `ask` saw `N` dimensions.
        unsafe { write_answer(raw, needed) }
    }

    unsafe fn value<'a>(
        raw: Self::Raw,
        (name, needed): &'a mut Self::Asked,
    ) -> Result<Self::Value<'a>, Error> {
        if needed.iter().any(|dim| dim.extent <= 0) {
            return View::with_dims(
                &[],
                needed.map(|dim| Dim::new(dim.min, dim.extent.max(0), 0)),
            );
        }
        // SAFETY: the stage has the elements until it returns, and the body, being generic over
        // `'a`, cannot keep them. A buffer with host memory is newer on a device only if the
        // pipeline has written it. Nothing is read before the crop.
        let stored: View<T, N> = unsafe {
            if (*raw).host.is_null() {
                return Err(no_host_memory());
            }
            if (*raw).device != 0 {
                // Halide leaves it to a stage to fetch what a GPU has computed for it.
                memory::fetch(raw)?;
            }
            raw::view(raw)?
        };
        // Halide passes a whole allocation, of which it has computed only what is needed.
        let (covered, needed) = (stored.region(), needed.map(Dim::range));
        stored.cropped_to(needed.clone()).map_err(|_| {
            let message = format!(
                "`bounds` asks for {needed:?} of `{name}`, which covers {covered:?}. Pass a larger \
                 input; or, if the stage's own loops are split, make its size a multiple of the split"
            );
            Error::new(Status::AccessOutOfBounds, message)
        })
    }
}

/// # Safety
/// `buffer` is valid, and has as many dimensions as `dims`.
pub(super) unsafe fn write_answer(buffer: *mut halide_buffer_t, dims: &[Dim]) -> Result<(), Error> {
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
            if is_query(&*buffer) {
                (*buffer).dim.add(d).write(to_raw(dim));
            }
        }
    }
    Ok(())
}

#[cold]
pub(super) fn no_host_memory() -> Error {
    let message = "it runs on the CPU, but a buffer has no memory there. Either that is a \
        `DeviceBuffer`, or the stage's loops are split and only GPU stages share the buffer, \
        which Halide mishandles: do not split them";
    Error::new(Status::HostIsNull, message)
}
