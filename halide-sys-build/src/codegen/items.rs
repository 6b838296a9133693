//! The items for one pipeline: its function, and the contents of its module.

use super::function::{Function, Parameter};
use super::names::ALLOW;
use super::{docs, metadata, offload, scalars, variants};
use crate::signature::{Kind, Pipeline, TypeCode};

const SMALL_OUTPUT: &str = "__halide_sys::generated::SmallOutput";

impl Function<'_> {
    /// The typed function. Its module, also called `name`, holds [`support`](Self::support).
    pub fn call(&self, name: &str) -> String {
        let parameters = self.join(|it| it.for_call());
        let descriptors = self.join(|Parameter { name, argument, .. }| {
            let describe = match argument.kind {
                Kind::Scalar => return String::new(),
                Kind::Input => "input",
                Kind::Output => "output",
            };
            format!(
                "    let mut {name} = __halide_sys::generated::Descriptor::{describe}({name});\n"
            )
        });
        format!(
            "{}{ALLOW}\n#[inline]\npub {}fn {name}(\n{parameters}) \
             -> ::core::result::Result<(), __halide_sys::Error> {{\n{}{descriptors}{}\n}}\n",
            docs::attribute(&docs::call(self)),
            self.unsafety(),
            scalars::checks(self, &format!("self::{name}::METADATA")),
            self.invoke(&format!(
                "self::{name}::__PIPELINE.call({SMALL_OUTPUT}::Refuse, "
            )),
        )
    }

    /// The contents of the module beside the function `rust_name`.
    pub fn support(&self, rust_name: &str) -> String {
        let Pipeline {
            name,
            checks_empty_inputs,
            fills_outputs,
            ..
        } = self.pipeline;
        let is_half = |it: &Parameter| it.element.ends_with("F16");
        let needs_half = match self.parameters.iter().any(is_half) {
            true => format!("__halide_sys::__needs_half!({name:?});\n"),
            false => String::new(),
        };
        let imports = |prefix| {
            self.pipeline
                .imports
                .iter()
                .any(|it| it.starts_with(prefix))
        };
        let (cache, profiler) = (imports("halide_memoization_"), imports("halide_profiler_"));
        let cache_internals = match cache {
            true => "::core::option::Option::Some(__halide_sys::generated::CacheInternals::LINKED)",
            false => "::core::option::Option::None",
        };
        let large_buffers = self.variants_with("large_buffers") == self.pipeline.variants.len();
        let has_bounds_query = self.variants_with("no_bounds_query") == 0;
        let bounds = if has_bounds_query {
            self.bounds()
        } else {
            String::new()
        };
        // The check of its result shows one. Without checks, any function of the user's may be one.
        let is_foreign = |name: &String| !name.starts_with("halide_") && !name.starts_with("mem");
        let has_extern_stages = imports("halide_error_extern_stage_failed")
            || (self.variants_with("no_asserts") > 0
                && self.pipeline.imports.iter().any(is_foreign));
        let interruptible = match (self.pipeline.checks_loops, self.pipeline.checks_allocations) {
            (true, true) => "Anywhere",
            (true, false) => "InLoops",
            (false, _) => "Nowhere",
        };
        let (realize, params) = (self.realize(), scalars::params(self, rust_name));
        format!(
            "{needs_half}{}{}
{}
pub(super) const __PIPELINE: &__halide_sys::generated::Pipeline = &__halide_sys::generated::Pipeline {{
    metadata: &METADATA,
    variants: &__VARIANTS,
    runtime: __halide_sys::generated::EntryPoints::LINKED,
    uses: __halide_sys::generated::Uses {{ cache: {cache}, cache_internals: {cache_internals}, profiler: {profiler} }},
    interruptible: __halide_sys::generated::Interruptible::{interruptible},
    offload: {},
    large_buffers: {large_buffers},
    checks_empty_inputs: {checks_empty_inputs},
    fills_outputs: {fills_outputs},
    has_extern_stages: {has_extern_stages},
    has_bounds_query: {has_bounds_query},
}};
{realize}{params}{bounds}",
            metadata::item(self),
            offload::device_item(self.pipeline),
            variants::items(self.pipeline),
            offload::field(self.pipeline),
        )
    }

    fn realize(&self) -> String {
        let (mut outputs, mut descriptors) = (String::new(), String::new());
        for Parameter { name, argument, .. } in &self.parameters {
            match argument.kind {
                Kind::Scalar => {}
                Kind::Input => {
                    descriptors += &format!(
                        "    let mut {name} = __halide_sys::generated::Descriptor::input({name});\n"
                    )
                }
                Kind::Output => {
                    outputs += &format!(
                        "    let mut {name} = __halide_sys::generated::NewOutput::new(__PIPELINE, {:?}, {name})?;\n",
                        argument.name
                    );
                    descriptors += &format!("    let mut {name} = {name}.describe();\n");
                }
            }
        }
        format!(
            "
{}#[inline]
pub {}fn realize(
{}) -> {} {{
{}{outputs}    {{
{descriptors}{}
    }}?;
    // SAFETY: the call has succeeded.
    ::core::result::Result::Ok(unsafe {{ {} }})
}}
",
            docs::attribute(&docs::realize(self)),
            self.unsafety(),
            self.join(|it| it.for_realize()),
            self.realized_type(),
            scalars::checks(self, "METADATA"),
            self.invoke(&format!("__PIPELINE.call({SMALL_OUTPUT}::Enlarge, ")),
            self.for_outputs(|it| format!("{}.into_buffer()", it.name)),
        )
    }

    fn bounds(&self) -> String {
        let fields = self.join_buffers(|Parameter { name, argument, .. }| {
            let doc = docs::attribute(&format!("The layout for {}.", docs::code(&argument.name)));
            format!(
                "    {doc}    pub {name}: [__halide_sys::Dim; {}],\n",
                argument.rank
            )
        });
        let parameters = self.join(|it| {
            let (name, rank) = (&it.name, it.argument.rank);
            match it.argument.kind {
                Kind::Scalar => format!("    {name}: {},\n", it.rust_type()),
                Kind::Input => format!("    {name}: __halide_sys::Query<'_, {}>,\n", it.shape()),
                Kind::Output => format!("    {name}: [::core::ops::Range<i32>; {rank}],\n"),
            }
        });
        let descriptors = self.join_buffers(|Parameter { name, argument, .. }| {
            let label = format!("{}::bounds: {}", self.pipeline.name, argument.name);
            match argument.kind {
                Kind::Input => format!("    let mut {name} = {name}.describe({label:?})?;\n"),
                _ => format!(
                    "    let mut {name} = __halide_sys::generated::Descriptor::query({label:?}, &{name})?;\n"
                ),
            }
        });
        let answers =
            self.join_buffers(|Parameter { name, .. }| format!("{name}: {name}.dims(), "));
        format!(
            "
/// The answer of [`bounds`]: layouts that the pipeline accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {{
{fields}}}

