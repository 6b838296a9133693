//! Extern stages written in Rust.

use std::ffi::{CString, c_int};
use std::ptr;

use super::raw;
use crate::buffer::describe::to_raw;
use crate::device::memory;
use crate::runtime::{halide_buffer_t, halide_error};
use crate::{Dim, Element, Error, Status, View, ViewMut, hooks};

/// Defines a function that a pipeline calls through `define_extern`.
///
/// ```ignore
/// halide_sys::extern_stage! {
///     /// `out.define_extern("shift", {in, by}, UInt(8), 2)`
///     unsafe fn shift(input: View<u8, 2>, by: i32, output: ViewMut<u8, 2>) {
///         bounds {
///             *input = *output;
///             input[0].min += by;
///             Ok(())
///         }
///         compute {
///             output.fill_with(|[x, y]| input[[x + by, y]]);
///             Ok(())
///         }
///     }
/// }
/// ```
///
/// The arguments are those given to `define_extern`, a [`View`] for each buffer or `Func` and an
/// [`Element`] for each `Expr`, and then a [`ViewMut`] for each output.
///
/// - `bounds` says what the stage needs. There each buffer is a `&mut [Dim; N]`. Outputs hold the
///   region that is wanted, which may be enlarged. Set the min and extent of each input.
/// - `compute` fills the outputs, which start zeroed. Inputs may cover more than was asked for. In
///   a GPU pipeline they are downloaded first.
///
/// Both are safe code, may run on several threads at once, and end in a
/// `Result<(), Box<dyn Error>>`. An `Err` or a panic fails the pipeline's call with its message. A
/// `halide_sys::Error` keeps its code.
///
/// # Safety
///
/// The function is exported under its name, and nothing can check the pipeline's idea of it. So
/// `unsafe` is your word that no other symbol has this name, that the number and order of the
/// arguments and the types of the scalars are the pipeline's, and that it leaves no element of an
/// input `undef`. Buffers' types and ranks are checked.
#[macro_export]
macro_rules! extern_stage {
    (
        $(#[$attribute:meta])*
        unsafe fn $name:ident($($argument:ident: $type:ty),* $(,)?) {
            bounds $bounds:block
            compute $compute:block
        }
    ) => {
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        #[allow(unused_mut, unused_variables, clippy::too_many_arguments, clippy::type_complexity)]
        unsafe extern "C" fn $name(
            $($argument: <$type as $crate::generated::StageArgument>::Raw),*
        ) -> ::core::ffi::c_int {
            use $crate::generated::{StageArgument, StageResult};

            // Safe functions of their own, so that the blocks are outside any `unsafe`.
            fn __bounds($(mut $argument: <$type as StageArgument>::Bounds<'_>),*) -> StageResult {
                $bounds
            }
            fn __compute($(mut $argument: <$type as StageArgument>::Value<'_>),*) -> StageResult {
                $compute
            }

            // SAFETY: the declaration's promise that these are the pipeline's arguments.
            $crate::generated::run_stage(::core::stringify!($name), || unsafe {
                if false $(|| <$type as StageArgument>::is_query($argument))* {
                    $(let mut $argument = ($argument, <$type as StageArgument>::ask($argument)?);)*
                    __bounds($(<$type as StageArgument>::bounds(&mut $argument.1)),*)?;
                    $(<$type as StageArgument>::answer($argument.0, $argument.1);)*
                    ::core::result::Result::Ok(())
                } else {
                    __compute($(<$type as StageArgument>::value($argument)?),*)
                }
            })
        }
    };
}

#[doc(hidden)]
pub type StageResult = Result<(), Box<dyn std::error::Error>>;

/// Every unsafe function needs `raw` to be what a pipeline passed for this argument.
#[allow(clippy::missing_safety_doc)]
#[doc(hidden)]
pub trait StageArgument {
    type Raw: Copy;
    /// What a bounds query works on.
    type Asked;
    type Bounds<'a>;
    type Value<'a>;

    unsafe fn is_query(raw: Self::Raw) -> bool;
    unsafe fn ask(raw: Self::Raw) -> Result<Self::Asked, Error>;
    fn bounds(asked: &mut Self::Asked) -> Self::Bounds<'_>;
    unsafe fn answer(raw: Self::Raw, asked: Self::Asked);
    unsafe fn value<'a>(raw: Self::Raw) -> Result<Self::Value<'a>, Error>;
}

impl<T: Element> StageArgument for T {
    type Raw = T;
    type Asked = T;
    type Bounds<'a> = T;
    type Value<'a> = T;

    unsafe fn is_query(_: T) -> bool {
        false
    }

    unsafe fn ask(raw: T) -> Result<T, Error> {
        Ok(raw)
    }

    fn bounds(asked: &mut T) -> T {
        *asked
    }

    unsafe fn answer(_: T, _: T) {}

    unsafe fn value<'a>(raw: T) -> Result<Self::Value<'a>, Error> {
        Ok(raw)
    }
}

macro_rules! buffer_argument {
    ($view:ident, $make:ident, $is_output:literal) => {
        impl<T: Element, const N: usize> StageArgument for $view<'_, T, N> {
            type Raw = *mut halide_buffer_t;
            type Asked = [Dim; N];
            type Bounds<'a> = &'a mut [Dim; N];
            type Value<'a> = $view<'a, T, N>;

            unsafe fn is_query(raw: Self::Raw) -> bool {
                // SAFETY: a pipeline passes valid descriptors.
                unsafe { (*raw).host.is_null() && (*raw).device == 0 }
            }

            unsafe fn ask(raw: Self::Raw) -> Result<[Dim; N], Error> {
                // SAFETY: as above.
                let (dims, has_host) = unsafe { (raw::dims::<T, N>(raw)?, !(*raw).host.is_null()) };
                // A query's outputs have no strides, so this is a call that only looks like one.
                match $is_output && !has_host && dims.iter().any(|dim| dim.stride != 0) {
                    true => Err(no_host_memory()),
                    false => Ok(dims),
                }
            }

            fn bounds(asked: &mut [Dim; N]) -> &mut [Dim; N] {
                asked
            }

            unsafe fn answer(raw: Self::Raw, asked: [Dim; N]) {
                // SAFETY: `ask` saw `N` dimensions. Those of a buffer with memory stay true.
                unsafe {
                    if Self::is_query(raw) {
                        for (d, dim) in asked.into_iter().enumerate() {
                            (*raw).dim.add(d).write(to_raw(dim));
                        }
                    }
                }
            }

            unsafe fn value<'a>(raw: Self::Raw) -> Result<$view<'a, T, N>, Error> {
                // SAFETY: the stage has the elements until it returns, and the body, being generic
                // over `'a`, cannot keep them.
                unsafe { $make(raw) }
            }
        }
    };
}

buffer_argument!(View, input, false);
buffer_argument!(ViewMut, zeroed_output, true);

/// Halide leaves it to a stage to fetch what a GPU has computed for it.
///
/// # Safety
/// As for [`raw::view`], once the elements are on the host.
unsafe fn input<'a, T: Element, const N: usize>(
    buffer: *mut halide_buffer_t,
) -> Result<View<'a, T, N>, Error> {
    // SAFETY: the caller's promise. A buffer with host memory is newer on a device only if the
    // pipeline has written it.
    unsafe {
        if (*buffer).device != 0 {
            if (*buffer).host.is_null() {
                return Err(no_host_memory());
            }
            memory::fetch(buffer)?;
        }
        raw::view(buffer)
    }
}

