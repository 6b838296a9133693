//! Ranges that a build script gives to scalars.

use std::ops::RangeInclusive;

use crate::error::{Result, bail};
use crate::signature::{Argument, Kind, Pipeline, Scalar, Type, TypeCode};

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
use sealed::Number;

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
    scalar: String,
    ends: [Number; 2],
    /// As the user wrote it.
    text: String,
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

    /// Narrows the range of the scalar of the pipeline `name`.
    pub fn apply(&self, name: &str, pipelines: &mut [Pipeline]) -> Result<()> {
        let Self { scalar, ends, text } = self;
        let names = Vec::from_iter(pipelines.iter().map(|it| it.name.clone())).join(", ");
        let Some(pipeline) = pipelines.iter_mut().find(|it| it.name == name) else {
            bail!("there is no pipeline `{name}` to give a range. This Build has: {names}");
        };
        let numbers = Vec::from_iter(pipeline.arguments.iter_mut().filter(|it| is_a_number(it)));
        let names = Vec::from_iter(numbers.iter().map(|it| it.name.clone())).join(", ");
        let Some(argument) = numbers.into_iter().find(|it| it.name == *scalar) else {
            bail!(
                "pipeline `{name}` has no integer or float scalar `{scalar}` to give a range. \
                 It has: {names}"
            );
        };
        let Type { code, bits, .. } = argument.ty;
        let [Some(mut min), Some(mut max)] = ends.map(|end| convert(end, argument.ty)) else {
            bail!(
                "pipeline `{name}`: `{scalar}` is of type {code:?}({bits}), which cannot hold the \
                 range {text}. Give ends of that type"
            );
        };
        min = argument
            .min
            .filter(|&declared| declared > min)
            .unwrap_or(min);
        max = argument
            .max
            .filter(|&declared| declared < max)
            .unwrap_or(max);
        if min > max {
            bail!(
                "pipeline `{name}`: the range {text} leaves `{scalar}` no value. Give the lower end \
                 first, within any range that the generator declares"
            );
        }
        (argument.min, argument.max, argument.has_added_range) = (Some(min), Some(max), true);
        Ok(())
    }
}

fn is_a_number(argument: &Argument) -> bool {
    argument.kind == Kind::Scalar && argument.ty.code != TypeCode::Handle && argument.ty.bits > 1
}

fn convert(end: Number, ty: Type) -> Option<Scalar> {
    let (integer, float) = match end {
        Number::Integer(it) => (Some(it), it as f64),
        Number::Float(it) => ((it.fract() == 0.0).then_some(it as i128), it),
    };
    let values = 1i128 << ty.bits.min(64);
    let (largest, rounded) = match (ty.code, ty.bits) {
        (TypeCode::Int, _) => {
            let integer = integer.filter(|it| (-values / 2..values / 2).contains(it));
            return integer.map(|it| Scalar::Int(it as i64));
        }
        (TypeCode::UInt, _) => {
            let integer = integer.filter(|it| (0..values).contains(it));
            return integer.map(|it| Scalar::UInt(it as u64));
        }
        (TypeCode::Float, 64) => (f64::MAX, float),
        (TypeCode::Float, 16) => (65504.0, float),
        // Rounded, so that `0.1f32` is within `0.1..=0.1`.
        _ => (f32::MAX.into(), f64::from(float as f32)),
    };
    (rounded.abs() <= largest || float.is_infinite()).then_some(Scalar::Float(rounded))
}
