//! What a pipeline wants of a buffer's layout. Its metadata does not say, but its refusals do, and
//! they come before it has computed anything.

use crate::hooks::Failure;
use crate::runtime::Status;

/// A pipeline's complaint about one buffer.
#[derive(Debug, PartialEq)]
pub(super) enum Refusal<'a> {
    Stride {
        of: Stride<'a>,
        given: i32,
        required: i32,
        /// The generator's expression for `required`.
        rule: &'a str,
    },
    Alignment {
        buffer: &'a str,
        bytes: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stride<'a> {
    pub buffer: &'a str,
    pub dimension: usize,
}

impl<'a> Stride<'a> {
    /// Reads `input.stride.0`.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (buffer, dimension) = text.rsplit_once(".stride.")?;
        let dimension = dimension.parse().ok()?;
        Some(Self { buffer, dimension })
    }
}

impl<'a> Refusal<'a> {
    pub fn of(failure: &'a Failure) -> Option<Self> {
        // A second message would say that this one is from a pipeline that ours has called.
        let [message] = &failure.messages[..] else {
            return None;
        };
        match Status::try_from(failure.code).ok()? {
            Status::ConstraintViolated => Self::of_stride(message),
            Status::UnalignedHostPtr => Self::of_alignment(message),
            _ => None,
        }
    }

    /// Reads `Constraint violated: input.stride.0 (3) == 1 (1)`.
    fn of_stride(message: &'a str) -> Option<Self> {
        let (left, right) = message
            .strip_prefix("Constraint violated: ")?
            .split_once(") == ")?;
        let (stride, given) = left.rsplit_once(" (")?;
        let (rule, required) = right.strip_suffix(')')?.rsplit_once(" (")?;
        Some(Self::Stride {
            of: Stride::parse(stride)?,
            given: given.parse().ok()?,
            required: required.parse().ok()?,
            rule,
        })
    }

    /// Reads `The host pointer of input is not aligned to a 64 bytes boundary.`
    fn of_alignment(message: &'a str) -> Option<Self> {
        let rest = message.strip_prefix("The host pointer of ")?;
        let (buffer, rest) = rest.split_once(" is not aligned to a ")?;
        let bytes = rest.split(' ').next()?.parse().ok()?;
        Some(Self::Alignment { buffer, bytes })
    }
}

/// The names and numbers in a rule.
pub(super) fn terms(rule: &str) -> impl Iterator<Item = &str> {
    let is_in_a_term = |c: char| c.is_alphanumeric() || "_$.".contains(c);
    rule.split(move |c| !is_in_a_term(c))
        .filter(|term| !term.is_empty())
}
