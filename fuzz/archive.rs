//! Any bytes may be refused as an archive, but none may panic, hang or exhaust memory.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((&target, archive)) = input.split_first() {
        _ = halide_sys_build::fuzzing::process(target, archive);
    }
});
