//! The list of a pipeline's variants, and the detection that chooses among them.

use std::collections::BTreeSet;

use super::names::ALLOW;
use crate::signature::Pipeline;
use crate::target::{Platform, has_feature};

/// The source of a module that asks the CPU directly.
pub(super) const PROBE: &str = include_str!("probe.rs");

/// What the standard library of the oldest supported Rust cannot detect.
const UNKNOWN_TO_STD: [&str; 4] = ["amx-bf16", "amx-int8", "avxvnni", "fma4"];

/// Declares each selectable variant's `argv` as `__entry0`, `__entry1` and so on.
pub(super) fn declarations(pipeline: &Pipeline) -> String {
    let mut text = String::new();
    for (index, variant) in pipeline.selectable().enumerate() {
        text += &format!(
            "    #[link_name = {:?}]\n    \
             fn __entry{index}(arguments: *mut *mut ::core::ffi::c_void) -> ::core::ffi::c_int;\n",
            variant.argv_symbol
        );
    }
    format!("unsafe extern \"C\" {{\n{text}}}\n")
}

/// `__VARIANTS`, and the function `target`.
pub(super) fn items(pipeline: &Pipeline) -> String {
    let mut list = String::new();
    for (index, variant) in pipeline.selectable().enumerate() {
        list += &format!(
            "    __halide_sys::generated::Variant {{ target: {:?}, entry: __entry{index}, \
             instructions: &{:?}, has_checks: {} }},\n",
            variant.target,
            Vec::from_iter(&variant.needs.instructions),
            !has_feature(&variant.target, "no_asserts")
        );
    }
    format!(
        "{}
static __VARIANTS: __halide_sys::generated::Variants = __halide_sys::generated::Variants::new(&[
{list}], __cpu::has);

/// The Halide target of the variant that this CPU gets, or `None` if it can run none of them.
pub fn target() -> ::core::option::Option<&'static str> {{
    __VARIANTS.target()
}}
",
        declarations(pipeline)
    )
}

/// The module `__cpu`, whose `has` knows every instruction that `pipelines` need.
pub(super) fn cpu_module(platform: &Platform, pipelines: &[Pipeline]) -> String {
    let variants = pipelines.iter().flat_map(Pipeline::selectable);
    let instructions: BTreeSet<_> = variants.flat_map(|it| &it.needs.instructions).collect();
    let detect = match platform.arch {
        "x86" => "is_x86_feature_detected",
        _ => "is_aarch64_feature_detected",
    };
    let (mut arms, mut probe) = (String::new(), String::new());
    for name in instructions {
        let test = if UNKNOWN_TO_STD.contains(name) {
            probe = format!("mod probe {{\n{PROBE}}}\n");
            format!("probe::has({name:?})")
        } else {
            format!("__halide_sys::generated::arch::{detect}!({name:?})")
        };
        arms += &format!("        {name:?} => {test},\n");
    }
    format!(
        "
{ALLOW}
mod __cpu {{
use super::__halide_sys;
{probe}pub fn has(instruction: &str) -> bool {{
    match instruction {{
{arms}        _ => false,
    }}
}}
}}
"
    )
}
