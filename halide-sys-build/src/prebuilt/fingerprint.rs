//! The hashes that a prebuilt folder stores. They are part of its format, and never change.

/// 64-bit FNV-1a.
pub(super) fn of_bytes(bytes: &[u8]) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x0100_0000_01b3;
    let mut hash = OFFSET_BASIS;
    for &byte in bytes {
        hash = (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    }
    hash
}

/// The same for a file whose line ends Git may convert. Like Git, it takes a file with a NUL for
/// binary, and any other for text, in which CR LF counts as LF.
pub(super) fn of_source(bytes: &[u8]) -> u64 {
    if bytes.contains(&0) {
        return of_bytes(bytes);
    }
    let mut text = Vec::with_capacity(bytes.len());
    for &byte in bytes {
        if byte == b'\n' && text.last() == Some(&b'\r') {
            text.pop();
        }
        text.push(byte);
    }
    of_bytes(&text)
}

/// The hash of each name and value in turn, with a NUL after each.
pub(super) fn of_options(options: &[(&str, String)]) -> u64 {
    let mut text = String::new();
    for (name, value) in options {
        text += &format!("{name}\0{}\0", value.replace("\r\n", "\n"));
    }
    of_bytes(text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(of_bytes(b"a"), 0xaf63_dc4c_8601_ec8c);
        assert_eq!(of_bytes(b"foobar"), 0x8594_4171_f739_67e8);
    }

    #[test]
    fn line_ends_count_only_in_binary_files() {
        assert_eq!(of_source(b"a\r\nb\r\n"), of_source(b"a\nb\n"));
        assert_ne!(of_source(b"a\rb"), of_source(b"ab"));
        assert_ne!(of_source(b"\0\r\n"), of_source(b"\0\n"));
    }
}
