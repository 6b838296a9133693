//! The steps that `extern_stage!` takes for each argument, and those steps for scalars.

use crate::error::Error;

/// A type that an extern stage may take.
///
/// The macro calls [`begin`](Self::begin) and runs the `bounds` block. A bounds query then ends
/// with [`answer`](Self::answer). A real call goes on to [`value`](Self::value), the `compute`
/// block and [`finish`](Self::finish).
#[doc(hidden)]
pub trait StageArgument {
    /// What the pipeline passes.
    type Raw: Copy;
    /// What is kept from one step to the next.
    type State;
    /// What the `bounds` block gets.
    type Bounds<'a>;
    /// What the `compute` block gets.
    type Value<'a>;

    /// `name` is that of the stage and the argument, as in `blur.input`.
    ///
    /// # Safety
    /// `raw` is what a pipeline passed for this argument, and the state is dropped before the
    /// stage returns.
    unsafe fn begin(raw: Self::Raw, name: &'static str) -> Result<Self::State, Error>;

    /// Only outputs tell, since an input may lack memory in a real call too.
    fn is_query(_: &Self::State) -> bool {
        false
    }

    /// Whether this is an output of which nothing is to be computed.
    fn is_unwanted(_: &Self::State) -> bool {
        false
    }

    fn bounds(state: &mut Self::State) -> Self::Bounds<'_>;

    /// Takes over the region that `bounds` left in an output, and returns whether it grew.
    fn grow(_: &mut Self::State) -> Result<bool, Error> {
        Ok(false)
    }

    fn answer(_: &Self::State) -> Result<(), Error> {
        Ok(())
    }

    fn value(state: &mut Self::State) -> Result<Self::Value<'_>, Error>;

    fn finish(_: &Self::State) -> Result<(), Error> {
        Ok(())
    }
}

/// Halide does not extend a narrow value to the width of its register, which Rust may assume. A
/// trip through memory drops the upper bits.
fn without_upper_bits<T: Copy>(raw: T) -> T {
    // SAFETY: the pointer is to an initialised local.
    unsafe { (&raw const raw).read_volatile() }
}

macro_rules! scalar_argument {
    ($type:ty, $raw:ty, $convert:expr) => {
        impl StageArgument for $type {
            type Raw = $raw;
            type State = Self;
            type Bounds<'a> = Self;
            type Value<'a> = Self;

            unsafe fn begin(raw: $raw, _: &str) -> Result<Self, Error> {
                Ok($convert(without_upper_bits(raw)))
            }

            fn bounds(state: &mut Self) -> Self {
                *state
            }

            fn value(state: &mut Self) -> Result<Self, Error> {
                Ok(*state)
            }
        }
    };
}

macro_rules! number_arguments {
    ($($type:ty),*) => {
        $(scalar_argument!($type, $type, std::convert::identity);)*
    };
}

number_arguments!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);
scalar_argument!(bool, u8, |byte: u8| byte & 1 == 1);
