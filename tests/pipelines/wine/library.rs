//! A DLL for `host.c`.

use halide_sys::Buffer;

/// Starts the pool's threads and the one that ages kept memory, and gives the last element.
#[unsafe(no_mangle)]
pub extern "C" fn run() -> i32 {
    let mut rows = Buffer::new([4, 16]).unwrap();
    pipelines::with_probe(|_, _| 0, |it| pipelines::probed_async(it, &mut rows)).unwrap();
    let mut last = Buffer::new([1]).unwrap();
    pipelines::big_intermediate(1 << 20, &mut last).unwrap();
    last[[0]]
}
