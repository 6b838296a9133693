//! Extern stages written in Rust.

mod arguments;
mod outputs;

use std::ffi::{CString, c_int};
use std::ptr;

pub use arguments::StageArgument;

use crate::runtime::halide_error;
use crate::{Error, Status, hooks};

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
/// The arguments are those given to `define_extern`, a [`View`](crate::View) for each buffer or
/// `Func` and a `bool`, an integer, an `f32` or an `f64` for each `Expr`, and then a
/// [`ViewMut`](crate::ViewMut) for each output.
///
/// - `bounds` says what the stage needs. There each buffer is a `&mut [Dim; N]`. Outputs hold the
///   region that is wanted, which may be enlarged. Set the min and extent of each input.
/// - `compute` fills the outputs, which start zeroed. `bounds` runs again first, and the inputs
///   are cropped to its answer; one that is too small is an error. In a GPU pipeline they are
///   downloaded. A stage that runs in parts writes each to a copy, which then goes to the pipeline.
///
/// Both are safe code, may run on several threads at once, and end in a
/// `Result<(), Box<dyn Error>>`. An `Err` or a panic fails the pipeline's call with its message. A
/// `halide_sys::Error` keeps its code.
///
/// # Safety
///
/// The function is exported under its name, and nothing can check the pipeline's idea of it. So
/// `unsafe` is your word that:
///
/// - No other symbol has this name.
/// - The number and order of the arguments and the types of the scalars are the pipeline's.
///   Buffers' types and ranks are checked.
/// - The pipeline computes each element of an input that `bounds` asks for. It may not if the input
///   has `undef`, or if `bounds` leaves a `Func`'s region unset or asks for more the second time.
/// - Each tile lies within its buffer. Where a stage's own loops are split unevenly, Halide passes
///   one that does not. That is put right for a `compute_root` stage that is the function's only
///   use in the call. Otherwise every extent must be a multiple of its split factor.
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
                let is_query = false $(|| <$type as StageArgument>::is_query($argument))*;
                $(
                    let name = ::core::concat!(::core::stringify!($name), ".", ::core::stringify!($argument));
                    let mut $argument = ($argument, <$type as StageArgument>::ask($argument, name)?);
                )*
                __bounds($(<$type as StageArgument>::bounds(&mut $argument.1)),*)?;
                if is_query {
                    $(<$type as StageArgument>::answer($argument.0, &$argument.1)?;)*
                } else {
                    __compute($(<$type as StageArgument>::value($argument.0, &mut $argument.1)?),*)?;
                    $(<$type as StageArgument>::finish($argument.0, &$argument.1)?;)*
                }
                ::core::result::Result::Ok(())
            })
        }
    };
}

#[doc(hidden)]
pub type StageResult = Result<(), Box<dyn std::error::Error>>;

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
