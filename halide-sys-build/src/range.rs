//! Ranges that a build script gives to scalars.

use std::ops::RangeInclusive;

/// An integer or a float, as an end of a range. This trait is sealed.
pub trait Limit: sealed::Limit {}

mod sealed {
    #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
    pub enum Number {
        Integer(i128),
        Float(f64),
    }

    pub trait Limit: Copy {
        fn widen(self) -> Number;
    }
}
pub(crate) use sealed::Number;

macro_rules! limits {
    ($variant:ident($wide:ty): $($type:ty)*) => {$(
        impl Limit for $type {}
        impl sealed::Limit for $type {
            fn widen(self) -> Number {
                Number::$variant(self as $wide)
            }
        }
    )*};
}
limits!(Integer(i128): i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
limits!(Float(f64): f32 f64);

#[derive(Clone, Debug)]
pub(crate) struct ScalarRange {
    pub scalar: String,
    pub ends: [Number; 2],
    /// As the user wrote it.
    pub text: String,
}

impl ScalarRange {
    pub fn new(scalar: &str, range: RangeInclusive<impl Limit>) -> Self {
        let ends = [range.start().widen(), range.end().widen()];
        let [min, max] = ends.map(|end| match end {
            Number::Integer(it) => it.to_string(),
            Number::Float(it) => format!("{it:?}"),
        });
        Self {
            scalar: scalar.to_owned(),
            ends,
            text: format!("{min}..={max}"),
        }
    }
}
