//! Whether a generator is free of `undef`, with which a pipeline reads its outputs or leaves some
//! of their elements alone. Lowering erases every trace of it, so the generator is watched instead.
//!
//! Any doubt means no.

use std::fs;
use std::path::Path;

use object::{Object, ObjectSymbol};

/// Parts of the symbols through which C++ can get `undef` into a pipeline, under both ABIs: by
/// name, as a hand-made intrinsic, or from code that is not in the file.
const SOURCES_OF_UNDEF: [&str; 7] = [
    "6Halide5undef",
    "?undef@Halide@",
    "8Internal4Call4make",
    "?make@Call@Internal@",
    "deserialize_pipeline",
    "dlsym",
    "GetProcAddress",
];

/// For one object file of a C++ generator. It speaks for all the generators in that file.
pub(super) fn object_has_no_undef(path: &Path) -> bool {
    let bytes = fs::read(path).unwrap_or_default();
    let Ok(file) = object::File::parse(&*bytes) else {
        return false;
    };
    let imports = file.symbols().filter(|symbol| symbol.is_undefined());
    let Ok(names) = imports.map(|it| it.name()).collect::<Result<Vec<_>, _>>() else {
        return false;
    };
    let is_source = |name: &&str| SOURCES_OF_UNDEF.iter().any(|part| name.contains(part));
    // An object for link-time optimisation lists no imports at all.
    names.iter().any(|name| name.contains("Halide")) && !names.iter().any(is_source)
}

/// For the run of a Python generator in `folder`, where `launch.py` leaves its finding.
pub(super) fn script_had_no_undef(folder: &Path) -> bool {
    folder.join(".no-undef").is_file()
}
