//! Fault, in Halide 14 to 22: a `store_in(MemoryType::Stack)` that may be too large for the stack
//! asks `halide_malloc`, takes null to mean "use the stack after all", and later frees that address.
//!
//! So a limit must not refuse such a pipeline an allocation. The object file shows no trace of it,
//! and the lowered statement is read instead. Any doubt means no.

use std::fs;
use std::path::Path;

/// The output of a generator that has the lowered statement.
pub(super) const STATEMENT: &str = "stmt";

/// Up to this size, a constant allocation is really on the stack.
const MOST_STACK_BYTES: u64 = 16 << 10;

/// Whether the variant whose code is in `object` fails cleanly when any allocation does.
pub(super) fn checks_allocations(object: &Path) -> bool {
    fs::read_to_string(object.with_extension(STATEMENT)).is_ok_and(|it| !may_spill(&it))
}

fn may_spill(statement: &str) -> bool {
    let stack_sizes = statement.lines().filter_map(|line| {
        let (allocation, _) = line.split_once("] in Stack")?;
        Some(allocation.split_once('[').map_or("", |(_, size)| size))
    });
    stack_sizes
        .map(constant_bytes)
        .any(|bytes| bytes.is_none_or(|it| it > MOST_STACK_BYTES))
}

/// Reads `float32 * (8 + 1) * 4`, or a type alone. `None` if the size is no constant.
fn constant_bytes(size: &str) -> Option<u64> {
    const LARGEST_SCALAR: u64 = 8;
    let Some((element, extents)) = size.split_once(" * ") else {
        return (!size.is_empty()).then_some(LARGEST_SCALAR);
    };
    let bits: u64 = element
        .trim_start_matches(char::is_alphabetic)
        .parse()
        .ok()?;
    let mut bytes = bits.div_ceil(8);
    for extent in extents.split(" * ") {
        let terms = extent.trim_matches(['(', ')']).split(" + ");
        let sum: Option<u64> = terms.map(|it| it.parse::<u32>().ok().map(u64::from)).sum();
        bytes = bytes.checked_mul(sum?)?;
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::may_spill;

    #[test]
    fn only_small_constant_sizes_stay_on_the_stack() {
        for (line, expected) in [
            ("allocate f[float32 * (f.extent + 1)]", false),
            ("allocate f[float32 * (8 + 1) * 4] in Stack", false),
            ("allocate f.mutex[(struct halide_mutex *)] in Stack", false),
            ("allocate f[float32 * 4096] in Stack", false),
            ("allocate f[float32 * (4096 + 1)] in Stack", true),
            ("allocate f[uint8 * t3 * 2] in Stack if t4", true),
            ("allocate f[uint8 * sizes[0]] in Stack", true),
        ] {
            assert_eq!(may_spill(line), expected, "{line}");
        }
    }
}
