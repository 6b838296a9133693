//! One pipeline's arguments in Rust's terms.

use std::collections::BTreeSet;

use super::{names, offload};
use crate::signature::{Argument, Kind, Pipeline, TypeCode};
use crate::target::has_feature;

const USER_CONTEXT: &str = "__user_context";

pub(super) struct Function<'a> {
    pub pipeline: &'a Pipeline,
    pub parameters: Vec<Parameter<'a>>,
    pub has_user_context: bool,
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

    /// Why the caller has duties beyond those of `include_pipelines!`.
    pub fn hazards(&self) -> Vec<&'static str> {
        let handle = "Each handle must be what the pipeline's code expects, for the whole call.";
        let no_asserts = "The pipeline was built with `no_asserts` and checks nothing. Every buffer \
            must cover the region that it uses and meet its constraints, every scalar must be in \
            range, and its allocations must succeed.";
        let takes_handle =
            (self.parameters.iter()).any(|it| it.argument.ty.code == TypeCode::Handle);
        let mut hazards = Vec::new();
        if takes_handle {
            hazards.push(handle);
        }
        if self.variants_with("no_asserts") > 0 {
            hazards.push(no_asserts);
        }
        hazards
    }

    pub fn unsafety(&self) -> &'static str {
        if self.hazards().is_empty() {
            ""
        } else {
            "unsafe "
        }
    }

    /// How many variants have the Halide target feature `feature`.
    pub fn variants_with(&self, feature: &str) -> usize {
        let variants = self.pipeline.variants.iter();
        variants
            .filter(|it| has_feature(&it.target, feature))
            .count()
    }

    /// `text` of the output, or a tuple of it for each.
    pub fn for_outputs(&self, text: impl Fn(&Parameter) -> String) -> String {
        let outputs = self
            .parameters
            .iter()
            .filter(|it| it.argument.kind == Kind::Output);
        match &Vec::from_iter(outputs.map(text))[..] {
            [only] => only.clone(),
            several => format!("({})", several.join(", ")),
        }
    }

    pub fn realized_type(&self) -> String {
        let buffers = self.for_outputs(|it| format!("__halide_sys::Buffer<{}>", it.shape()));
        format!("::core::result::Result<{buffers}, __halide_sys::Error>")
    }

    /// `text` of each parameter, one after another.
    pub fn join(&self, text: impl Fn(&Parameter) -> String) -> String {
        self.parameters.iter().map(text).collect()
    }

    /// `text` of each input and output, one after another.
    pub fn join_buffers(&self, text: impl Fn(&Parameter) -> String) -> String {
        let is_buffer = |it: &&Parameter| it.argument.kind != Kind::Scalar;
        self.parameters.iter().filter(is_buffer).map(text).collect()
    }
}

impl Parameter<'_> {
    /// Its line among the function's parameters.
    pub fn for_call(&self) -> String {
        let (name, shape) = (&self.name, self.shape());
        match self.argument.kind {
            Kind::Scalar => format!("    {name}: {},\n", self.rust_type()),
            Kind::Input => format!("    {name}: &impl __halide_sys::Input<{shape}>,\n"),
            Kind::Output => format!("    {name}: &mut impl __halide_sys::Output<{shape}>,\n"),
        }
    }

    /// The same for `realize`.
    pub fn for_realize(&self) -> String {
        match self.argument.kind {
            Kind::Output => format!("    {}: [usize; {}],\n", self.name, self.argument.rank),
            _ => self.for_call(),
        }
    }

    /// The scalar's or the elements' type.
    pub fn rust_type(&self) -> String {
        match (self.element.as_str(), self.argument.kind) {
            ("Handle", Kind::Scalar) => "*mut ::core::ffi::c_void".into(),
            ("Handle", _) => "u64".into(),
            (half @ ("F16" | "BF16"), _) => format!("__halide_sys::half::{}", half.to_lowercase()),
            (primitive, _) => primitive.to_lowercase(),
        }
    }

    /// A buffer's generic arguments, such as `u8, 2`.
    pub fn shape(&self) -> String {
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
