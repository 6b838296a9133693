//! What a pipeline says about itself. Each generated module has a `METADATA`.

use crate::element::ElementType;

/// A pipeline's name, targets and arguments, as read from its archive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metadata {
    /// Its name, with any C++ namespaces.
    pub name: &'static str,
    /// The Halide target of each variant, best first.
    pub targets: &'static [&'static str],
    /// The arguments of its Rust function, in order.
    pub arguments: &'static [Argument],
}

impl Metadata {
    /// The argument that Halide calls `name`.
    pub fn argument(&self, name: &str) -> Option<&'static Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }
}

/// One scalar or buffer of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Argument {
    /// Halide's name for it, such as `input` or `pair.0`.
    pub name: &'static str,
    /// Whether it is a scalar, an input or an output.
    pub kind: Kind,
    /// The type of the scalar, or of the buffer's elements.
    pub element: ElementType,
    /// The number of dimensions; 0 for a scalar.
    pub rank: usize,
    /// A scalar's default value.
    pub default: Option<Scalar>,
    /// The least value that a scalar may have.
    pub min: Option<Scalar>,
    /// The greatest value that a scalar may have.
    pub max: Option<Scalar>,
    /// A scalar's typical value.
    pub estimate: Option<Scalar>,
    /// A buffer's typical min and extent in each dimension; empty if it has none.
    pub region_estimate: &'static [(Option<i64>, Option<i64>)],
}

/// The role of an [`Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A value.
    Scalar,
    /// A buffer that is read.
    Input,
    /// A buffer that is written.
    Output,
}

/// A scalar's value, widened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// A `bool`.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A floating-point number.
    Float(f64),
}
