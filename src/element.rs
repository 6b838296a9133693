//! Rust's types as Halide's.

use std::fmt;

/// The type of a buffer's elements or of a scalar argument, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
    /// `bool`: one bit, stored in a byte.
    Bool,
    /// `u8`.
    U8,
    /// `u16`.
    U16,
    /// `u32`.
    U32,
    /// `u64`.
    U64,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// IEEE half precision, `half::f16`.
    F16,
    /// Brain floating point, `half::bf16`.
    BF16,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// An opaque pointer, which Halide stores in 64 bits on every target.
    Handle,
}

impl ElementType {
    /// The type's `halide_type_code_t`.
    #[must_use]
    pub const fn code(self) -> u8 {
        match self {
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => 0,
            Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64 => 1,
            Self::F16 | Self::F32 | Self::F64 => 2,
            Self::Handle => 3,
            Self::BF16 => 4,
        }
    }

    /// The bits of precision, as in `halide_type_t`: 1 for `bool`.
    #[must_use]
    pub const fn bits(self) -> u8 {
        match self {
            Self::Bool => 1,
            Self::U8 | Self::I8 => 8,
            Self::U16 | Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::U32 | Self::I32 | Self::F32 => 32,
            Self::U64 | Self::I64 | Self::F64 | Self::Handle => 64,
        }
    }

    /// The bytes that one element takes in a buffer.
    #[must_use]
    pub const fn size(self) -> usize {
        self.bits().div_ceil(8) as usize
    }
}

/// The type's name in Rust.
impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Handle => "*mut c_void",
        })
    }
}

/// A type that Halide buffers hold: `bool`, the integers of 8 to 64 bits, `f32`, `f64`, and with
/// the `half` feature `f16` and `bf16`.
///
/// Each has no padding and is valid when zeroed. Memory safety rests on that and on
/// [`TYPE`](Self::TYPE), so the trait is sealed:
///
/// ```compile_fail,E0277
/// use halide_sys::{Element, ElementType};
///
/// #[derive(Clone, Copy, Debug, Default, PartialEq)]
/// struct Tiny(u8);
///
/// impl Element for Tiny {
///     const TYPE: ElementType = ElementType::F64;
/// }
/// ```
pub trait Element:
    sealed::Sealed + Copy + Default + PartialEq + fmt::Debug + Send + Sync + 'static
{
    /// This type as a value.
    const TYPE: ElementType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! elements {
    ($($rust:ty => $variant:ident),*) => {$(
        impl sealed::Sealed for $rust {}

        impl Element for $rust {
            const TYPE: ElementType = ElementType::$variant;
        }
    )*};
}

elements!(bool => Bool, f32 => F32, f64 => F64);
elements!(u8 => U8, u16 => U16, u32 => U32, u64 => U64);
elements!(i8 => I8, i16 => I16, i32 => I32, i64 => I64);
#[cfg(feature = "half")]
elements!(half::f16 => F16, half::bf16 => BF16);
