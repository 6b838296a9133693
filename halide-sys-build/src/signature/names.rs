//! Reads functions' names from their symbols, under C's naming or either C++ ABI's.

/// The namespaces of the function `symbol`, outermost first, and then its name.
pub(crate) fn function_path(symbol: &str) -> Vec<&str> {
    (itanium(symbol).or_else(|| microsoft(symbol))).unwrap_or_else(|| vec![symbol])
}

/// If `symbol` is a pipeline's `int NAME_argv(void **)`, its name and its namespaces.
pub(super) fn entry_point(symbol: &str) -> Option<(&str, Vec<&str>)> {
    let mut path = function_path(symbol);
    Some((path.pop()?.strip_suffix("_argv")?, path))
}

/// `_Z9blur_argvPPv` or `_ZN2fx9blur_argvEPPv`.
fn itanium(symbol: &str) -> Option<Vec<&str>> {
    fn counted(text: &str) -> Option<(&str, &str)> {
        let (length, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        rest.split_at_checked(length.parse().ok()?)
    }
    let name = symbol.strip_prefix("_Z")?;
    let Some(mut rest) = name.strip_prefix('N') else {
        return Some(vec![counted(name)?.0]);
    };
    let mut path = Vec::new();
    while !rest.starts_with('E') {
        let (part, tail) = counted(rest)?;
        path.push(part);
        rest = tail;
    }
    Some(path)
}

/// `?blur_argv@fx@@YAHPEAPEAX@Z`, innermost first. A digit repeats an earlier name.
fn microsoft(symbol: &str) -> Option<Vec<&str>> {
    let mut rest = symbol.strip_prefix('?')?;
    let (mut path, mut seen) = (Vec::new(), Vec::new());
    while !rest.starts_with('@') {
        if let Some(index) = rest.chars().next()?.to_digit(10) {
            path.push(*seen.get(index as usize)?);
            rest = &rest[1..];
        } else {
            let (part, tail) = rest.split_once('@')?;
            path.push(part);
            seen.push(part);
            rest = tail;
        }
        // Repeats could otherwise spell a name far longer than the file.
        if path.len() > 32 {
            return None;
        }
    }
    path.reverse();
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::entry_point;

    #[test]
    fn entry_points_are_recognised_under_every_mangling() {
        for symbol in ["blur_argv", "_Z9blur_argvPPv", "?blur_argv@@YAHPEAPEAX@Z"] {
            assert_eq!(entry_point(symbol), Some(("blur", vec![])), "{symbol}");
        }
        for symbol in ["_ZN2fx2v29blur_argvEPPv", "?blur_argv@v2@fx@@YAHPAPAX@Z"] {
            assert_eq!(
                entry_point(symbol),
                Some(("blur", vec!["fx", "v2"])),
                "{symbol}"
            );
        }
        assert_eq!(
            entry_point("?f_argv@a@1@YAHPEAPEAX@Z"),
            Some(("f", vec!["a", "a"]))
        );
    }

    #[test]
    fn other_symbols_are_not_entry_points() {
        for symbol in [
            "",
            "blur",
            "_ZN2fx4blurEPPv",
            "_Z99blur_argvPPv",
            "?",
            "?9@",
            "_Z1éPPv",
        ] {
            assert_eq!(entry_point(symbol), None, "{symbol}");
        }
    }
}
