//! What is written for a pipeline's scalars: checks of their ranges, and `Params`.

use std::collections::BTreeSet;

use super::function::{Function, Parameter};
use super::{docs, names};
use crate::signature::{Kind, Scalar, TypeCode};

/// Statements that return an error if a scalar is out of range. The pipeline checks a declared
/// range itself, but may let NaN through.
pub(super) fn checks(function: &Function, metadata: &str) -> String {
    let mut text = String::new();
    for (index, Parameter { argument, name, .. }) in function.parameters.iter().enumerate() {
        let (variant, value) = match argument.ty.code {
            TypeCode::Float | TypeCode::BFloat => ("Float", format!("f64::from({name})")),
            TypeCode::Int if argument.has_added_range => ("Int", format!("i64::from({name})")),
            TypeCode::UInt if argument.has_added_range => ("UInt", format!("u64::from({name})")),
            _ => continue,
        };
        let above_min = argument
            .min
            .map(|min| format!("{value} >= {}", widened(min)));
        let below_max = argument
            .max
            .map(|max| format!("{value} <= {}", widened(max)));
        let tests = Vec::from_iter(above_min.into_iter().chain(below_max)).join(" && ");
        if !tests.is_empty() {
            text += &format!(
                "    if !({tests}) {{
        let value = __halide_sys::metadata::Scalar::{variant}({value});
        return ::core::result::Result::Err(__halide_sys::generated::out_of_range(&{metadata}, {index}, value));
    }}
"
            );
        }
    }
    text
}

/// An expression of 64 bits, or a `bool`. Infinities have no literal.
fn widened(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool(it) => it.to_string(),
        Scalar::Int(it) => format!("{it}i64"),
        Scalar::UInt(it) => format!("{it}u64"),
        Scalar::Float(it) => format!("f64::from_bits({:#x})", it.to_bits()),
    }
}

/// The generator's default, or else zero.
fn default(parameter: &Parameter) -> String {
    let (argument, ty) = (parameter.argument, parameter.rust_type());
    match argument.default {
        _ if argument.ty.code == TypeCode::Handle => "::core::ptr::null_mut()".to_owned(),
        None => "::core::default::Default::default()".to_owned(),
        Some(it @ Scalar::Float(_)) if argument.ty.bits == 16 => {
            format!("{ty}::from_f64({})", widened(it))
        }
        Some(it) => format!("{} as {ty}", widened(it)),
    }
}

/// `Params`, in the module of the function `rust_name`.
pub(super) fn params(function: &Function, rust_name: &str) -> String {
    let (mut fields, mut defaults, mut passed) = (String::new(), String::new(), String::new());
    let mut taken = BTreeSet::new();
    for parameter in &function.parameters {
        if parameter.argument.kind != Kind::Scalar {
            passed += &format!("{}, ", parameter.name);
            continue;
        }
        let field = names::field(&parameter.argument.name, &mut taken);
        let doc = docs::attribute(&format!(
            "The scalar {}.",
            docs::code(&parameter.argument.name)
        ));
        fields += &format!("    {doc}    pub {field}: {},\n", parameter.rust_type());
        defaults += &format!("{field}: {}, ", default(parameter));
        passed += &format!("self.{field}, ");
    }
    let (unsafety, safety) = (function.unsafety(), docs::safety(function));
    format!(
        "
/// The pipeline's scalars by name. The default has the generator's values, and else zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Params {{
{fields}}}

impl ::core::default::Default for Params {{
    fn default() -> Self {{
        Self {{ {defaults}}}
    }}
}}

impl Params {{
{}#[inline]
pub {unsafety}fn call(&self,
{}) -> ::core::result::Result<(), __halide_sys::Error> {{
    // SAFETY: the callee is safe, or else this method is `unsafe` on the same conditions.
    unsafe {{ super::{rust_name}({passed}) }}
}}

{}#[inline]
pub {unsafety}fn realize(&self,
{}) -> {} {{
    // SAFETY: the callee is safe, or else this method is `unsafe` on the same conditions.
    unsafe {{ self::realize({passed}) }}
}}
}}
",
        docs::attribute(&format!("Calls the pipeline with these scalars.{safety}")),
        function.join_buffers(|it| it.for_call()),
        docs::attribute(&format!("Calls [`realize`] with these scalars.{safety}")),
        function.join_buffers(|it| it.for_realize()),
        function.realized_type(),
    )
}
