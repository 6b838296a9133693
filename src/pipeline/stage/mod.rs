//! Extern stages written in Rust.

mod arguments;
mod input;
mod output;
mod requests;

use std::ffi::{CString, c_int};
use std::ptr;

pub use arguments::StageArgument;
pub(super) use requests::note_outputs;

use crate::error::Error;
use crate::hooks;
use crate::runtime::{Status, halide_error};

/// Defines a function that a pipeline calls through `define_extern`.
///
/// ```no_run,standalone_crate
/// use halide_sys::{View, ViewMut};
///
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
/// - `compute` fills the outputs. They are zeroed buffers of the stage's own, as `bounds` enlarged
///   them, and what was wanted is copied to the pipeline afterwards. The inputs are cropped to what
///   `bounds` asks for; one that is too small is an error. In a GPU pipeline they are downloaded.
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
///   has `undef`, if `bounds` leaves a `Func`'s region unset, or if it asks more for a part of a
///   region than for the whole.
/// - If the schedule splits the stage's own loops, no other `Func` of that pipeline uses this
///   function.
///
/// A split stage's tiles reach outside its buffer at some sizes, and are cropped. That cannot be
/// done in a call from C without [`raw::call`](crate::raw::call), or under
/// [`keep_parallel_runtime`](crate::control::keep_parallel_runtime): do not split a stage there.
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

            $crate::generated::run_stage(::core::stringify!($name), || {
                $(
                    let name = ::core::concat!(::core::stringify!($name), ".", ::core::stringify!($argument));
                    // SAFETY: the declaration promises that this is the pipeline's argument, and
                    // the state is dropped with this closure's locals.
                    let mut $argument = unsafe { <$type as StageArgument>::begin($argument, name) }?;
                )*
                if false $(|| <$type as StageArgument>::is_unwanted(&$argument))* {
                    return ::core::result::Result::Ok(());
                }
                __bounds($(<$type as StageArgument>::bounds(&mut $argument)),*)?;
                // As in Halide, an enlarged output is asked about once more, for its inputs' sake.
                // `|` and not `||`, so that every output grows.
                if false $(| <$type as StageArgument>::grow(&mut $argument)?)* {
                    __bounds($(<$type as StageArgument>::bounds(&mut $argument)),*)?;
                }
                if false $(|| <$type as StageArgument>::is_query(&$argument))* {
                    $(<$type as StageArgument>::answer(&$argument)?;)*
                } else {
                    __compute($(<$type as StageArgument>::value(&mut $argument)?),*)?;
                    $(<$type as StageArgument>::finish(&$argument)?;)*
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
    // The error is the user's, so printing and dropping it may panic too.
    let outcome = hooks::stop_panic(|| {
        let error = body().err()?;
        let code = match error.downcast_ref::<Error>() {
            Some(ours) if ours.code() != 0 => ours.code(),
            _ => GENERIC,
        };
        Some((code, format!("failed: {error}")))
    });
    let (code, what) = match outcome {
        Ok(None) => return 0,
        Ok(Some(failure)) => failure,
        Err(panic) => (GENERIC, format!("panicked: {panic}")),
    };
    let message = format!("the extern stage `{name}` {what}").replace('\0', "\\0");
    let message = CString::new(message).unwrap_or_default();
    // SAFETY: the string outlives the call.
    unsafe { halide_error(ptr::null_mut(), message.as_ptr()) };
    code
}
