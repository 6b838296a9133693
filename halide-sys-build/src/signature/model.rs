//! What an archive says about one pipeline.

use std::collections::BTreeSet;

use crate::target::Needs;

/// The metadata of one compiled function.
pub(crate) struct Record {
    /// With its namespaces.
    pub name: String,
    /// The index of its `int f(void **)` symbol.
    pub argv: usize,
    /// The index of its symbol with typed arguments.
    pub function: Option<usize>,
    pub target: String,
    pub arguments: Vec<Argument>,
}

/// A pipeline's code for one target.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Variant {
    pub target: String,
    /// The `int f(void **)` entry point, as `#[link_name]` takes it.
    pub argv_symbol: String,
    /// Those of the pipelines that it calls are included.
    pub needs: Needs,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pipeline {
    /// The name that the user knows, with any C++ namespaces: `blur` or `fx::blur`.
    pub name: String,
    /// Best first.
    pub variants: Vec<Variant>,
    /// In call order, `__user_context` included.
    pub arguments: Vec<Argument>,
    /// The C names of the functions that its code calls: the runtime's, and extern stages.
    pub imports: BTreeSet<String>,
    /// Whether it is known to write every element of its outputs, and to read none before.
    pub fills_outputs: bool,
    /// Whether its Halide is known to refuse every read from an empty input.
    pub checks_empty_inputs: bool,
    /// Whether it, and each pipeline that it calls, stops when a parallel loop fails.
    pub checks_loops: bool,
    /// Whether they are also known to stop when any allocation fails.
    pub checks_allocations: bool,
}

impl Pipeline {
    /// The variants that a call may get. One that needs more than the last, in a way that the
    /// program cannot check, is left out.
    pub fn selectable(&self) -> impl Iterator<Item = &Variant> {
        self.variants
            .iter()
            .filter(|it| self.unchecked(it).is_none())
    }

    /// The feature that keeps `variant` from being selectable.
    pub fn unchecked<'a>(&'a self, variant: &'a Variant) -> Option<&'a String> {
        let assumed = &self.variants.last()?.needs.undetectable;
        variant.needs.undetectable.difference(assumed).next()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Argument {
    pub name: String,
    pub kind: Kind,
    pub rank: usize,
    pub ty: Type,
    pub default: Option<Scalar>,
    pub min: Option<Scalar>,
    pub max: Option<Scalar>,
    /// Whether the build script has narrowed the range, which the pipeline's code knows nothing of.
    pub has_added_range: bool,
    pub estimate: Option<Scalar>,
    /// A buffer's estimated min and extent in each dimension; empty if it has none.
    pub region_estimate: Vec<(Option<i64>, Option<i64>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Scalar,
    Input,
    Output,
}

/// A `halide_type_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub code: TypeCode,
    pub bits: u8,
    /// `lanes` (1) up to Halide 21, reserved (0) after it. Pipelines compare it too.
    pub spare: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeCode {
    Int,
    UInt,
    Float,
    Handle,
    BFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Scalar {
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
}
