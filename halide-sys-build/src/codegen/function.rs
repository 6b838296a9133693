//! One pipeline's call and bounds query.

use std::collections::BTreeSet;

use super::{ALLOW, docs, metadata, names, offload};
use crate::signature::{Argument, Kind, Pipeline, TypeCode};

const USER_CONTEXT: &str = "__user_context";

pub(super) struct Function<'a> {
    pub pipeline: &'a Pipeline,
    pub parameters: Vec<Parameter<'a>>,
    has_user_context: bool,
}

pub(super) struct Parameter<'a> {
    pub argument: &'a Argument,
    pub name: String,
    /// The variant of `halide_sys::ElementType`.
    pub element: String,
}

impl<'a> Function<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Result<Self, String> {
        offload::check(pipeline)?;
        let has_user_context = pipeline
            .arguments
            .first()
            .is_some_and(|first| first.name == USER_CONTEXT && first.kind == Kind::Scalar);
        let mut taken = BTreeSet::new();
        let parameter = |argument: &'a Argument| {
            let element = element(argument).ok_or_else(|| {
                format!(
                    "the pipeline `{}` has the argument `{}` of type {:?}({}), which Rust lacks; \
                     cast it in the generator",
                    pipeline.name, argument.name, argument.ty.code, argument.ty.bits
                )
            })?;
            let name = names::parameter(&argument.name, &mut taken);
            Ok(Parameter {
                argument,
                name,
                element,
            })
        };
        let visible = pipeline.arguments.iter().skip(has_user_context.into());
        let parameters = visible.map(parameter).collect::<Result<_, String>>()?;
        Ok(Self {
            pipeline,
            parameters,
            has_user_context,
        })
    }

    /// The typed function. Its module, also called `name`, holds [`support`](Self::support).
    pub fn call(&self, name: &str) -> String {
        let parameters = self.join(|it| {
            let (name, shape) = (&it.name, it.shape());
            match it.argument.kind {
                Kind::Scalar => format!("    {name}: {},\n", it.rust_type()),
                Kind::Input => format!("    {name}: &impl __halide_sys::Input<{shape}>,\n"),
                Kind::Output => format!("    {name}: &mut impl __halide_sys::Output<{shape}>,\n"),
            }
        });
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
             -> ::core::result::Result<(), __halide_sys::Error> {{\n{descriptors}{}\n}}\n",
            docs::attribute(&docs::call(self)),
            self.unsafety(),
            self.invoke(&format!("self::{name}::__PIPELINE.call")),
        )
    }

    pub fn support(&self) -> String {
        let Pipeline {
            name,
            argv_symbol,
            checks_empty_inputs,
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
        let large_buffers = self.variants_with("large_buffers") == self.pipeline.targets.len();
        let bounds = match self.variants_with("no_bounds_query") {
            0 => self.bounds(),
            _ => String::new(),
        };
        format!(
            "{needs_half}{}{}
unsafe extern \"C\" {{
    #[link_name = {argv_symbol:?}]
    fn __entry(arguments: *mut *mut ::core::ffi::c_void) -> ::core::ffi::c_int;
}}

pub(super) const __PIPELINE: &__halide_sys::generated::Pipeline = &__halide_sys::generated::Pipeline {{
    metadata: &METADATA,
    entry: __entry,
    runtime: __halide_sys::generated::EntryPoints::LINKED,
    uses: __halide_sys::generated::Uses {{ cache: {cache}, profiler: {profiler} }},
    offload: {},
    large_buffers: {large_buffers},
    checks_empty_inputs: {checks_empty_inputs},
}};
{bounds}",
            metadata::item(self),
            offload::device_item(self.pipeline),
            offload::field(self.pipeline),
        )
    }

    fn bounds(&self) -> String {
        let per_buffer = |text: &dyn Fn(&Parameter) -> String| {
            self.join(|it| {
                if it.argument.kind == Kind::Scalar {
                    String::new()
                } else {
                    text(it)
                }
            })
        };
        let fields = per_buffer(&|Parameter { name, argument, .. }| {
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
        let descriptors = per_buffer(&|Parameter { name, argument, .. }| {
            let label = format!("{}::bounds: {}", self.pipeline.name, argument.name);
            match argument.kind {
                Kind::Input => format!("    let mut {name} = {name}.describe({label:?})?;\n"),
                _ => format!(
                    "    let mut {name} = __halide_sys::generated::Descriptor::query({label:?}, &{name})?;\n"
                ),
            }
        });
        let answers = per_buffer(&|Parameter { name, .. }| format!("{name}: {name}.dims(), "));
        format!(
            "
/// The answer of [`bounds`]: layouts that the pipeline accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {{
{fields}}}

{}pub {}fn bounds(
{parameters}) -> ::core::result::Result<Bounds, __halide_sys::Error> {{
{descriptors}{}?;
    ::core::result::Result::Ok(Bounds {{ {answers}}})
}}
",
            docs::attribute(&docs::bounds(self)),
            self.unsafety(),
            // In parentheses, or the block would end the statement before the `?`.
            format_args!("({})", self.invoke("__PIPELINE.query")),
        )
    }

    /// Passes every argument, whose descriptors are in scope, to `method`.
    fn invoke(&self, method: &str) -> String {
        // Halide's handles have 64 bits on every target.
        let user_context = match self.has_user_context {
            true => "        __halide_sys::generated::Passed::scalar(&0u64),\n",
            false => "",
        };
        let passed = self.join(
            |Parameter {
                 name,
                 argument,
                 element,
             }| match argument.kind {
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
            },
        );
        format!(
            "    // SAFETY: the arguments follow the archive's metadata, and the program trusts it.\n    \
             unsafe {{ {method}([\n{user_context}{passed}    ]) }}"
        )
    }

    /// Why the caller has duties beyond those of `include_pipelines!`.
    pub fn hazards(&self) -> Vec<&'static str> {
        let handle = "Each handle must be what the pipeline's code expects, for the whole call.";
        let no_asserts = "The pipeline was built with `no_asserts` and checks nothing. Every buffer \
            must cover the region that it uses and meet its constraints, every scalar must be in \
            range, and its allocations must succeed.";
        let takes_handle =
            (self.parameters.iter()).any(|it| it.argument.ty.code == TypeCode::Handle);
        let unchecked = self.variants_with("no_asserts") > 0;
        (takes_handle.then_some(handle).into_iter())
            .chain(unchecked.then_some(no_asserts))
            .collect()
    }

    fn unsafety(&self) -> &'static str {
        if self.hazards().is_empty() {
            ""
        } else {
            "unsafe "
        }
    }

    fn variants_with(&self, feature: &str) -> usize {
        let has = |target: &&String| target.split('-').any(|it| it == feature);
        self.pipeline.targets.iter().filter(has).count()
    }

    pub fn join(&self, text: impl Fn(&Parameter) -> String) -> String {
        self.parameters.iter().map(text).collect()
    }
}

impl Parameter<'_> {
    /// The scalar's or the elements' type.
    pub fn rust_type(&self) -> String {
        match (self.element.as_str(), self.argument.kind) {
            ("Handle", Kind::Scalar) => "*mut ::core::ffi::c_void".into(),
            ("Handle", _) => "u64".into(),
            (half @ ("F16" | "BF16"), _) => format!("__halide_sys::half::{}", half.to_lowercase()),
            (primitive, _) => primitive.to_lowercase(),
        }
    }

    fn shape(&self) -> String {
        format!("{}, {}", self.rust_type(), self.argument.rank)
    }
}

fn element(argument: &Argument) -> Option<String> {
    Some(match (argument.ty.code, argument.ty.bits) {
        (TypeCode::UInt, 1) => "Bool".into(),
        (TypeCode::UInt, bits @ (8 | 16 | 32 | 64)) => format!("U{bits}"),
        (TypeCode::Int, bits @ (8 | 16 | 32 | 64)) => format!("I{bits}"),
        (TypeCode::Float, bits @ (16 | 32 | 64)) => format!("F{bits}"),
        (TypeCode::BFloat, 16) => "BF16".into(),
        (TypeCode::Handle, 64) => "Handle".into(),
        _ => return None,
    })
}
