//! Calling a pipeline: what generated functions are a typed shell over.

mod arguments;
mod bounds;
mod call;
mod descriptor;
mod failure;
mod linked;
pub mod metadata;
mod names;
mod query;
mod ranges;
pub mod raw;
mod reach;
mod realize;
mod refusal;
mod run;
mod stage;
mod staging;
mod transfer;
mod variants;

pub use descriptor::{Input, Output};
pub use query::Query;

/// What generated code and this crate's macros use. It changes without notice.
#[doc(hidden)]
pub mod generated {
    pub use super::call::SmallOutput;
    pub use super::descriptor::{Descriptor, Passed};
    pub use super::linked::{Offload, Pipeline};
    pub use super::ranges::out_of_range;
    pub use super::realize::NewOutput;
    pub use super::stage::{StageArgument, StageResult, run_stage};
    pub use super::variants::{Variant, Variants};
    pub use crate::hooks::{CacheInternals, EntryPoints, Interruptible, Uses, tidy_at_exit};
    pub use std::arch;

    /// Fails the build unless `halide-sys-build` has this crate's version.
    pub const fn assert_version(theirs: &str) {
        let (ours, theirs) = (env!("CARGO_PKG_VERSION").as_bytes(), theirs.as_bytes());
        // A `const fn` cannot compare strings with `==`.
        let mut same = 0;
        while same < ours.len() && same < theirs.len() && ours[same] == theirs[same] {
            same += 1;
        }
        assert!(
            same == ours.len() && same == theirs.len(),
            "halide-sys and halide-sys-build differ in version; give both the same in Cargo.toml",
        );
    }
}

/// Includes a typed function for each pipeline that `build.rs` gave to `halide_sys_build::Build`.
///
/// ```ignore
/// mod pipelines {
///     halide_sys::include_pipelines!(unsafe);
/// }
///
/// pipelines::blur(&input, 3, &mut output)?;
/// ```
///
/// Beside each function stands a module of the same name:
///
/// | Item | Is |
/// |---|---|
/// | `realize` | The call, into new buffers |
/// | `Params` | The scalars by name, with their defaults |
/// | `bounds` | The bounds query; see [`Query`](crate::Query) |
/// | `METADATA` | The [arguments and targets](crate::metadata::Metadata) |
/// | `target` | The variant that this CPU gets |
/// | `DEVICE` | The [`Device`](crate::Device) of its GPU stages, if it has any |
///
/// # Safety
///
/// The functions are safe to call: types, ranks, layouts, aliasing, bounds and the offsets that
/// coordinates and strides make are all checked. No check on arguments covers a pipeline's own
/// code, so `unsafe` is your word that, for every argument that the program can pass:
///
/// - **Its index arithmetic does not overflow `i32`**, which defeats Halide's own bounds check. So a
///   scalar that decides coordinates needs a range. `in(cast<int>(x / f))` crashes when `f` is 0 or
///   NaN, as a bilateral grid does on such a sigma, and `in(x + n)` or `in(x * n)` when `n` is huge.
///   Declare the range in the generator, or add it in `build.rs` with `Generator::range` or
///   `Build::range`; each function's documentation names its scalars that have none. Coordinates
///   that stay within 65,536 of the output's are covered, and any scaling, such as `in(4 * x)`, needs
///   coordinates that leave room for it.
/// - **Its promises are true**: `unsafe_promise_clamped`, `allow_race_conditions`, and `undef`
///   only for values of an intermediate that are never read.
/// - **An input whose contents decide bounds**, as `offset` does in `in(x + offset(0))`, holds the
///   elements that are read for that, and is no [`DeviceBuffer`](crate::DeviceBuffer). Halide
///   reads them on the CPU, before it checks anything.
/// - **The code that it calls is sound**: extern stages and functions, and GPU drivers.
/// - **A prebuilt archive is what Halide made**, so that its metadata describes its code.
///
/// A pipeline that takes a raw handle, or has `no_asserts` in any variant, is an `unsafe fn` besides.
#[macro_export]
macro_rules! include_pipelines {
    (unsafe) => {
        #[allow(unused_imports)]
        use $crate::__root as __halide_sys;
        $crate::__tidy_at_exit!();
        // rust-analyzer cannot expand an `env!` that has a message of its own.
        ::core::include!(::core::concat!(
            ::core::env!("OUT_DIR"),
            "/halide_pipelines.rs"
        ));
    };
    () => {
        ::core::compile_error!(
            "write include_pipelines!(unsafe), once you have read the macro's Safety section"
        );
    };
}

#[cfg(feature = "half")]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_half {
    ($pipeline:literal) => {};
}

#[cfg(not(feature = "half"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __needs_half {
    ($pipeline:literal) => {
        ::core::compile_error!(::core::concat!(
            "the pipeline ",
            $pipeline,
            " uses 16-bit floats; enable the `half` feature of halide-sys"
        ));
    };
}
