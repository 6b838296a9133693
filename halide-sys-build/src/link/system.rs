//! The system libraries that a runtime needs beyond those of Rust's standard library.
//!
//! CUDA, OpenCL, Vulkan and Direct3D 12 are loaded when the program runs, and need none.

use std::collections::BTreeSet;
use std::path::Path;

use crate::cargo::{Cargo, absolute};

const WEBGPU: &str = "webgpu";

/// Functions that a runtime may call, each with the library that has it.
const PROVIDERS: [(&str, &str); 5] = [
    ("__android_log_print", "dylib=log"),
    ("MTLCreateSystemDefaultDevice", "framework=Metal"),
    ("NSLog", "framework=Foundation"),
    ("objc_msgSend", "dylib=objc"),
    ("wgpuCreateInstance", WEBGPU),
];

/// The libraries for a runtime that leaves `calls` undefined.
pub(super) fn libraries(calls: &BTreeSet<&str>) -> Vec<&'static str> {
    PROVIDERS
        .iter()
        .filter(|(call, _)| calls.contains(call))
        .map(|(_, library)| *library)
        .collect()
}

pub(super) fn link(cargo: &Cargo, library: &str) {
    if library != WEBGPU {
        return cargo.tell("rustc-link-lib", library);
    }
    // No system has one, and there are several implementations.
    let path = cargo
        .variable("HALIDE_WEBGPU_LIB")
        .filter(|it| !it.is_empty());
    let path = path.map(|path| absolute(Path::new(&path)));
    match path
        .as_ref()
        .and_then(|path| path.parent().zip(path.file_name()))
    {
        Some((folder, file)) => {
            cargo.tell("rustc-link-search", &format!("native={}", folder.display()));
            cargo.tell(
                "rustc-link-lib",
                &format!("dylib:+verbatim={}", file.to_string_lossy()),
            );
        }
        None => cargo.tell(
            "warning",
            "Halide's WebGPU runtime needs a native WebGPU library, such as Dawn. Unless another \
             crate links one, set HALIDE_WEBGPU_LIB to the path of the shared library",
        ),
    }
}
