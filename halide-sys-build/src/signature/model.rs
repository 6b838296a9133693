//! What an archive says about one pipeline.

use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pipeline {
    /// The name that the user knows, with any C++ namespaces: `blur` or `fx::blur`.
    pub name: String,
    /// The `int f(void **)` entry point, as `#[link_name]` takes it.
    pub argv_symbol: String,
    /// The target of each variant, best first. A multi-target wrapper is not among them, since
    /// its features say nothing about the code that runs.
    pub targets: Vec<String>,
    /// In call order, `__user_context` included.
    pub arguments: Vec<Argument>,
    /// The C names of the functions that its code calls: the runtime's, and extern stages.
    pub imports: BTreeSet<String>,
    /// Whether its source is known to have no `undef`, which no archive tells.
    pub defines_everything: bool,
    /// Whether its Halide is known to refuse every read from an empty input.
    pub checks_empty_inputs: bool,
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scalar {
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
}