{}pub {}fn bounds(
{parameters}) -> ::core::result::Result<Bounds, __halide_sys::Error> {{
{}{descriptors}{}?;
    ::core::result::Result::Ok(Bounds {{ {answers}}})
}}
",
            docs::attribute(&docs::bounds(self)),
            self.unsafety(),
            scalars::checks(self, "METADATA"),
            // In parentheses, or the block would end the statement before the `?`.
            format_args!("({})", self.invoke("__PIPELINE.query(")),
        )
    }

    /// An `unsafe` block that completes `start`, such as `__PIPELINE.query(`, with the argument
    /// vector. Each buffer's descriptor must be in scope under the parameter's name.
    fn invoke(&self, start: &str) -> String {
        // Halide's handles have 64 bits on every target.
        let user_context = match self.has_user_context {
            true => "        __halide_sys::generated::Passed::scalar(&0u64),\n",
            false => "",
        };
        let passed = self.join(|parameter| {
            let Parameter {
                name,
                argument,
                element,
            } = parameter;
            match argument.kind {
                // Two pointers fill a handle's 64 bits where one has only 32.
                Kind::Scalar if argument.ty.code == TypeCode::Handle => {
                    format!("        __halide_sys::generated::Passed::scalar(&[{name}; 2]),\n")
                }
                Kind::Scalar => {
                    format!("        __halide_sys::generated::Passed::scalar(&{name}),\n")
                }
                _ => format!(
                    "        {name}.pass(__halide_sys::ElementType::{element}, {}),\n",
                    argument.ty.spare
                ),
            }
        });
        format!(
            "    // SAFETY: the arguments follow the archive's metadata, and the program trusts it.\n    \
             unsafe {{ {start}[\n{user_context}{passed}    ]) }}"
        )
    }
}
