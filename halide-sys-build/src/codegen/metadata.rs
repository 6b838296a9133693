//! A pipeline's metadata as a Rust constant.

use super::function::{Function, Parameter};
use crate::signature::Scalar;

const METADATA: &str = "__halide_sys::metadata";

pub(super) fn item(function: &Function) -> String {
    format!(
        "/// The pipeline's name, targets and arguments.
pub const METADATA: {METADATA}::Metadata = {METADATA}::Metadata {{
    name: {:?},
    targets: &{:?},
    arguments: &[
{}    ],
}};
",
        function.pipeline.name,
        Vec::from_iter(function.pipeline.variants.iter().map(|it| &it.target)),
        function.join(argument)
    )
}

fn argument(
    Parameter {
        argument, element, ..
    }: &Parameter,
) -> String {
    format!(
        "        {METADATA}::Argument {{ name: {:?}, kind: {METADATA}::Kind::{:?}, \
         element: __halide_sys::ElementType::{element}, rank: {}, default: {}, min: {}, max: {}, \
         estimate: {}, region_estimate: &{:?} }},\n",
        argument.name,
        argument.kind,
        argument.rank,
        scalar(argument.default),
        scalar(argument.min),
        scalar(argument.max),
        scalar(argument.estimate),
        argument.region_estimate,
    )
}

fn scalar(value: Option<Scalar>) -> String {
    match value {
        None => "None".into(),
        // Infinities and NaNs have no literal.
        Some(Scalar::Float(it)) => format!(
            "Some({METADATA}::Scalar::Float(::core::primitive::f64::from_bits({:#x})))",
            it.to_bits()
        ),
        Some(it) => format!("Some({METADATA}::Scalar::{it:?})"),
    }
}
