//! The error for a scalar that generated code finds outside its range.

use super::metadata::{Metadata, Scalar};
use crate::element::ElementType;
use crate::error::Error;
use crate::runtime::Status;

/// `value` is that of the argument at `index`.
#[cold]
#[doc(hidden)]
pub fn out_of_range(metadata: &Metadata, index: usize, value: Scalar) -> Error {
    let argument = &metadata.arguments[index];
    let text = |scalar| match scalar {
        Scalar::Bool(it) => it.to_string(),
        Scalar::Int(it) => it.to_string(),
        Scalar::UInt(it) => it.to_string(),
        Scalar::Float(it) if argument.element == ElementType::F64 => it.to_string(),
        Scalar::Float(it) => (it as f32).to_string(),
    };
    let (status, rule) = match (argument.min, argument.max) {
        (_, Some(max)) if is_above(value, max) => {
            (Status::ParamTooLarge, format!("at most {}", text(max)))
        }
        (Some(min), _) if is_above(min, value) => {
            (Status::ParamTooSmall, format!("at least {}", text(min)))
        }
        _ => (
            Status::ParamTooSmall,
            "a number, since it has a range".to_owned(),
        ),
    };
    let (pipeline, name) = (metadata.name, argument.name);
    let message = format!(
        "{pipeline}: Parameter {name} is {} but must be {rule}",
        text(value)
    );
    Error::new(status, message)
}

fn is_above(value: Scalar, limit: Scalar) -> bool {
    match (value, limit) {
        (Scalar::Int(value), Scalar::Int(limit)) => value > limit,
        (Scalar::UInt(value), Scalar::UInt(limit)) => value > limit,
        (Scalar::Float(value), Scalar::Float(limit)) => value > limit,
        _ => false,
    }
}
