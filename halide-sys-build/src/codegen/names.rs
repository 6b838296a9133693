//! Halide's names as Rust identifiers.

use std::collections::BTreeSet;

/// Users' lints are not for code that they cannot edit.
pub(super) const ALLOW: &str = "#[allow(dead_code, non_snake_case, unreachable_pub, unused_imports, \
    unused_qualifications, unused_unsafe, unused_comparisons, trivial_casts, trivial_numeric_casts, clippy::all, clippy::pedantic, clippy::nursery)]";

/// Of every edition, reserved ones included.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// These cannot be raw identifiers.
const PATH_KEYWORDS: [&str; 5] = ["_", "crate", "self", "Self", "super"];

/// For a function or module. Names that start with two underscores are the generated code's own.
pub(super) fn item(name: &str) -> String {
    let mut name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    while name.starts_with("__") {
        name.remove(0);
    }
    if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, '_');
    }
    if PATH_KEYWORDS.contains(&name.as_str()) {
        name.push_str(if name == "_" { "unnamed" } else { "_" });
    } else if KEYWORDS.split_whitespace().any(|keyword| keyword == name) {
        name.insert_str(0, "r#");
    }
    name
}

/// For a parameter or field: distinct from those `taken`, and in lower case, so that it cannot be
/// read as a pattern such as `None`.
pub(super) fn parameter(name: &str, taken: &mut BTreeSet<String>) -> String {
    let mut name = item(&name.to_ascii_lowercase());
    while !taken.insert(name.clone()) {
        name.push('_');
    }
    name
}

/// For a field of `Params`: a parameter's name, in snake case.
pub(super) fn field(name: &str, taken: &mut BTreeSet<String>) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        let ends_a_word = |last: char| last.is_ascii_lowercase() || last.is_ascii_digit();
        if c.is_ascii_uppercase() && snake.ends_with(ends_a_word) {
            snake.push('_');
        }
        snake.push(c);
    }
    parameter(&snake, taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        let names = [
            "blur", "type", "self", "pair.0", "3d", "__x", "", "a\"};b", "é",
        ];
        let expected = [
            "blur", "r#type", "self_", "pair_0", "_3d", "_x", "_unnamed", "a___b", "_unnamed",
        ];
        assert_eq!(names.map(item), expected);
    }

    #[test]
    fn fields_are_in_snake_case() {
        let names = ["sigmaSpace", "ISO", "Gain2Red", "type"];
        let fields = names.map(|name| field(name, &mut BTreeSet::new()));
        assert_eq!(fields, ["sigma_space", "iso", "gain2_red", "r#type"]);
    }

    #[test]
    fn parameters_stay_distinct() {
        let mut taken = BTreeSet::new();
        let names = ["pair.0", "pair_0", "None", "none"].map(|name| parameter(name, &mut taken));
        assert_eq!(names, ["pair_0", "pair_0_", "none", "none_"]);
    }
}
