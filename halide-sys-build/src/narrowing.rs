//! Narrows a scalar's declared range to the one that a build script gave it.

use crate::error::{Result, bail};
use crate::range::{Number, ScalarRange};
use crate::signature::{Argument, Kind, Pipeline, Scalar, Type, TypeCode};

const LARGEST_F16: f64 = 65504.0;

impl ScalarRange {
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
        if let Some(declared) = argument.min.filter(|&declared| declared > min) {
            min = declared;
        }
        if let Some(declared) = argument.max.filter(|&declared| declared < max) {
            max = declared;
        }
        if min > max {
            bail!(
                "pipeline `{name}`: the range {text} leaves `{scalar}` no value. Give the lower end \
                 first, within any range that the generator declares"
            );
        }
        argument.min = Some(min);
        argument.max = Some(max);
        argument.has_added_range = true;
        Ok(())
    }
}

/// Whether it is an integer or float scalar. A `bool` is an integer of one bit.
fn is_a_number(argument: &Argument) -> bool {
    argument.kind == Kind::Scalar && argument.ty.code != TypeCode::Handle && argument.ty.bits > 1
}

/// `end` as a scalar of the type `ty`, if that can hold it.
fn convert(end: Number, ty: Type) -> Option<Scalar> {
    let (integer, float) = match end {
        Number::Integer(it) => (Some(it), it as f64),
        Number::Float(it) => ((it.fract() == 0.0).then_some(it as i128), it),
    };
    let value_count = 1i128 << ty.bits.min(64);
    let (largest, rounded) = match (ty.code, ty.bits) {
        (TypeCode::Int, _) => {
            let integer = integer.filter(|it| (-value_count / 2..value_count / 2).contains(it));
            return integer.map(|it| Scalar::Int(it as i64));
        }
        (TypeCode::UInt, _) => {
            let integer = integer.filter(|it| (0..value_count).contains(it));
            return integer.map(|it| Scalar::UInt(it as u64));
        }
        (TypeCode::Float, 64) => (f64::MAX, float),
        (TypeCode::Float, 16) => (LARGEST_F16, float),
        // Rounded, so that `0.1f32` is within `0.1..=0.1`.
        _ => (f32::MAX.into(), f64::from(float as f32)),
    };
    (rounded.abs() <= largest || float.is_infinite()).then_some(Scalar::Float(rounded))
}
