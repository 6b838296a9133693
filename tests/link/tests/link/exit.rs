//! The runtime's destructors give way to halide-sys's exit handler.

use std::fs;
use std::process::Command;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use crate::support::{Run, Script, Workspace, write};

/// The names of the symbols that the code and data of an object file refer to.
fn references(object: &object::File) -> Vec<String> {
    let mut names = Vec::new();
    for section in object.sections() {
        let describes_frames = ["eh_frame", "unwind", "pdata"];
        if (describes_frames.iter()).any(|it| section.name().unwrap().contains(it)) {
            continue;
        }
        for (_, relocation) in section.relocations() {
            if let RelocationTarget::Symbol(index) = relocation.target() {
                let name = object.symbol_by_index(index).unwrap().name().unwrap();
                names.push(name.trim_start_matches('_').to_owned());
            }
        }
    }
    names
}

#[test]
fn only_the_gpu_destructors_are_left_in_any_format() {
    for triple in [
        "x86_64-unknown-linux-gnu",
        "i686-unknown-linux-gnu",
        "aarch64-linux-android",
        "x86_64-apple-darwin",
        "aarch64-apple-darwin",
        "x86_64-pc-windows-msvc",
        "i686-pc-windows-msvc",
    ] {
        let script = Script::new(&format!("destructors-{triple}")).target(triple);
        let built = script.command("runtime_feature opencl").succeeds();
        let mut names = Vec::new();
        for library in built.libraries() {
            let bytes = fs::read(library).unwrap();
            for member in ArchiveFile::parse(&*bytes).unwrap().members() {
                let data = member.unwrap().data(&*bytes).unwrap();
                names.extend(references(&object::File::parse(data).unwrap()));
            }
        }
        let is_called = |name: &str| names.iter().any(|it| it == name);
        let destructors = [
            "halide_thread_pool_cleanup",
            "halide_cache_cleanup",
            "halide_trace_cleanup",
            "halide_profiler_shutdown",
            "halide_opencl_cleanup",
        ];
        let expected = [false, false, false, false, true];
        assert_eq!(destructors.map(is_called), expected, "{triple}");
    }
}

const LIBRARY: &str = r#"
use halide_sys::runtime::{halide_buffer_t, halide_free, halide_malloc};
use halide_sys::{Buffer, control, raw};

#[unsafe(no_mangle)]
pub extern "C" fn from_rust() -> u8 {
    // A kept block starts the thread that ages it.
    let none = std::ptr::null_mut();
    raw::call("block", || unsafe { halide_free(none, halide_malloc(none, 1 << 20)); 0 }).unwrap();
    assert!(control::retained_memory() > 0);
    pixel!(pipelines::add)
}

/// As C code would call it, so that no hook is ever installed.
#[unsafe(no_mangle)]
pub extern "C" fn from_c() -> u8 {
    unsafe extern "C" {
        fn add(input: *mut halide_buffer_t, output: *mut halide_buffer_t) -> i32;
    }
    let [input, mut output] = [(); 2].map(|()| Buffer::<u8, 2>::new([64, 8]).unwrap());
    let (mut from, mut to) = (raw::Descriptor::input(&input), raw::Descriptor::output(&mut output));
    assert_eq!(unsafe { add(from.as_mut_ptr(), to.as_mut_ptr()) }, 0);
    output[[63, 7]]
}
"#;

/// Prints the pixel, the threads after the call and after unloading, and whether it is still mapped.
const LOADER: &str = r#"
import _ctypes, ctypes, os, sys, time
threads = lambda: len(os.listdir("/proc/self/task"))
seen = set()
for _ in range(20):
    library = ctypes.CDLL(sys.argv[1])
    pixel, before = library[sys.argv[2]]() & 255, threads()
    _ctypes.dlclose(library._handle)
    # A joined thread is listed a moment longer.
    any(threads() == 1 or time.sleep(0.01) for _ in range(500))
    seen.add((pixel, before, threads(), sys.argv[1] in open("/proc/self/maps").read()))
print("seen", seen)
"#;

#[test]
fn an_unloaded_library_leaves_no_thread_and_prints_its_profile() {
    let workspace = Workspace::new("unloaded");
    let build = r#".generator(add("4").feature("profile").exported())"#;
    let package = workspace.package("unloaded", build, "[lib]\ncrate-type = ['cdylib']");
    package.source("src/lib.rs", LIBRARY);
    workspace.cargo("build -p unloaded").succeeds();
    let loader = workspace.folder.join("load.py");
    write(&loader, LOADER);

    // The caller, three workers and the profiler's; and for Rust the one that ages memory.
    for (function, threads) in [("from_rust", 6), ("from_c", 5)] {
        let output = Command::new("timeout")
            .args(["60", "python3"])
            .arg(&loader)
            .arg(workspace.target_dir().join("debug/libunloaded.so"))
            .arg(function)
            .env("HL_NUM_THREADS", "4")
            .succeeds();
        let text = output.stdout + &output.stderr;
        let seen = format!("seen {{(4, {threads}, 1, False)}}");
        assert!(text.contains(&seen), "{function}: {text}");
        assert_eq!(text.matches("runs: 1").count(), 20, "{function}: {text}");
    }
}
