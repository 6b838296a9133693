//! The functions through which C code and other pipelines call a pipeline with several variants.

use super::variants::{PROBE, declarations};
use crate::signature::{Argument, Kind, Pipeline, TypeCode};

/// The source of a crate that defines `function` and `argv`, and needs only the variants and
/// Halide's runtime.
pub(crate) fn c_entry(pipeline: &Pipeline, function: &str, argv: &str) -> String {
    let (mut choices, mut calls) = (String::new(), String::new());
    let mut needs_probe = false;
    for (index, variant) in pipeline.selectable().enumerate() {
        let instructions = variant.needs.instructions.iter();
        let tests: String = instructions
            .map(|it| format!(" && probe::has({it:?})"))
            .collect();
        needs_probe |= !tests.is_empty();
        choices += &format!("    if true{tests} {{ return {index}; }}\n");
        calls += &format!("        {index} => unsafe {{ __entry{index}(arguments) }},\n");
    }
    let probe = if needs_probe { PROBE } else { "" };
    let refusal = format!("this CPU can run no variant of {}\0", pipeline.name);

    let (mut parameters, mut values, mut addresses) = (String::new(), String::new(), String::new());
    for (index, argument) in pipeline.arguments.iter().enumerate() {
        let name = format!("argument{index}");
        parameters += &format!("{name}: {}, ", c_type(argument));
        if argument.kind == Kind::Scalar {
            values += &format!("    let mut {name} = {};\n", stored(argument, &name));
            addresses += &format!("(&raw mut {name}).cast(), ");
        } else {
            addresses += &format!("{name}, ");
        }
    }
    format!(
        "#![no_std]
use core::ffi::{{c_int, c_void}};
use core::sync::atomic::{{AtomicUsize, Ordering::Relaxed}};

mod probe {{
{probe}}}

{}
unsafe extern \"C\" {{
    fn halide_error(user_context: *mut c_void, message: *const u8);
}}

const UNDECIDED: usize = usize::MAX;
const NONE_FITS: usize = usize::MAX - 1;
static CHOSEN: AtomicUsize = AtomicUsize::new(UNDECIDED);

#[cold]
#[inline(never)]
fn choose() -> usize {{
{choices}    NONE_FITS
}}

#[unsafe(export_name = {argv:?})]
unsafe extern \"C\" fn argv(arguments: *mut *mut c_void) -> c_int {{
    if CHOSEN.load(Relaxed) == UNDECIDED {{
        CHOSEN.store(choose(), Relaxed);
    }}
    match CHOSEN.load(Relaxed) {{
{calls}        _ => {{
            unsafe {{ halide_error(core::ptr::null_mut(), {refusal:?}.as_ptr()) }};
            -1
        }}
    }}
}}

#[unsafe(export_name = {function:?})]
unsafe extern \"C\" fn function({parameters}) -> c_int {{
{values}    unsafe {{ argv([{addresses}].as_mut_ptr()) }}
}}
",
        declarations(pipeline)
    )
}

/// A type that is passed as the argument is. Halide passes a 16-bit float as an integer.
fn c_type(argument: &Argument) -> String {
    match (argument.kind, argument.ty.code, argument.ty.bits) {
        (Kind::Input | Kind::Output, ..) | (_, TypeCode::Handle, _) => "*mut c_void".to_owned(),
        (_, TypeCode::Float, bits @ (32 | 64)) => format!("f{bits}"),
        (_, _, bits) => format!("u{}", bits.max(8)),
    }
}

/// The scalar `name` as an argument vector holds it.
fn stored(argument: &Argument, name: &str) -> String {
    match (argument.ty.code, argument.ty.bits) {
        // Handles have 64 bits on every target.
        (TypeCode::Handle, _) => format!("{name} as usize as u64"),
        // A pipeline that passes a `bool` defines only its lowest bit.
        (_, 1) => format!("{name} & 1"),
        _ => name.to_owned(),
    }
}
