//! Finds strides that meet what a pipeline has asked for.
#![forbid(unsafe_code)]

use crate::buffer::{Dim, nesting_order};

/// What is known to be asked of one dimension's stride.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Rule {
    Any,
    Exactly(i32),
    MultipleOf(i32),
}

impl Rule {
    fn allows(self, stride: i32) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(required) => stride == required,
            Self::MultipleOf(factor) => stride % factor == 0,
        }
    }
}

/// Whether a dimension's stride moves no element, because it is never stepped.
pub(super) fn is_idle(layout: &[Dim], d: usize) -> bool {
    layout[d].extent == 1 || layout.iter().any(|dim| dim.extent == 0)
}

/// `layout` with its idle strides set as `rules` say, if all the others obey them already.
pub(super) fn in_place(layout: &[Dim], rules: &[Rule]) -> Option<Vec<Dim>> {
    let mut result = layout.to_vec();
    for (d, rule) in rules.iter().enumerate() {
        if rule.allows(layout[d].stride) {
            continue;
        }
        match *rule {
            Rule::Exactly(stride) | Rule::MultipleOf(stride) if is_idle(layout, d) => {
                result[d].stride = stride;
            }
            _ => return None,
        }
    }
    Some(result)
}

/// A layout for a copy of `given` that obeys `rules`, with as few gaps as they allow. `None` if its
/// elements would overlap, or a stride would not fit.
pub(super) fn for_copy(given: &[Dim], rules: &[Rule]) -> Option<Vec<Dim>> {
    // The dimensions whose stride is settled, and those whose stride is ours to choose.
    let (mut fixed, mut free) = (Vec::new(), Vec::new());
    for d in nesting_order(given) {
        match rules[d] {
            Rule::Exactly(stride) => fixed.push((d, stride)),
            // A broadcast stays one, and is not written out.
            Rule::Any if given[d].stride == 0 && given[d].extent > 1 => fixed.push((d, 0)),
            _ => free.push(d),
        }
    }
    // A pipeline that fixes a stride was written for its own order, and not for the caller's.
    if rules.iter().any(|rule| matches!(rule, Rule::Exactly(_))) {
        free.sort_unstable();
    }
    fixed.sort_by_key(|(_, stride)| stride.unsigned_abs());

    let mut nest = Nest::new(given);
    for (d, stride) in fixed {
        let is_broadcast = stride == 0 && given[d].stride == 0;
        if is_broadcast || given[d].extent == 1 {
            nest.layout[d].stride = stride;
            continue;
        }
        // An innermost stride above 1 leaves room between pixels. A free dimension that is short
        // enough to fit there is taken to be the channels.
        let fits_between = |&inner: &usize| {
            rules[inner] == Rule::Any
                && (2..=stride.saturating_abs()).contains(&given[inner].extent)
        };
        let inside = free.iter().rposition(fits_between);
        let is_innermost = nest.next == 1;
        if let Some(index) = inside.filter(|_| is_innermost) {
            nest.add(free.remove(index), 1)?;
        }
        nest.add(d, stride.into())?;
    }
    for d in free {
        let factor = match rules[d] {
            Rule::MultipleOf(factor) => factor as u64,
            _ => 1,
        };
        let stride = (nest.next as u64).next_multiple_of(factor);
        nest.add(d, stride as i64)?;
    }
    Some(nest.layout)
}

/// A layout that is built from the inside out.
struct Nest {
    layout: Vec<Dim>,
    /// The elements that its dimensions so far span, from the first to the last.
    span: i64,
    /// The stride that one more dimension would get in a dense layout.
    next: i64,
}

impl Nest {
    fn new(given: &[Dim]) -> Self {
        Self {
            layout: given.to_vec(),
            span: 1,
            next: 1,
        }
    }

    /// Makes `d` the outermost dimension so far. `None` if `stride` does not fit `i32`, or does not
    /// step over the dimensions inside.
    fn add(&mut self, d: usize, stride: i64) -> Option<()> {
        let (dim, step) = (&mut self.layout[d], stride.abs());
        if dim.extent == 1 {
            dim.stride = i32::try_from(stride).unwrap_or(0);
            return Some(());
        }
        if step < self.span {
            return None;
        }
        dim.stride = i32::try_from(stride).ok()?;
        self.span += step * i64::from(dim.extent - 1);
        self.next = step * i64::from(dim.extent);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::Rule::{Any, Exactly, MultipleOf};
    use super::*;

    fn strides(given: [i32; 3], rules: [Rule; 3]) -> Option<Vec<i32>> {
        let layout = [0, 1, 2].map(|d| Dim::new(0, [10, 5, 3][d], given[d]));
        Some(
            for_copy(&layout, &rules)?
                .iter()
                .map(|dim| dim.stride)
                .collect(),
        )
    }

    #[test]
    fn a_copy_is_as_dense_as_the_rules_allow() {
        let (planar, rgba_flipped) = ([1, 10, 50], [4, -40, 1]);
        for (given, rules, expected) in [
            (rgba_flipped, [Any; 3], [3, 30, 1]),
            (rgba_flipped, [Exactly(1), Any, Any], planar),
            (planar, [Exactly(3), Any, Any], [3, 30, 1]),
            (planar, [Exactly(4), Any, Exactly(1)], [4, 40, 1]),
            (planar, [Exactly(1), MultipleOf(16), Any], [1, 16, 80]),
            (planar, [Exactly(1), Exactly(-12), Any], [1, -12, 60]),
            ([2, 20, 0], [Exactly(1), Any, Any], [1, 10, 0]),
            ([0, 0, 1], [Exactly(1), Any, Any], [1, 0, 10]),
        ] {
            assert_eq!(
                strides(given, rules).unwrap(),
                expected,
                "{given:?} {rules:?}"
            );
        }
    }

    #[test]
    fn no_rule_makes_elements_overlap() {
        assert_eq!(strides([1, 10, 50], [Exactly(1), Exactly(8), Any]), None);
        assert_eq!(strides([1, 10, 50], [Exactly(2), Any, Exactly(1)]), None);
        assert_eq!(strides([1, 10, 50], [Exactly(0), Any, Any]), None);
    }
}
