//! The rustdoc of generated functions.

use super::function::{Function, Parameter};
use crate::signature::{Argument, Kind, Scalar, TypeCode};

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
         | Argument | Role | Type | Rank | Range | Default |\n|---|---|---|---|---|---|\n{}\n{}\
         # Errors\n\nIf the pipeline refuses an argument, or fails. Outputs may then be partly written.{}",
        code(&function.pipeline.name),
        function.join(row),
        unbounded_scalars(function),
        safety(function)
    )
}

fn unbounded_scalars(function: &Function) -> String {
    let is_unbounded = |Parameter { argument, .. }: &&Parameter| {
        let is_number = argument.ty.code != TypeCode::Handle && argument.ty.bits > 1;
        argument.kind == Kind::Scalar
            && is_number
            && (argument.min.is_none() || argument.max.is_none())
    };
    let scalars = function.parameters.iter().filter(is_unbounded);
    match Vec::from_iter(scalars.map(|it| code(&it.name))).join(", ") {
        names if names.is_empty() => names,
        names => format!(
            "These scalars have no range, or only one end of one: {names}. If one decides \
             coordinates, some values can crash the pipeline; give it a `Generator::range`.\n\n"
        ),
    }
}

pub(super) fn realize(function: &Function) -> String {
    format!(
        "Runs {} into new, dense buffers with these extents and mins of 0. Where the schedule \
         computes more than that, the rest is dropped. A pipeline that reads its output's size \
         then sees the larger one.\n\n\
         # Errors\n\nIf the pipeline refuses an argument, or fails.{}",
        code(&function.pipeline.name),
        safety(function)
    )
}

pub(super) fn bounds(function: &Function) -> String {
    format!(
        "Asks {} what it needs of its inputs for outputs that cover these regions, and what it \
         rounds those to. It computes nothing.\n\n\
         # Errors\n\nIf the regions cannot meet the pipeline's constraints, or a supplied input is too small.{}",
        code(&function.pipeline.name),
        safety(function)
    )
}

pub(super) fn safety(function: &Function) -> String {
    let hazards = function.hazards();
    if hazards.is_empty() {
        return String::new();
    }
    format!("\n\n# Safety\n\n{}", hazards.join("\n\n"))
}

/// The parameter's row in the table of arguments.
fn row(parameter: &Parameter) -> String {
    let Parameter {
        argument,
        name,
        element,
    } = parameter;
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
