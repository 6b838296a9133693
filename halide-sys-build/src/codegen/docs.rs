//! The rustdoc of generated functions.

use super::function::{Function, Parameter};
use crate::signature::{Argument, Kind, Scalar};

pub(super) fn attribute(text: &str) -> String {
    format!("#[doc = {text:?}]\n")
}

/// A code span that no name can break out of, to start a doc test.
pub(super) fn code(name: &str) -> String {
    format!(
        "`{}`",
        name.replace(|c: char| c == '`' || c.is_control(), "_")
    )
}

pub(super) fn call(function: &Function) -> String {
    format!(
        "Runs the Halide pipeline {}.\n\n\
         | Argument | Role | Type | Rank | Range | Default |\n|---|---|---|---|---|---|\n{}\n\
         # Errors\n\nIf the pipeline refuses an argument, or fails. Outputs may then be partly written.{}",
        code(&function.pipeline.name),
        function.join(row),
        safety(function)
    )
}

pub(super) fn bounds(function: &Function) -> String {
    format!(
        "Asks {} what it needs of its inputs for outputs that cover these regions, and what it \
         rounds those to. It computes nothing.\n\n\
         # Errors\n\nIf the regions cannot meet the pipeline's constraints.{}",
        code(&function.pipeline.name),
        safety(function)
    )
}

fn safety(function: &Function) -> String {
    match function.hazards().join("\n\n") {
        hazards if hazards.is_empty() => hazards,
        hazards => format!("\n\n# Safety\n\n{hazards}"),
    }
}

fn row(
    Parameter {
        argument,
        name,
        element,
    }: &Parameter,
) -> String {
    let (role, rank) = match argument.kind {
        Kind::Scalar => ("scalar", String::new()),
        Kind::Input => ("input", argument.rank.to_string()),
        Kind::Output => ("output", argument.rank.to_string()),
    };
    let text = |scalar: Option<Scalar>| scalar.map_or(String::new(), |it| value(argument, it));
    let range = match (text(argument.min), text(argument.max)) {
        (min, max) if !max.is_empty() => format!("`{min}..={max}`"),
        (min, _) if !min.is_empty() => format!("`{min}..`"),
        _ => String::new(),
    };
    let (element, default) = (element.to_lowercase(), text(argument.default));
    format!("| `{name}` | {role} | `{element}` | {rank} | {range} | {default} |\n")
}

fn value(argument: &Argument, scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool(it) => it.to_string(),
        Scalar::Int(it) => it.to_string(),
        Scalar::UInt(it) => it.to_string(),
        Scalar::Float(it) if argument.ty.bits < 64 => format!("{:?}", it as f32),
        Scalar::Float(it) => format!("{it:?}"),
    }
}