#[cold]
fn no_host_memory() -> Error {
    let message = "it runs on the CPU, but a buffer has no memory there. Either that is a \
        `DeviceBuffer`, or the stage's loops are split and only GPU stages share the buffer, \
        which Halide mishandles: do not split them";
    Error::new(Status::HostIsNull, message)
}

/// Halide's intermediates start uninitialised, which safe code must never see.
///
/// # Safety
/// As for [`raw::view_mut`], but the elements need not be initialised.
unsafe fn zeroed_output<'a, T: Element, const N: usize>(
    buffer: *mut halide_buffer_t,
) -> Result<ViewMut<'a, T, N>, Error> {
    // SAFETY: the caller's promise. A view is only a pointer, and `fill` reads nothing.
    let mut output = unsafe { raw::view_mut(buffer) }?;
    output.fill(T::default());
    Ok(output)
}

/// Runs a stage's body, and reports its failure as the runtime reports its own.
pub fn run_stage(name: &str, body: impl FnOnce() -> StageResult) -> c_int {
    const GENERIC: c_int = Status::GenericError as c_int;
    let outcome = hooks::stop_panic(|| {
        body().map_err(|error| {
            let code = error
                .downcast_ref()
                .map(Error::code)
                .filter(|&code| code != 0);
            (code.unwrap_or(GENERIC), format!("failed: {error}"))
        })
    });
    match outcome.unwrap_or_else(|panic| Err((GENERIC, format!("panicked: {panic}")))) {
        Ok(()) => 0,
        Err((code, what)) => {
            let message = format!("the extern stage `{name}` {what}").replace('\0', "\\0");
            let message = CString::new(message).unwrap_or_default();
            // SAFETY: the string outlives the call.
            unsafe { halide_error(ptr::null_mut(), message.as_ptr()) };
            code
        }
    }
}
